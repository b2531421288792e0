"""Agents waking each other, by a post or by mail, as far as the floors let them."""

from dataclasses import replace

from brain.core.audience import OPERATOR
from brain.core.clock import Clock
from brain.core.config import Config
from brain.core.metering import Cause
from brain.engine.team.addressing import asks_for_turns, called, is_nod
from brain.engine.team.floors import LETTERS_A_CHECK, Floor, bar_to_letter, bar_to_reply
from brain.engine.team.roster import Roster
from brain.models.catalogue import Models
from brain.store.journal import Kind
from brain.store.store import Store
from brain.store.talk import Saying
from brain.store.turns import Turn, TurnState
from brain.store.wakes import Wake


class Rounds:
    def __init__(self, config: Config, store: Store, roster: Roster, models: Models, clock: Clock) -> None:
        self._config, self._store, self._roster, self._models, self._clock = config.team, store, roster, models, clock

    async def floor(self, turn: Turn) -> Floor:
        store, now = self._store, self._clock.now()
        spoken, shown_at = await store.talk.unasked(turn.root)
        return Floor(
            tuple(said.agent for said in spoken),
            watching=now - shown_at < self._config.watching_minutes * 60,
            claimed=any(claim.until > now for claim in await store.claims.in_thread(turn.root)),
            stopped=any(state is TurnState.STOPPED for _, state in await store.wakes.for_request(turn)),
            muted=await store.restraints.is_muted(turn.root),
        )

    async def bar(self, turn: Turn, cause: Cause) -> str | None:
        if cause in (Cause.ASKED, Cause.SCHEDULED):
            return None
        return bar_to_reply(await self.floor(turn), turn.agent, cause, self._config)

    async def after_post(self, turn: Turn, wake: Wake, request: str, post: str) -> None:
        """In the post's own transaction, so that a request has an open turn for as long as it is alive."""
        store, names = self._store, self._roster.names
        named = [name for name in called(post, names) if name != turn.agent]
        if not (named or wake.company):
            return None
        if is_nod(post, names):
            return await self._record(turn, f"{turn.agent} only thanked or agreed, which wakes nobody")
        others = await store.wakes.for_request(turn)
        writing = [each for each, its_wake in await self._open(turn) if not its_wake.reports_to]  # a hold tells those
        unwakeable = {turn.agent, *(t.agent for t in writing), *(t.agent for t, s in others if s is TurnState.FAILED)}
        floor, barred = await self.floor(turn), dict[str, list[str]]()
        for agent in self._roster.present(await store.directory.room(turn.question.channel)):
            # A small model never finds that it has nothing to add, so only the request can give it a second round.
            goes_on = agent.name in wake.company and (
                asks_for_turns(request) or not self._models.of(agent).config.is_small
            )
            if agent.name in unwakeable or not (goes_on or agent.name in named):
                continue
            cause = Cause.ROUND if goes_on else Cause.CALLED
            if why := bar_to_reply(floor, agent.name, cause, self._config):
                barred.setdefault(why, []).append(agent.name)
            else:
                await self._wake(turn, agent.name, Wake(cause, company=wake.company, called_by=turn.id))
        for why, agents in barred.items():
            await self._record(turn, f"{', '.join(agents)} not woken: {why}")
        return None

    async def bar_to_letter(self, turn: Turn, wake: Wake) -> str | None:
        letters = await self._letters(turn)
        owed = len(wake.reports_to) + 2 + sum(bool(its_wake.reports_to) for _, its_wake in await self._open(turn))
        return bar_to_letter(await self.floor(turn), turn.agent, owed, letters, self._config)

    async def send(self, turn: Turn, wake: Wake, to: str, text: str) -> None:
        """Its answer comes back by mail, and wakes the sender."""
        if (count := len(await self._letters(turn))) >= LETTERS_A_CHECK and count % LETTERS_A_CHECK < 2:
            await self._record(turn, f"the agents' mail was checked again after {count} letters, and may go on")
        woken = None if is_nod(text, self._roster.names) else replace(wake, reports_to=(*wake.reports_to, turn.agent))
        await self._deliver(turn, to, text, woken, "" if woken else ", only to thank or agree")

    async def answer(self, turn: Turn, wake: Wake, text: str) -> None:
        """The last answer wakes whoever asked, even if it is a bare yes, since a person is waiting for them."""
        more_to_come = any(
            its_wake.reports_to[: len(wake.reports_to)] == wake.reports_to for _, its_wake in await self._open(turn)
        )
        woken = None if more_to_come else replace(wake, reports_to=wake.reports_to[:-1])
        await self._deliver(turn, wake.reports_to[-1], text, woken)

    async def is_awaited(self, turn: Turn, wake: Wake) -> bool:
        """Whether an answer to a letter of this turn's agent is still to come."""
        chain = (*wake.reports_to, turn.agent)
        return any(
            its_wake.reports_to[: len(chain)] == chain or (each.agent == turn.agent and its_wake.cause is Cause.MAIL)
            for each, its_wake in await self._open(turn)
        )

    async def _open(self, turn: Turn) -> list[tuple[Turn, Wake]]:
        """The request's other open turns."""
        others = [t for t, state in await self._store.wakes.for_request(turn) if state is TurnState.OPEN and t != turn]
        return [(each, wake) for each in others if (wake := await self._store.wakes.of(each))]

    async def _deliver(self, turn: Turn, to: str, text: str, wake: Wake | None, why: str = "") -> None:
        letter = await self._store.papers.write(turn, text, to)
        await self._store.talk.spoke(turn, Saying.LETTER)
        await self._record(turn, f"{turn.agent} wrote to {to}{why}")
        if wake:
            await self._wake(
                turn, to, Wake(Cause.MAIL, company=wake.company, reports_to=wake.reports_to, letter=letter)
            )

    async def _letters(self, turn: Turn) -> list[str]:
        spoken, _ = await self._store.talk.unasked(turn.root)
        count = sum(said.kind is Saying.LETTER for said in spoken)
        return [paper.text for paper in await self._store.papers.letters_in(OPERATOR, turn.root, count)]  # only counted

    async def _wake(self, by: Turn, agent: str, wake: Wake) -> None:
        await self._store.wakes.save(await self._store.turns.add_further(by, agent), wake)

    async def _record(self, turn: Turn, reason: str) -> None:
        await self._store.journal.record(Kind.TEAM, reason, turn.question, turn=turn.id)
