"""Messages that have been stored, and wait for their scores."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from enum import IntEnum

from brain.core.tasks import Bell
from brain.core.values import MessageKey
from brain.store.database import Database


class Backlog(IntEnum):
    """From how many waiting messages on. Slack delivers at most 500 a minute."""

    NONE = 0
    BEHIND = 200
    FLOODED = 1000


@dataclass(frozen=True)
class Waiting:
    id: int
    key: MessageKey
    surface: str
    explicit: bool  # its turn is open already


class Untriaged:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.filled = Bell()

    async def add(self, surface: str, key: MessageKey, *, explicit: bool) -> None:
        async with self._db.transaction():
            await self._db.jot(
                "INSERT OR REPLACE INTO untriaged SELECT id, ?, ? FROM messages WHERE channel = ? AND ts = ?",
                (surface, explicit, *key),
            )
            self._db.on_commit(self.filled.ring)

    async def first(self, surfaces: Collection[str], skip: Collection[int] = ()) -> Waiting | None:
        return next(iter(await self.oldest(surfaces, skip, 1)), None)

    async def oldest(self, surfaces: Collection[str], skip: Collection[int], limit: int) -> list[Waiting]:
        rows = await self._db.peek(
            """SELECT id, channel, ts, surface, explicit FROM untriaged CROSS JOIN messages ON id = message
               WHERE surface IN (SELECT value FROM json_each(?)) AND message NOT IN (SELECT value FROM json_each(?))
               ORDER BY message LIMIT ?""",
            (json.dumps(list(surfaces)), json.dumps(list(skip)), limit),
        )
        return [Waiting(r[0], MessageKey(r[1], r[2]), r[3], bool(r[4])) for r in rows]

    async def take(self, waiting: Waiting) -> bool:
        """False if it has been deleted meanwhile, or edited into a request."""
        return bool(
            await self._db.jot(
                "DELETE FROM untriaged WHERE message = ? AND explicit = ? RETURNING 1", (waiting.id, waiting.explicit)
            )
        )

    async def backlog(self) -> Backlog:
        """Counts those still in the inbox too."""
        rows = await self._db.peek(
            """SELECT (SELECT count(*) FROM (SELECT 1 FROM untriaged LIMIT ?1))
                    + (SELECT count(*) FROM (SELECT 1 FROM inbox WHERE history = 0 LIMIT ?1))""",
            (Backlog.FLOODED,),
        )
        return max(level for level in Backlog if rows[0][0] >= level)

    async def size(self) -> int:
        return int(await self._db.read_value("SELECT count(*) FROM untriaged"))
