"""The dates, times and zones of one calendar in a file."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from icalendar import vDate, vDatetime, vDuration, vUTCOffset

from brain.core.text import clean, one_line, shorten
from brain.core.timing import Shift, Timing
from brain.tools.action import ToolError
from brain.tools.calendar.ics_lines import Component, Damaged, Property
from brain.tools.calendar.rules import END_OF_TIME, checked, last_of
from brain.tools.calendar.times import within_years
from brain.tools.calendar.zones import clock_of, defined, guessed_from, instant, known_as, wall_time

_MOST_ZONES, _MOST_ONSETS, _MOST_OFFSETS = 100, 400, 20
_ZONE_CHARS = 100

_date: Callable[[str], date] = vDate.from_ical
_datetime: Callable[[str], datetime] = vDatetime.from_ical
_duration: Callable[[str], timedelta] = vDuration.from_ical
_offset: Callable[[str], timedelta] = vUTCOffset.from_ical


@dataclass(frozen=True)
class Stamp:
    """A date or a time as the file has it."""

    at: Timing  # only its start, its zone and whether it is a date
    is_utc: bool = False

    def on_the_wall_of(self, series: Timing) -> datetime:
        """Programs mix dates with times, and one zone with another, in naming an occurrence."""
        wall = self.at.start
        if series.all_day:  # Exchange gives the local midnight, sometimes in UTC
            return datetime.combine((wall + timedelta(hours=12 * self.is_utc)).date(), time())
        if self.at.all_day:
            return datetime.combine(wall.date(), series.start.time())
        if not (self.at.zone and series.zone) or (self.at.zone, self.at.definition) == (series.zone, series.definition):
            return wall
        converted = wall_time(instant(wall, clock_of(self.at)), clock_of(series)).replace(fold=0)
        usual = datetime.combine(converted.date(), series.start.time())  # it differs if the clocks skip that time
        return usual if instant(usual, clock_of(series)) == instant(converted, clock_of(series)) else converted


class Times:
    def __init__(self, calendar: Component) -> None:
        self._definitions = {_key(each.text("TZID")): each for each in calendar.called("VTIMEZONE")}
        self._zones: dict[str, tuple[str, tuple[Shift, ...]] | Damaged] = {}
        name = calendar.text("X-WR-TIMEZONE")[:_ZONE_CHARS]
        self._home = known_as(name) or guessed_from(name) or "" if name else ""

    def stamp(self, found: Property, value: str | None = None) -> Stamp:
        value = (found.value if value is None else value).strip().upper()
        given = parsed_time(found.name, value)
        if not isinstance(given, datetime):
            return Stamp(Timing(start=within_years(datetime.combine(given, time())), all_day=True))
        wall, name = within_years(given.replace(tzinfo=None)), found.parameters.get("TZID", "").strip()
        if value.endswith("Z"):
            return Stamp(Timing(start=wall, zone="UTC"), is_utc=True)
        zone, definition = self._zone(name) if name else (self._home, ())
        return Stamp(Timing(start=wall, zone=zone, definition=definition))

    def at_home(self, stamp: Stamp) -> Timing:
        """Google means a time in UTC to repeat by the clocks of X-WR-TIMEZONE."""
        if not (stamp.is_utc and self._home):
            return stamp.at
        there = stamp.at.but(zone=self._home)
        wall = wall_time(stamp.at.start.replace(tzinfo=UTC).timestamp(), clock_of(there))
        return stamp.at if wall.fold else there.but(start=wall)

    def _zone(self, name: str) -> tuple[str, tuple[Shift, ...]]:
        if name not in self._zones:
            if len(self._zones) >= _MOST_ZONES:
                raise Damaged(f"The file names more than {_MOST_ZONES} time zones.")
            try:
                self._zones[name] = self._looked_up(name)
            except Damaged as fault:
                self._zones[name] = fault
        if isinstance(found := self._zones[name], Damaged):
            raise Damaged(str(found))
        return found

    def _looked_up(self, name: str) -> tuple[str, tuple[Shift, ...]]:
        """A known name comes first, since Outlook defines a zone by this year's rules alone."""
        shown = shorten(one_line(clean(name[: 2 * _ZONE_CHARS])).replace('"', ""), _ZONE_CHARS) or "unnamed"
        if zone := known_as(shown):
            return zone, ()
        if definition := self._definitions.get(_key(name)):
            return shown, _shifts_of(definition)
        if zone := guessed_from(shown):
            return zone, ()
        raise Damaged(f"Its time zone “{shown}” is not known, and the file does not define it.")


