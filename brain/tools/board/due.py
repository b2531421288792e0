"""When a card is due, from an ISO date or plain English. Pure."""

import re
from calendar import monthrange
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from brain.core.text import one_line
from brain.tools.action import ToolError
from brain.tools.schedules.phrases import phrases_from
from brain.tools.schedules.when import FARTHEST, MAX_WHEN_CHARS, UnclearTime, schedule_of

_NONE = ("", "none", "never", "no date", "-")
_EXAMPLES = "as in 2027-03-31, “Friday” or “tomorrow at 15:00”"
_LAST_MINUTE = time(23, 59)
_ISO = re.compile(r"\d{4}-\d\d-\d\d([t ]\d\d:\d\d[\d:.]*(?:z|[+-][\d:]+)?)?")
_END_OF = re.compile(r"(?:the )?end of (?:the |this )?(day|week|month|year)|eo([dwmy])")
_WITHIN_A_DAY = re.compile(r"[\d ](?:s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?)\b")
_ONCE = {"delay", "date", "day", "time", "part", "zone"}


@dataclass(frozen=True)
class Due:
    iso: str = ""  # a date, or a date and time with its offset
    at: float | None = None  # from when it is overdue


def reads_as_due(words: str) -> bool:
    """By its form alone: it may still be a day that does not exist."""
    words = _bare(words)
    return bool(_ISO.fullmatch(words) or _END_OF.fullmatch(words) or _kinds(words))


def due_of(words: str, now: float, zone: str) -> Due:
    """A day with no time ends at midnight in `zone`. Only an ISO date may be in the past."""
    words, local = _bare(words), datetime.fromtimestamp(now, ZoneInfo(zone))
    if words in _NONE:
        return Due()
    if found := _END_OF.fullmatch(words):
        return _on(_end_of((found[1] or found[2])[0], local.date()), local)
    if found := _ISO.fullmatch(words):
        return _from_iso(words, local, timed=bool(found[1]))
    if not (kinds := _kinds(words)):
        raise ToolError(f"I can't tell what due date that is; give it {_EXAMPLES}.")
    if not kinds <= _ONCE:
        raise ToolError(f"A card is due once; give one date, {_EXAMPLES}.")
    timed = bool(kinds & {"time", "part"} or ("delay" in kinds and _WITHIN_A_DAY.search(words)))
    try:
        schedule = schedule_of(words if timed else f"{words} at {_LAST_MINUTE:%H:%M}", now, zone)
    except UnclearTime as error:
        raise ToolError(f"{str(error).partition(' Say it as')[0].rstrip('.')}; give a due date {_EXAMPLES}.") from error
    moment = datetime.fromtimestamp(schedule.next_after(now) or now, ZoneInfo(schedule.zone))
    return _at(moment) if timed else _on(moment.date(), moment)


def due_words(iso: str) -> str:
    moment = datetime.fromisoformat(iso)
    return f"{moment:%a} {moment.day} {moment:%b %Y}" + (f", {moment:%H:%M %Z}" if moment.tzinfo else "")


def _bare(words: str) -> str:
    return re.sub(r"^(?:due )?(?:by |until )?", "", one_line(words[:MAX_WHEN_CHARS]).lower().strip(" .,"))


def _kinds(words: str) -> set[str | None]:
    phrases = list(phrases_from(words))
    return {found.lastgroup for found in phrases} if phrases and phrases[-1].end() == len(words) else set()


def _from_iso(words: str, local: datetime, *, timed: bool) -> Due:
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(words.upper())
        due = _at(moment.replace(tzinfo=moment.tzinfo or local.tzinfo)) if timed else _on(moment.date(), local)
        if abs((due.at or 0) - local.timestamp()) > FARTHEST:
            raise ToolError("That due date is over five years from now; check its year.")
        return due
    raise ToolError(f"There is no such date or time of day; give a due date {_EXAMPLES}.")


def _end_of(unit: str, today: date) -> date:
    return {
        "d": today,
        "w": today + timedelta((4 - today.weekday()) % 7),  # of the working week
        "m": today.replace(day=monthrange(today.year, today.month)[1]),
        "y": date(today.year, 12, 31),
    }[unit]


def _on(day: date, local: datetime) -> Due:
    return Due(day.isoformat(), datetime.combine(day + timedelta(1), time(0), local.tzinfo).timestamp())


def _at(moment: datetime) -> Due:
    return Due(moment.isoformat(timespec="minutes"), moment.timestamp())
