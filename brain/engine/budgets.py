"""Daily caps, asked before every model call. What nobody asked for stops first."""

import logging
from dataclasses import dataclass
from datetime import datetime

from brain.core.clock import Clock
from brain.core.config import Config
from brain.core.errors import OverBudget
from brain.core.metering import Account, Cause, account
from brain.core.team_config import Cap, cap_of
from brain.engine.metering import Meter
from brain.engine.team.roster import Roster
from brain.store.journal import Kind
from brain.store.model_calls import Spend
from brain.store.store import Store

log = logging.getLogger(__name__)

UNPROMPTED_SHARE = 0.8

_TOLD = "budgets.told"
_FOR_A_PERSON = (Cause.ASKED, Cause.TOGETHER, Cause.MAIL, Cause.SCHEDULED)


@dataclass(frozen=True)
class Standing:
    agent: str  # empty for the cap on everything
    cap: Cap
    share: float

    @property
    def is_spent(self) -> bool:
        return self.share >= 1

    def __str__(self) -> str:
        whose = f"{self.agent}'s" if self.agent else "Brain's"
        if self.is_spent:
            return f"{whose} daily budget of {self.cap} is spent, so it calls no model until midnight."
        return f"{whose} daily budget of {self.cap} is nearly spent, so it does only what people ask until midnight."


class Budgets:
    def __init__(self, config: Config, store: Store, meter: Meter, roster: Roster, clock: Clock) -> None:
        self._cap = cap_of(config.team.budget)
        self._store, self._meter, self._roster, self._clock = store, meter, roster, clock
        self._known: tuple[tuple[float, int], list[Spend]] = ((0, 0), [])

    @property
    def midnight(self) -> float:
        """The last one, in the box's time zone."""
        now = datetime.fromtimestamp(self._clock.now())  # noqa: DTZ006
        return now.replace(hour=0, minute=0, second=0, microsecond=0).timestamp()

    async def allow(self) -> None:
        """Raises `OverBudget` if the account that is being charged may spend no more. The operator's always may."""
        whose = account.get() or Account()
        if whose.cause is not Cause.OPERATOR and (why := await self.bar(whose.agent, whose.cause)):
            raise OverBudget(why)

    async def bar(self, agent: str, cause: Cause) -> str | None:
        for standing in await self.reached():
            if standing.agent in ("", agent) and (standing.is_spent or cause not in _FOR_A_PERSON):
                return str(standing)
        return None

    async def reached(self) -> list[Standing]:
        """The caps that now stop something. The operator is told of each once."""
        caps = {m.agent.name: cap for m in self._roster.members.values() if (cap := cap_of(m.agent.budget))}
        caps |= {"": self._cap} if self._cap else {}
        spent, reached = await self.today() if caps else [], []
        for agent, cap in caps.items():
            theirs = [each for each in spent if agent in ("", each.key)]
            share = cap.share_of(sum(each.tokens for each in theirs), sum(each.cost for each in theirs))
            if share >= UNPROMPTED_SHARE:
                reached.append(standing := Standing(agent, cap, share))
                await self._tell(str(standing))
        return reached

    async def today(self) -> list[Spend]:
        """By agent."""
        if (stamp := (self.midnight, self._meter.calls)) != self._known[0]:
            async with self._store.transaction():  # so that no call is between the meter and the store
                await self._meter.flush()
                self._known = (stamp, await self._store.model_calls.spend(self.midnight, "agent"))
        return self._known[1]

    async def _tell(self, sentence: str) -> None:
        async def told() -> list[str]:
            day, sentences = await self._store.state.get(_TOLD) or (0, [])
            return sentences if day == self.midnight else []

        if sentence not in await told():
            async with self._store.transaction():
                if sentence not in (earlier := await told()):
                    log.warning("%s", sentence)
                    await self._store.state.set(_TOLD, (self.midnight, [*earlier, sentence]))
                    await self._store.journal.record(Kind.SYSTEM, sentence)