def parsed_time(name: str, value: str) -> date | datetime:
    compact = re.sub("[-:]", "", value[:40])
    try:
        return (
            _date(compact)
            if len(compact) == len("20310314")
            else _datetime(re.sub(r"(?<=T\d{4})(?=Z?$)", "00", compact))
        )
    except (ValueError, OverflowError) as error:
        raise Damaged(f"Its {name} is no date or time.") from error


def parsed_length(value: str) -> tuple[int, int]:
    """Its days, which follow the clocks, and its seconds, which do not."""
    days, _, rest = value.strip().upper()[:40].partition("T")
    try:
        whole = _duration(days).days if days.lstrip("+") != "P" else 0
        return whole, int(_duration(f"PT{rest}").total_seconds()) if rest else 0
    except (ValueError, OverflowError) as error:
        raise Damaged("Its DURATION is no length of time.") from error


def with_rule(timing: Timing, rule: str) -> Timing:
    rule, until, count = checked(rule.upper().replace("COUNT=-1", ""), timing.start)  # some write that for no count
    if timing.all_day:
        rule = re.sub(r";BY(?:HOUR|MINUTE|SECOND)=[^;]*", "", rule).replace("HOURLY", "DAILY")
    ends = [last_of(rule, timing.start, count)] if count else []
    ends += [_until(until, timing)] if until else []
    last = min(ends, default=END_OF_TIME)
    last = datetime.combine(last.date(), END_OF_TIME.time()) if timing.all_day else last
    return timing.but(rule=rule, until=last if last < END_OF_TIME else None)


def _until(value: str, timing: Timing) -> datetime:
    given = parsed_time("UNTIL", value)
    if not isinstance(given, datetime):
        return datetime.combine(given, END_OF_TIME.time())
    wall = given.replace(tzinfo=None)
    if timing.all_day and given.tzinfo and wall < END_OF_TIME:
        # Somebody's midnight, in UTC: Exchange gives the last day's first second, and others its last.
        return within_years(wall) + timedelta(hours=-12 if wall.second else 12)
    if wall > END_OF_TIME or not (given.tzinfo and timing.zone):
        return wall
    return wall_time(within_years(wall).replace(tzinfo=UTC).timestamp(), clock_of(timing)).replace(fold=0)


def _shifts_of(zone: Component) -> tuple[Shift, ...]:
    try:
        parts = [each for each in zone.inner if each.name in ("STANDARD", "DAYLIGHT")]
        shifts = tuple(map(_shift, parts[:_MOST_ONSETS]))
        onsets, offsets = sum(1 + len(each.onsets.extra) for each in shifts), {each.after for each in shifts}
        if not 0 < onsets < _MOST_ONSETS or len(offsets) > _MOST_OFFSETS:
            raise ValueError(onsets)
        defined(shifts)
    except (ToolError, ValueError, OverflowError) as error:
        raise Damaged("The file's definition of its time zone is damaged.") from error
    return shifts


def _shift(part: Component) -> Shift:
    def wall(name: str, value: str) -> datetime:
        given = parsed_time(name, value.strip().upper())
        return given.replace(tzinfo=None) if isinstance(given, datetime) else datetime.combine(given, time())

    before, after = (int(_offset(part.text(name)).total_seconds()) for name in ("TZOFFSETFROM", "TZOFFSETTO"))
    extra = tuple(wall("RDATE", value) for each in part.each("RDATE") for value in each.value.split(","))
    onsets = Timing(start=within_years(wall("DTSTART", part.text("DTSTART"))), extra=extra)
    if rule := part.text("RRULE"):
        onsets = with_rule(onsets, rule)
        if not onsets.rule.startswith("FREQ=YEARLY"):
            raise ValueError(onsets.rule)
        if onsets.until:  # it was in UTC
            onsets = onsets.but(until=onsets.until + timedelta(days=1))
    return Shift(onsets=onsets, before=before, after=after)


def _key(name: str) -> str:
    return re.sub(r'[\s"\\]', "", name).casefold()
