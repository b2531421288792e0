"""Each running turn's inbox: what was said in its thread, and what that means for it."""

from dataclasses import dataclass
from enum import StrEnum

from brain.core.tasks import Bell
from brain.core.values import Message, MessageKey
from brain.store.database import Database
from brain.store.messages import message_from
from brain.store.turns import Turn, turn_from


class Steer(StrEnum):
    IGNORE = "ignore"
    APPEND = "append"
    REPLACE = "replace"
    STOP = "stop"
    UNCLEAR = "unclear"  # to the rules; a model has yet to judge it


@dataclass(frozen=True)
class Update:
    message: Message
    steer: Steer


class Updates:
    def __init__(self, db: Database, turns_changed: Bell) -> None:
        self._db = db
        self._changed = turns_changed

    async def put(self, turn: Turn, key: MessageKey, steer: Steer) -> None:
        async with self._db.transaction():
            await self._db.write(
                """INSERT OR REPLACE INTO turn_updates (turn, message, steer)
                   SELECT ?, id, ? FROM messages WHERE channel = ? AND ts = ?""",
                (turn.id, steer, *key),
            )
            self._db.on_commit(self._changed.ring)

    async def of(self, turn: Turn) -> list[Update]:
        """Oldest first."""
        rows = await self._db.peek(
            """SELECT m.*, steer FROM turn_updates CROSS JOIN messages m ON m.id = message
               WHERE turn = ? AND steer != 'ignore' ORDER BY at""",
            (turn.id,),
        )
        return [Update(message_from(row), Steer(row["steer"])) for row in rows]

    async def hand_on(self, turn: Turn, successor: Turn, after: float) -> None:
        await self._db.write(
            "UPDATE turn_updates SET turn = ? WHERE turn = ? AND (SELECT at FROM messages WHERE id = message) > ?",
            (successor.id, turn.id, after),
        )

    async def pressing(self) -> list[Turn]:
        """The open turns with an update that cannot wait for their next step."""
        rows = await self._db.read(
            """SELECT * FROM turns t INDEXED BY turns_open WHERE state = 'open' AND NOT unprompted AND EXISTS (
                   SELECT 1 FROM turn_updates WHERE turn = t.id AND steer IN ('stop', 'replace', 'unclear'))"""
        )
        return [turn_from(row) for row in rows]
