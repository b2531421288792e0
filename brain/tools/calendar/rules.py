"""RFC 5545's recurrence rules. Pure.

Left to itself, dateutil walks from a rule's first day, and on to the year 9999 if nothing matches. So it is asked for
one month or year at a time, and the work is bounded by the dates asked about, whatever the rule.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from itertools import chain, groupby, islice

from brain.core.text import shorten
from brain.core.timing import LAST_YEAR
from brain.tools.action import ToolError

DAY_CODES = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
END_OF_TIME = datetime.combine(date(LAST_YEAR, 12, 31), time(23, 59, 59))
MOST_COUNTED = 10_000

_LONGEST_RULE, _MOST_A_DAY, _RAREST_YEARS = 500, 24, 40
_RANGES = {
    "INTERVAL": (1, 1000),
    "BYSECOND": (0, 59),
    "BYMINUTE": (0, 59),
    "BYHOUR": (0, 23),
    "BYMONTHDAY": (-31, 31),
    "BYYEARDAY": (-366, 366),
    "BYWEEKNO": (-53, 53),
    "BYMONTH": (1, 12),
    "BYSETPOS": (-366, 366),
}
_ORDER = ("FREQ", *_RANGES, "BYDAY", "WKST")  # Apple's calendar ignores a rule that does not begin with FREQ
_FREQUENCIES = ("HOURLY", "DAILY", "WEEKLY", "MONTHLY", "YEARLY")
_WEEKDAY = re.compile(rf"([+-]?[1-9]\d?)?({'|'.join(DAY_CODES)})")
_NO_SECOND_PERIOD = 10**6


class BadTime(ToolError):
    """Its text is a sentence for whoever gave the time, the zone or the rule."""


@dataclass(frozen=True)
class Days:
    """Which days of a month, or of a year."""

    months: tuple[int, ...]
    monthdays: tuple[int, ...]
    yeardays: tuple[int, ...]
    weeks: tuple[int, ...]
    weekdays: tuple[tuple[int, int], ...]  # each with which of them it is, or 0 for all
    week_start: int


def parts_of(rule: str) -> dict[str, str]:
    if len(rule) > _LONGEST_RULE:
        raise BadTime(f"A rule for repeating is at most {_LONGEST_RULE} characters long.")
    pairs = (part.partition("=") for part in re.sub(r"\s", "", rule).upper().removeprefix("RRULE:").split(";"))
    return {name: value for name, _, value in pairs if name and not name.startswith("X-")}


def checked(rule: str, start: datetime) -> tuple[str, str, int]:
    """The rule without its end; its UNTIL; and its COUNT, or 0."""
    parts = parts_of(rule)
    until, count = parts.pop("UNTIL", ""), parts.pop("COUNT", "")
    parts = {k: v for k, v in parts.items() if (k, v) not in (("INTERVAL", "1"), ("RSCALE", "GREGORIAN"))}
    if parts.get("FREQ") in ("SECONDLY", "MINUTELY"):
        raise BadTime("An event can repeat at most once an hour.")
    if parts.get("FREQ") not in _FREQUENCIES:
        raise BadTime("The rule for repeating needs a FREQ of HOURLY, DAILY, WEEKLY, MONTHLY or YEARLY.")
    if wrong := next((name for name, value in parts.items() if not _is_sound(name, value, parts)), None):
        raise BadTime(f"The rule's {shorten(wrong, 20)} is wrong, or is not one that Brain knows.")
    if count and not (re.fullmatch(r"[0-9]{1,5}", count) and 0 < int(count) <= MOST_COUNTED):
        raise BadTime(f"An event can repeat from 1 to {MOST_COUNTED:,} times, or else without an end.")
    if len(_numbers(parts, "BYHOUR") or range(24 if parts["FREQ"] == "HOURLY" else 1)) * _an_hour(parts) > _MOST_A_DAY:
        raise BadTime(f"An event can repeat at most {_MOST_A_DAY} times a day.")
    kept = ";".join(f"{name}={parts[name]}" for name in _ORDER if name in parts)
    first_from(kept, start, start)
    return kept, until, int(count or 0)


def first_from(rule: str, start: datetime, since: datetime) -> datetime:
    horizon = min(since + timedelta(366 * _RAREST_YEARS), END_OF_TIME)
    if first := next(starts(rule, start, since, horizon), None):
        return first
    raise BadTime(f"The rule for repeating matches no day in {_RAREST_YEARS} years, as 30 February would not.")


def last_of(rule: str, start: datetime, count: int) -> datetime:
    """The start counts as the first, whether or not the rule matches it."""
    later = starts(rule, start, start + timedelta(seconds=1), END_OF_TIME)
    return max([start, *islice(later, count - 1)])


def starts(rule: str, start: datetime, since: datetime, until: datetime) -> Iterator[datetime]:
    """In order, on the wall's clock, with both ends included."""
    parts, since, until = parts_of(rule), max(since, start), min(until, END_OF_TIME)
    times, positions = _times(parts, start), _numbers(parts, "BYSETPOS")
    interval, hourly = int(parts.get("INTERVAL", 1)), parts["FREQ"] == "HOURLY"
    for days in _periods(parts, start.date(), since.date(), until.date()):
        moments = [datetime.combine(day, each) for day in days for each in times]
        if hourly:
            moments = [at for at in moments if _hours_between(start, at) % interval == 0]
        elif positions:
            moments = sorted({moments[n - (n > 0)] for n in positions if abs(n) <= len(moments)})
        for moment in moments:
            if moment > until:
                return
            if moment >= since:
                yield moment


