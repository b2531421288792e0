"""What may not be kept: the words of those who opted out or were erased, and whatever has outlived its retention."""

import json
from collections.abc import Mapping

from brain.core.tasks import Bell
from brain.core.values import Message
from brain.store.database import Database
from brain.store.erasures import Erased, note_erasure

_FOR_EVER = 9e99
_BATCH = 200  # small transactions, so that a live event never waits long for the writer
_UNKEPT = "SELECT m.id FROM unkept u JOIN messages m ON m.user = u.person WHERE m.at < u.until AND NOT m.transient"
# A shared file goes with its message. A watched folder or a note is not chat, and does not expire.
_EXPIRED = """SELECT m.id FROM rooms r CROSS JOIN messages m ON m.channel = r.id
              WHERE r.kept_from > 0 AND m.at < r.kept_from AND m.document IS NULL"""
_ANSWERED = """transient AND NOT EXISTS (
    SELECT 1 FROM turns t WHERE t.id IN (
        SELECT id FROM turns WHERE (channel, ts) = (messages.channel, messages.ts)
        UNION ALL SELECT id FROM turns WHERE (channel, asked) = (messages.channel, messages.ts)
        UNION ALL SELECT turn FROM turn_updates WHERE message = messages.id
    ) AND (t.state = 'open' OR EXISTS (
        SELECT 1 FROM outbox WHERE turn = t.id AND (purpose = 'reply' OR action = 'mail')
        AND state IN ('pending', 'in_doubt'))))"""


class Keeping:
    def __init__(self, db: Database, messages_changed: Bell) -> None:
        self._db = db
        self._messages_changed = messages_changed
        self.changed = Bell()

    async def may_keep(self, message: Message) -> bool:
        return not await self._db.peek(
            "SELECT 1 FROM unkept WHERE person = ? AND ? < until", (message.user, message.at)
        )

    async def has_opted_out(self, person: str) -> bool:
        return bool(await self._db.read("SELECT 1 FROM unkept WHERE person = ? AND until = ?", (person, _FOR_EVER)))

    async def opt_out(self, person: str) -> None:
        await self.drop_words(person, before=_FOR_EVER)

    async def opt_in(self, person: str, now: float) -> None:
        """What they said meanwhile stays unkept, whatever history is read back."""
        await self._db.write("UPDATE unkept SET until = ? WHERE person = ? AND until = ?", (now, person, _FOR_EVER))

    async def drop_words(self, person: str, *, before: float) -> None:
        """The first batch goes at once, and `purge` takes the rest."""
        async with self._db.transaction():
            await self._db.write(
                "INSERT INTO unkept VALUES (?, ?) ON CONFLICT DO UPDATE SET until = max(until, excluded.until)",
                (person, before),
            )
            await self._delete_batch(_UNKEPT)
            await self._db.write("DELETE FROM reactions WHERE person = ?", (person,))
            self._db.on_commit(self.changed.ring)

    async def drop_traces(self, person: str) -> None:
        async with self._db.transaction():
            await self._db.write("DELETE FROM person_names WHERE person = ?", (person,))
            for table in ("votes", "mutes"):  # their effect stays, under no name
                await self._db.write(f"UPDATE OR IGNORE {table} SET person = random() WHERE person = ?", (person,))
            await self._db.write("UPDATE turns SET user = '' WHERE user = ? AND state != 'open'", (person,))

    async def retention(self) -> dict[str, float]:
        """Days by channel, as set at run time."""
        rows = await self._db.read("SELECT id, retention_days FROM rooms WHERE retention_days NOT NULL")
        return dict(map(tuple, rows))

    async def set_retention(self, channel: str, days: float | None) -> None:
        async with self._db.transaction():
            await self._db.write("UPDATE rooms SET retention_days = ? WHERE id = ?", (days, channel))
            await note_erasure(self._db, Erased.RETENTION, channel, value=days)

    async def older_than(self, channel: str, at: float) -> int:
        where = "channel = ? AND at < ? AND document IS NULL"
        return int(await self._db.read_value(f"SELECT count(*) FROM messages WHERE {where}", (channel, at)))

    async def keep_from(self, horizons: Mapping[str, float]) -> None:
        """Nothing older is stored again, by an import either. A room that is left out keeps everything."""
        await self._db.write(
            """WITH wanted AS MATERIALIZED (SELECT key AS channel, value AS at FROM json_each(?))
               UPDATE rooms SET kept_from = coalesce((SELECT at FROM wanted WHERE channel = id), 0)
               WHERE kept_from OR id IN (SELECT channel FROM wanted)""",
            (json.dumps(horizons),),
        )

    async def purge(self, *, expired: bool = True) -> int:
        """Returns how many messages went."""
        total = 0
        for doomed in (_UNKEPT, _EXPIRED) if expired else (_UNKEPT,):
            while await self._db.read(f"{doomed} LIMIT 1"):
                total += await self._delete_batch(doomed)
        return total

    async def drop_answered(self) -> None:
        """The questions of those who have opted out, once the answer has been posted."""
        if await self._db.read(f"SELECT 1 FROM messages WHERE {_ANSWERED}"):
            async with self._db.transaction():
                await self._db.write(
                    f"INSERT OR IGNORE INTO deletions SELECT channel, ts, 0 FROM messages WHERE {_ANSWERED}"
                )
                await self._db.write(f"DELETE FROM messages WHERE {_ANSWERED}")
                self._db.on_commit(self.changed.ring)

    async def _delete_batch(self, doomed: str) -> int:
        async with self._db.transaction():
            self._db.on_commit(self._messages_changed.ring)
            return len(await self._db.write(f"DELETE FROM messages WHERE id IN ({doomed} LIMIT {_BATCH}) RETURNING 1"))
