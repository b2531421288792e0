"""What was said. Every read of text takes an audience."""

import json
from collections.abc import Sequence
from enum import Enum, auto

from brain.core.audience import Audience
from brain.core.tasks import Bell
from brain.core.text import MAX_MESSAGE_CHARS, clean, one_line
from brain.core.values import Message, MessageKey
from brain.store.database import Database, Row

_SAVE = """
INSERT INTO messages (channel, ts, at, thread_ts, user, author, text, edited_at, from_bot, own, to_brain, transient)
SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12
WHERE NOT EXISTS (SELECT 1 FROM deletions WHERE channel = ?1 AND ts = ?2)
AND NOT EXISTS (SELECT 1 FROM rooms WHERE id = ?1 AND ?3 < kept_from)
AND (?12 OR NOT EXISTS (SELECT 1 FROM unkept WHERE person = ?5 AND ?3 < until))
AND (?12 OR NOT EXISTS (SELECT 1 FROM off_spans WHERE channel = ?1 AND (until IS NULL OR ?3 BETWEEN since AND until))
     OR EXISTS (SELECT 1 FROM messages WHERE channel = ?1 AND ts = ?2))
ON CONFLICT (channel, ts) DO UPDATE SET
    text = excluded.text, edited_at = excluded.edited_at, to_brain = to_brain OR excluded.to_brain
WHERE excluded.edited_at > edited_at
"""
_FEW = 64
_SAID = "document IS NULL"  # and not a passage of a file


class Saved(Enum):
    NEW = auto()
    EDITED = auto()
    SAME = auto()
    DELETED = auto()


