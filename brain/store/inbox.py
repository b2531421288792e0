"""Events that have been acknowledged and not yet acted on."""

import asyncio
import json
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from brain.core.ports import Payload
from brain.core.tasks import Bell
from brain.core.text import redact
from brain.store.database import Database

MAX_FAILURES = 3
_SYNC_PATIENCE_SECONDS = 0.02


@dataclass(frozen=True)
class Delivery:
    id: int
    surface: str
    payload: Payload


class Inbox:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.filled = Bell()
        self._unwritten: list[tuple[str, str, bool]] = []
        self._turn = asyncio.Lock()

    async def put(self, surface: str, payload: Payload, *, history: bool = False) -> None:
        """Returns once the event is committed. Those that wait for the writer together share one commit."""
        row = (surface, json.dumps(_redacted(payload)), history)
        if self._db.in_transaction:
            return await self._write([row])
        self._unwritten.append(row)
        try:
            async with self._turn:
                if any(other is row for other in self._unwritten):
                    await self._write_all()
        except BaseException:
            self._unwritten = [other for other in self._unwritten if other is not row]
            raise
        if not history:
            # A disk that stalls must not make Slack wait. History, read back at the next start, covers that moment.
            with suppress(TimeoutError):
                async with asyncio.timeout(_SYNC_PATIENCE_SECONDS):
                    await self._db.sync()
        return None

    async def _write_all(self) -> None:
        batch: list[tuple[str, str, bool]] = []
        try:
            async with self._db.transaction():
                batch, self._unwritten = self._unwritten, []
                await self._write(batch)
        except BaseException:
            # The others in a failed batch are still waiting for their turn, and will write it again.
            self._unwritten = batch + self._unwritten
            raise

    async def _write(self, rows: list[tuple[str, str, bool]]) -> None:
        sql = "INSERT INTO inbox (surface, payload, history) VALUES (?, ?, ?)"
        await (self._db.jot(sql, rows[0]) if len(rows) == 1 else self._db.write_many(sql, rows))
        self._db.on_commit(self.filled.ring)

    async def next(self, surfaces: Collection[str]) -> Delivery | None:
        """Live events go ahead of history that is being read back."""
        rows = await self._db.peek(
            """SELECT id, surface, payload FROM inbox
               WHERE failures < ? AND surface IN (SELECT value FROM json_each(?)) ORDER BY history, id LIMIT 1""",
            (MAX_FAILURES, json.dumps(list(surfaces))),
        )
        return Delivery(rows[0][0], rows[0][1], json.loads(rows[0][2])) if rows else None

    async def done(self, delivery: Delivery) -> None:
        await self._db.jot("DELETE FROM inbox WHERE id = ?", (delivery.id,))

    async def failed(self, delivery: Delivery) -> None:
        """After a few failures a row is set aside, so that it blocks nothing and is not lost."""
        await self._db.write("UPDATE inbox SET failures = failures + 1 WHERE id = ?", (delivery.id,))

    async def retry_set_aside(self) -> None:
        await self._db.write("UPDATE inbox SET failures = 0 WHERE failures")

    async def holds_live_events(self) -> bool:
        return bool(await self._db.read("SELECT 1 FROM inbox WHERE history = 0 AND NOT failures LIMIT 1"))

    async def size(self) -> int:
        return int(await self._db.read_value("SELECT count(*) FROM inbox"))


def _redacted(value: object) -> object:
    if isinstance(value, dict):
        return {key: _redacted(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_redacted(item) for item in value]
    # JSON can carry half of a character, and SQLite cannot.
    return redact(value).encode(errors="ignore").decode() if isinstance(value, str) else value
