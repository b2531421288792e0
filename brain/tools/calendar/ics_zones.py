"""VTIMEZONEs for an export. icalendar's own list each change by its date, which Outlook ignores: it needs rules."""

from bisect import bisect_left
from calendar import monthrange
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import takewhile
from zoneinfo import ZoneInfo

from icalendar import Timezone, TimezoneDaylight, TimezoneStandard, vRecur

from brain.core.clock import DAY
from brain.core.timing import Shift, Timing
from brain.tools.calendar.rules import DAY_CODES, first_of

_YEARS_AHEAD = 20
_EARLIEST = 1970


def shifts_of(zone: str, first_year: int, this_year: int) -> tuple[Shift, ...]:
    """From the year before the first. What still goes on each year becomes a rule."""
    clock, last_year = ZoneInfo(zone), max(this_year, first_year) + _YEARS_AHEAD
    dawn = first_of(max(min(first_year, this_year) - 1, _EARLIEST))
    single, ruled = list(_changes(clock, dawn, last_year)), list[Shift]()
    for latest in reversed(single[-2:]):
        run, rule = max(((_run_of(latest, single, nth), nth) for nth in _places(latest)), key=lambda each: len(each[0]))
        if len(run) >= _YEARS_AHEAD and latest.onsets.start.year == last_year:
            start = run[-1].onsets.start
            words = f"FREQ=YEARLY;BYMONTH={start.month};BYDAY={rule}{DAY_CODES[start.weekday()]}"
            ruled.append(run[-1].model_copy(update={"onsets": Timing(start=start, rule=words)}))
            single = [each for each in single if each not in run]
    offset = _offset(clock, dawn.replace(tzinfo=UTC).timestamp())
    return (*single, *ruled) or (Shift(onsets=Timing(start=dawn), before=offset, after=offset),)


def component_of(name: str, shifts: tuple[Shift, ...]) -> Timezone:
    zone = Timezone()
    zone.add("TZID", name)
    for shift in shifts:
        onsets = shift.onsets
        is_summer = shift.after > shift.before and any(each.after <= shift.before for each in shifts)
        part = TimezoneDaylight() if is_summer else TimezoneStandard()
        part.add("DTSTART", onsets.start)
        part.add("TZOFFSETFROM", timedelta(seconds=shift.before))
        part.add("TZOFFSETTO", timedelta(seconds=shift.after))
        if onsets.rule:
            until = f";UNTIL={onsets.until - timedelta(days=1):%Y%m%dT%H%M%S}Z" if onsets.until else ""
            part.add("RRULE", vRecur.from_ical(onsets.rule + until))
        for onset in onsets.extra:
            part.add("RDATE", onset)
        zone.add_component(part)
    return zone


def _changes(clock: ZoneInfo, dawn: datetime, last_year: int) -> Iterator[Shift]:
    first, last = (int(each.replace(tzinfo=UTC).timestamp()) for each in (dawn, first_of(last_year + 1)))
    before = _offset(clock, first)
    for day in range(first, last, int(DAY)):
        if (after := _offset(clock, day + DAY)) != before:
            at = day + bisect_left(range(day, day + int(DAY)), True, key=lambda at: _offset(clock, at) == after)
            yield Shift(
                onsets=Timing(start=datetime.fromtimestamp(at + before, UTC).replace(tzinfo=None)),
                before=before,
                after=after,
            )
            before = after


def _run_of(latest: Shift, shifts: list[Shift], nth: int) -> list[Shift]:
    """It and its likes in the years just before, the latest first."""

    def kind(shift: Shift) -> tuple[object, ...]:
        start = shift.onsets.start
        return start.month, start.weekday(), start.time(), shift.before, shift.after

    alike = [each for each in reversed(shifts) if kind(each) == kind(latest) and nth in _places(each)]
    unbroken = takewhile(lambda each: each[1].onsets.start.year == latest.onsets.start.year - each[0], enumerate(alike))
    return [shift for _, shift in unbroken]


def _places(shift: Shift) -> list[int]:
    """Which of its month's Sundays, say, it falls on. The last is also -1."""
    start = shift.onsets.start
    return [-1] * (start.day + 7 > monthrange(start.year, start.month)[1]) + [(start.day + 6) // 7]


def _offset(clock: ZoneInfo, at: float) -> int:
    return int((datetime.fromtimestamp(at, clock).utcoffset() or timedelta()).total_seconds())