class Messages:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.changed = Bell()

    async def save(self, message: Message, *, transient: bool = False) -> Saved:
        """Copies may come in any order and any number: the newest edit wins, and a deletion beats them all.

        What may not be kept counts as deleted, unless it is `transient`: held unindexed until it is answered.
        """
        async with self._db.transaction():
            await self._db.jot("INSERT OR IGNORE INTO rooms (id) VALUES (?)", (message.channel,))
            before = await self._db.peek("SELECT text FROM messages WHERE channel = ? AND ts = ?", message.key)
            write = self._db.write if before else self._db.jot  # an edit has old words to scrub from the index
            written = await write(f"{_SAVE} RETURNING text", _values(message, transient))
            self._db.on_commit(self.changed.ring)
        if not before:
            return Saved.NEW if written else Saved.DELETED
        return Saved.EDITED if written and written[0][0] != before[0][0] else Saved.SAME

    async def save_many(self, messages: Sequence[Message]) -> int:
        """Returns how many were new or edited."""
        async with self._db.transaction():
            await self._db.write_many("INSERT OR IGNORE INTO rooms (id) VALUES (?)", {(m.channel,) for m in messages})
            return await self._db.write_many(_SAVE, map(_values, messages))

    async def delete(self, key: MessageKey, *, inferred: bool = False) -> bool:
        async with self._db.transaction():
            await self._db.write(
                """INSERT INTO deletions VALUES (?, ?, ?)
                   ON CONFLICT DO UPDATE SET inferred = inferred AND excluded.inferred""",
                (*key, inferred),
            )
            self._db.on_commit(self.changed.ring)
            return bool(await self._db.write("DELETE FROM messages WHERE channel = ? AND ts = ? RETURNING 1", key))

    async def blank(self, key: MessageKey) -> None:
        """Drops the words for good, and keeps the message's place in its thread."""
        async with self._db.transaction():
            await self._db.write("UPDATE messages SET text = '', edited_at = 9e99 WHERE channel = ? AND ts = ?", key)
            self._db.on_commit(self.changed.ring)

    async def undo_inferred_deletion(self, key: MessageKey) -> None:
        await self._db.write("DELETE FROM deletions WHERE channel = ? AND ts = ? AND inferred", key)

    async def delete_room(self, channel: str) -> None:
        async with self._db.transaction():
            await self._db.write(
                "INSERT OR IGNORE INTO deletions SELECT channel, ts, 0 FROM messages WHERE channel = ?", (channel,)
            )
            await self._db.write("DELETE FROM messages WHERE channel = ?", (channel,))
            self._db.on_commit(self.changed.ring)

    async def get(self, audience: Audience, key: MessageKey) -> Message | None:
        if not audience.may_read(key.channel):
            return None
        rows = await self._db.peek("SELECT * FROM messages WHERE channel = ? AND ts = ?", key)
        return message_from(rows[0]) if rows else None

    async def by_person(self, audience: Audience, person: str, *, limit: int) -> tuple[list[Message], int]:
        """Their latest, newest first, and how many there are."""
        where = f"FROM messages WHERE user = :person AND {_SAID} AND NOT transient AND {readable(audience, 'channel')}"
        values = {"person": person, "rooms": readable_rooms(audience), "limit": limit}
        rows = await self._db.read(f"SELECT * {where} ORDER BY at DESC LIMIT :limit", values)
        return [message_from(row) for row in rows], await self._db.read_value(f"SELECT count(*) {where}", values)

    async def thread(
        self, audience: Audience, root: MessageKey, *, before: float = float("inf"), limit: int = 200
    ) -> list[Message]:
        """The root if it is kept, then its last replies, oldest first."""
        first = await self._select(audience, root.channel, "ts = ? AND at < ?", (root.ts, before))
        replies = await self._select(
            audience, root.channel, "thread_ts = ? AND at < ? ORDER BY at DESC LIMIT ?", (root.ts, before, limit)
        )
        return first + replies[::-1]

    async def latest(
        self, audience: Audience, channel: str, *, before: float = float("inf"), limit: int = 50
    ) -> list[Message]:
        """A room's last top-level messages, oldest first."""
        condition = "thread_ts IS NULL AND at < ? ORDER BY at DESC LIMIT ?"
        return (await self._select(audience, channel, condition, (before, limit)))[::-1]

    async def after(self, audience: Audience, message: Message, *, limit: int, in_thread: bool) -> list[Message]:
        """What came next: in the message's thread, or else at the top level."""
        condition = "thread_ts IS ? AND at > ? ORDER BY at LIMIT ?"
        thread_ts = message.root_ts if in_thread else None
        return await self._select(audience, message.channel, condition, (thread_ts, message.at, limit))

    async def leading_up_to(self, audience: Audience, message: Message, *, limit: int) -> list[Message]:
        """A room's last messages before this one, thread replies too, oldest first."""
        found = await self._select(audience, message.channel, "ts < ? ORDER BY ts DESC LIMIT ?", (message.ts, limit))
        return sorted((earlier for earlier in found if earlier.at <= message.at), key=lambda earlier: earlier.at)

    async def last_said(self, audience: Audience, channel: str, *, limit: int) -> list[Message]:
        """Thread replies too, oldest first."""
        return (await self._select(audience, channel, "1 ORDER BY ts DESC LIMIT ?", (limit,)))[::-1]

    async def said_after(self, audience: Audience, channel: str, at: float, *, limit: int) -> list[Message]:
        """The last of them, thread replies too, oldest first."""
        return (await self._select(audience, channel, "ts >= ? ORDER BY ts DESC LIMIT ?", (f"{at:.0f}", limit)))[::-1]

    async def with_text(self, keys: Sequence[MessageKey]) -> set[MessageKey]:
        rows = await self._db.read(
            """SELECT channel, ts FROM json_each(?) CROSS JOIN messages ON channel = value ->> 0 AND ts = value ->> 1
               WHERE text != ''""",
            (json.dumps(keys),),
        )
        return {MessageKey(*row) for row in rows}

    async def is_known(self, key: MessageKey) -> bool:
        """Kept, or known to have been deleted."""
        where = "WHERE channel = ?1 AND ts = ?2"
        return bool(await self._db.peek(f"SELECT 1 FROM messages {where} UNION SELECT 1 FROM deletions {where}", key))

    async def timestamps(self, channel: str, thread_ts: str | None, since: float = 0) -> set[str]:
        rows = await (self._db.peek if thread_ts else self._db.read)(
            f"SELECT group_concat(ts) FROM messages WHERE channel = ? AND thread_ts IS ? AND at >= ? AND {_SAID}",
            (channel, thread_ts, since),
        )
        return set(rows[0][0].split(",")) if rows[0][0] else set()

    async def settled(self, channel: str, among: Sequence[str], too_old_before: float) -> dict[str, float]:
        """Those that are kept and can no longer lead to an answer, each with the time of its last edit."""
        rows = await self._db.read(
            """SELECT ts, edited_at FROM json_each(?2) CROSS JOIN messages m ON channel = ?1 AND ts = value
               WHERE NOT (to_brain OR transient) AND (m.at < ?3 OR own OR 'passive' = (
                   SELECT data ->> 'verdict' FROM journal
                   WHERE channel = ?1 AND ts = m.ts AND kind = 'message' ORDER BY id LIMIT 1))""",
            (channel, json.dumps(among), too_old_before),
        )
        return dict(map(tuple, rows))

    async def threads_active_since(self, channel: str, since: float) -> set[str]:
        rows = await self._db.read(
            "SELECT DISTINCT thread_ts FROM messages WHERE channel = ? AND thread_ts NOT NULL AND at >= ?",
            (channel, since),
        )
        return {row[0] for row in rows}

    async def count(self) -> int:
        passages = "SELECT count(*) FROM messages WHERE document NOT NULL"
        return int(await self._db.read_value(f"SELECT (SELECT count(*) FROM messages) - ({passages})"))

    async def _select(
        self, audience: Audience, channel: str, condition: str, values: tuple[object, ...]
    ) -> list[Message]:
        if not audience.may_read(channel):
            return []
        limit = values[-1] if condition.endswith("LIMIT ?") else 1
        read = self._db.peek if isinstance(limit, int) and 0 <= limit <= _FEW else self._db.read
        rows = await read(f"SELECT * FROM messages WHERE channel = ? AND {_SAID} AND {condition}", (channel, *values))
        return [message_from(row) for row in rows]


def readable_rooms(audience: Audience) -> str:
    """For `json_each`."""
    return json.dumps(sorted(audience.rooms))


def readable(audience: Audience, column: str) -> str:
    """A condition that takes `readable_rooms` as :rooms."""
    return "1" if audience.unrestricted else f"{column} IN (SELECT value FROM json_each(:rooms))"


def message_from(row: Row) -> Message:
    said = (row["channel"], row["ts"], row["user"], row["author"], row["text"], row["thread_ts"], row["edited_at"])
    return Message(*said, bool(row["from_bot"]), bool(row["own"]), bool(row["to_brain"]), row["place"])


def _values(m: Message, transient: bool = False) -> tuple[object, ...]:
    author, text = one_line(clean(m.author)), clean(m.text)[:MAX_MESSAGE_CHARS]
    flags = (m.from_bot, m.own, m.to_brain, transient)
    return (m.channel, m.ts, m.at, m.thread_ts, m.user, author, text, m.edited_at, *flags)
