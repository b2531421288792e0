"""How far each mailbox has been read, and which mails were taken lately, whatever their numbers."""

from dataclasses import astuple, dataclass

from brain.core.clock import DAY, Clock
from brain.store.database import Database

REMEMBERED_SECONDS = 7 * DAY


@dataclass(frozen=True)
class Cursor:
    box: str
    source: str
    validity: int
    uid: int
    renumbered_to: int
    began_at: float


class MailCursors:
    def __init__(self, db: Database, clock: Clock) -> None:
        self._db, self._clock = db, clock

    async def get(self, box: str) -> Cursor | None:
        rows = await self._db.peek("SELECT * FROM mail_cursors WHERE box = ?", (box,))
        return Cursor(*rows[0]) if rows else None

    async def save(self, cursor: Cursor) -> None:
        await self._db.write("INSERT OR REPLACE INTO mail_cursors VALUES (?, ?, ?, ?, ?, ?)", astuple(cursor))

    async def take(self, digest: str) -> bool:
        """False if that very mail has been taken."""
        now = self._clock.now()
        await self._db.write("DELETE FROM mail_taken WHERE at < ?", (now - REMEMBERED_SECONDS - DAY,))
        return bool(await self._db.write("INSERT OR IGNORE INTO mail_taken VALUES (?, ?) RETURNING 1", (digest, now)))
