"""What each of Brain's replies rests on. Triggers use it to blank a reply once any of that is edited or gone."""

import json
from collections.abc import Collection

from brain.core.values import PASSAGE_DIGITS, Message, MessageKey
from brain.store.database import Database
from brain.store.messages import message_from

KEYS = "SELECT value ->> 0, value ->> 1 FROM json_each(:keys)"
# What the replies among those keys rest on. A post in another room was cleared for its readers, and rests on nothing.
READS_OF_POSTS = f"""outbox o JOIN turn_reads r ON r.turn = o.turn
                     WHERE (o.channel, o.posted_ts) IN ({KEYS}) AND o.purpose != 'elsewhere'"""
_POSTED = "o.purpose = 'reply' AND o.posted_ts NOT NULL"
_STANDING = f"{_POSTED} AND NOT EXISTS (SELECT 1 FROM deletions d WHERE (d.channel, d.ts) = (o.channel, o.posted_ts))"


class Provenance:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def record(self, turn_id: int, reads: Collection[MessageKey], sources: Collection[MessageKey]) -> None:
        """A turn that read an earlier reply rests on all that the reply does."""
        read = {"turn": turn_id, "keys": json.dumps([*reads, *sources])}
        await self._db.write(
            f"INSERT OR IGNORE INTO turn_reads (turn, channel, ts) SELECT :turn, * FROM ({KEYS})", read
        )
        await self._db.write(
            f"""INSERT OR IGNORE INTO turn_reads (turn, channel, ts)
                SELECT :turn, r.channel, r.ts FROM {READS_OF_POSTS}""",
            read,
        )
        await self._db.write(
            f"""UPDATE turn_reads SET cited_as = coalesce((
                    SELECT author FROM messages m
                    WHERE (m.channel, m.ts) = (turn_reads.channel, turn_reads.ts) AND document NOT NULL), ts)
                WHERE turn = :turn AND (channel, ts) IN ({KEYS})""",
            {"turn": turn_id, "keys": json.dumps(list(sources))},
        )

    async def record_brief(self, turn_id: int, sources: Collection[MessageKey]) -> None:
        await self._db.write(
            f"INSERT OR IGNORE INTO brief_sources SELECT :turn, id FROM messages WHERE (channel, ts) IN ({KEYS})",
            {"turn": turn_id, "keys": json.dumps(list(sources))},
        )
        await self.record(turn_id, sources, ())

    async def start_over(self, turn_id: int) -> None:
        """From here on the turn rests only on what its brief was made of."""
        await self.clear(turn_id)
        sql = "SELECT channel, ts FROM brief_sources CROSS JOIN messages ON id = message WHERE turn = ?"
        if sources := await self._db.peek(sql, (turn_id,)):
            await self.record(turn_id, [MessageKey(*row) for row in sources], ())

    async def clear(self, turn_id: int) -> None:
        await self._db.write("DELETE FROM turn_reads WHERE turn = ?", (turn_id,))

    async def blank_if_stale(self, turn_id: int) -> None:
        """For a reply that is stored only after its source went."""
        await self._db.write("UPDATE turns SET stale = 1 WHERE id = ? AND stale", (turn_id,))

    async def rooms_of_turn(self, turn_id: int) -> set[str]:
        rows = await self._db.peek("SELECT DISTINCT channel FROM turn_reads WHERE turn = ?", (turn_id,))
        return {row[0] for row in rows}

    async def messages_of_turn(self, turn_id: int) -> list[Message]:
        """For the turn itself, which read them under its audience."""
        rows = await self._db.read(
            "SELECT m.* FROM turn_reads r CROSS JOIN messages m USING (channel, ts) WHERE turn = ? ORDER BY at",
            (turn_id,),
        )
        return [message_from(row) for row in rows]

    async def rooms_of_posts(self, posts: Collection[MessageKey]) -> dict[MessageKey, set[str]]:
        rows = await self._db.read(
            f"SELECT DISTINCT o.channel, o.posted_ts, r.channel FROM {READS_OF_POSTS}",
            {"keys": json.dumps(list(posts))},
        )
        rooms: dict[MessageKey, set[str]] = {post: set() for post in posts}
        for channel, ts, drawn_from in rows:
            rooms[MessageKey(channel, ts)].add(drawn_from)
        return rooms

    async def parts_of(self, post: MessageKey) -> list[MessageKey]:
        """The posts that still stand of the reply that this one belongs to."""
        return await self._posts("SELECT turn FROM outbox WHERE channel = ? AND posted_ts = ?", post)

    async def posts_citing(self, source: MessageKey) -> list[MessageKey]:
        """That message, or a file that was shared in it."""
        passage = f"substr(ts, 1, length(ts) - {PASSAGE_DIGITS})"
        return await self._posts(
            f"SELECT turn FROM turn_reads WHERE channel = ?1 AND cited_as NOT NULL AND ?2 IN (ts, {passage})", source
        )

    async def posts_citing_file(self, name: str) -> list[MessageKey]:
        return await self._posts("SELECT turn FROM turn_reads WHERE cited_as = ? COLLATE NOCASE", (name,))

    async def _posts(self, turns: str, values: tuple[str, ...]) -> list[MessageKey]:
        rows = await self._db.read(
            f"SELECT channel, posted_ts FROM outbox o WHERE turn IN ({turns}) AND {_STANDING} ORDER BY seq", values
        )
        return [MessageKey(*row) for row in rows]
