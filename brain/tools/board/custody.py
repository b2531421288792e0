"""Who has a card, and the turn in which an agent works it. All of it runs in the caller's transaction."""

from dataclasses import dataclass, replace

from brain.core.audience import OPERATOR, only
from brain.core.text import literal
from brain.core.values import MAIL, Person
from brain.store.board import MOST_WAKES
from brain.store.board_cards import BoardCard, Standing, Words, Writer
from brain.store.turns import TurnState
from brain.tools.action import ToolError
from brain.tools.board import wording
from brain.tools.workplace import Summons, Workplace


@dataclass(frozen=True)
class Owner:
    name: str
    person: str = ""  # their id. Empty for an agent, and for any other program that claims under a name


class Custody:
    def __init__(self, place: Workplace) -> None:
        self._place, self._store, self._board = place, place.store, place.store.board
        self._settings, self._seconds = place.config.board, place.config.team.claim_seconds

    def agent_called(self, name: str) -> str | None:
        """As it is spelled on the roster. Brain itself counts."""
        agent, own = self._place.staff.agent(name), self._place.config.name
        return agent.name if agent else own if name.casefold() == own.casefold() else None

    def is_small(self, name: str) -> bool:
        """Whether this agent's model is."""
        agent = self._place.staff.agent(name)
        return not (agent and agent.outside) and ((agent and agent.model) or self._place.config.models.main).is_small

    async def bar_to_waking(self, card: BoardCard, name: str) -> str | None:
        room, agent = await self._store.directory.room(card.channel), self._place.staff.agent(name)
        if not await self._board.is_in_open_room(card):
            return f"The room of card {card.id} is archived or off, so no agent can work it"
        if room.surface == MAIL:
            return f"Card {card.id} is kept in a mailbox, where an agent's report would go out as mail"
        if agent and agent not in self._place.staff.present(room):
            absent = "has no credential for" if agent.outside else "does not work in"
            return f"{literal(name)} is paused, or {absent} {room.label}"
        return None

    def check_free(self, card: BoardCard) -> None:
        """A claim that is held is refused by `claim` too, which has the last word."""
        if card.now.finished:
            raise ToolError(f"Card {card.id} is finished; move it out of {literal(card.column)} to open it again.")
        if card.owner and not card.has_lapsed(self._place.clock.now()):
            raise _taken(card)

    async def claim(self, card: BoardCard, taker: Owner, asker: Person) -> BoardCard:
        """Raises `ToolError` for all but one."""
        if not card.now.claimed or card.now.finished or card.waiting or card.turn_state is TurnState.ANSWERED:
            self.check_free(card)
        claim = await self._store.claims.take(card.task, taker.name, self._seconds)
        if claim is None:
            raise _taken(card)
        if card.owner:
            await self.note(card, f"{card.owner} went quiet, so its claim lapsed.")
        if taker.person:
            await self._store.claims.release(claim)
        return await self._begin(card, taker, asker, starts=True)

    async def give(self, card: BoardCard, owner: Owner, asker: Person) -> BoardCard:
        await self._store.claims.void(card.task)
        if not owner.person:
            await self._store.claims.take(card.task, owner.name, self._seconds)
        return await self._begin(card, owner, asker, starts=not owner.person)

    async def release(self, card: BoardCard) -> BoardCard:
        """Work that was under way goes back to the column that it came from, where its agent does not pick it up."""
        now = await self.call_off(card)
        if card.now.claimed:
            now = self.moved(now, self._settings.called(now.home) or self._settings.columns[0])
            now = replace(now, tried=tuple(dict.fromkeys((*now.tried, card.owner))))
        return await self._board.save(card.id, replace(now, owner="", owner_id="", orphaned=False))

    async def call_off(self, card: BoardCard) -> Standing:
        """Ends its claim and its turn, whose late writes are refused from here on. What it returns is to be saved."""
        await self._store.claims.void(card.task)
        return await self._end_turn(card)

    async def extend(self, card: BoardCard) -> None:
        """Also where the claim has been swept away, as after a long outage."""
        claims = self._store.claims
        held = [claim for claim in await claims.in_thread(card.task.thread) if claim.task == card.task]
        if held and held[0].holder == card.owner:
            await claims.renew(held[0], self._seconds)
        else:
            await claims.void(card.task)
            await claims.take(card.task, card.owner, self._seconds)

    async def note(self, card: BoardCard, text: str) -> None:
        await self._board.write(card.id, Words.NOTE, text, Writer(self._place.config.name))

    def moved(self, now: Standing, column: str) -> Standing:
        if (column, finished := column == self._settings.done) == (now.stage, now.finished):
            return now
        return replace(now, stage=column, finished=finished, moved_at=self._place.clock.now())

    async def _end_turn(self, card: BoardCard) -> Standing:
        if card.now.turn:
            await self._store.turns.call_off_orders(card.subject)
        return replace(card.now, claimed=False, turn=None)

    async def _begin(self, card: BoardCard, owner: Owner, asker: Person, *, starts: bool) -> BoardCard:
        now = await self._end_turn(card)
        home = now.home if card.now.claimed else self._settings.columns[0] if now.finished else card.column
        now = self.moved(now, self._settings.at_work) if starts else now
        now = replace(now, owner=owner.name, owner_id=owner.person, home=home, claimed=not owner.person, orphaned=False)
        if not owner.person and self.agent_called(owner.name) and not await self.bar_to_waking(card, owner.name):
            if not await self._board.may_wake(card):
                raise ToolError(
                    f"Card {card.id} waits for a person: agents were stopped, or have passed it around enough "
                    f"({MOST_WAKES} times at most). A person's comment, move or assignment frees it."
                )
            turn = await self._summon(card, owner.name, asker)
            now = now if asker.is_bot else replace(now, asker=asker.id)
            now = replace(now, turn=turn, wakes=now.wakes + 1, tried=(*now.tried, owner.name))
        return await self._board.save(card.id, now)

    async def _summon(self, card: BoardCard, name: str, asker: Person) -> int:
        """A brief is never checked again, so a report that drew on other rooms is left to the thread, which is."""
        agent, small = self._place.staff.agent(name), self.is_small(name)
        comments = wording.briefed(await self._board.comments(only(card.channel), card), small=small)
        summons = Summons(
            card.subject,
            card.anchor,
            card.now.thread_ts or None,
            agent.name if agent else "",
            asker.id,
            asker.name,
            wording.brief(card, comments, small=small),
            wording.lead(card),
            (*card.sources, *(each.source for each in comments if each.source)),
        )
        return (await self._place.summon(summons)).id

    async def as_it_is(self, card: BoardCard) -> BoardCard:
        if (fresh := await self._board.get(OPERATOR, card.id)) is None:
            raise missing(card.id)
        return fresh


def missing(number: int) -> ToolError:
    """The same whether or not it exists."""
    return ToolError(f"There is no card {str(number)[:20]} that can be read from here.")


def _taken(card: BoardCard) -> ToolError:
    return ToolError(f"Card {card.id} is taken: {literal(card.owner) or 'another'} has it.")
