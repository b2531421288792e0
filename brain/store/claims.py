"""Who has a piece of work. Taking it is one statement, so there is one winner, across processes too."""

import json
import secrets
from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum

from brain.core.clock import Clock
from brain.core.values import MessageKey
from brain.store.database import Database, Row

_OURS = "kind = ? AND run = ?"  # and not by its channel, whose id may change


class Claimable(StrEnum):
    REQUEST = "request"
    CARD = "card"
    STALL = "stall"


@dataclass(frozen=True)
class Task:
    kind: Claimable
    subject: str  # a request's ts, a card's id, or a quiet thread's state
    thread: MessageKey


@dataclass(frozen=True)
class Claim:
    task: Task
    holder: str
    run: str
    at: float
    until: float


class Claims:
    def __init__(self, db: Database, clock: Clock) -> None:
        self._db, self._clock = db, clock

    async def take(self, task: Task, holder: str, seconds: float, *, resuming: bool = False) -> Claim | None:
        """None if it is held. A holder that is `resuming` takes over from its own earlier run."""
        now = self._clock.now()
        rows = await self._db.write(
            """INSERT INTO claims VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)
               ON CONFLICT DO UPDATE SET (holder, run, at, until) = (?5, ?6, ?7, ?8)
               WHERE until <= ?7 OR (?9 AND holder = ?5) RETURNING *""",
            (
                *(task.kind, task.thread.channel, task.subject, task.thread.ts),
                *(holder, secrets.token_hex(8), now, now + seconds, resuming),
            ),
        )
        return _claim(rows[0]) if rows else None

    async def renew(self, claim: Claim, seconds: float) -> None:
        await self._db.write(f"UPDATE claims SET until = ? WHERE {_OURS}", (self._clock.now() + seconds, *_ids(claim)))

    async def renew_held_by(self, holder: str, channels: Collection[str], seconds: float) -> None:
        """Its cards in these rooms. It only ever extends, and a lapsed claim that nobody has taken lives again."""
        await self._db.write(
            """UPDATE claims SET until = max(until, ?) WHERE kind = 'card' AND holder = ?
               AND channel IN (SELECT value FROM json_each(?))""",
            (self._clock.now() + seconds, holder, json.dumps(list(channels))),
        )

    async def stands(self, claim: Claim) -> bool:
        """Asked in the transaction of each write. One that has lapsed still stands until another run takes it."""
        return bool(await self._db.peek(f"SELECT 1 FROM claims WHERE {_OURS}", _ids(claim)))

    async def release(self, claim: Claim) -> None:
        await self._db.write(f"DELETE FROM claims WHERE {_OURS}", _ids(claim))

    async def void(self, task: Task) -> None:
        """For work that has ended, whoever held it."""
        await self._db.write(
            "DELETE FROM claims WHERE kind = ? AND channel = ? AND subject = ?",
            (task.kind, task.thread.channel, task.subject),
        )

    async def in_thread(self, root: MessageKey) -> list[Claim]:
        """Lapsed ones too, oldest first."""
        rows = await self._db.peek("SELECT * FROM claims WHERE channel = ? AND thread_ts = ? ORDER BY at", root)
        return [_claim(row) for row in rows]

    async def latest(self, limit: int) -> list[Claim]:
        return [_claim(row) for row in await self._db.read("SELECT * FROM claims ORDER BY at DESC LIMIT ?", (limit,))]

    async def drop_lapsed(self, before: float) -> None:
        await self._db.write("DELETE FROM claims WHERE until < ?", (before,))


def _ids(claim: Claim) -> tuple[str, str]:
    return claim.task.kind, claim.run


def _claim(row: Row) -> Claim:
    task = Task(Claimable(row["kind"]), row["subject"], MessageKey(row["channel"], row["thread_ts"]))
    return Claim(task, row["holder"], row["run"], row["at"], row["until"])
