"""Makes an event's timing from what was asked for, or changes one. Pure."""

import re
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

from brain.core.clock import DAY, HOUR
from brain.core.timing import Timing
from brain.tools.calendar.occurrences import Occurrence, next_after, occurrences
from brain.tools.calendar.phrases import REPEATING, number_in, said_in
from brain.tools.calendar.repeats import moved_to, rule_for
from brain.tools.calendar.rules import BadTime, checked, first_from, last_of, starts
from brain.tools.calendar.times import (
    Moment,
    length_in,
    moment_of,
    next_on_the_clock,
    real_dates,
    span_of,
    unclear,
    within_years,
)
from brain.tools.calendar.zones import clock_of, instant, named_zone, wall_time, zone_named
from brain.tools.schedules.when import Said, day_of, one, times_of

LONGEST_DAYS = 3660
NONE = re.compile(r"no(?:ne)?|never|once|null|false", re.I)

_STOPS_TOO_SOON = "It would stop repeating before it first takes place."
_USUAL_HOUR, _END_OF_DAY, _SECOND = time(9), time(23, 59, 59), timedelta(seconds=1)


@dataclass(frozen=True)
class Asked:
    """Each is empty if it was not given."""

    when: str = ""
    end: str = ""
    repeat: str = ""
    zone: str = ""


def timing_for(asked: Asked, now: float, reader: str, old: Timing | None = None, *, timed: bool = False) -> Timing:
    """A day with no time of day is all day, unless it must be `timed`. What is not asked for stays as in `old`."""
    with real_dates():
        zone = zone_named(asked.zone) if asked.zone else None
        if not (asked.when or old):
            raise unclear(asked.when)
        moment = moment_of(asked.when, now, zone or reader) if asked.when else Moment(zone or reader)
        timing = _placed(moment, zone, now, reader, old, timed)
        said = _repeating(asked.repeat, timing, old) | moment.said
        end = asked.end or _end_in(moment, repeats=bool(said.keys() & REPEATING))
        timing = _with_rule(timing, asked.repeat, said, reader, old)
        timing = _with_length(timing, end, reader) if end else timing
        return _with_exceptions(timing, old, on_its_days=moment.day is not None) if old else timing


def occurrence_on(timing: Timing, words: str, now: float, reader: str) -> Occurrence:
    if words.lower() == "next" and (coming := next_after(timing, now, reader)):
        return coming
    moment = moment_of(words, now, reader)
    day = moment.day or wall_time(now, ZoneInfo(moment.zone)).date()
    within_years(datetime.combine(day, time()))
    since, until = span_of(day, 1, moment.zone)
    found = [each for each in occurrences(timing, since, until, moment.zone) if each.start >= since]
    if moment.hour is not None:
        at = instant(datetime.combine(day, moment.hour), ZoneInfo(moment.zone))
        found = [each for each in found if each.start == at or each.all_day][:1]
    if len(found) != 1:
        never = f"does not take place{' at that time' * (moment.hour is not None)}; see the agenda for when it does"
        problem = "takes place more than once; give the time too" if found else never
        raise BadTime(f"On {day:%a} {day.day} {day:%b %Y} that event {problem}.")
    return found[0]


def _placed(moment: Moment, zone: str | None, now: float, reader: str, old: Timing | None, timed: bool) -> Timing:
    """Its start and zone. A time of day is the reader's own, though the event keeps the zone that it has."""
    hour, today = moment.hour, wall_time(now, ZoneInfo(moment.zone))
    if "all_day" in moment.said and hour is not None:
        raise BadTime("An event is all day or at a time of day, not both.")
    if hour is None and "all_day" not in moment.said:
        hour = old.start.time() if old and not old.all_day else _USUAL_HOUR if timed else None
    day = moment.day or (
        old.start.date() if old else today.date() + timedelta(hour is not None and hour <= today.time())
    )
    start = within_years(datetime.combine(day, hour or time()))
    if hour is None:
        return Timing(start=start, all_day=True, days=old.days if old and old.all_day else 1)
    if not old or old.all_day:
        return Timing(start=start, zone="" if zone == "" else moment.zone, seconds=int(HOUR))
    kept = Timing(start=start, zone=old.zone, definition=old.definition, days=old.days, seconds=old.seconds)
    if zone is not None or moment.zone != reader:
        return kept.but(zone="" if zone == "" else moment.zone, definition=())
    if moment.hour is None or not old.zone:
        return kept
    return _in_own_zone(kept, moment, now, reader, old)


def _in_own_zone(timing: Timing, moment: Moment, now: float, reader: str, old: Timing) -> Timing:
    """With no day given, the reader means the time that they will next see."""
    theirs, own, coming = ZoneInfo(reader), clock_of(old), next_after(old, now)
    if moment.day:
        return timing.but(start=wall_time(instant(timing.start, theirs), own).replace(fold=0))
    before = coming.original if coming else old.start
    seen = datetime.combine(wall_time(instant(before, own), theirs).date(), timing.start.time())
    return timing.but(start=old.start + (wall_time(instant(seen, theirs), own) - before))


def _end_in(moment: Moment, *, repeats: bool) -> str:
    """Of one occurrence. For a series, "until June" and "for six weeks" say when it stops."""
    said = moment.said
    if "hours" in said and ("dates" in said or (said.keys() & {"until", "length"} and not repeats)):
        raise BadTime("That names more than one end; for the same hours on several days, say “daily until” a date.")
    ends_series = moment.end == one(said, "until") or (length_in(moment.end) or 0) > DAY
    return "" if repeats and ends_series else moment.end


