"""The team, as the turn runner sees it. With no agents defined, each of its ways in returns at once."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from brain.core.agents import AgentConfig
from brain.core.clock import Clock
from brain.core.metering import Cause
from brain.core.tasks import cancel_and_wait, keep_running
from brain.core.values import Message
from brain.engine.team.assigning import Assigner, request_of
from brain.engine.team.freshness import Freshness
from brain.engine.team.listening import LONGEST_BURST
from brain.engine.team.looking import Looking
from brain.engine.team.part import AgentPart, Crew
from brain.engine.team.roster import Roster
from brain.engine.team.rounds import Rounds
from brain.engine.team.succession import Succession
from brain.engine.team.tools import TeamGroup
from brain.engine.work.endings import Endings
from brain.engine.work.gate import Interrupted
from brain.engine.work.workshop import Workshop
from brain.store.claims import Claim
from brain.store.turns import Turn
from brain.store.wakes import Wake

_CLAIM_POLL_SECONDS = 1.0
_BEATS_A_CLAIM = 4


class Team:
    def __init__(self, shop: Workshop, roster: Roster, assigner: Assigner, rounds: Rounds, clock: Clock) -> None:
        config, store = shop.config, shop.store
        looking = Looking(config, store, shop.surfaces, roster, clock)
        freshness, endings = Freshness(config.team, store), Endings(shop)
        succession = Succession(store, assigner, rounds, endings)
        self.crew = Crew(roster, assigner, rounds, freshness, looking, endings, succession)
        self._shop, self._store, self._roster, self._clock = shop, store, roster, clock
        self._tools = TeamGroup(store, roster, assigner, rounds)
        self._claim_seconds = config.team.claim_seconds

    async def gathering(self) -> dict[Turn, float]:
        """The turns whose burst of messages is not over, each with when it will be."""
        return await self._store.wakes.gathering(self._clock.now()) if self._roster else {}

    async def part_in(self, turn: Turn, asked: Message, *, by_code: bool) -> AgentPart | None:
        """None if Brain itself is to answer. Raises `Interrupted` if the turn has ended here."""
        if not (self._roster or turn.agent):
            return None
        store, assigner = self._store, self.crew.assigner
        turn = await store.turns.get(turn.id)
        wake = await store.wakes.of(turn) or Wake(
            Cause.SCHEDULED if await store.turns.is_ordered(turn) else Cause.ASKED
        )
        await self._roster.follow_credentials()
        present = self._roster.present(await store.directory.room(turn.question.channel))
        if turn.agent not in (agent.name for agent in present):
            if wake.cause not in (Cause.ASKED, Cause.SCHEDULED):
                async with store.transaction():
                    await self.crew.succession.step_aside(turn, wake, asked.text, "it is absent", {})
                raise Interrupted
            turn, wake = await assigner.assign(turn, asked, wake, by_code=by_code)
        if (member := self._roster.get(turn.agent)) is None:
            return None
        return self.part_of(member.agent, turn, wake, asked.text)

    def part_of(self, agent: AgentConfig, turn: Turn, wake: Wake, request: str) -> AgentPart:
        model = self._shop.answerer.models.of(agent)
        # The words that open these tools for a small model were meant for the first agent, and each would act on them.
        tools = None if model.config.is_small and (wake.cause is not Cause.ASKED or wake.tried[1:]) else self._tools
        shop = self._shop.fitted(model, agent.tools, tools)
        return AgentPart(self.crew, shop, agent, turn, wake, request)

    async def withdrawn(self, turn: Turn) -> None:
        """What was said to Brain in the same burst as a deleted message is still to be answered."""
        store, longest = self._store, LONGEST_BURST * self._shop.config.team.burst_seconds
        for update in await store.updates.of(turn) if self._roster and not turn.further else ():
            message = update.message
            in_burst = message.to_brain and message.at - float(turn.question.ts) <= longest
            if in_burst and (successor := await store.turns.take_up(turn.surface, message)):
                return await store.updates.hand_on(turn, successor, message.at)
        return None

    @asynccontextmanager
    async def at_work(self, part: AgentPart) -> AsyncIterator[None]:
        """Holds the request's claim for as long as this run lives, however long one model call takes."""
        if not part.is_alone:
            yield
            return
        task = request_of(part.turn)
        if part.turn.further and not await self._store.claims.take(task, part.name, self._claim_seconds, resuming=True):
            yield  # a teammate on the same request has it, which must not keep this answer waiting
            return
        while not (claim := await self._store.claims.take(task, part.name, self._claim_seconds, resuming=True)):
            await asyncio.sleep(_CLAIM_POLL_SECONDS)
        part.claim = claim
        async with self.keeping(claim):
            yield

    @asynccontextmanager
    async def keeping(self, claim: Claim) -> AsyncIterator[None]:
        async def beat() -> None:
            while True:
                await asyncio.sleep(self._claim_seconds / _BEATS_A_CLAIM)
                await self._store.claims.renew(claim, self._claim_seconds)

        beating = asyncio.create_task(keep_running("keeping of a claim", beat))
        try:
            yield
        finally:
            await cancel_and_wait(beating)
