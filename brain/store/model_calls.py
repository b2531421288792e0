"""The figures of each call of a language model."""

from collections.abc import Iterable
from dataclasses import astuple

from brain.core.clock import DAY, HOUR
from brain.core.metering import Use
from brain.store.database import Database

KEPT_DAYS = 35


class ModelCalls:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def add(self, uses: Iterable[tuple[float, Use]], now: float) -> None:
        async with self._db.transaction():
            await self._db.write("DELETE FROM model_calls WHERE at < ?", (now - KEPT_DAYS * DAY,))
            await self._db.write_many(
                "INSERT INTO model_calls VALUES (?, ?, ?, ?, ?, ?, ?)", [(at, *astuple(use)) for at, use in uses]
            )

    async def latest(self, limit: int) -> list[Use]:
        """Oldest first."""
        rows = await self._db.read("SELECT * FROM model_calls ORDER BY at DESC LIMIT ?", (limit,))
        return [Use(*tuple(row)[1:]) for row in reversed(rows)]

    async def by_hour(self, now: float, hours: int) -> list[tuple[int, float]]:
        """Tokens and cost, the oldest hour first."""
        rows = await self._db.read(
            """SELECT CAST(max(?1 - at, 0) / ?2 AS INTEGER), sum(prompt_tokens + completion_tokens), sum(cost)
               FROM model_calls WHERE at > ?1 - ?2 * ?3 GROUP BY 1""",
            (now, HOUR, hours),
        )
        spent = {ago: (tokens, cost) for ago, tokens, cost in rows}
        return [spent.get(ago, (0, 0.0)) for ago in reversed(range(hours))]
