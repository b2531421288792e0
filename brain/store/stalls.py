"""Threads to look at once they are quiet, and the nudges that come of it. An import puts nothing here."""

import json
from collections.abc import Collection
from dataclasses import dataclass

from brain.core.values import Message, MessageKey
from brain.store.database import Database, Row
from brain.store.turns import Turn, TurnState, turn_from


@dataclass(frozen=True)
class Stall:
    root: MessageKey
    surface: str
    last_at: float  # stands for the thread's state
    next_at: float
    declines: int
    weighed: str  # a fingerprint of the evidence that a model has turned down


@dataclass(frozen=True)
class Nudge:
    turn: Turn
    matter: str
    last_at: float
    state: TurnState
    at: float


class Stalls:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def stirred(self, surface: str, message: Message, quiet_seconds: float) -> None:
        """A later message starts everything again."""
        at = max(message.at, message.edited_at)
        await self._db.jot(
            """INSERT INTO stalls (channel, thread_ts, surface, last_at, next_at) VALUES (?1, ?2, ?3, ?4, ?5)
               ON CONFLICT DO UPDATE SET (last_at, next_at, declines, weighed) = (?4, ?5, 0, '') WHERE ?4 > last_at""",
            (message.channel, message.root_ts, surface, at, at + quiet_seconds),
        )

    async def get(self, root: MessageKey) -> Stall | None:
        rows = await self._db.peek("SELECT * FROM stalls WHERE channel = ? AND thread_ts = ?", root)
        return next(map(_stall, rows), None)

    async def due(self, now: float, surfaces: Collection[str], limit: int) -> list[Stall]:
        rows = await self._db.peek(
            """SELECT * FROM stalls WHERE next_at <= ? AND surface IN (SELECT value FROM json_each(?))
               ORDER BY next_at LIMIT ?""",
            (now, json.dumps(list(surfaces)), limit),
        )
        return [_stall(row) for row in rows]

    async def next_time(self) -> float | None:
        at: float | None = (await self._db.peek("SELECT min(next_at) FROM stalls WHERE next_at < 9e99"))[0][0]
        return at

    async def put_off(self, stall: Stall, until: float = 9e99, *, declined: bool = False) -> None:
        """By default until the thread changes. If it has changed already, this does nothing."""
        await self._db.write(
            """UPDATE stalls SET next_at = ?, declines = declines + ?, weighed = ?
               WHERE channel = ? AND thread_ts = ? AND last_at = ?""",
            (until, declined, stall.weighed, *stall.root, stall.last_at),
        )

    async def drop_before(self, at: float) -> None:
        await self._db.write("DELETE FROM stalls WHERE last_at < ?", (at,))

    async def note_nudge(self, turn: Turn, matter: str, stall: Stall) -> None:
        await self._db.write("INSERT INTO nudges VALUES (?, ?, ?)", (turn.id, matter, stall.last_at))

    async def nudge_of(self, turn: Turn) -> Nudge | None:
        return next(iter(await self._nudges("turn = ?", turn.id, 1)), None)

    async def nudges(self, since: float, limit: int) -> list[Nudge]:
        """Newest first."""
        return await self._nudges("created_at >= ?", since, limit)

    async def was_nudged(self, key: MessageKey) -> bool:
        """About this very message, in whichever state of its thread."""
        return bool(
            await self._db.peek(
                """SELECT 1 FROM turns t CROSS JOIN nudges ON turn = t.id
                   WHERE channel = ? AND asked = ? AND state IN ('answered', 'drafted')""",
                key,
            )
        )

    async def _nudges(self, condition: str, value: float, limit: int) -> list[Nudge]:
        rows = await self._db.peek(
            f"SELECT * FROM nudges CROSS JOIN turns t ON t.id = turn WHERE {condition} ORDER BY turn DESC LIMIT ?",
            (value, limit),
        )
        return [Nudge(turn_from(r), r["matter"], r["last_at"], TurnState(r["state"]), r["created_at"]) for r in rows]


def _stall(row: Row) -> Stall:
    root = MessageKey(row["channel"], row["thread_ts"])
    return Stall(root, row["surface"], row["last_at"], row["next_at"], row["declines"], row["weighed"])
