"""Events. Each one's scope is its anchor's room."""

import asyncio
import json
from dataclasses import dataclass, field
from typing import Any

from brain.core.audience import OPERATOR, Audience
from brain.core.clock import HOUR, Clock
from brain.core.tasks import Bell
from brain.core.timing import Timing
from brain.core.values import MessageKey
from brain.store.anchors import Anchor, Anchors, Holding
from brain.store.database import Database, Row, is_row_id
from brain.store.messages import message_from, readable, readable_rooms

ERASED_TITLE = "(erased)"

_EVENTS = """SELECT m.*, e.id AS number, uid, sequence, title, e.place AS venue, notes, timing, maker,
                    e.author AS made_by, writers, agent, brief, owner, wake_at, changed_at
             FROM calendar_events e CROSS JOIN messages m ON m.id = e.anchor WHERE NOT cancelled"""
_WOKEN = "FROM orders CROSS JOIN turns t ON t.id = turn"
_READ_ON_THE_LOOP = 50


@dataclass(frozen=True)
class Entry:
    """What an event says."""

    uid: str
    title: str
    timing: Timing
    place: str = ""
    notes: str = ""
    sequence: int = field(default=0, compare=False)  # as in iCalendar: it rises with each change


@dataclass(frozen=True)
class Waking:
    agent: str = ""  # empty for whichever fits
    brief: str = ""
    owner: str = ""
    at: float | None = None  # None once no occurrence is left


@dataclass(frozen=True)
class CalendarEvent:
    id: int
    anchor: Anchor
    entry: Entry
    waking: Waking
    maker: str
    author: str
    changed_at: float

    @property
    def label(self) -> str:
        return f"event {self.id}"


