"""From plain words to a schedule, in the asker's time zone. Pure."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from brain.core.clock import DAY, HOUR
from brain.core.errors import BrainError
from brain.core.text import one_line, plural
from brain.tools.schedules.phrases import COUNTS, DAY_NAME, MONTHS, ORDINALS, SPAN, WEEKDAYS, ZONES, phrases_from
from brain.tools.schedules.schedule import Schedule

MAX_WHEN_CHARS = 200
FARTHEST = 5 * 366 * DAY

_UNITS = {"s": 1, "m": 60, "h": HOUR, "d": DAY, "w": 7 * DAY}
_INTERVALS = {"minute": 60, "half": 1800, "hour": HOUR, "week": 7 * DAY}
_PARTS_OF_DAY = {"morning": 9, "afternoon": 14, "evening": 18, "night": 20}
_EXAMPLES = "Say it as in “in 20 minutes”, “on Friday at 15:00” or “every weekday at 9:15”."

Said = dict[str, list[str]]


class UnclearTime(BrainError):
    """Its text is for the asker."""


def schedule_of(words: str, now: float, zone: str) -> Schedule:
    words = one_line(words[:MAX_WHEN_CHARS]).lower().strip(" .,")
    phrases = list(phrases_from(words))
    if not phrases or phrases[-1].end() < len(words):
        raise UnclearTime(f"I can't tell when that is. {_EXAMPLES}")
    said: Said = {}
    for found in phrases:
        said.setdefault(found.lastgroup or "", []).append(found[0])
    if any(len(each) > 1 for kind, each in said.items() if kind != "time"):
        raise UnclearTime(f"That names more than one time. {_EXAMPLES}")
    local = datetime.fromtimestamp(now, ZoneInfo(zone_in(said) or zone))
    try:
        schedule = (
            _recurring(said, local) if said.keys() & {"monthly", "weekdays", "days", "interval"} else _once(said, local)
        )
        due = schedule.next_after(now)
    except (ValueError, OverflowError) as error:
        raise UnclearTime(f"There is no such date or time of day. {_EXAMPLES}") from error
    if due is None:
        raise UnclearTime(f"That time has passed: it is {schedule.local(now)} ({schedule.zone}).")
    if due - now > FARTHEST:
        raise UnclearTime("That is over five years away, which is further than I plan.")
    return schedule


def _once(said: Said, now: datetime) -> Schedule:
    times = times_of(said)
    if times[1:] or ("delay" in said and said.keys() & {"date", "day"}) or len(weekdays_in(one(said, "day"))) > 1:
        raise UnclearTime(f"That names more than one time. {_EXAMPLES}")
    delay = seconds_in(one(said, "delay"))
    if "delay" in said and not times:
        at = (now + timedelta(seconds=delay)).timestamp() if delay >= DAY else now.timestamp() + delay
    elif not times and not said.keys() & {"date", "day"}:
        raise UnclearTime(f"I can't tell when that is. {_EXAMPLES}")
    else:
        hour = times[0] if times else time(9)
        at = datetime.combine(day_of(said, now + timedelta(seconds=delay), hour), hour, now.tzinfo).timestamp()
    return Schedule(f"on {Schedule('', str(now.tzinfo)).local(at)}", str(now.tzinfo), at)


def day_of(said: Said, now: datetime, hour: time) -> date:
    today, day, passed = now.date(), one(said, "day"), hour <= now.time()
    if "date" in said:
        return _date(one(said, "date"), today)
    if named := weekdays_in(day):
        ahead = (named[0] - today.weekday()) % 7
        return today + timedelta(ahead or 7 * (passed or day.startswith("next")))
    if day == "next week":
        return today + timedelta(7 - today.weekday())
    ahead = 2 if "after" in day else int("tomorrow" in day or (passed and not day and "delay" not in said))
    return today + timedelta(ahead + (hour == time(0) and day in ("today", "tonight")))


def _date(words: str, today: date) -> date:
    if iso := re.search(r"\d{4}-\d\d-\d\d", words):
        return date.fromisoformat(iso[0])
    day, *year = map(int, re.findall(r"\d+", words))
    month = next((number for number, name in enumerate(MONTHS, 1) if name in words), None)
    if year and month:
        return date(year[0], month, day)
    for years, each in ((y, m) for y in range(5) for m in ([month] if month else range(1, 13))):
        with suppress(ValueError):
            if (found := date(today.year + years, each, day)) >= today:
                return found
    raise ValueError(words)


def _recurring(said: Said, now: datetime) -> Schedule:
    zone, interval = str(now.tzinfo), one(said, "interval")
    if "delay" in said or ("date" in said and not ("monthly" in said and "on the" in one(said, "date"))):
        raise UnclearTime(f"I can't start a repeating job on a given date. {_EXAMPLES}")
    every = seconds_in(interval) or next((s for word, s in _INTERVALS.items() if word in interval), DAY)
    every = 14 * DAY if "other" in one(said, "days") else every
    weekdays = weekdays_in(f"{one(said, 'days')} {one(said, 'day')} {one(said, 'weekdays')}")
    on = {"day_of_week": ",".join(map(str, weekdays))} if weekdays else {}
    if every < DAY:
        return _within_days(said, now, int(every), on)
    times = times_of(said) or [time(9)]
    at = " and ".join(f"{each:%H:%M}" for each in times)
    if len({each.minute for each in times}) > 1 or (every not in (DAY, 7 * DAY) and (times[1:] or weekdays[1:])):
        raise UnclearTime("Those times do not fit in one job; ask for each by itself.")
    clock = {"hour": ",".join(str(each.hour) for each in times), "minute": str(times[0].minute)}
    if "monthly" in said:
        day, words = _day_of_month(f"{one(said, 'monthly')} {one(said, 'date')}")
        return Schedule(f"on the {words} of every month at {at}", zone, cron=clock | {"day": day})
    if every in (DAY, 7 * DAY):
        weekdays = weekdays or ([now.weekday()] if every > DAY else [])
        on = {"day_of_week": ",".join(map(str, weekdays))} if weekdays else {}
        return Schedule(f"every {days_named(weekdays)} at {at}", zone, cron=clock | on)
    first = Schedule("", zone, cron=clock | on).next_after(now.timestamp()) or 0
    return Schedule(f"every {every / DAY:.0f} days at {at}", zone, first, days=round(every / DAY))


def _within_days(said: Said, now: datetime, seconds: int, on: dict[str, str]) -> Schedule:
    zone, (hours, rest) = str(now.tzinfo), divmod(seconds, int(HOUR))
    span = (
        plural(hours, "hour")
        if not rest
        else plural(seconds // 60, "minute")
        if not rest % 60
        else f"{seconds} seconds"
    )
    words = f"every {span.removeprefix('1 ')}"
    if (
        said.keys() & {"time", "part", "monthly"}
        or not seconds
        or (on and rest and (hours or HOUR % rest or rest % 60))
    ):
        raise UnclearTime(f"I can't fit that interval to those days or times. {_EXAMPLES}")
    if not on:
        return Schedule(words, zone, int(now.timestamp()) + seconds, seconds=seconds)
    clock = {"hour": f"*/{hours or 1}", "minute": f"*/{rest // 60}" if rest else "0"}
    return Schedule(
        f"{words}, every {days_named([int(d) for d in on['day_of_week'].split(',')])}", zone, cron=clock | on
    )


def _day_of_month(words: str) -> tuple[str, str]:
    """As a cron field, and in words."""
    nth = re.search(rf"\d+(?:st|nd|rd|th)|last|{'|'.join(ORDINALS)}", words)
    which = ORDINALS.get(nth[0], nth[0]) if nth else "1st"
    if named := weekdays_in(words):
        return f"{which} {WEEKDAYS[named[0]][:3]}", f"{which} {WEEKDAYS[named[0]].capitalize()}"
    return ("last", "last day") if which == "last" else (which[:-2], which)


def times_of(said: Said) -> list[time]:
    around = " ".join(one(said, kind) for kind in ("part", "day", "interval"))
    part = next((hour for name, hour in _PARTS_OF_DAY.items() if name in around), None)
    return sorted({time_in(words, part) for words in said.get("time", ())}) or ([time(part)] if part else [])


def time_in(words: str, part: int | None) -> time:
    if not (digits := re.search(r"(\d+)(?:[:.](\d\d))?", words)):
        return time(0 if "midnight" in words else 12)
    hour, half = int(digits[1]), re.search(r"([ap])\.?m", words)
    if half and 1 <= hour <= 12:
        hour = hour % 12 + 12 * (half[1] == "p")
    elif hour < 12 and not digits[1].startswith("0") and (part > 12 if part else hour <= 6):
        hour += 12  # "at 3" is in the working day
    return time(hour, int(digits[2] or 0))


def weekdays_in(words: str) -> list[int]:
    if re.search("weekend", words):
        return [5, 6]
    if re.search("week ?day|work|business", words):
        return [0, 1, 2, 3, 4]
    days = [[name[:3] for name in WEEKDAYS].index(name[:3]) for name in re.findall(rf"\b({DAY_NAME})s?\b", words)]
    if len(days) == 2 and re.search("[-–]| to |through", words):
        days = [(days[0] + step) % 7 for step in range((days[1] - days[0]) % 7 + 1)]
    return sorted(set(days))


def days_named(weekdays: list[int]) -> str:
    if weekdays == [0, 1, 2, 3, 4]:
        return "weekday"
    return " and ".join(WEEKDAYS[day].capitalize() for day in weekdays) or "day"


def seconds_in(words: str) -> float:
    spans = re.findall(rf"\b{SPAN}", words)
    return sum((0.5 if "half" in n else COUNTS.get(n) or float(n)) * _UNITS[unit[0]] for n, unit in spans)


def zone_in(said: Said) -> str | None:
    name = one(said, "zone").removeprefix("in ").removesuffix(" time")
    if "/" in name and name not in known_zones():
        raise UnclearTime("I don't know that time zone; name it as in Europe/Berlin.")
    return known_zones()[name] if "/" in name else ZONES.get(name)


@cache
def known_zones() -> dict[str, str]:
    return {zone.lower(): zone for zone in available_timezones()}


def one(said: Said, kind: str) -> str:
    return said.get(kind, [""])[0]
