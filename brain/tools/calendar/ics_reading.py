"""The events of an .ics file, as Google, Outlook and Apple write them. Pure, and for a thread."""

import hashlib
import time
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from brain.core.clock import DAY
from brain.core.text import clean, one_line, shorten
from brain.core.timing import Change, Timing
from brain.store.calendar import Entry
from brain.tools.action import ToolError
from brain.tools.calendar.editing import LONGEST, MOST_EXCEPTIONS
from brain.tools.calendar.ics_lines import Component, Damaged, Property, calendars_in
from brain.tools.calendar.ics_times import Stamp, Times, parsed_length, with_rule
from brain.tools.calendar.planning import LONGEST_DAYS
from brain.tools.calendar.rules import END_OF_TIME
from brain.tools.calendar.zones import clock_of, instant

UNTITLED = "(no title)"

_MOST_SECONDS = 120
_LONGEST_UID = 500


@dataclass(frozen=True)
class Part:
    """One VEVENT: a whole series, or the one occurrence that it `replaces`."""

    entry: Entry
    replaces: Stamp | None
    is_cancelled: bool
    is_private: bool


@dataclass
class Series:
    """All that a file has under one UID."""

    uid: str
    name: str  # for the report
    parts: list[Part] = field(default_factory=list)
    fault: str = ""

    @property
    def whole(self) -> Part | None:
        return max(reversed([p for p in self.parts if not p.replaces]), key=lambda p: p.entry.sequence, default=None)

    @property
    def is_private(self) -> bool:
        return any(part.is_private for part in self.parts)

    def entry(self, known: Entry | None) -> Entry | None:
        """None if it is cancelled. Occurrences that come without their series change the `known` one."""
        singles = sorted(((p.replaces, p) for p in self.parts if p.replaces), key=lambda each: each[1].entry.sequence)
        if (whole := self.whole) and whole.is_cancelled:
            return None
        entry = whole.entry if whole else known or _stand_in(*singles[0])
        timing = entry.timing
        changes, skipped = {change.original: change for change in timing.changes}, set(timing.skipped)
        extra = set(timing.extra)
        for stamp, part in singles:
            original = stamp.on_the_wall_of(timing)
            if whole and original > (timing.until or original) and part.entry.sequence < entry.sequence:
                continue  # left over from before the series was cut short
            if not timing.rule and original != timing.start:
                extra.add(original)
            if part.is_cancelled:
                skipped.add(original)
            else:
                changes[original] = _change(original, part.entry, entry)
        if not timing.rule and {timing.start, *extra} <= skipped:
            return None
        if len(extra) + len(skipped) + len(changes) > MOST_EXCEPTIONS:
            raise Damaged(f"It has more than {MOST_EXCEPTIONS:,} exceptions.")
        kept = tuple(changes[original] for original in sorted(changes.keys() - skipped))
        timing = timing.but(extra=tuple(sorted(extra)), skipped=tuple(sorted(skipped)), changes=kept)
        return replace(entry, title=entry.title or UNTITLED, timing=timing)


def series_in(data: bytes) -> list[Series]:
    """Raises `Damaged` for the file as a whole. A damaged event is a series with a `fault`."""
    found: dict[str, Series] = {}
    deadline = time.monotonic() + _MOST_SECONDS
    for calendar in calendars_in(data):
        times, method = Times(calendar), calendar.text("METHOD").upper()
        for event in calendar.called("VEVENT"):
            if time.monotonic() > deadline:
                raise Damaged(f"The file takes more than {_MOST_SECONDS} seconds to read; export a shorter period.")
            uid, title = _identity(event)
            series = found.setdefault(uid, Series(uid, _named(title, event)))
            try:
                series.parts.append(_part(event, uid, times, method))
            except (ToolError, ValueError, OverflowError) as error:
                fault = str(error) if isinstance(error, ToolError) else "It has a time that cannot be."
                series.name, series.fault = _named(title, event), fault
    return list(found.values())


def _identity(event: Component) -> tuple[str, str]:
    """An event with no UID gets the same one each time."""
    try:
        uid, title = event.text("UID"), _words(event, "SUMMARY", "title")
    except Damaged:
        uid = title = ""
    if uid and len(uid) <= _LONGEST_UID and uid == clean(uid) and uid.isprintable():
        return uid, title
    known_by = uid or repr([event.lines.get(name) for name in ("UID", "DTSTART", "SUMMARY", "LOCATION")])
    return f"{hashlib.sha256(known_by.encode()).hexdigest()[:32]}@brain", title


def _named(title: str, event: Component) -> str:
    return f"“{shorten(title, 60) or UNTITLED}” at line {event.line:,}"


