"""The figures of each call of a language model."""

from collections.abc import Callable, Iterable
from dataclasses import astuple, dataclass
from itertools import chain, repeat
from typing import Literal

from brain.core.clock import DAY, HOUR
from brain.core.metering import Account, Use
from brain.store.database import Database

KEPT_DAYS = 35


@dataclass(frozen=True)
class Spend:
    key: str  # an agent, a room's id, a turn's number or a cause
    calls: int
    tokens: int
    cost: float


class ModelCalls:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.on_added: Callable[[Use], None] = lambda use: None

    async def add(self, uses: Iterable[tuple[float, Use]], now: float, accounts: Iterable[Account] = ()) -> None:
        """The accounts go with the uses, in order."""
        whose, uses = chain(accounts, repeat(Account())), list(uses)
        for _, use in uses:
            self.on_added(use)
        async with self._db.transaction():
            await self._db.write("DELETE FROM model_calls WHERE at < ?", (now - KEPT_DAYS * DAY,))
            await self._db.write_many(
                "INSERT INTO model_calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                [
                    (at, *astuple(use), a.agent, a.channel, a.turn, a.cause)
                    for (at, use), a in zip(uses, whose, strict=False)
                ],
            )

    async def latest(self, limit: int) -> list[Use]:
        """Oldest first."""
        rows = await self._db.read("SELECT * FROM model_calls ORDER BY at DESC LIMIT ?", (limit,))
        return [Use(*tuple(row)[1:7]) for row in reversed(rows)]

    async def spend(self, since: float, by: Literal["agent", "channel", "turn", "cause"]) -> list[Spend]:
        """The most tokens first."""
        rows = await self._db.read(
            f"""SELECT coalesce({by}, '') || '', count(*), sum(prompt_tokens + completion_tokens), sum(cost)
                FROM model_calls WHERE at >= ? GROUP BY 1 ORDER BY 3 DESC""",
            (since,),
        )
        return [Spend(*row) for row in rows]

    async def by_hour(self, now: float, hours: int) -> list[tuple[int, float]]:
        """Tokens and cost, the oldest hour first."""
        rows = await self._db.read(
            """SELECT CAST(max(?1 - at, 0) / ?2 AS INTEGER), sum(prompt_tokens + completion_tokens), sum(cost)
               FROM model_calls WHERE at > ?1 - ?2 * ?3 GROUP BY 1""",
            (now, HOUR, hours),
        )
        spent = {ago: (tokens, cost) for ago, tokens, cost in rows}
        return [spent.get(ago, (0, 0.0)) for ago in reversed(range(hours))]
