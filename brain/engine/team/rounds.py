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
        unwakeable = {turn.agent, *(t.agent for t, state in others if state in (TurnState.OPEN, TurnState.FAILED))}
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
        return bar_to_letter(await self.floor(turn), turn.agent, len(wake.reports_to) + 2, letters, self._config)

    async def send(self, turn: Turn, wake: Wake, to: str, text: str) -> None:
        """Its answer comes back by mail, and wakes the sender."""
        if (count := len(await self._letters(turn))) >= LETTERS_A_CHECK and count % LETTERS_A_CHECK < 2:
            await self._record(turn, f"the agents' mail was checked again after {count} letters, and may go on")
        woken = None if is_nod(text, self._roster.names) else replace(wake, reports_to=(*wake.reports_to, turn.agent))
        await self._deliver(turn, to, text, woken)

    async def answer(self, turn: Turn, wake: Wake, text: str) -> None:
        """Even a bare yes wakes whoever asked, since a person is waiting for them."""
        await self._deliver(turn, wake.reports_to[-1], text, replace(wake, reports_to=wake.reports_to[:-1]))

    async def _deliver(self, turn: Turn, to: str, text: str, wake: Wake | None) -> None:
        letter = await self._store.papers.write(turn, text, to)
        await self._store.talk.spoke(turn, Saying.LETTER)
        await self._record(turn, f"{turn.agent} wrote to {to}" + ("" if wake else ", only to thank or agree"))
        if wake:
            await self._wake(turn, to, Wake(Cause.MAIL, reports_to=wake.reports_to, letter=letter))

    async def _letters(self, turn: Turn) -> list[str]:
        spoken, _ = await self._store.talk.unasked(turn.root)
        count = sum(said.kind is Saying.LETTER for said in spoken)
        return [paper.text for paper in await self._store.papers.letters_in(OPERATOR, turn.root, count)]  # only counted

    async def _wake(self, by: Turn, agent: str, wake: Wake) -> None:
        await self._store.wakes.save(await self._store.turns.add_further(by, agent), wake)

    async def _record(self, turn: Turn, reason: str) -> None:
        await self._store.journal.record(Kind.TEAM, reason, turn.question, turn=turn.id)
