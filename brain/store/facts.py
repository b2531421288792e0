"""Durable facts. One is readable only where all of its sources are, and triggers delete it with any of them."""

import json
from collections.abc import Collection, Sequence

from brain.core.audience import Audience
from brain.core.text import clean, one_line, spaced
from brain.core.values import Fact, FactKind, Message, MessageKey
from brain.store.database import Database, is_row_id
from brain.store.messages import message_from, readable, readable_rooms

_SOURCES = "fact_sources s JOIN messages m ON m.id = s.message"


class Facts:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def add(self, kind: FactKind, text: str, sources: Sequence[Message], *, told: bool = False) -> int | None:
        """None if a source has been edited or deleted since it was read."""
        text = one_line(clean(text))
        async with self._db.transaction():
            ids = [
                await self._db.read_value(
                    "SELECT id FROM messages WHERE channel = ? AND ts = ? AND text = ? AND NOT transient",
                    (*source.key, source.text),
                )
                for source in sources
            ]
            if not ids or None in ids:
                return None
            fact: int | None = await self._db.read_value(
                "SELECT id FROM facts JOIN fact_sources ON fact = id WHERE message = ? AND text = ?", (ids[-1], text)
            )
            if fact is None:
                ((fact,),) = await self._db.write(
                    "INSERT INTO facts (kind, told, text, spaced, at) VALUES (?, ?, ?, ?, ?) RETURNING id",
                    (kind, told, text, spaced(text), max(source.at for source in sources)),
                )
                await self._db.write_many("INSERT OR IGNORE INTO fact_sources VALUES (?, ?)", [(fact, m) for m in ids])
        return fact

    async def get(self, audience: Audience, id_: int) -> Fact | None:
        found = await self._select(audience, "facts f WHERE id = :id", "id", 1, id=id_) if is_row_id(id_) else []
        return next(iter(found), None)

    async def latest(self, audience: Audience, limit: int) -> list[Fact]:
        return await self._select(audience, "facts f WHERE 1", "at DESC, id DESC", limit)

    async def by_keywords(self, audience: Audience, expression: str, limit: int) -> list[Fact]:
        if not expression:
            return []
        matching = "fact_words CROSS JOIN facts f ON f.id = fact_words.rowid WHERE fact_words MATCH :words"
        return await self._select(audience, matching, "bm25(fact_words), at DESC", limit, words=expression)

    async def by_vector(self, audience: Audience, space: str, vector: bytes, limit: int) -> list[Fact]:
        nearest = "vec_distance_cosine(vector, :vector)"
        return await self._select(audience, "facts f WHERE space = :space", nearest, limit, space=space, vector=vector)

    async def stated_by(self, audience: Audience, person: str, limit: int) -> list[Fact]:
        theirs = f"facts f WHERE EXISTS (SELECT 1 FROM {_SOURCES} WHERE s.fact = f.id AND m.user = :person)"
        return await self._select(audience, theirs, "at DESC", limit, person=person)

    async def drawn_from(self, audience: Audience, keys: Collection[MessageKey]) -> list[Fact]:
        drawn = f"""facts f WHERE id IN (SELECT s.fact FROM {_SOURCES}
                    WHERE (m.channel, m.ts) IN (SELECT value ->> 0, value ->> 1 FROM json_each(:keys)))"""
        return await self._select(audience, drawn, "at", -1, keys=json.dumps(list(keys)))

    async def delete(self, ids: Collection[int]) -> None:
        await self._db.write_many("DELETE FROM facts WHERE id = ?", [(id_,) for id_ in ids])

    async def unembedded(self, space: str, limit: int) -> dict[int, str]:
        rows = await self._db.read(
            "SELECT id, text FROM facts WHERE space IS NULL OR space < ?1 OR space > ?1 LIMIT ?2", (space, limit)
        )
        return dict(map(tuple, rows))

    async def save_vectors(self, space: str, vectors: dict[int, bytes]) -> None:
        await self._db.write_many(
            "UPDATE facts SET space = ?, vector = ? WHERE id = ?", [(space, v, id_) for id_, v in vectors.items()]
        )

    async def count(self) -> int:
        return int(await self._db.read_value("SELECT count(*) FROM facts"))

    async def _select(self, audience: Audience, among: str, order: str, limit: int, **values: object) -> list[Fact]:
        hidden = f"SELECT 1 FROM {_SOURCES} WHERE s.fact = f.id AND NOT {readable(audience, 'm.channel')}"
        rows = await self._db.read(
            f"""WITH chosen AS MATERIALIZED (
                    SELECT f.id AS fact, f.kind, f.told, f.text AS statement FROM {among} AND NOT EXISTS ({hidden})
                    ORDER BY {order} LIMIT :limit)
                SELECT chosen.*, m.* FROM chosen CROSS JOIN {_SOURCES} WHERE s.fact = chosen.fact""",
            {"rooms": readable_rooms(audience), "limit": limit, **values},
        )
        sources: dict[int, list[Message]] = {}
        for row in rows:
            sources.setdefault(row["fact"], []).append(message_from(row))
        return [
            Fact(id_, FactKind(r["kind"]), r["statement"], bool(r["told"]), tuple(sorted(sources[id_], key=_when)))
            for id_, r in {row["fact"]: row for row in rows}.items()
        ]


def _when(message: Message) -> float:
    return message.at
