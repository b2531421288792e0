"""Events as Markdown for people and models, and as plain values. Pure."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from itertools import groupby
from typing import Any
from zoneinfo import ZoneInfo

from brain.core.text import literal, shorten
from brain.store.calendar import Entry, Waking
from brain.tools.calendar.occurrences import Booked, Occurrence, nearest, with_words_of
from brain.tools.calendar.repeats import in_words
from brain.tools.calendar.zones import named_zone

_LISTED_CHARS = 100


def day_named(day: date, *, year: bool = True) -> str:
    return f"{day:%a} {day.day} {day:%b}" + f" {day.year}" * year


def moment_named(at: float, zone: str) -> str:
    local = datetime.fromtimestamp(at, ZoneInfo(zone))
    return f"{day_named(local)}, {local:%H:%M} ({zone})"


def hours_of(occurrence: Occurrence, zone: str) -> str:
    start, end = _local(occurrence, zone)
    if occurrence.all_day:
        last = end.date() - timedelta(1)
        return "all day" + f", to {day_named(last, year=last.year != start.year)}" * (last > start.date())
    is_same_day = (end - timedelta(seconds=1)).date() <= start.date()
    until = f"–{end:%H:%M}" if is_same_day else f" to {day_named(end, year=end.year != start.year)}, {end:%H:%M}"
    return f"{start:%H:%M}" + until * (occurrence.end > occurrence.start)


def when_named(occurrence: Occurrence, zone: str) -> str:
    said = f"{day_named(_local(occurrence, zone)[0])}, {hours_of(occurrence, zone)}"
    return said if occurrence.all_day else f"{said} ({zone})"


def told(entry: Entry, waking: Waking, now: float, zone: str) -> str:
    """One event, in a sentence or two."""
    timing, coming = entry.timing, nearest(entry.timing, now, zone)
    said = f"“{literal(entry.title)}”" + f" at {literal(entry.place)}" * bool(entry.place)
    if coming is None:
        return f"{said}, of which no occurrence is left."
    own = named_zone(timing, zone)
    repeats = f"{in_words(timing)}, {'next' if coming.end >= now else 'first'} on " * timing.recurs
    said += f", {repeats}{when_named(coming, own)}"
    if not coming.all_day and _local(coming, own)[0].utcoffset() != _local(coming, zone)[0].utcoffset():
        said += f", which is {when_named(coming, zone)}"
    wakes = f" It wakes {waking.agent or 'me'} with: {literal(waking.brief)}" * bool(waking.brief)
    return f"{said}.{' That is in the past.' * (coming.end < now)}{wakes}"


def listed(booked: Sequence[Booked], first: date, days: int, zone: str, *, has_more: bool, is_search: bool) -> str:
    last = first + timedelta(days - 1)
    period = f"on {day_named(first)}" if days == 1 else f"from {day_named(first)} to {day_named(last)}"
    if not booked:
        return f"Nothing{' like that' * is_search} is on the calendar {period}."
    lines = [f"On the calendar {period} ({zone}):"]
    for day, each in groupby(booked, lambda one: _local(one[1], zone)[0].date()):
        lines += ["", f"**{day_named(day, year=day.year != first.year)}**", ""]
        for event, occurrence in each:
            entry, waking = with_words_of(occurrence.change, event.entry), event.waking
            place = f", at {literal(shorten(entry.place, _LISTED_CHARS))}" * bool(entry.place)
            about = (
                event.label + ", repeats" * entry.timing.recurs + f", wakes {waking.agent or 'me'}" * bool(waking.brief)
            )
            lines.append(
                f"- {hours_of(occurrence, zone)}: {literal(shorten(entry.title, _LISTED_CHARS))}{place} ({about})"
            )
    return "\n".join([*lines, *["", "There is more; ask for fewer days, or for later ones."] * has_more])


def next_up(booked: Booked, zone: str) -> str:
    event, occurrence = booked
    title = shorten(with_words_of(occurrence.change, event.entry).title, _LISTED_CHARS)
    return f"Next is “{literal(title)}” ({event.label}), on {when_named(occurrence, zone)}."


def values_of(number: int, entry: Entry, waking: Waking, occurrence: Occurrence | None, zone: str) -> dict[str, Any]:
    """Times are in ISO 8601, in that zone. An all-day event has dates, and its end is the day after its last."""
    timing, all_day = entry.timing, occurrence.all_day if occurrence else entry.timing.all_day
    entry = with_words_of(occurrence.change if occurrence else None, entry)
    start, end = (
        ((at.date() if all_day else at).isoformat() for at in _local(occurrence, zone)) if occurrence else ("", "")
    )
    return {
        "id": number,
        "uid": entry.uid,
        "title": entry.title,
        "start": start,
        "end": end,
        "all_day": all_day,
        "when": when_named(occurrence, zone) if occurrence else "",
        "zone": timing.zone,
        "repeat": in_words(timing),
        "rule": timing.rule,
        "place": entry.place,
        "notes": entry.notes,
        "agent": waking.agent,
        "brief": waking.brief,
        "wakes": bool(waking.brief),
    }


def _local(occurrence: Occurrence, zone: str) -> tuple[datetime, datetime]:
    clock = ZoneInfo(zone)
    return datetime.fromtimestamp(occurrence.start, clock), datetime.fromtimestamp(occurrence.end, clock)
