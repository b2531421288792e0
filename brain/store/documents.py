"""Files, and the passages that were read from them."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from enum import StrEnum

from brain.core.audience import Audience
from brain.core.clock import DAY
from brain.core.tasks import Bell
from brain.core.text import clean, one_line
from brain.core.values import PASSAGE_DIGITS, Message, MessageKey, SharedFile
from brain.store.database import Database, Row
from brain.store.messages import message_from, readable, readable_rooms

NOTES = "notes"  # the origin of what the operator has told Brain to remember

_SHARED = "shared:"  # see `anchors.Holding`
_FILES = f"origin != '{NOTES}' AND origin NOT GLOB '{_SHARED}*'"
_NUMBER_DIGITS = 5
MAX_PASSAGES = 10**_NUMBER_DIGITS


class DocumentState(StrEnum):
    WAITING = "waiting"
    READ = "read"
    UNREADABLE = "unreadable"


@dataclass(frozen=True)
class Document:
    id: int
    origin: str
    locator: str
    name: str
    channel: str
    url: str
    version: str
    state: str
    cause: str
    attempts: int

    @property
    def is_shared_work(self) -> bool:
        return self.origin.startswith(_SHARED)


class Documents:
    def __init__(self, db: Database, messages_changed: Bell) -> None:
        self._db = db
        self._messages_changed = messages_changed
        self.shared = Bell()

    async def listed(self, audience: Audience) -> list[tuple[Document, int]]:
        """Each with its number of passages."""
        rows = await self._db.read(
            f"""SELECT *, (SELECT count(*) FROM messages WHERE document = d.id) AS passages FROM documents d
                WHERE {_FILES} AND {readable(audience, "channel")} ORDER BY origin, name""",
            {"rooms": readable_rooms(audience)},
        )
        return [(_document(row), row["passages"]) for row in rows]

    async def counts(self) -> dict[str, int]:
        rows = await self._db.read(f"SELECT state, count(*) FROM documents WHERE {_FILES} GROUP BY state")
        return dict(map(tuple, rows))

    async def in_folders(self) -> list[Document]:
        rows = await self._db.read(f"SELECT * FROM documents WHERE shared_in IS NULL AND {_FILES}")
        return [_document(row) for row in rows]

    async def register(self, origin: str, locator: str, name: str, channel: str) -> Document:
        async with self._db.transaction():
            await self._db.write(
                "INSERT OR IGNORE INTO documents (origin, locator, name, channel) VALUES (?, ?, ?, ?)",
                (origin, locator, one_line(clean(name)), channel),
            )
            rows = await self._db.read("SELECT * FROM documents WHERE origin = ? AND locator = ?", (origin, locator))
        return _document(rows[0])

    async def note_shared(self, surface: str, key: MessageKey, files: Sequence[SharedFile], *, only: bool) -> None:
        """With `only`, the message has no other files any more."""
        async with self._db.transaction():
            message = await self._db.read_value(
                "SELECT id FROM messages WHERE channel = ? AND ts = ? AND NOT transient AND text != ''", key
            )
            if message is None:
                return
            if only:
                kept = json.dumps([file.id for file in files])
                await self._delete("shared_in = ? AND locator NOT IN (SELECT value FROM json_each(?))", (message, kept))
            await self._db.write_many(
                """INSERT OR IGNORE INTO documents (origin, locator, name, channel, shared_in, url)
                   SELECT ?1, ?2, ?3, ?4, ?5, ?6
                   WHERE NOT EXISTS (SELECT 1 FROM deletions WHERE channel = ?4 AND ts = ?7 || '/' || ?2)""",
                [(surface, f.id, one_line(clean(f.name)), key.channel, message, f.url, key.ts) for f in files],
            )
            self._db.on_commit(self.shared.ring)

    async def read_again(self, surface: str, file_id: str) -> None:
        async with self._db.transaction():
            await self._db.write(
                """UPDATE documents SET state = 'waiting', url = '', version = version || '+', attempts = 0,
                   not_before = 0 WHERE origin = ? AND locator = ?""",
                (surface, file_id),
            )
            self._db.on_commit(self.shared.ring)

    async def remove_shared(self, surface: str, file_id: str, channel: str | None) -> None:
        """With its name in the message that shared it, and for good: history may go on listing it."""
        where, values = (
            "origin = ? AND locator = ? AND documents.channel = coalesce(?, documents.channel)",
            (surface, file_id, channel),
        )
        async with self._db.transaction():
            for id_, room, ts, text, name in await self._db.read(
                "SELECT m.id, m.channel, ts, text, name FROM documents JOIN"
                f" messages m ON m.id = shared_in WHERE {where}",
                values,
            ):
                named = f"[file: {name.rpartition('.')[0] or name}"
                rest = "\n".join(line for line in text.split("\n") if not line.startswith(named))
                await self._db.write("UPDATE messages SET text = ? WHERE id = ?", (rest or "[file]", id_))
                await self._db.write("INSERT OR IGNORE INTO deletions VALUES (?, ?, 0)", (room, f"{ts}/{file_id}"))
            await self._delete(where, values)

    async def remove(self, document: Document) -> None:
        await self._delete("id = ?", (document.id,))

    async def remove_notes_in(self, channel: str) -> None:
        """With the shared work that is kept there."""
        await self._delete(f"NOT ({_FILES}) AND channel = ?", (channel,))

    async def next_shared(self, surfaces: Collection[str], now: float) -> Document | None:
        """The newest, since someone may be about to ask about it."""
        rows = await self._db.read(
            """SELECT d.* FROM documents d JOIN messages m ON m.id = shared_in
               WHERE state = 'waiting' AND not_before <= ? AND origin IN (SELECT value FROM json_each(?))
               ORDER BY m.at DESC LIMIT 1""",
            (now, json.dumps(list(surfaces))),
        )
        return _document(rows[0]) if rows else None

    async def put_off(self, document: Document, until: float, cause: str) -> None:
        await self._db.write(
            "UPDATE documents SET attempts = attempts + 1, not_before = ?, cause = ? WHERE id = ?",
            (until, cause, document.id),
        )

    async def save(
        self, document: Document, passages: Sequence[tuple[str, str]], *, version: str, at: float = 0, cause: str = ""
    ) -> None:
        """Replaces its passages, each a place and a text, unless it has gone or changed again meanwhile."""
        async with self._db.transaction():
            state = DocumentState.UNREADABLE if cause else DocumentState.READ
            if not await self._db.write(
                "UPDATE documents SET version = ?, state = ?, cause = ? WHERE id = ? AND version = ? RETURNING 1",
                (version, state, clean(cause), document.id, document.version),
            ):
                return
            kept = await self._db.read(
                "SELECT place, text FROM messages WHERE document = ? ORDER BY id", (document.id,)
            )
            if [tuple(row) for row in kept] != list(passages):
                await self._db.write("DELETE FROM messages WHERE document = ?", (document.id,))
                await self._insert(document.id, document.name, passages, at)
                self._db.on_commit(self._messages_changed.ring)

    async def revise(self, id_: int, name: str, passages: Sequence[tuple[str, str]], at: float) -> None:
        """For a text that is edited in place. An unchanged passage keeps its row, its date and its vector.

        A replaced one is retired from the indexes. It is deleted once nothing rests on it, and not for a day, since a
        running turn notes what it recalled only afterwards.
        """
        async with self._db.transaction():
            rows = await self._db.read("SELECT * FROM messages WHERE document = ?", (id_,))
            wanted = dict.fromkeys(passages)
            live = {row["id"]: (row["place"], row["text"]) for row in rows if not row["own"] and row["author"] == name}
            kept = {passage: message for message, passage in live.items() if passage in wanted}
            await self._db.write(
                """UPDATE messages SET own = 1, edited_at = ? WHERE document = ? AND NOT own
                   AND id NOT IN (SELECT value FROM json_each(?))""",
                (at, id_, json.dumps(list(kept.values()))),
            )
            await self._db.write(
                """DELETE FROM messages AS m WHERE document = ? AND own AND text != '' AND edited_at < ?
                   AND NOT EXISTS (SELECT 1 FROM turn_reads WHERE (channel, ts) = (m.channel, m.ts))
                   AND NOT EXISTS (SELECT 1 FROM trace_reads WHERE (channel, ts) = (m.channel, m.ts))
                   AND NOT EXISTS (SELECT 1 FROM paper_sources WHERE message = m.id)""",
                (id_, at - DAY),
            )
            taken = [int(r["ts"][-_NUMBER_DIGITS:]) for r in rows if r["text"] and r["ts"].startswith(f"{at:.6f}")]
            await self._insert(id_, name, [p for p in wanted if p not in kept], at, max(taken, default=-1) + 1)
            self._db.on_commit(self._messages_changed.ring)

    async def passages(self, audience: Audience, document: Document) -> list[Message]:
        rows = await self._db.read("SELECT * FROM messages WHERE document = ? ORDER BY id", (document.id,))
        return [message_from(row) for row in rows if audience.may_read(row["channel"])]

    async def shared_in(self, keys: Collection[MessageKey]) -> list[Document]:
        rows = await self._db.read(
            """SELECT d.* FROM messages m JOIN documents d ON shared_in = m.id
               WHERE (m.channel, m.ts) IN (SELECT value ->> 0, value ->> 1 FROM json_each(?)) ORDER BY m.at DESC""",
            (json.dumps(list(keys)),),
        )
        return [_document(row) for row in rows]

    async def holding(self, passage: MessageKey) -> Document | None:
        rows = await self._db.read(
            "SELECT d.* FROM messages m JOIN documents d ON d.id = document WHERE m.channel = ? AND ts = ?", passage
        )
        return _document(rows[0]) if rows else None

    async def _insert(
        self, id_: int, name: str, passages: Sequence[tuple[str, str]], at: float, first: int = 0
    ) -> None:
        ((channel, ts, thread_ts, user),) = await self._db.read(
            """SELECT d.channel, coalesce(ts, ?), thread_ts, coalesce(user, '')
               FROM documents d LEFT JOIN messages m ON m.id = shared_in WHERE d.id = ?""",
            (f"{max(at, 0):.6f}", id_),
        )
        prefix = f"{ts}{'' if '.' in ts else '.'}{id_:0{PASSAGE_DIGITS - _NUMBER_DIGITS}}"
        await self._db.write_many(
            """INSERT INTO messages (channel, ts, at, thread_ts, user, author, text, place, document,
                                     edited_at, from_bot, own, to_brain)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 0, 0, 0, 0)""",
            [
                (channel, f"{prefix}{n:0{_NUMBER_DIGITS}}", float(ts), thread_ts, user, name, text, place, id_)
                for n, (place, text) in enumerate(passages[:MAX_PASSAGES], first)
            ],
        )

    async def _delete(self, condition: str, values: tuple[object, ...]) -> None:
        async with self._db.transaction():
            await self._db.write(f"DELETE FROM documents WHERE {condition}", values)
            self._db.on_commit(self._messages_changed.ring)


def _document(row: Row) -> Document:
    return Document(*(row[field.name] for field in fields(Document)))
