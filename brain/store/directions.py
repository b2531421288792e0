"""What the operator has told a running turn: something more to take in, or to stop. It lasts until the turn ends."""

from brain.core.tasks import Bell
from brain.store.database import Database
from brain.store.turns import Turn, turn_from


class Directions:
    def __init__(self, db: Database, turns_changed: Bell) -> None:
        self._db = db
        self._changed = turns_changed

    async def give(self, turn: Turn, text: str | None) -> None:
        """None says to stop."""
        async with self._db.transaction():
            await self._db.write("INSERT INTO directions (turn, text) VALUES (?, ?)", (turn.id, text))
            self._db.on_commit(self._changed.ring)

    async def of(self, turn: Turn) -> list[str | None]:
        """Oldest first."""
        rows = await self._db.peek("SELECT text FROM directions WHERE turn = ? ORDER BY id", (turn.id,))
        return [row[0] for row in rows]

    async def to_stop(self) -> list[Turn]:
        rows = await self._db.peek("SELECT * FROM turns WHERE id IN (SELECT turn FROM directions WHERE text IS NULL)")
        return [turn_from(row) for row in rows]