def _repeating(words: str, timing: Timing, old: Timing | None) -> Said:
    if not words or NONE.fullmatch(words) or "FREQ=" in words.upper():
        return {}
    said = said_in(words) or said_in(f"every {words}") or {}
    only_ends = old and old.rule and said and said.keys() <= {"until", "count"}
    if not (said.keys() & REPEATING or only_ends) or said.keys() & {"hours", "dates", "delay"}:
        raise BadTime("I can't tell how that repeats; say it as in “weekly”, “monthly on the 31st”, or as an RRULE.")
    start, has_date = timing.start, "date" in said and not re.fullmatch(r"on the \w+", one(said, "date"))
    if (has_date and day_of(said, start, time.max) != start.date()) or (
        "time" in said and times_of(said) != [start.time()]
    ):
        raise BadTime("Give the first day and the time of day as when it is, and not as how it repeats.")
    return said


def _with_rule(timing: Timing, repeat: str, said: Said, reader: str, old: Timing | None) -> Timing:
    start = timing.start
    if wanted := repeat if "FREQ=" in repeat.upper() else rule_for(said, start.date()):
        rule, until, count = checked(wanted, start)
        if timing.all_day and re.search("HOUR|MINUTE|SECOND", rule):
            raise BadTime("An event that repeats within a day needs a time of day.")
        # "Every other Friday" counts from the first Friday, and not from this week.
        start = first_from(re.sub(r";INTERVAL=\d+", "", rule), start, start)
        return _with_last(timing.but(start=first_from(rule, start, start), rule=rule), said, until, count, reader)
    if old and old.rule and not NONE.fullmatch(repeat):
        timing = _with_old_rule(timing, old)
        return _with_last(timing, said, "", 0, reader) if repeat or "count" in said else timing
    if "count" in said:
        raise BadTime("Say how it repeats, as in “weekly, 6 times”.")
    return timing


def _with_last(timing: Timing, said: Said, until: str, count: int, reader: str) -> Timing:
    start, rule = timing.start, timing.rule
    if "count" in said:
        count = checked(f"{rule};COUNT={number_in(one(said, 'count'))}", start)[2]
    if count:
        last = last_of(rule, start, count)
    elif until := until or one(said, "until"):
        ending = moment_of(until, instant(start, clock_of(timing, reader)), named_zone(timing, reader))
        last = datetime.combine(ending.day or start.date(), _END_OF_DAY if ending.hour is None else ending.hour)
    elif (length := length_in(one(said, "length")) or 0) > DAY:
        last = datetime.combine(start.date() + timedelta(seconds=length - 1), _END_OF_DAY)
    else:
        return timing
    if within_years(last) < start:
        raise BadTime(_STOPS_TOO_SOON)
    return timing.but(until=datetime.combine(last.date(), _END_OF_DAY) if timing.all_day else last)


def _with_old_rule(timing: Timing, old: Timing) -> Timing:
    """The series keeps its last day, whatever its time of day becomes."""
    rule, start = old.rule, timing.start
    if start != old.start and re.search("BYHOUR|BYMINUTE|BYSECOND", rule):
        raise BadTime("The event's rule sets its times of day; say how it should repeat as well.")
    if start.date() != old.start.date() and not any(starts(rule, start, start, start)):
        rule = checked(moved_to(rule, start.date()), start)[0]
    until = old.until and (old.until if start == old.start else datetime.combine(old.until.date(), _END_OF_DAY))
    if until and until < start:
        raise BadTime(_STOPS_TOO_SOON)
    return timing.but(rule=rule, until=until)


def _with_length(timing: Timing, end: str, reader: str) -> Timing:
    start, clock = timing.start, clock_of(timing, reader)
    length = length_in(end)
    if length is None:
        wall, zone = next_on_the_clock(end, start), named_zone(timing, reader)
        moment = Moment(zone, wall.date(), wall.time()) if wall else moment_of(end, instant(start, clock), zone)
        day = moment.day or start.date()
        if timing.all_day and moment.hour is None:
            length = (day - start.date() + timedelta(1)).total_seconds()
        else:
            wall = datetime.combine(day + timedelta(moment.hour is None), moment.hour or time())
            length = instant(wall, clock if moment.zone == zone else ZoneInfo(moment.zone)) - instant(start, clock)
    if timing.all_day and length % DAY:
        raise BadTime("An all-day event lasts whole days; give it a time of day, or a length in days.")
    if not timing.all_day * DAY <= length <= LONGEST_DAYS * DAY:
        raise BadTime("An event ends after it starts, and within ten years.")
    if (
        timing.rule
        and length > DAY
        and any(starts(timing.rule, start, start + _SECOND, start + timedelta(seconds=length - 1)))
    ):
        raise BadTime("It would last beyond its next occurrence; to stop the series then, repeat it “until” that date.")
    return timing.but(days=int(length // DAY), seconds=0) if timing.all_day else timing.but(days=0, seconds=int(length))


def _with_exceptions(timing: Timing, old: Timing, *, on_its_days: bool) -> Timing:
    """An occurrence that was cancelled or changed stays so, for as long as the series still has its day."""
    if not (timing.rule or (old.extra and not old.rule)):
        return timing

    def retimed(wall: datetime) -> datetime:
        return datetime.combine(wall.date(), timing.start.time()) if on_its_days else wall + (timing.start - old.start)

    extra = tuple(map(retimed, old.extra))

    def is_kept(wall: datetime) -> bool:
        is_ruled = timing.rule and wall <= (timing.until or wall) and any(starts(timing.rule, timing.start, wall, wall))
        return bool(is_ruled) or wall == timing.start or wall in extra

    changes = (change.model_copy(update={"original": retimed(change.original)}) for change in old.changes)
    return timing.but(
        extra=extra,
        skipped=tuple(filter(is_kept, map(retimed, old.skipped))),
        changes=tuple(change for change in changes if is_kept(change.original)),
    )
