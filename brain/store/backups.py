"""What a database knows of its own backups."""

from brain.core.errors import StoreError
from brain.store.database import Database
from brain.store.state import State

MARKS = "backup.marks"

_FAULT, _WAITING_SINCE = "backup.fault", "backup.waiting_since"
_MARKS_KEPT = 2000


class Backups:
    def __init__(self, db: Database) -> None:
        self._db, self._state = db, State(db)
        self._unsaved: tuple[str, list[str]] | None = None  # a fault, and the marks that there were then

    async def fault(self) -> str | None:
        if self._unsaved and self._unsaved[1] == await self._marks():
            return self._unsaved[0]
        fault: str | None = await self._state.get(_FAULT)
        return fault

    async def failed(self, sentence: str) -> None:
        """The disk that was too full for a backup may be too full for this."""
        try:
            await self._state.set(_FAULT, sentence)
            self._unsaved = None
        except StoreError:
            self._unsaved = sentence, await self._marks()

    async def succeeded(self, backup_id: str) -> None:
        """The mark shows a restore that this database went on from that backup."""
        async with self._db.transaction():
            await self._state.set(MARKS, [*await self._marks(), backup_id][-_MARKS_KEPT:])
            await self._state.set(_FAULT, None)

    async def waiting_since(self, now: float) -> float:
        """For the first backup: when this was first asked, or now if the clock has gone back since."""
        since: float | None = await self._state.get(_WAITING_SINCE)
        if since is None or since > now:
            await self._state.set(_WAITING_SINCE, since := now)
        return since

    async def _marks(self) -> list[str]:
        return await self._state.get(MARKS) or []
