"""Every decision with its reason, and the live stream of them.

Stored entries name messages by key and hold none of their text, so a deletion has nothing to chase here.
"""

import asyncio
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from brain.core.clock import Clock
from brain.core.text import clean
from brain.core.values import MessageKey
from brain.store.database import Database

_BEHIND_AT_MOST = 1000
NOWHERE = MessageKey("", "")


class Kind(StrEnum):
    MESSAGE = "message"
    TURN = "turn"
    OUTBOX = "outbox"
    SYSTEM = "system"
    AUDIT = "audit"


@dataclass(frozen=True)
class Entry:
    at: float
    kind: Kind
    reason: str
    about: MessageKey
    data: dict[str, Any] = field(default_factory=dict)


class Journal:
    def __init__(self, db: Database, clock: Clock) -> None:
        self._db = db
        self._clock = clock
        self._listeners: list[asyncio.Queue[Entry]] = []

    async def record(self, kind: Kind, reason: str, about: MessageKey = NOWHERE, **data: Any) -> None:
        entry = Entry(self._clock.now(), kind, clean(reason), about, data)
        async with self._db.transaction():
            await self._db.write(
                "INSERT INTO journal (at, kind, reason, channel, ts, data) VALUES (?, ?, ?, ?, ?, ?)",
                (entry.at, kind, entry.reason, *about, json.dumps(data)),
            )
            self._db.on_commit(lambda: self._publish(entry))

    def announce(self, kind: Kind, reason: str, about: MessageKey = NOWHERE, **data: Any) -> None:
        """For whoever is watching now, and not kept: streaming text, say."""
        self._publish(Entry(self._clock.now(), kind, reason, about, data))

    @contextmanager
    def listening(self) -> Iterator[asyncio.Queue[Entry]]:
        """A listener that falls behind loses its oldest entries, and slows nothing."""
        queue: asyncio.Queue[Entry] = asyncio.Queue(_BEHIND_AT_MOST)
        self._listeners.append(queue)
        try:
            yield queue
        finally:
            self._listeners.remove(queue)

    async def recent(self, limit: int) -> list[Entry]:
        rows = await self._db.read("SELECT * FROM journal ORDER BY id DESC LIMIT ?", (limit,))
        return [
            Entry(r["at"], Kind(r["kind"]), r["reason"], MessageKey(r["channel"], r["ts"]), json.loads(r["data"]))
            for r in reversed(rows)
        ]

    def _publish(self, entry: Entry) -> None:
        for queue in self._listeners:
            if queue.full():
                queue.get_nowait()
            queue.put_nowait(entry)
