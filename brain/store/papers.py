"""Agents' notes and letters. Each is readable only where all that its turn had read is, and goes with any of it."""

from collections.abc import Callable
from dataclasses import dataclass

from brain.core.audience import Audience
from brain.core.clock import Clock
from brain.core.text import clean
from brain.core.values import Message, MessageKey
from brain.store.database import Database, Row, is_row_id
from brain.store.messages import message_from, readable, readable_rooms
from brain.store.turns import Turn

MOST_NOTES = 50  # of one agent; the oldest makes way


@dataclass(frozen=True)
class Paper:
    id: int
    agent: str
    sender: str  # empty for a note
    text: str
    thread: MessageKey
    at: float
    for_members: bool  # it may draw on an app, and so is not for a room that a guest reads
    sources: tuple[Message, ...]


class Papers:
    def __init__(self, db: Database, clock: Clock) -> None:
        self._db, self._clock = db, clock

    async def write(self, turn: Turn, text: str, to: str = "") -> int:
        """A letter `to` another agent, or else a note. It rests on what the turn is on record as having read."""
        async with self._db.transaction():
            [(id_,)] = await self._db.write(
                "INSERT INTO papers SELECT NULL, ?, ?, ?, ?, ?, ?, for_members FROM turns WHERE id = ? RETURNING id",
                (to or turn.agent, turn.agent if to else "", clean(text), *turn.root, self._clock.now(), turn.id),
            )
            await self._db.write(
                """INSERT INTO paper_sources
                   SELECT m.id, ?1 FROM turn_reads r CROSS JOIN messages m USING (channel, ts) WHERE turn = ?2
                   UNION SELECT id, ?1 FROM messages WHERE channel = ?3 AND ts = ?4""",
                (id_, turn.id, *turn.question),
            )
            await self._db.write(
                f"""DELETE FROM papers WHERE id IN (
                        SELECT id FROM papers WHERE agent = ? AND sender = ''
                        ORDER BY id DESC LIMIT -1 OFFSET {MOST_NOTES})""",
                (turn.agent,),
            )
        return int(id_)

    async def notes(self, audience: Audience, agent: str, since: float) -> list[Paper]:
        """Newest first."""
        return await self._select(audience, "agent = :a AND sender = '' AND at > :b", agent, since, MOST_NOTES)

    async def mailbox(self, audience: Audience, agent: str, since: float, limit: int = 50) -> list[Paper]:
        return await self._select(audience, "agent = :a AND sender != '' AND at > :b", agent, since, limit)

    async def letters_in(self, audience: Audience, root: MessageKey, limit: int) -> list[Paper]:
        """Between any agents, oldest first."""
        return (await self._select(audience, "channel = :a AND thread_ts = :b AND sender != ''", *root, limit))[::-1]

    async def remove(self, id_: int) -> bool:
        return is_row_id(id_) and bool(await self._db.write("DELETE FROM papers WHERE id = ? RETURNING 1", (id_,)))

    async def drop_where(self, is_doomed: Callable[[str], bool]) -> None:
        """By their text."""
        doomed = [(id_,) for id_, text in await self._db.read("SELECT id, text FROM papers") if is_doomed(text)]
        await self._db.write_many("DELETE FROM papers WHERE id = ?", doomed)

    async def drop_all_of(self, agent: str) -> None:
        await self._db.write("DELETE FROM papers WHERE agent = ?", (agent,))

    async def drop_before(self, at: float) -> bool:
        return bool(await self._db.write("DELETE FROM papers WHERE at <= ? RETURNING 1", (at,)))

    async def _select(self, audience: Audience, condition: str, a: object, b: object, limit: int) -> list[Paper]:
        sources = "FROM paper_sources CROSS JOIN messages m ON m.id = message WHERE paper ="
        rows = await self._db.peek(
            f"""SELECT * FROM papers p WHERE {condition} AND {readable(audience, "p.channel")}
                AND NOT EXISTS (SELECT 1 {sources} p.id AND NOT {readable(audience, "m.channel")})
                ORDER BY id DESC LIMIT :limit""",
            {"a": a, "b": b, "limit": limit, "rooms": readable_rooms(audience)},
        )
        return [_paper(row, await self._db.peek(f"SELECT m.* {sources} ?", (row["id"],))) for row in rows]


def _paper(row: Row, sources: list[Row]) -> Paper:
    written = (row["id"], row["agent"], row["sender"], row["text"], MessageKey(row["channel"], row["thread_ts"]))
    return Paper(*written, row["at"], bool(row["for_members"]), tuple(map(message_from, sources)))
