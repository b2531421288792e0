"""What every action of the board does first: find what its arguments name, as this caller may see it."""

from collections.abc import Iterable
from dataclasses import replace

from brain.core.agents import name_in
from brain.core.audience import Audience, only
from brain.core.clock import HOUR
from brain.core.text import clean, literal, one_line, shorten
from brain.core.values import Message, MessageKey, RoomKind, Standing
from brain.core.work_settings.board import BoardConfig
from brain.store.board_cards import BoardCard, Writer
from brain.tools.action import Caller, ToolError, Workbench
from brain.tools.board.custody import Custody, Owner, missing
from brain.tools.board.due import Due, due_of
from brain.tools.board.titles import title_key
from brain.tools.workplace import Workplace

MOST_TITLE_CHARS, MOST_DETAILS_CHARS, MOST_COMMENT_CHARS, MOST_NAME_CHARS = 200, 8000, 4000, 64

_NOBODY = ("", "nobody", "no one", "none", "unassigned", "-")


class Asking:
    def __init__(self, place: Workplace) -> None:
        self._place, self._store, self._board = place, place.store, place.store.board
        self._settings, self._custody = place.config.board, Custody(place)

    async def _card(self, bench: Workbench, number: int) -> BoardCard:
        async def read(audience: Audience) -> tuple[BoardCard | None, set[str]]:
            card = await self._board.get(audience, int(number))
            return card, {card.channel} if card else set()

        if (card := await bench.read(read)) is None:
            raise missing(number)
        return card

    async def _drawn_on(self, cards: Iterable[BoardCard], more: Iterable[MessageKey] = ()) -> tuple[Message, ...]:
        """For `Result.read`, so that a reply that repeats their words goes when those do."""
        keys = [*(key for card in cards for key in (card.anchor.message.key, *card.sources)), *more]
        return tuple(filter(None, [await self._store.messages.get(only(key.channel), key) for key in keys]))

    async def _audit_reading(self, caller: Caller, cards: Iterable[BoardCard]) -> None:
        await self._place.audit_reading(caller, (card.anchor for card in cards), "The operator read private cards.")

    def _column(self, name: str) -> str:
        return column_called(self._settings, name)

    async def _due(self, caller: Caller, words: str) -> Due:
        """As of the request, so that "tomorrow" does not move while an approval waits."""
        now = caller.message.at if caller.message and self._is_for_a_person(caller) else self._place.clock.now()
        return due_of(words, now, await self._place.zone_of(caller))

    async def _owner(self, caller: Caller, typed: str, channel: str) -> Owner | None:
        """None for nobody."""
        name, directory = name_in(clean(typed[:200])), self._store.directory
        word, is_asked = name.casefold(), self._is_for_a_person(caller)
        if word in _NOBODY:
            return None
        if word in ("you", "yourself") or (word in ("me", "myself") and not is_asked):
            return Owner(caller.agent or self._place.config.name)
        if agent := self._custody.agent_called(name):
            return Owner(agent)
        if word in ("me", "myself"):
            return Owner(caller.person.name, caller.person.id)
        people = [p for p in await directory.people_called(name) if not (p.is_bot or p.deactivated)]
        if not people:
            raise ToolError(f"No person or agent is called {_shown(name)}; give a display name, or an agent's name.")
        if people[1:]:
            raise ToolError(f"Several people are called {_shown(name)}; give the full name, or their id.")
        (person,), room = people, await directory.room(channel)
        is_open = room.kind is RoomKind.PUBLIC and person.standing is Standing.MEMBER
        if not is_open and person.id not in (await directory.members(channel) or ()):
            raise ToolError(f"{literal(person.name)} cannot read this card's room; choose someone who is in it.")
        return Owner(person.name, person.id)

    async def _unless_opted_out(self, caller: Caller) -> None:
        if caller.by_hand and caller.message and not await self._store.keeping.may_keep(caller.message):
            raise ToolError("You have opted out, so I keep nothing that you say. `/brain optin` changes that.")

    def _writer(self, caller: Caller) -> Writer:
        if not caller.by_hand:
            return Writer(self._place.author(caller))
        return Writer(caller.person.name, caller.person.id, caller.message.key if caller.message else None)

    def _is_outside(self, caller: Caller) -> bool:
        agent = self._place.staff.agent(caller.agent)
        return not caller.by_hand and agent is not None and agent.outside

    def _is_for_a_person(self, caller: Caller) -> bool:
        """One who has just asked for this."""
        return not (caller.scheduled or caller.person.is_bot or self._is_outside(caller))

    def _holds(self, caller: Caller, card: BoardCard) -> bool:
        is_its = card.now.turn == caller.turn_id or card.owner == self._place.author(caller)
        return not caller.by_hand and card.now.claimed and is_its

    async def _touched(self, caller: Caller, card: BoardCard) -> BoardCard:
        """The card as it is in this transaction. A person's touch lets agents begin afresh."""
        card = await self._custody.as_it_is(card)
        afresh = replace(card.now, wakes=0, tried=(), family=None, asker=card.now.asker or caller.person.id)
        return await self._board.save(card.id, afresh) if self._is_for_a_person(caller) and afresh != card.now else card

    async def _family(self, caller: Caller) -> int | None:
        """An outside agent may go on after its turn, and what it adds then still comes of that card."""
        if self._is_for_a_person(caller):
            return None
        since = self._place.clock.now() - HOUR if self._is_outside(caller) else float("inf")
        return await self._board.family_behind(caller.turn_id, caller.agent, since)


def column_called(settings: BoardConfig, name: str) -> str:
    if column := settings.called(name):
        return column
    raise ToolError(f"There is no column “{_shown(name)}”; use one of {', '.join(settings.columns)}.")


def bounded(what: str, text: str, limit: int) -> str:
    if len(text) > 10 * limit or len(text := clean(text).strip()) > limit:
        raise ToolError(f"{what} can have at most {limit:,} characters; shorten it.")
    return text


def title_of(typed: str) -> str:
    title = one_line(bounded("A title", one_line(typed[: 20 * MOST_TITLE_CHARS]), MOST_TITLE_CHARS))
    if not title_key(title):
        raise ToolError("A card needs a title; say in a few words what is to be done.")
    return title


def _shown(name: str) -> str:
    return literal(shorten(one_line(clean(name[:200])), 40))
