"""The two search indexes: FTS5 for words, sqlite-vec for meaning. Both filter by audience before they rank."""

import json
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from brain.core.audience import Audience
from brain.core.values import Message
from brain.store.corpus import SIMILARITIES, SPACE_KEY, Corpus, best, phrase
from brain.store.database import Database, Query
from brain.store.messages import message_from, readable_rooms
from brain.store.outline import Outline
from brain.store.state import State
from brain.store.vectors import quantised

T = TypeVar("T")

_REBUILD_KEY = "index.rebuild_to"
_READABLE = "(SELECT value FROM json_each(:rooms))"
_RESCORED = 400
_CHANGES_KEPT = 100_000  # a process that is further behind reads everything again


@dataclass(frozen=True)
class Unembedded:
    seq: int
    message_id: int
    text: str


class SearchIndex:
    def __init__(self, db: Database, state: State) -> None:
        self._db = db
        self._state = state
        self._outline = Outline(db.path.parent)

    async def study(self, audience: Audience, work: Callable[[Corpus], T]) -> T:
        """Runs `work` in a thread, on what is committed now. The corpus is not valid after it returns."""

        def on_fresh_corpus(query: Query) -> T:
            self._outline.catch_up(query)
            return work(Corpus(self._outline, query, audience))

        return await self._db.study(on_fresh_corpus)

    async def warm(self) -> None:
        """Spares the next search the reading of what has changed."""
        await self._db.study(self._outline.catch_up)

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
            (json.dumps([phrase(term) for term in terms]),),
        )
        total = await self._db.read_value("SELECT max(id) FROM messages")
        return {term: row[0] for term, row in zip(terms, rows, strict=True)}, total or 0

    async def by_vector(self, audience: Audience, vector: bytes, limit: int) -> dict[int, float]:
        """Cosine similarities by message id."""

        def nearest(corpus: Corpus) -> dict[int, float]:
            slots = best(corpus.rough_similarities(vector), corpus.readable & corpus.has_vector, _RESCORED + 4 * limit)
            found = zip(corpus.id[slots].tolist(), corpus.similarities(slots, vector).tolist(), strict=True)
            return dict(sorted(found, key=lambda pair: -pair[1])[:limit])

        return await self.study(audience, nearest)

    async def similarities(self, ids: Collection[int], vector: bytes) -> dict[int, float]:
        rows = await self._db.read(SIMILARITIES, (quantised(vector), json.dumps(list(ids))))
        return {row[0]: row[1] or 0.0 for row in rows}

    async def messages(self, audience: Audience, ids: Collection[int]) -> dict[int, Message]:
        rows = await self._db.read(
            "SELECT * FROM messages WHERE id IN (SELECT value FROM json_each(?))", (json.dumps(list(ids)),)
        )
        return {row["id"]: message_from(row) for row in rows if audience.may_read(row["channel"])}

    async def space(self) -> str | None:
        space: str | None = await self._state.get(SPACE_KEY)
        return space

    async def use_space(self, space: str, dimensions: int) -> bool:
        """Starts the vectors afresh unless they are from this space already. Says whether any were discarded."""
        async with self._db.transaction():
            before = await self.space()
            if before != space:
                await self._db.write("DELETE FROM vectors")
                await self._db.write("INSERT OR IGNORE INTO vector_backlog (message) SELECT id FROM searchable")
                await self._db.write("INSERT INTO index_changes (message) VALUES (NULL)")
                await self._state.set(SPACE_KEY, space)
                if before:
                    await self._state.set(
                        _REBUILD_KEY, await self._db.read_value("SELECT max(seq) FROM vector_backlog")
                    )
        return before not in (None, space)

    async def rebuilding(self) -> bool:
        """Whether any message from before the last change of space still waits for its new vector."""
        last = await self._state.get(_REBUILD_KEY)
        return bool(await self._db.read("SELECT 1 FROM vector_backlog WHERE seq <= ? LIMIT 1", (last,)))

    async def backlog(self, limit: int) -> list[Unembedded]:
        """Newest first, so that a live message does not wait behind an import."""
        rows = await self._db.read(
            """SELECT seq, message, concat_ws(': ', nullif(place, ''), text)
               FROM vector_backlog CROSS JOIN messages ON id = message ORDER BY seq DESC LIMIT ?""",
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
            ids = sorted(row[0] for row in current if row[0] in vectors)
            await self._db.write_many(
                "INSERT OR REPLACE INTO vectors VALUES (?, quantised(?))", [(id_, vectors[id_]) for id_ in ids]
            )
            await self._db.write(
                "INSERT INTO index_changes (message) SELECT value FROM json_each(?)", (json.dumps(ids),)
            )
            await self._db.write(
                "DELETE FROM index_changes WHERE seq <= (SELECT max(seq) FROM index_changes) - ?", (_CHANGES_KEPT,)
            )
        return True


def match_expression(terms: Iterable[str]) -> str:
    """The FTS5 query for any of these terms, in a table that holds `spaced` text. With no terms it matches nothing."""
    return " OR ".join(map(phrase, terms)) or '""'
