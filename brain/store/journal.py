"""Every decision with its reason, and the live stream of them.

Stored entries name messages by key and hold none of their text, so a deletion has nothing to chase here.
"""

import asyncio
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from brain.core.clock import Clock
from brain.core.text import clean
from brain.core.values import MessageKey
from brain.store.database import Database, Row
from brain.store.trimming import JOURNAL_TRIMMED

_BEHIND_AT_MOST = 1000
NOWHERE = MessageKey("", "")


class Kind(StrEnum):
    MESSAGE = "message"
    TURN = "turn"
    OUTBOX = "outbox"
    REACTION = "reaction"
    SYSTEM = "system"
    AUDIT = "audit"
    CALL = "call"
    APPROVAL = "approval"
    TEAM = "team"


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
        self.counts: Counter[Kind] = Counter()  # of what this process has recorded
        self._listeners: list[asyncio.Queue[Entry]] = []

    async def record(self, kind: Kind, reason: str, about: MessageKey = NOWHERE, **data: Any) -> None:
        entry = Entry(self._clock.now(), kind, clean(reason), about, data)
        async with self._db.transaction():
            await self._db.jot(
                "INSERT INTO journal (at, kind, reason, channel, ts, data) VALUES (?, ?, ?, ?, ?, ?)",
                (entry.at, kind, entry.reason, *about, json.dumps(data)),
            )
            self._db.on_commit(lambda: self._publish(entry))
            self._db.on_commit(lambda: self.counts.update([kind]))

    async def amend(self, about: MessageKey, **data: Any) -> None:
        """Adds to the last entry on a message's arrival."""
        async with self._db.transaction():
            await self._db.write(
                """UPDATE journal SET data = json_patch(data, ?) WHERE id = (
                       SELECT max(id) FROM journal WHERE channel = ? AND ts = ? AND kind = 'message')""",
                (json.dumps(data), *about),
            )
            self._db.on_commit(lambda: self.announce(Kind.MESSAGE, "", about, **data))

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
        return [_entry(row) for row in reversed(rows)]

    async def about(self, key: MessageKey) -> list[Entry]:
        rows = await self._db.read("SELECT * FROM journal WHERE channel = ? AND ts = ? ORDER BY id", key)
        return [_entry(row) for row in rows]

    async def has_seen_a_message(self) -> bool:
        """A journal that is old enough to have been trimmed counts as having seen one."""
        sql = "SELECT 1 FROM state WHERE key = ? UNION ALL SELECT 1 FROM journal WHERE kind = 'message' LIMIT 1"
        return bool(await self._db.read(sql, (JOURNAL_TRIMMED,)))

    def _publish(self, entry: Entry) -> None:
        for queue in self._listeners:
            if queue.full():
                queue.get_nowait()
            queue.put_nowait(entry)


def _entry(row: Row) -> Entry:
    about = MessageKey(row["channel"], row["ts"])
    return Entry(row["at"], Kind(row["kind"]), row["reason"], about, json.loads(row["data"]))