def first_of(year: int, month: int = 1) -> datetime:
    return datetime.combine(date(year, month, 1), time())


def weekdays_of(parts: dict[str, str]) -> tuple[tuple[int, int], ...]:
    return tuple((DAY_CODES.index(code), int(nth or 0)) for nth, code in _WEEKDAY.findall(parts.get("BYDAY", "")))


def _periods(parts: dict[str, str], start: date, since: date, until: date) -> Iterator[tuple[date, ...]]:
    """The matching days of each year, month, week or day that the rule's interval leaves in."""
    frequency, interval, wanted = parts["FREQ"], int(parts.get("INTERVAL", 1)), _days(parts, start)
    if frequency == "YEARLY":
        years = (year for year in range(since.year, until.year + 1) if (year - start.year) % interval == 0)
        yield from (_matching(wanted, year, 0) for year in years)
        return
    margin = timedelta(7 * (frequency == "WEEKLY"))  # a week may begin in the month before
    months = range(_month_number(since - margin), _month_number(until + margin) + 1)
    if frequency == "MONTHLY":
        months = months[(_month_number(start) - months.start) % interval :: interval]
    by_month = (_matching(wanted, month // 12, month % 12 + 1) for month in months)
    if frequency == "MONTHLY":
        yield from by_month
        return

    def period(day: date) -> int:
        return (day.toordinal() - 1 - wanted.week_start) // 7 if frequency == "WEEKLY" else day.toordinal()

    for number, days in groupby(chain.from_iterable(by_month), period):
        if frequency == "HOURLY" or (number - period(start)) % interval == 0:
            yield tuple(days)


@lru_cache(4096)
def _matching(days: Days, year: int, month: int) -> tuple[date, ...]:
    """In that month, or with none in that year."""
    from dateutil import rrule  # type: ignore[import-untyped]

    if month and days.months and month not in days.months:
        return ()

    def among(weekdays: list[rrule.weekday]) -> set[date]:
        found = rrule.rrule(
            rrule.MONTHLY if month else rrule.YEARLY,
            first_of(year, month or 1),
            _NO_SECOND_PERIOD,
            days.week_start,
            bymonth=days.months or None,
            bymonthday=days.monthdays or None,
            byyearday=days.yeardays or None,
            byweekno=days.weeks or None,
            byweekday=weekdays,
        )
        return {moment.date() for moment in found}

    # Given both kinds at once, as in "MO,1TU", dateutil takes only the days that match both.
    every = [rrule.weekday(day) for day, nth in days.weekdays if not nth]
    certain = [rrule.weekday(day, nth) for day, nth in days.weekdays if nth]
    return tuple(sorted(set().union(*(among(kind) for kind in (every, certain) if kind))))


def _days(parts: dict[str, str], start: date) -> Days:
    """What the rule leaves unsaid is as on its first day."""
    frequency, weekdays = parts["FREQ"], weekdays_of(parts)
    months, monthdays, yeardays, weeks = (_numbers(parts, f"BY{n}") for n in ("MONTH", "MONTHDAY", "YEARDAY", "WEEKNO"))
    if not (weekdays or monthdays or yeardays):
        if frequency == "WEEKLY" or weeks:
            weekdays = ((start.weekday(), 0),)
        elif frequency in ("MONTHLY", "YEARLY"):
            monthdays, months = (start.day,), months or (start.month,) * (frequency == "YEARLY")
    if frequency not in ("MONTHLY", "YEARLY"):
        weekdays = tuple((day, 0) for day, _ in weekdays)
    weekdays = weekdays or tuple((day, 0) for day in range(7))
    return Days(months, monthdays, yeardays, weeks, weekdays, DAY_CODES.index(parts.get("WKST", "MO")))


def _times(parts: dict[str, str], start: datetime) -> list[time]:
    hours = _numbers(parts, "BYHOUR") or (range(24) if parts["FREQ"] == "HOURLY" else [start.hour])
    minutes, seconds = _numbers(parts, "BYMINUTE") or [start.minute], _numbers(parts, "BYSECOND") or [start.second]
    return [time(hour, minute, second) for hour in hours for minute in minutes for second in seconds]


def _is_sound(name: str, value: str, parts: dict[str, str]) -> bool:
    items = value.split(",")
    if name == "BYDAY":
        most = 53 if parts["FREQ"] == "YEARLY" and "BYMONTH" not in parts else 5
        return all((found := _WEEKDAY.fullmatch(item)) and abs(int(found[1] or 0)) <= most for item in items)
    if name not in _RANGES:
        return name == "FREQ" or (name == "WKST" and value in DAY_CODES)
    if (name == "INTERVAL" and items[1:]) or (name == "BYSETPOS" and parts["FREQ"] == "HOURLY"):
        return False
    least, most = _RANGES[name]
    return all(re.fullmatch(r"[+-]?[0-9]{1,4}", n) and least <= int(n) <= most and (int(n) or not least) for n in items)


def _numbers(parts: dict[str, str], name: str) -> tuple[int, ...]:
    return tuple(sorted(set(map(int, parts[name].split(","))))) if name in parts else ()


def _an_hour(parts: dict[str, str]) -> int:
    return max(len(_numbers(parts, "BYMINUTE")), 1) * max(len(_numbers(parts, "BYSECOND")), 1)


def _hours_between(start: datetime, later: datetime) -> int:
    return (later.toordinal() - start.toordinal()) * 24 + later.hour - start.hour


def _month_number(day: date) -> int:
    return day.year * 12 + day.month - 1