class CalendarRecords:
    def __init__(self, db: Database, clock: Clock, anchors: Anchors) -> None:
        self._db, self._clock, self._anchors = db, clock, anchors
        self.changed = Bell()

    async def add(
        self,
        channel: str,
        entry: Entry,
        bounds: tuple[float, float],
        maker: str,
        author: str,
        request: MessageKey | None = None,
    ) -> int:
        """It lasts no longer than the `request` that its words were copied from."""
        async with self._db.transaction():
            anchor = await self._anchors.make(Holding.EVENT, channel)
            asked_in, ts = request or (None, None)
            origin = {"anchor": anchor.id, "maker": maker, "author": author, "channel": asked_in, "ts": ts}
            [(number,)] = await self._db.jot(
                """INSERT INTO calendar_events (anchor, request, uid, sequence, title, place, notes, timing, first_at,
                                                last_at, maker, author, writers, agent, brief, owner, changed_at)
                   VALUES (:anchor, (SELECT id FROM messages WHERE channel = :channel AND ts = :ts), :uid, :sequence,
                           :title, :place, :notes, :timing, :first_at, :last_at, :maker, :author, '[]', '', '', '',
                           :now) RETURNING id""",
                self._values(entry, bounds) | origin,
            )
        return int(number)

    async def rewrite(self, number: int, entry: Entry, bounds: tuple[float, float], writer: str = "") -> None:
        await self._db.jot(
            """UPDATE calendar_events SET sequence = :sequence, title = :title, place = :place, notes = :notes,
                   timing = :timing, first_at = :first_at, last_at = :last_at, changed_at = :now,
                   writers = iif(:writer IN ('', maker) OR instr(writers, json_quote(:writer)), writers,
                                 json_insert(writers, '$[#]', :writer))
               WHERE id = :number""",
            self._values(entry, bounds) | {"number": number, "writer": writer},
        )

    async def set_waking(self, number: int, waking: Waking) -> None:
        async with self._db.transaction():
            await self._db.jot(
                "UPDATE calendar_events SET agent = ?, brief = ?, owner = ?, wake_at = ? WHERE id = ?",
                (waking.agent, waking.brief, waking.owner, waking.at, number),
            )
            self._db.on_commit(self.changed.ring)

    async def cancel(self, number: int) -> None:
        await self._db.jot(
            """UPDATE calendar_events SET cancelled = 1, uid = '', title = '', place = '', notes = '', timing = '',
                   brief = '', wake_at = NULL WHERE id = ?""",
            (number,),
        )

    async def get(self, audience: Audience, number: int) -> CalendarEvent | None:
        found = await self._where(audience, "e.id = :number", number=number) if is_row_id(number) else []
        return next(iter(found), None)

    async def between(self, audience: Audience, since: float, until: float) -> list[CalendarEvent]:
        """Those that may have an occurrence then."""
        return await self._where(audience, "last_at >= :since AND first_at <= :until", since=since, until=until)

    async def every(self, audience: Audience) -> list[CalendarEvent]:
        return await self._where(audience, "1")

    async def has_any(self, audience: Audience) -> bool:
        sql = f"{_EVENTS} AND {readable(audience, 'm.channel')} LIMIT 1"
        return bool(await self._db.read(sql, {"rooms": readable_rooms(audience)}))

    async def versions(self) -> dict[int, float]:
        return dict(map(tuple, await self._db.read("SELECT id, changed_at FROM calendar_events WHERE NOT cancelled")))

    async def due(self) -> list[CalendarEvent]:
        found = await self._where(OPERATOR, "wake_at <= :now", now=self._clock.now())
        return sorted(found, key=lambda event: event.waking.at or 0)

    async def next_wake(self) -> float | None:
        sql = "SELECT min(wake_at) FROM calendar_events WHERE wake_at > ?"
        at: float | None = await self._db.read_value(sql, (self._clock.now(),))
        return at

    async def count_waking(self, owner: str, *, but: int) -> int:
        sql = "SELECT count(*) FROM calendar_events WHERE wake_at NOT NULL AND owner = ? AND id != ?"
        return int(await self._db.read_value(sql, (owner, but)))

    async def wakes_this_hour(self, owner: str) -> int:
        sql = f"SELECT count(*) {_WOKEN} WHERE job GLOB 'event *' AND user = ?1 AND created_at BETWEEN ?2 - ?3 AND ?2"
        return int(await self._db.read_value(sql, (owner, self._clock.now(), HOUR)))

    async def is_being_worked_on(self, event: CalendarEvent) -> bool:
        return bool(await self._db.read(f"SELECT 1 {_WOKEN} WHERE job = ? AND state = 'open'", (event.label,)))

    async def erase_person(self, person: str) -> None:
        """Their own events go. Another's loses their brief; and its words, if some were theirs."""
        async with self._db.transaction():
            for (id_,) in await self._db.read("SELECT anchor FROM calendar_events WHERE maker = ?", (person,)):
                if anchor := await self._anchors.get(id_):
                    await self._anchors.remove(anchor)
            await self._db.write(
                """UPDATE orders SET text = '', lead = ''
                   WHERE job IN (SELECT 'event ' || id FROM calendar_events WHERE owner = ?)""",
                (person,),
            )
            await self._db.write(
                "UPDATE calendar_events SET agent = '', brief = '', owner = '', wake_at = NULL WHERE owner = ?",
                (person,),
            )
            await self._db.write(
                """UPDATE calendar_events SET writers = '[]', place = '', notes = '', title = iif(cancelled, '', ?2),
                       sequence = sequence + 1, timing = iif(cancelled, '', json_replace(timing, '$.changes', json((
                           SELECT json_group_array(json_remove(value, '$.title', '$.place', '$.notes'))
                           FROM json_each(timing, '$.changes')))))
                   WHERE instr(writers, ?1)""",
                (json.dumps(person), ERASED_TITLE),
            )

    async def _where(self, audience: Audience, condition: str, **values: object) -> list[CalendarEvent]:
        sql = f"{_EVENTS} AND {readable(audience, 'm.channel')} AND {condition}"
        rows = await self._db.read(sql, values | {"rooms": readable_rooms(audience)})
        return _events(rows) if len(rows) <= _READ_ON_THE_LOOP else await asyncio.to_thread(_events, rows)

    def _values(self, entry: Entry, bounds: tuple[float, float]) -> dict[str, Any]:
        timing = entry.timing.model_dump_json(exclude_defaults=True)
        return vars(entry) | {"timing": timing, "first_at": bounds[0], "last_at": bounds[1], "now": self._clock.now()}


def _events(rows: list[Row]) -> list[CalendarEvent]:
    return sorted(map(_event, rows), key=lambda event: event.id)


def _event(row: Row) -> CalendarEvent:
    timing = Timing.model_validate_json(row["timing"])
    return CalendarEvent(
        row["number"],
        Anchor(row["id"], row["document"], message_from(row)),
        Entry(row["uid"], row["title"], timing, row["venue"], row["notes"], row["sequence"]),
        Waking(row["agent"], row["brief"], row["owner"], row["wake_at"]),
        row["maker"],
        row["made_by"],
        row["changed_at"],
    )
