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
from brain.tools.calendar.zones import clock_of, instant, wall_time, zone_named
from brain.tools.schedules.when import Said, one

LONGEST_DAYS = 3660
NONE = re.compile(r"no(?:ne)?|never|once|null|false", re.I)

_USUAL_HOUR, _END_OF_DAY = time(9), time(23, 59, 59)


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
        said = _repeating(asked.repeat) | moment.said
        series_length = said.keys() & REPEATING and (length_in(one(moment.said, "length")) or 0) > DAY
        ends_series = series_length or (said.keys() & REPEATING and moment.end == one(said, "until"))
        end = asked.end or ("" if ends_series and "hours" not in said else moment.end)
        timing = _with_rule(timing, asked, said, moment, now, reader, old)
        timing = _with_length(timing, end, reader) if end else timing
        return _with_exceptions(timing, old) if old else timing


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
        problem = "takes place more than once; give the time too" if found else "does not take place then"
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


def _repeating(words: str) -> Said:
    if not words or NONE.fullmatch(words) or "FREQ=" in words.upper():
        return {}
    said = said_in(words) or said_in(f"every {words}") or {}
    if not said.keys() & REPEATING or said.keys() & {"time", "hours", "delay"}:
        raise BadTime("I can't tell how that repeats; say it as in “weekly”, “monthly on the 31st”, or as an RRULE.")
    return said


def _with_rule(
    timing: Timing, asked: Asked, said: Said, moment: Moment, now: float, reader: str, old: Timing | None
) -> Timing:
    start, clock = timing.start, clock_of(timing, reader)
    wanted = asked.repeat if "FREQ=" in asked.repeat.upper() else rule_for(said, start.date())
    if not wanted:
        if "count" in said:
            raise BadTime("Say how it repeats, as in “weekly, 6 times”.")
        return _with_old_rule(timing, old) if old and old.rule and not asked.repeat else timing
    rule, until, count = checked(wanted, start)
    if timing.all_day and re.search("HOUR|MINUTE|SECOND", rule):
        raise BadTime("An event that repeats within a day needs a time of day.")
    # "Every other Friday" counts from the first Friday, and not from this week.
    start = first_from(re.sub(r";INTERVAL=\d+", "", rule), start, start)
    start, last = first_from(rule, start, start), None
    if count := count or ("count" in said and checked(f"{rule};COUNT={number_in(one(said, 'count'))}", start)[2]):
        last = last_of(rule, start, count)
    elif until := until or one(said, "until"):
        ending = moment_of(
            until, instant(start, clock), timing.zone if timing.zone and not timing.definition else reader
        )
        last = datetime.combine(ending.day or start.date(), _END_OF_DAY if ending.hour is None else ending.hour)
    elif (length := length_in(one(said, "length")) or 0) > DAY:
        last = start + timedelta(seconds=length - 1)
    if last and within_years(last) < start:
        raise BadTime("It would stop repeating before it first takes place.")
    return timing.but(start=start, rule=rule, until=last)


def _with_old_rule(timing: Timing, old: Timing) -> Timing:
    """The series keeps its last day, whatever its time of day becomes."""
    rule, start = old.rule, timing.start
    if start != old.start and re.search("BYHOUR|BYMINUTE|BYSECOND", rule):
        raise BadTime("The event's rule sets its times of day; say how it should repeat as well.")
    if start.date() != old.start.date() and not any(starts(rule, start, start, start)):
        rule = checked(moved_to(rule, start.date()), start)[0]
    until = old.until and (old.until if start == old.start else datetime.combine(old.until.date(), _END_OF_DAY))
    if until and until < start:
        raise BadTime("It would stop repeating before it first takes place.")
    return timing.but(rule=rule, until=until)


def _with_length(timing: Timing, end: str, reader: str) -> Timing:
    start, clock = timing.start, clock_of(timing, reader)
    length = length_in(end)
    if length is None:
        wall, zone = next_on_the_clock(end, start), timing.zone if timing.zone and not timing.definition else reader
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
    return timing.but(days=int(length // DAY), seconds=0) if timing.all_day else timing.but(days=0, seconds=int(length))


def _with_exceptions(timing: Timing, old: Timing) -> Timing:
    """An occurrence that was cancelled or changed stays so, for as long as the series still has its day."""
    if not (timing.rule or (old.extra and not old.rule)):
        return timing
    shift = timing.start - old.start if abs(timing.start - old.start) < timedelta(1) else None

    def retimed(wall: datetime) -> datetime:
        return datetime.combine(wall.date(), timing.start.time()) if shift is None else wall + shift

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
