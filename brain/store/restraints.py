"""What has been set for a room at run time: by the operator, by thumbs, and by muting a thread."""

import json
from dataclasses import dataclass

from brain.core.values import Message, MessageKey
from brain.store.database import Database


@dataclass(frozen=True)
class Setting:
    value: object
    set_by: str


class Restraints:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def settings(self, channel: str) -> dict[str, Setting]:
        rows = await self._db.peek("SELECT name, value, set_by FROM room_settings WHERE channel = ?", (channel,))
        return {name: Setting(json.loads(value), set_by) for name, value, set_by in rows}

    async def change(self, channel: str, name: str, setting: Setting | None) -> None:
        if setting is None:
            await self._db.write("DELETE FROM room_settings WHERE channel = ? AND name = ?", (channel, name))
        else:
            values = (channel, name, json.dumps(setting.value), setting.set_by)
            await self._db.write("INSERT OR REPLACE INTO room_settings VALUES (?, ?, ?, ?)", values)

    async def switch(self, channel: str, *, off: bool, at: float) -> None:
        """Does nothing if it is so already."""
        is_off = "channel = ?1 AND until IS NULL"
        await self._db.write(
            f"INSERT INTO off_spans SELECT ?1, ?2, NULL WHERE NOT EXISTS (SELECT 1 FROM off_spans WHERE {is_off})"
            if off
            else f"UPDATE off_spans SET until = ?2 WHERE {is_off}",
            (channel, at),
        )

    async def was_off(self, message: Message) -> bool:
        where = "channel = ? AND ? BETWEEN since AND until"
        return bool(await self._db.read(f"SELECT 1 FROM off_spans WHERE {where}", (message.channel, message.at)))

    async def vote(self, post: MessageKey, person: str, *, up: bool, cast: bool) -> bool:
        """Says whether anything changed."""
        return bool(
            await self._db.write(
                "INSERT OR IGNORE INTO votes (channel, ts, person, up) VALUES (?, ?, ?, ?) RETURNING 1"
                if cast
                else "DELETE FROM votes WHERE channel = ? AND ts = ? AND person = ? AND up = ? RETURNING 1",
                (*post, person, up),
            )
        )

    async def vote_by(self, post: MessageKey, person: str) -> bool | None:
        sql = "SELECT up FROM votes WHERE channel = ? AND ts = ? AND person = ?"
        return next((bool(row[0]) for row in await self._db.peek(sql, (*post, person))), None)

    async def votes(self, channel: str) -> list[bool]:
        """In the order that they were cast: true for a thumb up."""
        rows = await self._db.peek("SELECT up FROM votes WHERE channel = ? AND counts ORDER BY rowid", (channel,))
        return [bool(row[0]) for row in rows]

    async def reset_votes(self, channel: str) -> None:
        await self._db.write("UPDATE votes SET counts = 0 WHERE channel = ?", (channel,))

    async def mute(self, root: MessageKey, ts: str, person: str, emoji: str, *, on: bool) -> bool:
        """Says whether anything changed. A thread is muted while any such reaction stands in it."""
        return bool(
            await self._db.write(
                "INSERT OR IGNORE INTO mutes VALUES (?1, ?2, ?3, ?4, ?5) RETURNING 1"
                if on
                else "DELETE FROM mutes WHERE channel = ?1 AND ts = ?3 AND person = ?4 AND emoji = ?5 RETURNING 1",
                (*root, ts, person, emoji),
            )
        )

    async def is_muted(self, root: MessageKey) -> bool:
        return bool(await self._db.peek("SELECT 1 FROM mutes WHERE channel = ? AND thread_ts = ? LIMIT 1", root))
