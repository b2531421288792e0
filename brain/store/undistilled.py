"""The messages that may still hold a fact. Triggers add each new or edited one."""

from collections.abc import Collection

from brain.core.values import Message
from brain.store.database import Database
from brain.store.messages import message_from

_MESSAGES = "SELECT m.* FROM undistilled u CROSS JOIN messages m ON m.id = u.message"
_UNCHANGED = "message = (SELECT id FROM messages WHERE channel = ? AND ts = ? AND text = ?)"


class Undistilled:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def unweighed(self, limit: int) -> list[Message]:
        rows = await self._db.read(f"{_MESSAGES} WHERE promise IS NULL ORDER BY message DESC LIMIT ?", (limit,))
        return [message_from(row) for row in rows]

    async def weigh(self, promises: dict[Message, float]) -> None:
        """Those with no promise leave the queue."""
        async with self._db.transaction():
            await self.done([message for message, promise in promises.items() if not promise])
            await self._db.write_many(
                f"UPDATE undistilled SET promise = ? WHERE {_UNCHANGED}",
                [(promise, *m.key, m.text) for m, promise in promises.items() if promise],
            )

    async def most_promising(self, now: float, said_before: float) -> Message | None:
        rows = await self._db.read(
            f"""{_MESSAGES} WHERE promise > 0 AND not_before <= ? AND max(at, edited_at) <= ?
                ORDER BY promise DESC LIMIT 1""",
            (now, said_before),
        )
        return message_from(rows[0]) if rows else None

    async def put_off(self, message: Message, until: float) -> None:
        await self._db.write(
            f"UPDATE undistilled SET not_before = ? WHERE {_UNCHANGED}", (until, *message.key, message.text)
        )

    async def done(self, messages: Collection[Message]) -> None:
        await self._db.write_many(f"DELETE FROM undistilled WHERE {_UNCHANGED}", [(*m.key, m.text) for m in messages])

    async def drop_naming(self, names: Collection[str]) -> None:
        await self._db.write_many(
            "DELETE FROM undistilled WHERE instr((SELECT lower(text) FROM messages WHERE id = message), ?)",
            [(name,) for name in names],
        )

    async def size(self) -> int:
        return int(await self._db.read_value("SELECT count(*) FROM undistilled"))