def _part(event: Component, uid: str, times: Times, method: str) -> Part:
    if not event.is_closed:
        raise Damaged("It lacks an END line.")
    if method in ("REPLY", "COUNTER", "REFRESH", "DECLINECOUNTER"):
        raise Damaged("It is an answer to an invitation, and no event.")
    which = event.first("RECURRENCE-ID")
    if which and which.parameters.get("RANGE"):
        raise Damaged("It changes all later occurrences by RANGE, which Brain does not read.")
    is_cancelled = method == "CANCEL" or event.text("STATUS").upper() == "CANCELLED"
    if start := event.first("DTSTART") or (which if is_cancelled else None):
        timing = _timing(event, start, times)
    elif is_cancelled:
        timing = Timing(start=END_OF_TIME)
    else:
        raise Damaged("It has no DTSTART.")
    timing = timing if which or is_cancelled else _repeated(event, timing, times)
    sequence = event.text("SEQUENCE")
    entry = Entry(
        uid,
        _words(event, "SUMMARY", "title"),
        timing,
        _words(event, "LOCATION", "place"),
        _words(event, "DESCRIPTION", "notes"),
        int(sequence) if sequence.isdecimal() and len(sequence) < 16 else 0,
    )
    is_private = event.text("CLASS").upper() not in ("", "PUBLIC")  # RFC 5545 has an unknown class taken as private
    return Part(entry, times.stamp(which) if which else None, is_cancelled, is_private)


def _timing(event: Component, start: Property, times: Times) -> Timing:
    timing, end = times.at_home(times.stamp(start)), event.first("DTEND")
    if event.text("X-MICROSOFT-CDO-ALLDAYEVENT").upper() == "TRUE" and not timing.all_day:
        day = Timing(start=timing.start, all_day=True)
        timing = day.but(start=times.stamp(start).on_the_wall_of(day))
    if end and end.value.strip():
        return _until(timing, times.stamp(end))
    return _lasting(timing, *(parsed_length(length) if (length := event.text("DURATION")) else (0, 0)))


def _until(timing: Timing, end: Stamp) -> Timing:
    if timing.all_day:
        return _lasting(timing, (end.on_the_wall_of(timing) - timing.start).days, 0)
    own = clock_of(timing)
    theirs = clock_of(end.at) if end.at.zone and timing.zone else own
    return _lasting(timing, 0, int(instant(end.at.start, theirs) - instant(timing.start, own)))


def _lasting(timing: Timing, days: int, seconds: int) -> Timing:
    if min(days, seconds) < 0:
        raise Damaged("It ends before it starts.")
    if days + seconds / DAY > LONGEST_DAYS:
        raise Damaged("It lasts more than ten years.")
    if timing.all_day:
        return timing.but(days=max(days + timedelta(seconds=seconds).days, 1), seconds=0)
    return timing.but(days=days, seconds=seconds)


def _repeated(event: Component, once: Timing, times: Times) -> Timing:
    rules = [each.value for each in event.each("RRULE") if each.value.strip()]
    if rules[1:] or event.text("EXRULE"):
        raise Damaged("It has an EXRULE or several RRULEs, which Brain does not read.")
    extra, changes = [], []
    for found, value in _listed(event, "RDATE"):
        start, _, end = value.partition("/")
        extra.append(wall := times.stamp(found, start).on_the_wall_of(once))
        if end:
            own = once.but(start=wall)
            own = _lasting(own, *parsed_length(end)) if "P" in end.upper() else _until(own, times.stamp(found, end))
            changes.append(Change(original=wall, timing=own))
    skipped = (times.stamp(found, value).on_the_wall_of(once) for found, value in _listed(event, "EXDATE"))
    timing = once.but(extra=tuple(extra), skipped=tuple(skipped), changes=tuple(changes))
    return with_rule(timing, rules[0]) if rules else timing


def _listed(event: Component, name: str) -> list[tuple[Property, str]]:
    if sum(line.count(",") + 1 for line in event.lines.get(name, ())) > MOST_EXCEPTIONS:
        raise Damaged(f"It has more than {MOST_EXCEPTIONS:,} exceptions.")
    return [(found, value) for found in event.each(name) for value in found.value.split(",") if value.strip()]


def _words(event: Component, name: str, limit: str) -> str:
    text = clean(event.text(name)).strip()
    return shorten(
        text if limit == "notes" else one_line(text.replace("\n", ", " if limit == "place" else " ")), LONGEST[limit]
    )


def _stand_in(original: Stamp, single: Part) -> Entry:
    """For someone who was invited to some occurrences only."""
    timing = single.entry.timing
    return replace(single.entry, timing=timing.but(start=original.on_the_wall_of(timing)), sequence=0)


def _change(original: datetime, own: Entry, series: Entry) -> Change:
    title, place, notes = (
        None if mine == theirs else mine
        for mine, theirs in (
            (own.title or series.title, series.title),
            (own.place, series.place),
            (own.notes, series.notes),
        )
    )
    return Change(original=original, timing=own.timing, title=title, place=place, notes=notes)
