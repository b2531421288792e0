"""The documents that people and agents write together. They are "pages" here, as `documents` holds files."""

import json
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from brain.core.audience import Audience
from brain.core.clock import DAY, Clock
from brain.core.values import MessageKey
from brain.store.anchors import Anchor, Anchors, Holding
from brain.store.database import Database, Row, is_row_id
from brain.store.messages import message_from, readable, readable_rooms

_SIGHT_SECONDS = 30 * DAY
_PAGES = """SELECT m.*, p.id AS page, title, version, v.at AS written_at, v.author AS writer, v.note
            FROM pages p CROSS JOIN messages m ON m.id = p.anchor
            CROSS JOIN page_versions v ON (v.page, v.number) = (p.id, p.version)"""


@dataclass(frozen=True)
class Writer:
    user: str
    name: str
    by_hand: bool


@dataclass(frozen=True)
class Version:
    number: int
    at: float
    author: str  # empty once they are erased, and where code wrote it
    note: str = ""

    @property
    def by(self) -> str:
        return self.author or "someone"


@dataclass(frozen=True)
class Page:
    id: int
    anchor: Anchor
    title: str
    latest: Version

    @property
    def version(self) -> int:
        return self.latest.number

    @property
    def channel(self) -> str:
        return self.anchor.channel


@dataclass(frozen=True)
class Sight:
    version: int
    step: str


