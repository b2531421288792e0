"""The two search indexes: FTS5 for words, sqlite-vec for meaning. Both filter by audience before they rank."""

import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from brain.core.audience import Audience
from brain.core.text import spaced
from brain.core.values import Message
from brain.store.database import Database
from brain.store.messages import message_from, readable_rooms
from brain.store.state import State

_SPACE = "index.space"
_READABLE = "(SELECT value FROM json_each(:rooms))"
_UP_TO_DATE = "NOT IN (SELECT message FROM vector_backlog)"


@dataclass(frozen=True)
class Unembedded:
    seq: int
    message_id: int
    text: str | None  # None once the message is deleted


class SearchIndex:
    def __init__(self, db: Database, state: State) -> None:
        self._db = db
        self._state = state

    async def by_keywords(self, audience: Audience, terms: Sequence[str], limit: int) -> dict[int, float]:
        """BM25 scores, higher for better, by message id."""
        if not terms:
            return {}
        allowed = "" if audience.unrestricted else f"AND m.channel IN {_READABLE}"
        rows = await self._db.read(
            f"""SELECT m.id, -bm25(keywords, 0.5, 1.0) AS score FROM keywords
                CROSS JOIN messages m ON m.id = keywords.rowid
                WHERE keywords MATCH :query {allowed} ORDER BY score DESC, m.at DESC LIMIT :limit""",
            {"query": match_expression(terms), "rooms": readable_rooms(audience), "limit": limit},
        )
        return dict(map(tuple, rows))

    async def frequencies(self, terms: Sequence[str]) -> tuple[dict[str, int], int]:
        """In how many messages each term stands, and about how many there are."""
        rows = await self._db.read(
            "SELECT (SELECT count(*) FROM keywords WHERE keywords MATCH value) FROM json_each(?) ORDER BY key",
            (json.dumps([_quoted(term) for term in terms]),),
        )
        total = await self._db.read_value("SELECT max(id) FROM messages")
        return {term: row[0] for term, row in zip(terms, rows, strict=True)}, total or 0

    async def by_vector(self, audience: Audience, vector: bytes, limit: int) -> dict[int, float]:
        """Cosine similarities by message id."""
        rooms = await self._db.read(
            f"SELECT number FROM rooms WHERE id IN {_READABLE}", {"rooms": readable_rooms(audience)}
        )
        if not rooms and not audience.unrestricted:
            return {}
        allowed = "" if audience.unrestricted else "AND room IN (SELECT value FROM json_each(:rooms))"
        rows = await self._db.read(
            f"""WITH nearest AS MATERIALIZED (
                    SELECT rowid AS id, distance FROM vectors WHERE embedding MATCH :vector AND k = :limit {allowed})
                SELECT id, 1 - distance * distance / 2 FROM nearest WHERE id {_UP_TO_DATE}""",
            {"vector": vector, "limit": limit, "rooms": json.dumps([row[0] for row in rooms])},
        )
        return dict(map(tuple, rows))

    async def similarities(self, ids: Collection[int], vector: bytes) -> dict[int, float]:
        rows = await self._db.read(
            f"""SELECT v.rowid, 1 - vec_distance_cosine(v.embedding, ?) FROM json_each(?) wanted
                CROSS JOIN vectors v ON v.rowid = wanted.value WHERE wanted.value {_UP_TO_DATE}""",
            (vector, json.dumps(list(ids))),
        )
        return {row[0]: row[1] or 0.0 for row in rows}

    async def messages(self, audience: Audience, ids: Collection[int]) -> dict[int, Message]:
        rows = await self._db.read(
            "SELECT * FROM messages WHERE id IN (SELECT value FROM json_each(?))", (json.dumps(list(ids)),)
        )
        return {row["id"]: message_from(row) for row in rows if audience.may_read(row["channel"])}

    async def space(self) -> str | None:
        space: str | None = await self._state.get(_SPACE)
        return space

    async def use_space(self, space: str, dimensions: int) -> bool:
        """Starts the vectors afresh unless they are from this space already. Says whether any were discarded."""
        async with self._db.transaction():
            before = await self.space()
            if before != space:
                await self._db.write("DROP TABLE IF EXISTS vectors")
                await self._db.write(
                    f"CREATE VIRTUAL TABLE vectors USING vec0 (embedding float[{dimensions}], room integer)"
                )
                await self._db.write("INSERT OR IGNORE INTO vector_backlog (message) SELECT id FROM searchable")
                await self._state.set(_SPACE, space)
        return before not in (None, space)

    async def backlog(self, limit: int) -> list[Unembedded]:
        """Newest first, so that a live message does not wait behind an import."""
        rows = await self._db.read(
            """SELECT seq, message, text FROM vector_backlog LEFT JOIN messages m ON m.id = message
               ORDER BY seq DESC LIMIT ?""",
            (limit,),
        )
        return [Unembedded(*row) for row in rows]

    async def backlog_size(self) -> int:
        return int(await self._db.read_value("SELECT count(*) FROM vector_backlog"))

    async def save_vectors(self, space: str, done: Sequence[Unembedded], vectors: dict[int, bytes]) -> bool:
        """Skips what changed while it was being encoded. False if another process has changed the space."""
        async with self._db.transaction():
            if await self.space() != space:
                return False
            current = await self._db.write(
                "DELETE FROM vector_backlog WHERE seq IN (SELECT value FROM json_each(?)) RETURNING message",
                (json.dumps([item.seq for item in done]),),
            )
            ids = sorted(row[0] for row in current)
            await self._db.write_many("DELETE FROM vectors WHERE rowid = ?", [(id_,) for id_ in ids])
            await self._db.write_many(
                """INSERT INTO vectors (rowid, embedding, room)
                   SELECT m.id, ?, r.number FROM messages m JOIN rooms r ON r.id = m.channel WHERE m.id = ?""",
                [(vectors[id_], id_) for id_ in ids if id_ in vectors],
            )
        return True


def match_expression(terms: Iterable[str]) -> str:
    """The FTS5 query for any of these terms, in a table that holds `spaced` text. With no terms it matches nothing."""
    return " OR ".join(map(_quoted, terms)) or '""'


def _quoted(term: str) -> str:
    return '"' + spaced(term).replace('"', '""') + '"'
