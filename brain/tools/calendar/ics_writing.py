"""Events as an .ics file. Briefs stay behind, as a file grants nothing. Pure, and for a thread."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime, timedelta

from icalendar import Calendar, Event, vRecur
from icalendar.prop import vInline

from brain.core.timing import Shift, Timing
from brain.store.calendar import CalendarEvent, Entry
from brain.tools.calendar.ics_zones import component_of, shifts_of
from brain.tools.calendar.occurrences import with_words_of
from brain.tools.calendar.zones import clock_of, instant, wall_time

_Zone = tuple[str, tuple[Shift, ...]]
_END = b"END:VCALENDAR\r\n"


def written(events: Sequence[CalendarEvent], private: Collection[str], now: float) -> str:
    """Those in the `private` rooms are marked so, which keeps them private when they are imported again."""
    calendar, zones = Calendar(), _Zones()
    calendar.add("PRODID", "-//Brain//Calendar//EN")
    calendar.add("VERSION", "2.0")
    calendar.add("CALSCALE", "GREGORIAN")
    # One by one, as a collection of garbage over all of their objects would stop the event loop for a second.
    parts = [part.to_ical() for event in events for part in _parts(event, zones, event.anchor.channel in private)]
    for (zone, definition), name in zones.names.items():
        years = zones.first_years[name], datetime.fromtimestamp(now, UTC).year
        calendar.add_component(component_of(name, definition or shifts_of(zone, *years)))
    return b"".join([calendar.to_ical().removesuffix(_END), *parts, _END]).decode()


class _Zones:
    def __init__(self) -> None:
        self.names: dict[_Zone, str] = {}
        self.first_years: dict[str, int] = {}

    def put(self, part: Event, name: str, wall: datetime, timing: Timing) -> None:
        if timing.all_day or not timing.zone:
            part.add(name, wall.date() if timing.all_day else wall)
        elif timing.zone == "UTC":
            part.add(name, wall.replace(tzinfo=UTC))
        else:
            part.add(name, wall, parameters={"TZID": self._name(timing, wall.year)})

    def _name(self, timing: Timing, year: int) -> str:
        """Two files may have defined one name in two ways."""
        zone = timing.zone, timing.definition
        if zone not in self.names:
            same = sum(name == timing.zone for name, _ in self.names)
            self.names[zone] = timing.zone + f" ({same + 1})" * bool(same)
        name = self.names[zone]
        self.first_years[name] = min(year, self.first_years.get(name, year))
        return name


def _parts(event: CalendarEvent, zones: _Zones, is_private: bool) -> list[Event]:
    entry, timing = event.entry, event.entry.timing
    parts = [series := _part(entry, timing, zones)]
    if timing.rule:
        series.add("RRULE", vRecur.from_ical(timing.rule + _until(timing)))
    for name, walls in (("RDATE", timing.extra), ("EXDATE", timing.skipped)):
        for wall in walls:
            zones.put(series, name, wall, timing)
    for change in timing.changes:
        parts.append(_part(with_words_of(change, entry), change.timing, zones))
        zones.put(parts[-1], "RECURRENCE-ID", change.original, timing)
    for part in parts:
        part.add("DTSTAMP", datetime.fromtimestamp(int(event.changed_at), UTC))
        if is_private:
            part.add("CLASS", "PRIVATE")
    return parts


def _part(entry: Entry, timing: Timing, zones: _Zones) -> Event:
    part = Event()
    part.add("UID", entry.uid)
    part.add("SEQUENCE", min(entry.sequence, 2**31 - 1))
    for name, words in (("SUMMARY", entry.title), ("LOCATION", entry.place), ("DESCRIPTION", entry.notes)):
        if words:
            part.add(name, words)
    zones.put(part, "DTSTART", timing.start, timing)
    if timing.all_day:
        zones.put(part, "DTEND", timing.start + timedelta(timing.days), timing)
    elif timing.days:
        part["DURATION"] = vInline(f"P{timing.days}D" + f"T{timing.seconds}S" * bool(timing.seconds))
    elif timing.seconds:
        at = instant(timing.start, clock_of(timing)) + timing.seconds
        end = wall_time(at, clock_of(timing))
        if end.fold:  # on the wall, it would be read as an hour earlier
            part.add("DTEND", datetime.fromtimestamp(at, UTC))
        else:
            zones.put(part, "DTEND", end, timing)
    return part


def _until(timing: Timing) -> str:
    if timing.until is None:
        return ""
    if timing.all_day or not timing.zone:
        return f";UNTIL={timing.until:%Y%m%d}" + f"T{timing.until:%H%M%S}" * (not timing.all_day)
    return f";UNTIL={datetime.fromtimestamp(instant(timing.until, clock_of(timing)), UTC):%Y%m%dT%H%M%S}Z"
