"""From plain words to a recurrence rule, and back. Pure."""

import re
from datetime import date

from brain.core.clock import DAY, HOUR
from brain.core.timing import Timing
from brain.tools.calendar.phrases import REPEATING, number_in
from brain.tools.calendar.rules import DAY_CODES, BadTime, parts_of, weekdays_of
from brain.tools.schedules.phrases import MONTHS, ORDINALS, WEEKDAYS
from brain.tools.schedules.when import Said, days_named, one, seconds_in, weekdays_in

_UNITS = {"HOURLY": "hour", "DAILY": "day", "WEEKLY": "week", "MONTHLY": "month", "YEARLY": "year"}
_SHORTEST_MONTH = 28
_NTH = {-1: "last", **dict(enumerate(ORDINALS, 1))}


def rule_for(said: Said, day: date) -> str:
    """Empty if it does not repeat. What the words leave open is as on that day."""
    if not said.keys() & REPEATING:
        return ""
    period, interval, monthly = one(said, "period"), one(said, "interval"), one(said, "monthly")
    if re.search("year|annual", period):
        leap_day = ";BYMONTH=2;BYMONTHDAY=-1" * ((day.month, day.day) == (2, 29))
        return f"FREQ=YEARLY;INTERVAL={number_in(period)}{leap_day}"
    if monthly or re.search("month|quarter", period):
        months = 3 if "quarter" in period else number_in(period)
        return f"FREQ=MONTHLY;INTERVAL={months};{_day_of_month(said, day)}"
    named = weekdays_in(f"{one(said, 'days')} {one(said, 'weekdays')}")
    every = seconds_in(interval) or next(
        (s for w, s in (("half", 1), ("minute", 1), ("hour", HOUR), ("week", 7 * DAY)) if w in interval), 0
    )
    every = 14 * DAY if period or "other" in one(said, "days") else every or (7 * DAY if named else DAY)
    if every % HOUR:
        raise BadTime("An event repeats by whole hours, days, weeks, months or years.")
    if every % (7 * DAY) == 0:
        days = named or weekdays_in(one(said, "day")) or [day.weekday()]
        return f"FREQ=WEEKLY;INTERVAL={every / (7 * DAY):.0f};BYDAY={','.join(DAY_CODES[each] for each in days)}"
    on = f";BYDAY={','.join(DAY_CODES[each] for each in named)}" if named else ""
    return (
        f"FREQ=HOURLY;INTERVAL={every / HOUR:.0f}{on}" if every % DAY else f"FREQ=DAILY;INTERVAL={every / DAY:.0f}{on}"
    )


def moved_to(rule: str, day: date) -> str:
    """The same rule, for a series that now begins on another day of the week or month."""
    parts = parts_of(rule)
    weekdays, head = weekdays_of(parts), f"FREQ={parts['FREQ']};INTERVAL={parts.get('INTERVAL', 1)}"
    if weekdays[1:] or not _is_plain(parts):
        raise BadTime("The event does not repeat on that day; say how it should repeat as well.")
    if parts["FREQ"] == "YEARLY":
        return rule_for({"period": [f"every {parts.get('INTERVAL', 1)} years"]}, day)
    if parts["FREQ"] != "MONTHLY":
        return f"{head};BYDAY={DAY_CODES[day.weekday()]}"
    nth = (day.day + 6) // 7
    return f"{head};BYDAY={nth if nth < 5 else -1}{DAY_CODES[day.weekday()]}" if weekdays else f"{head};{_on(day.day)}"


def in_words(timing: Timing) -> str:
    """Empty if it does not repeat. An unusual rule is given as it is."""
    if not timing.rule:
        return "on several dates" if timing.extra else ""
    parts, start = parts_of(timing.rule), timing.start
    frequency, interval, weekdays = parts["FREQ"], int(parts.get("INTERVAL", 1)), weekdays_of(parts)
    every = f"every {_UNITS[frequency]}" if interval == 1 else f"every {interval} {_UNITS[frequency]}s"
    until = f" until {timing.until.day} {timing.until:%b %Y}" if timing.until else ""
    if not _is_plain(parts):
        return f"by the rule {timing.rule}{until}"
    if frequency not in ("MONTHLY", "YEARLY"):
        days = days_named(sorted({day for day, _ in weekdays}) or [start.weekday()] * (frequency == "WEEKLY"))
        if interval == 1 and frequency != "HOURLY":
            return f"every {days}{until}"
        return every + f" on {days}{'s' * (days == 'weekday')}" * (days != "day") + until
    day = int(parts.get("BYMONTHDAY", str(start.day)).split(",")[-1])
    if weekdays:
        which = f"{_NTH[weekdays[0][1]]} {WEEKDAYS[weekdays[0][0]].capitalize()}"
    else:
        which = "last day" if day < 0 else _ordinal(day)
    if frequency == "YEARLY":
        which += f" of {MONTHS[int(parts.get('BYMONTH', start.month)) - 1].capitalize()}"
    elif day > _SHORTEST_MONTH and not weekdays:
        which += " or the last day" if "BYSETPOS" in parts else ", if it has one"
    return f"{every} on the {which}{until}"


def _is_plain(parts: dict[str, str]) -> bool:
    rest = {name: value for name, value in parts.items() if name not in ("FREQ", "INTERVAL", "WKST")}
    if parts["FREQ"] not in ("MONTHLY", "YEARLY"):
        return rest.keys() <= {"BYDAY"}
    if parts["FREQ"] == "YEARLY" and rest and not rest.pop("BYMONTH", "").isdigit():
        return False
    said = ";".join(f"{name}={value}" for name, value in rest.items())
    return said in (_on(29), _on(30)) or bool(re.fullmatch(r"|BYMONTHDAY=(?:-1|\d+)|BYDAY=(?:-1|[1-4])[A-Z]{2}", said))


def _day_of_month(said: Said, day: date) -> str:
    words = one(said, "monthly") + (f" {named}" if (named := one(said, "date")).startswith("on the") else "")
    found = re.search(rf"(\d+)(?:st|nd|rd|th)|last|{'|'.join(ORDINALS)}", words)
    if not found:
        return _on(day.day)
    nth = int(found[1]) if found[1] else {word: n for n, word in _NTH.items()}[found[0]]
    return f"BYDAY={nth}{DAY_CODES[weekdays[0]]}" if (weekdays := weekdays_in(words)) else _on(nth)


def _on(day: int) -> str:
    """A month that is too short has it on its last day. RFC 5545 would skip that month, so the rule spells it out."""
    if not _SHORTEST_MONTH < day < 31:
        return f"BYMONTHDAY={-1 if day == 31 else day}"
    return f"BYMONTHDAY={','.join(map(str, range(_SHORTEST_MONTH, day + 1)))};BYSETPOS=-1"


def _ordinal(day: int) -> str:
    return f"{day}{'th' if 10 < day < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(day % 10, 'th')}"
