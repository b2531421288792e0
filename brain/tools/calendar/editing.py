"""What an event would be after a call. Pure."""

import uuid
from dataclasses import replace

from brain.core.text import clean, one_line
from brain.core.timing import Change, Timing
from brain.store.calendar import Entry
from brain.tools.action import Arguments, ToolError
from brain.tools.calendar.occurrences import Occurrence
from brain.tools.calendar.planning import NONE, Asked, timing_for

LONGEST = {"title": 300, "place": 500, "notes": 8000, "brief": 1000}
MOST_EXCEPTIONS = 5000

_WORDS = ("title", "place", "notes")


def given_in(arguments: Arguments, *, by_hand: bool) -> dict[str, str]:
    """Cleaned, and empty for what is to be taken away. A model leaves blank what it means to leave alone."""
    given = {}
    for name, value in arguments.items():
        if len(text := str(value)) > (most := LONGEST.get(name, 500)):
            raise ToolError(f"An event's {name} is at most {most:,} characters long.")
        text = clean(text).strip() if name in ("notes", "brief") else one_line(clean(text))
        if text or by_hand:
            given[name] = "" if name not in ("title", "repeat", "event") and NONE.fullmatch(text) else text
    if given.get("title") == "":
        raise ToolError("An event needs a title; give one.")
    return given | ({"repeat": "never"} if given.get("repeat") == "" else {})


def new_entry(given: dict[str, str], now: float, zone: str) -> Entry:
    if "title" not in given:
        raise ToolError("An event needs a title; give one.")
    timing = timing_for(_asked(given), now, zone, timed=bool(given.get("brief")))
    return Entry(f"{uuid.uuid4()}@brain", given["title"], timing, given.get("place", ""), given.get("notes", ""))


def changed(entry: Entry, given: dict[str, str], now: float, zone: str) -> Entry:
    asked, timing = _asked(given), entry.timing
    if asked != Asked():
        timing = timing_for(asked, now, zone, timing if timing.recurs else _flattened(timing))
    title, place, notes = (given.get(name, getattr(entry, name)) for name in _WORDS)
    return Entry(entry.uid, title, timing, place, notes, entry.sequence + 1)


def with_one_changed(entry: Entry, which: Occurrence, given: dict[str, str], now: float, zone: str) -> Entry:
    if any(name in given for name in ("repeat", "agent", "brief")):
        raise ToolError("How it repeats, its agent and its brief belong to the whole event, and not to one occurrence.")
    timing = entry.timing
    alone = timing.but(start=which.original, rule="", until=None, extra=(), skipped=(), changes=())
    change = which.change or Change(original=which.original, timing=alone)
    moved = timing_for(asked, now, zone, change.timing) if (asked := _asked(given)) != Asked() else change.timing
    if moved.recurs:
        raise ToolError("One occurrence cannot repeat; change the whole event.")
    change = change.model_copy(update={"timing": moved} | {name: given[name] for name in _WORDS if name in given})
    others = (each for each in timing.changes if each.original != change.original)
    return _with_timing(entry, timing.but(changes=tuple(sorted([*others, change], key=lambda each: each.original))))


def with_one_cancelled(entry: Entry, which: Occurrence) -> Entry:
    changes = tuple(change for change in entry.timing.changes if change.original != which.original)
    skipped = tuple(sorted([*entry.timing.skipped, which.original]))
    return _with_timing(entry, entry.timing.but(skipped=skipped, changes=changes))


def _with_timing(entry: Entry, timing: Timing) -> Entry:
    if len(timing.skipped) + len(timing.changes) > MOST_EXCEPTIONS:
        raise ToolError(f"An event has at most {MOST_EXCEPTIONS:,} exceptions; cancel it and add another.")
    return replace(entry, timing=timing, sequence=entry.sequence + 1)


def _flattened(timing: Timing) -> Timing:
    """An invitation to a single occurrence of someone's series is that occurrence."""
    return timing.changes[0].timing if timing.changes else timing


def _asked(given: dict[str, str]) -> Asked:
    return Asked(*(given.get(name, "") for name in ("when", "end", "repeat", "zone")))
