"""Gives each request to the agent that it is for, and to the next if that one is absent, fails or declines."""

from dataclasses import replace
from typing import Any

from brain.core.agents import AgentConfig
from brain.core.config import Config
from brain.core.metering import Cause
from brain.core.values import Message
from brain.engine.budgets import Budgets
from brain.engine.team.addressing import asks_all, called_through_brain
from brain.engine.team.choosing import Chooser
from brain.engine.team.roster import Roster
from brain.engine.wording import without_address
from brain.store.claims import Claimable, Task
from brain.store.journal import Kind
from brain.store.store import Store
from brain.store.turns import Turn
from brain.store.wakes import Wake

MOST_TRIED = 3  # so that one question never wakes every model


def request_of(turn: Turn) -> Task:
    return Task(Claimable.REQUEST, turn.question.ts, turn.root)


class Assigner:
    def __init__(self, config: Config, store: Store, roster: Roster, chooser: Chooser, budgets: Budgets) -> None:
        self._name, self._store, self._roster, self._chooser, self._budgets = (
            config.name,
            store,
            roster,
            chooser,
            budgets,
        )

    async def assign(self, turn: Turn, asked: Message, wake: Wake, *, by_code: bool) -> tuple[Turn, Wake]:
        """The turn has no agent if none works in the room. What code carries out is done once, whoever was asked."""
        said = [asked, *(update.message for update in await self._store.updates.of(turn))]
        requests = [without_address(message.text, self._name) for message in said]
        named = list(dict.fromkeys(n for each in requests for n in called_through_brain(each, self._roster.names)))
        ranked = await self._chooser.ranked(turn.root, turn.user, "\n".join(requests), wake.cause, named)
        may_wait = len(wake.tried) < MOST_TRIED
        ranked = [(a, why) for a, why in ranked if not a.outside or (may_wait and a.name not in wake.tried)]
        able = [a.name for a, _ in ranked if a.outside or not await self._budgets.bar(a.name, wake.cause)]
        wanted = named or (able if any(map(asks_all, requests)) else [])
        chosen = [name for name in wanted if name in able][: 1 if by_code or wake.cause is Cause.SCHEDULED else None]
        if not ranked:
            return await self._store.turns.give_to(turn, ""), wake
        if len(chosen) > 1:
            return await self._gather(turn, chosen, said[1:])
        agent, why = (chosen[0], "it was called by name") if chosen and named else (ranked[0][0].name, ranked[0][1])
        absent = f"{named[0]} is absent, so " if named and not chosen else ""
        return await self.give(turn, wake, agent, f"{absent}{agent} takes it, as {why}")

    async def successor(self, turn: Turn, wake: Wake, request: str) -> AgentConfig | None:
        if await self.could_follow(turn, wake):
            for agent, _ in await self._chooser.ranked(turn.root, turn.user, request, wake.cause):
                if agent.name not in (turn.agent, *wake.tried, *wake.company) and not await self._budgets.bar(
                    agent.name, wake.cause
                ):
                    return agent
        return None

    async def could_follow(self, turn: Turn, wake: Wake) -> bool:
        if wake.cause in (Cause.ROUND, Cause.CALLED) or wake.reports_to or len(wake.tried) >= MOST_TRIED:
            return False
        present = await self._roster.at_hand(await self._store.directory.room(turn.question.channel))
        untried = [agent.name for agent in present if agent.name not in (turn.agent, *wake.tried, *wake.company)]
        return not all([await self._budgets.bar(name, wake.cause) for name in untried])

    async def give(self, turn: Turn, wake: Wake, agent: str, reason: str, **data: Any) -> tuple[Turn, Wake]:
        """Whoever had it loses the claim here, and so can write nothing more."""
        store, wake = self._store, replace(wake, tried=(*wake.tried, agent))
        async with store.transaction():
            if turn.agent:
                await store.claims.void(request_of(turn))
            await store.wakes.save(turn, wake)
            await store.journal.record(Kind.TEAM, reason, turn.question, turn=turn.id, agent=agent, **data)
            return await store.turns.give_to(turn, agent), wake

    async def _gather(self, turn: Turn, agents: list[str], added: list[Message]) -> tuple[Turn, Wake]:
        store, wake = self._store, Wake(Cause.TOGETHER, company=tuple(agents))
        async with store.transaction():
            if not await store.turns.is_open(turn):
                return turn, wake
            for agent in agents[1:]:
                await store.wakes.save(
                    further := await store.turns.add_further(turn, agent), replace(wake, tried=(agent,))
                )
                for message in added:
                    await store.turns.add_update(further, message.key)
            return await self.give(turn, wake, agents[0], f"several were asked: {', '.join(agents)}")
