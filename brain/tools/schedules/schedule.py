"""When a job is due, by APScheduler's triggers."""

from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import Any
from zoneinfo import ZoneInfo

from apscheduler.triggers.base import BaseTrigger
from apscheduler.triggers.calendarinterval import CalendarIntervalTrigger
from apscheduler.triggers.cron import CronTrigger
from apscheduler.triggers.interval import IntervalTrigger


@dataclass(frozen=True)
class Schedule:
    """Once, at `first`, unless one of the last three says how it goes on."""

    words: str
    zone: str
    first: float = 0.0
    cron: dict[str, str] | None = None
    seconds: int = 0
    days: int = 0  # by the calendar, and so at the same hour after the clocks change

    @property
    def rule(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def recurs(self) -> bool:
        return bool(self.cron or self.seconds or self.days)

    def next_after(self, at: float) -> float | None:
        if at < self.first or not self.recurs:
            return self.first if at < self.first else None
        trigger, zone = self._trigger(), ZoneInfo(self.zone)
        after = datetime.fromtimestamp(int(at) + 1, zone)
        due = trigger.get_next_fire_time(None, after)
        # The hour that the clocks repeat has its times twice, and a job for one of them runs once.
        while due and (due.timestamp() <= at or (self._is_by_the_clock and _local(due.timestamp(), zone).fold)):
            due = trigger.get_next_fire_time(due, datetime.fromtimestamp(due.timestamp() + 1, zone))
        return due.timestamp() if due else None

    def local(self, at: float) -> str:
        moment = _local(at, ZoneInfo(self.zone))
        return f"{moment:%a} {moment.day} {moment:%b %Y, %H:%M}"

    @property
    def _is_by_the_clock(self) -> bool:
        return bool(self.days or (self.cron and "*" not in self.cron["hour"]))

    def _trigger(self) -> BaseTrigger:
        zone = ZoneInfo(self.zone)
        first = _local(self.first, zone)
        if self.cron:
            return CronTrigger(timezone=zone, **self.cron)
        if self.days:
            return CalendarIntervalTrigger(
                days=self.days, hour=first.hour, minute=first.minute, start_date=first.date(), timezone=zone
            )
        return IntervalTrigger(seconds=self.seconds, start_date=first.astimezone(UTC), timezone=UTC)

    def shortest_gap(self, now: float) -> timedelta:
        times = [now]
        while len(times) < 6 and (due := self.next_after(times[-1])):
            times.append(due)
        gaps = (later - earlier for earlier, later in pairwise(times[1:]))
        return timedelta(seconds=min(gaps, default=10**9))


def _local(at: float, zone: ZoneInfo) -> datetime:
    return datetime.fromtimestamp(at, zone)
