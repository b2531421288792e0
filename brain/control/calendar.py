"""The calendar, as the operator sees it."""

import asyncio
from collections.abc import Sequence
from typing import Any, cast
from zoneinfo import ZoneInfo

from brain.control.base_api import HIDDEN
from brain.control.calendar_api import AgendaView, OccurrenceView
from brain.control.parts import Parts
from brain.control.standpoints import standpoint
from brain.control.veil import Veil
from brain.core.audience import OPERATOR
from brain.core.errors import BrainError
from brain.store.calendar import CalendarEvent
from brain.tools.calendar import occurrences
from brain.tools.calendar.times import period_of, span_of
from brain.tools.calendar.wording import values_of
from brain.tools.calendar.zones import wall_time, zone_named

_MOST_SHOWN = 50_000
_WORDS = ("title", "place", "notes", "brief", "uid")


class LocalCalendar:
    _parts: Parts

    async def agenda(
        self,
        *,
        when: str = "",
        days: int | None = None,
        zone: str = "",
        channel: str | None = None,
        user: str | None = None,
        limit: int = 1000,
        reveal: bool = False,
        refreshing: bool = False,
    ) -> AgendaView:
        if not 0 < limit <= _MOST_SHOWN:
            raise BrainError(f"The limit is from 1 to {_MOST_SHOWN:,} occurrences.")
        parts, now, zone = self._parts, self._parts.clock.now(), await _zone(self._parts, zone)
        first, days = await asyncio.to_thread(period_of, when, now, zone, days)
        since, until = span_of(first, days, zone)
        audience = await (await standpoint(parts, channel, user)).audience()
        events = await parts.store.calendar.between(audience, since, until)
        booked = await asyncio.to_thread(occurrences.agenda, events, since, until, zone, limit + 1)
        veil = Veil(parts, reveal=reveal)
        views = await _views(parts, veil, booked[:limit], zone)
        await veil.audit("the agenda", refreshing=refreshing)
        today = wall_time(now, ZoneInfo(zone)).date()
        return AgendaView(
            first=first.isoformat(),
            days=days,
            today=today.isoformat(),
            zone=zone,
            occurrences=views,
            more=len(booked) > limit,
        )

    async def calendar_event(self, *, id: int, zone: str = "", reveal: bool = False) -> OccurrenceView:
        parts, zone = self._parts, await _zone(self._parts, zone)
        if (event := await parts.store.calendar.get(OPERATOR, id)) is None:
            raise BrainError(f"There is no event {id}; see `brain calendar agenda`.")
        coming = await asyncio.to_thread(occurrences.nearest, event.entry.timing, parts.clock.now(), zone)
        veil = Veil(parts, reveal=reveal)
        (view,) = await _views(parts, veil, [(event, coming)], zone)
        await veil.audit("the calendar")
        return view


async def _zone(parts: Parts, named: str) -> str:
    return (await asyncio.to_thread(zone_named, named) if named else "") or await parts.engine.surfaces.zone_of("", "")


async def _views(
    parts: Parts, veil: Veil, booked: Sequence[tuple[CalendarEvent, occurrences.Occurrence | None]], zone: str
) -> list[OccurrenceView]:
    anchors = {event.id: event.anchor for event, _ in booked}
    hidden = {number for number, anchor in anchors.items() if await veil.hides(anchor.message.key)}
    rooms = {channel: await parts.store.directory.room(channel) for channel in {a.channel for a in anchors.values()}}

    def view(event: CalendarEvent, occurrence: occurrences.Occurrence | None) -> OccurrenceView:
        values: dict[str, Any] = values_of(event.id, event.entry, event.waking, occurrence, zone)
        if event.id in hidden:
            values |= {name: HIDDEN for name in _WORDS if values[name]}
        room = rooms[event.anchor.channel]
        return cast(OccurrenceView, values | {"author": event.author, "channel": room.id, "room": room.label})

    return await asyncio.to_thread(lambda: [view(*each) for each in booked])