def folded(title: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", title).replace("’", "'").casefold().split())


class PageRecords:
    """A `Page` is got under an audience, and is then the key to its text."""

    def __init__(self, db: Database, clock: Clock, anchors: Anchors) -> None:
        self._db, self._clock, self._anchors = db, clock, anchors

    async def get(self, audience: Audience, id_: int) -> Page | None:
        return next(iter(await self._select(audience, "p.id = :id", id=id_)), None) if is_row_id(id_) else None

    async def titled(self, audience: Audience, title: str) -> list[Page]:
        return await self._select(audience, "folded = :title", title=folded(title))

    async def listed(self, audience: Audience, within_title: str = "") -> list[Page]:
        """The last written first."""
        return await self._select(audience, "instr(folded, :part)", part=folded(within_title))

    async def quoting(self, audience: Audience, messages: Collection[MessageKey]) -> dict[Page, set[str]]:
        """With the lines that were copied from those messages."""
        rows = await self._db.read(
            """SELECT page, line FROM json_each(?) CROSS JOIN messages m ON channel = value ->> 0 AND ts = value ->> 1
               CROSS JOIN page_lines ON message = m.id""",
            (json.dumps(list(messages)),),
        )
        pages = [await self.get(audience, id_) for id_ in sorted({row[0] for row in rows})]
        return {page: {line for id_, line in rows if id_ == page.id} for page in pages if page}

    async def unindexed(self) -> list[int]:
        return [row[0] for row in await self._db.peek("SELECT id FROM pages WHERE NOT indexed")]

    async def text(self, page: Page, number: int | None = None) -> str | None:
        """None if that version is not kept."""
        number = page.version if number is None else number
        if not 0 < number <= page.version:
            return None
        sql = "SELECT text FROM page_versions WHERE page = ? AND number = ?"
        text: str | None = await self._db.read_value(sql, (page.id, number))
        return text

    async def versions(self, page: Page) -> list[Version]:
        """The newest first."""
        rows = await self._db.read(
            "SELECT number, at, author, note FROM page_versions WHERE page = ? AND number <= ? ORDER BY number DESC",
            (page.id, page.version),
        )
        return [Version(*row) for row in rows]

    async def lines_ever(self, page: Page) -> set[str]:
        """Of all its versions. One is in memory at a time."""
        lines: set[str] = set()
        for version in await self.versions(page):
            lines.update((await self.text(page, version.number) or "").split("\n"))
        return lines

    async def create(self, channel: str, title: str, text: str, writer: Writer) -> Page:
        async with self._db.transaction():
            anchor = await self._anchors.make(Holding.PAGE, channel)
            [(id_,)] = await self._db.write(
                "INSERT INTO pages (anchor, title, folded, version) VALUES (?, ?, ?, 0) RETURNING id",
                (anchor.id, title, folded(title)),
            )
            return await self.add_version(Page(id_, anchor, title, Version(0, 0, "")), text, writer)

    async def add_version(self, page: Page, text: str, writer: Writer, note: str = "") -> Page:
        """`page` was got in this same transaction."""
        version = Version(page.version + 1, self._clock.now(), writer.name, note)
        async with self._db.transaction():
            await self._db.write(
                "INSERT INTO page_versions VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (page.id, version.number, version.at, writer.user, writer.name, writer.by_hand, note, text),
            )
            await self._db.write("UPDATE pages SET version = ?, indexed = 0 WHERE id = ?", (version.number, page.id))
        return Page(page.id, page.anchor, page.title, version)

    async def note_copied(self, page: Page, source: MessageKey, lines: Iterable[str]) -> None:
        """The latest version has these lines from that message, and they go when it goes."""
        await self._db.write_many(
            "INSERT INTO page_lines SELECT ?, ?, id, user, ? FROM messages WHERE channel = ? AND ts = ?",
            [(page.id, page.version, line, *source) for line in lines],
        )

    async def mark_indexed(self, page: Page) -> None:
        await self._db.write("UPDATE pages SET indexed = 1 WHERE id = ?", (page.id,))

    async def retitle(self, page: Page, title: str) -> Page:
        sql = "UPDATE pages SET title = ?, folded = ?, indexed = 0 WHERE id = ?"
        await self._db.write(sql, (title, folded(title), page.id))
        return Page(page.id, page.anchor, title, page.latest)

    async def drop_history(self, page: Page) -> Page:
        """It moves to a new anchor, so that all that rested on the old one goes, and no restore brings that back."""
        async with self._db.transaction():
            anchor = await self._anchors.make(Holding.PAGE, page.channel)
            await self._db.write("UPDATE pages SET anchor = ?, indexed = 0 WHERE id = ?", (anchor.id, page.id))
            await self._db.write("DELETE FROM page_versions WHERE page = ? AND number < ?", (page.id, page.version))
            await self._db.write(
                """UPDATE page_lines SET line = '' WHERE page = ?1
                   AND NOT instr(char(10) || (SELECT text FROM page_versions WHERE page = ?1),
                                 char(10) || line || char(10))""",
                (page.id,),
            )
            await self._anchors.remove(page.anchor)
        return Page(page.id, anchor, page.title, page.latest)

    async def remove(self, page: Page) -> None:
        await self._anchors.remove(page.anchor)

    async def sight(self, page: Page, reader: str) -> Sight | None:
        sql = "SELECT version, step FROM page_sights WHERE page = ? AND reader = ?"
        return next((Sight(*row) for row in await self._db.peek(sql, (page.id, reader))), None)

    async def note_sight(self, page: Page, reader: str, step: str) -> None:
        """Of two sights of one version, the first stands."""
        now = self._clock.now()
        async with self._db.transaction():
            await self._db.write("DELETE FROM page_sights WHERE page = ? AND at < ?", (page.id, now - _SIGHT_SECONDS))
            await self._db.write(
                """INSERT INTO page_sights SELECT id, ?, ?, ?, ? FROM pages WHERE id = ? ON CONFLICT DO UPDATE
                   SET (version, step, at) = (excluded.version, excluded.step, excluded.at)
                   WHERE excluded.version > version""",
                (reader, page.version, step, now, page.id),
            )

    async def erase_person(self, person: str) -> None:
        async with self._db.transaction():
            await self._db.write("DELETE FROM page_lines WHERE user = ?", (person,))
            await self._db.write(
                "UPDATE page_versions SET user = '', author = iif(by_hand, '', author) WHERE user = ?", (person,)
            )

    async def _select(self, audience: Audience, condition: str, **values: object) -> list[Page]:
        rows = await self._db.read(
            f"{_PAGES} WHERE {condition} AND {readable(audience, 'm.channel')} ORDER BY written_at DESC, p.id DESC",
            values | {"rooms": readable_rooms(audience)},
        )
        return [_page(row) for row in rows]


def _page(row: Row) -> Page:
    latest = Version(row["version"], row["written_at"], row["writer"], row["note"])
    return Page(row["page"], Anchor(row["id"], row["document"], message_from(row)), row["title"], latest)
