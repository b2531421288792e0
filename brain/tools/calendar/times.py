"""From ISO or plain English to days and times on the wall's clock. Pure."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from brain.core.clock import DAY
from brain.core.text import one_line, shorten
from brain.core.timing import FIRST_YEAR, LAST_YEAR
from brain.tools.calendar.phrases import CLOCK, REPEATING, said_in
from brain.tools.calendar.rules import BadTime
from brain.tools.calendar.zones import instant, wall_time
from brain.tools.schedules.phrases import MONTH, MONTHS, SPAN
from brain.tools.schedules.when import (
    Said,
    UnclearTime,
    day_of,
    one,
    seconds_in,
    time_in,
    times_of,
    weekdays_in,
    zone_in,
)

MOST_DAYS, USUAL_DAYS = 366, 14

_ISO = re.compile(r"(\d{4}-?\d\d-?\d\d)(?:[T ](\d\d:?\d\d(?::?\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d(?::?\d\d)?)?)?", re.I)
_EXAMPLES = "say it as in “Friday at 15:00”, “every weekday 9:15-9:30” or “2031-03-14T09:00”."
_EVENING = 20


@dataclass(frozen=True)
class Moment:
    """As much as was said."""

    zone: str
    day: date | None = None
    hour: time | None = None
    end: str = ""
    said: Said = field(default_factory=dict)


@contextmanager
def real_dates() -> Iterator[None]:
    try:
        yield
    except UnclearTime as error:
        raise BadTime(str(error)) from error
    except (ValueError, OverflowError) as error:
        raise BadTime(f"There is no such date or time of day; {_EXAMPLES}") from error


def within_years(wall: datetime) -> datetime:
    if not FIRST_YEAR <= wall.year <= LAST_YEAR:
        raise BadTime(f"The calendar runs from the year {FIRST_YEAR} to {LAST_YEAR}.")
    return wall


def unclear(words: str) -> BadTime:
    return BadTime(f"I can't tell when “{shorten(one_line(words[:200]), 60)}” is; {_EXAMPLES}")


def moment_of(words: str, now: float, zone: str) -> Moment:
    with real_dates():
        if iso := _ISO.fullmatch(words.strip()):
            return _from_iso(iso, zone)
        said = said_in(words) or said_in(f"on {words}") or said_in(f"at {words}")
        if said is None:
            raise unclear(words)
        if any(each[1:] for each in said.values()) or {"time", "hours"} <= said.keys():
            raise BadTime(f"That names more than one time; {_EXAMPLES}")
        return _from_words(said, now, zone_in(said) or zone)


def length_in(words: str) -> float | None:
    """None unless it is a length, as in "45 minutes", "1h30m" or "PT2H"."""
    spaced = re.sub(r"(?<=[a-z])(?=\d)", " ", re.sub(r"^pt?(?=\d)|(?<=\dd)t", "", words.strip().lower()))
    return seconds_in(spaced) if re.fullmatch(rf"(?:for )?{SPAN}(?:(?:,? and | ){SPAN}){{0,2}}", spaced) else None


def next_on_the_clock(words: str, start: datetime) -> datetime | None:
    """An end that is only a time of day. With no am or pm, "9 to 5" and "22:00 to 2:00" both end at the next one."""
    words = words.strip().lower().removeprefix("at ")
    if not re.fullmatch(CLOCK, words):
        return None
    with real_dates():
        hours = {time_in(words, 1), time_in(words, _EVENING)}
    ends = (datetime.combine(start.date() + timedelta(ahead), hour) for ahead in (0, 1) for hour in hours)
    return min(end for end in ends if end > start)


def period_of(words: str, now: float, zone: str, days: int | None = None) -> tuple[date, int]:
    """The first day of an agenda, and how many it has."""
    today, words = wall_time(now, ZoneInfo(zone)).date(), one_line(words[:200]).lower()
    with real_dates():
        first, length = _named_period(words, today) or _days_said(words, now, zone)
    within_years(datetime.combine(first, time()))
    if not 0 < (length := length if days is None else days) <= MOST_DAYS:
        raise BadTime(f"An agenda is from 1 to {MOST_DAYS} days long.")
    return first, length


def span_of(first: date, days: int, zone: str) -> tuple[float, float]:
    midnight = datetime.combine(first, time())
    return instant(midnight, ZoneInfo(zone)), instant(midnight + timedelta(days), ZoneInfo(zone))


def _named_period(words: str, today: date) -> tuple[date, int] | None:
    if words in ("", "now", "upcoming", "soon"):
        return today, USUAL_DAYS
    if words == "yesterday":
        return today - timedelta(1), 1
    if found := re.fullmatch(r"(this|the|next|last) (week|month|year)", words):
        step = {"next": 1, "last": -1}.get(found[1], 0)
        if found[2] == "week":
            return today + timedelta(7 * step - today.weekday()), 7
        if found[2] == "year":
            return _months(today.year + step, 1, 12)
        return _months(today.year, today.month + step, 1)
    if length := length_in(re.sub(r"^(?:in |over )?(?:the )?(?:next|coming) ", "", words)):
        return today, max(round(length / DAY), 1)
    if found := re.fullmatch(rf"(?:in )?({MONTH})(?: (\d{{4}}))?", words):
        month = MONTHS.index(found[1][:3]) + 1
        return _months(int(found[2] or today.year + (month < today.month)), month, 1)
    return None


def _days_said(words: str, now: float, zone: str) -> tuple[date, int]:
    """A weekday's name may be today's, whatever the hour."""
    moment = moment_of(words, now, zone)
    if moment.day is None:
        raise unclear(words)
    last = (
        moment_of(moment.end, span_of(moment.day, 1, zone)[0], zone).day
        if "length" not in moment.said and moment.end and not moment.hour
        else None
    )
    return moment.day, ((last or moment.day) - moment.day).days + 1


def _months(year: int, month: int, count: int) -> tuple[date, int]:
    first, after = (date(year + (each - 1) // 12, (each - 1) % 12 + 1, 1) for each in (month, month + count))
    return first, (after - first).days


def _from_iso(iso: re.Match[str], zone: str) -> Moment:
    day = date.fromisoformat(iso[1])
    if not iso[2]:
        return Moment(zone, day)
    given = datetime.combine(day, time.fromisoformat(f"{iso[2]}{iso[3] or ''}".upper())).replace(microsecond=0)
    return _at(given.timestamp(), zone) if given.tzinfo else Moment(zone, day, given.time())


def _at(at: float, zone: str) -> Moment:
    """The second of two equal times on the wall can be told apart only in UTC."""
    wall = wall_time(at, ZoneInfo(zone))
    return _at(at, "UTC") if wall.fold else Moment(zone, wall.date(), wall.time())


def _from_words(said: Said, now: float, zone: str) -> Moment:
    local, delay = wall_time(now, ZoneInfo(zone)), seconds_in(one(said, "delay"))
    hour, end = next(iter(times_of(said)), None), one(said, "length") or one(said, "until")
    if "hours" in said:
        hour, end = _hours(one(said, "hours"))
    if "dates" in said:
        first, last = re.findall(r"\d+", dates := one(said, "dates"))[:2]
        rest = " ".join(re.findall(rf"{MONTH}|\d{{4}}", dates))
        final = day_of({"date": [f"{last} {rest}"]}, local, time.max)
        return Moment(zone, final.replace(day=int(first)), hour, end or final.isoformat(), said)
    if delay and said.keys() & {"date", "day"}:
        raise BadTime(f"That names more than one time; {_EXAMPLES}")
    if delay % DAY and hour is None:
        return replace(_at(int(now + delay), zone), end=end, said=said)
    if not said.keys() & {"date", "day", "delay"}:
        return Moment(zone, None, hour, end, said)
    weekdays, repeats = weekdays_in(one(said, "day")), bool(said.keys() & REPEATING)
    if repeats and re.fullmatch(r"on the \w+", one(said, "date")):
        return Moment(zone, None, hour, end, said)
    day = day_of(said, local + timedelta(seconds=delay), time.max if hour is None else hour)
    if weekdays and "date" in said and day.weekday() not in weekdays:
        raise BadTime(f"{day.day} {day:%B %Y} is a {day:%A}; give the weekday or the date, not both.")
    if weekdays[1:] and not repeats:
        raise BadTime("That names more than one day; give the first, and an end or how it repeats.")
    return Moment(zone, day, hour, end, said)


def _hours(words: str) -> tuple[time, str]:
    """In "7-9pm" the pm holds for both, and in "11-1pm" it does not."""
    first, last = re.findall(CLOCK, words)
    if not re.search(r"\d ?[ap]", last):
        return time_in(first, None), last
    either = {time_in(first, 1), time_in(first, _EVENING)}
    return max((each for each in either if each < time_in(last, None)), default=max(either)), last
