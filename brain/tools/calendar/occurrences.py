"""From events to their occurrences. Pure, and for a thread: a calendar may be large."""

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import groupby, islice, repeat
from zoneinfo import ZoneInfo

from brain.core.clock import DAY
from brain.core.timing import FIRST_YEAR, Change, Timing
from brain.store.calendar import CalendarEvent, Entry
from brain.tools.calendar.rules import END_OF_TIME, starts
from brain.tools.calendar.zones import clock_of, instant, wall_time

DAWN = datetime(FIRST_YEAR, 1, 1, tzinfo=UTC).timestamp() - DAY
DUSK = END_OF_TIME.replace(tzinfo=UTC).timestamp() + DAY

_SLACK = timedelta(days=1)  # more than any zone's offset, or any change of the clocks


@dataclass(frozen=True)
class Occurrence:
    start: float
    end: float
    all_day: bool
    original: datetime  # what the series calls it
    change: Change | None = None


Booked = tuple[CalendarEvent, Occurrence]


def occurrences(timing: Timing, since: float, until: float, reader: str = "UTC") -> Iterator[Occurrence]:
    """Those under way at `since`, or starting before `until`, in order."""
    clock, skipped = clock_of(timing, reader), set(timing.skipped)
    earliest = wall_time(max(since, DAWN), clock) - timedelta(timing.days, timing.seconds) - _SLACK
    latest = wall_time(min(until, DUSK), clock) + _SLACK
    last = min(latest, timing.until or latest)
    listed = sorted([*timing.extra, *[timing.start] * (timing.start <= (timing.until or timing.start))])
    ruled = starts(timing.rule, timing.start, earliest, last) if timing.rule else ()
    left_out = skipped | {change.original for change in timing.changes}
    walls = (wall for wall in heapq.merge(listed, ruled) if earliest <= wall <= latest and wall not in left_out)
    regular = (next(same) for _, same in groupby((_at(timing, wall, clock) for wall in walls), _start))
    changed = (
        replace(_at(c.timing, c.timing.start, clock_of(c.timing, reader)), original=c.original, change=c)
        for c in timing.changes
        if c.original not in skipped
    )
    for each in heapq.merge(regular, sorted(changed, key=_start), key=_start):
        if each.start >= until:
            return
        if each.end > since or each.start >= since:
            yield each


def next_after(timing: Timing, at: float, reader: str = "UTC") -> Occurrence | None:
    return next((each for each in occurrences(timing, at, DUSK, reader) if each.start > at), None)


def nearest(timing: Timing, now: float, reader: str) -> Occurrence | None:
    """The one under way or the next, or else the first."""
    return next(occurrences(timing, now, DUSK, reader), None) or next(occurrences(timing, DAWN, DUSK, reader), None)


def agenda(events: Iterable[CalendarEvent], since: float, until: float, reader: str, most: int) -> list[Booked]:
    each = (zip(repeat(event), occurrences(event.entry.timing, since, until, reader)) for event in events)
    return list(islice(heapq.merge(*each, key=lambda booked: (booked[1].start, not booked[1].all_day)), most))


def with_words_of(change: Change | None, entry: Entry) -> Entry:
    own = {name: getattr(change, name, None) for name in ("title", "place", "notes")}
    return replace(entry, **{name: words for name, words in own.items() if words is not None}) if change else entry


def bounds_of(timing: Timing) -> tuple[float, float]:
    """No occurrence lies outside them, whoever reads it."""
    walls = [timing.start, *timing.extra, *([timing.until or END_OF_TIME] if timing.rule else [])]
    length = timedelta(timing.days, timing.seconds)
    own = [wall.replace(tzinfo=UTC).timestamp() for wall in (min(walls) - _SLACK, max(walls) + length + _SLACK)]
    own += [at for change in timing.changes for at in bounds_of(change.timing)]
    return min(own), max(own)


def _at(timing: Timing, wall: datetime, clock: ZoneInfo) -> Occurrence:
    end = instant(wall + timedelta(timing.days), clock) + timing.seconds
    return Occurrence(instant(wall, clock), end, timing.all_day, wall)


def _start(occurrence: Occurrence) -> float:
    return occurrence.start
