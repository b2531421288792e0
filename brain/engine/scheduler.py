"""Timers, on APScheduler."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime, timedelta

from apscheduler.schedulers.asyncio import AsyncIOScheduler

logging.getLogger("apscheduler").setLevel(logging.ERROR)  # it warns of each round that a slow job outlasts

_WATCH_SECONDS = 10


class Timers:
    def __init__(self) -> None:
        # By default a job that is a second late is skipped, which a busy box would cause.
        self._scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})

    def every(self, seconds: float, job: Callable[[], Awaitable[None]]) -> None:
        self._scheduler.add_job(job, "interval", seconds=seconds)

    def once(self, name: str, seconds: float, job: Callable[[], Awaitable[None]]) -> None:
        """In place of the last one with this name."""
        due = datetime.now(UTC) + timedelta(seconds=seconds)
        self._scheduler.add_job(job, "date", run_date=due, id=name, replace_existing=True)

    async def run(self) -> None:
        self._scheduler.start()
        try:
            while True:
                before = time.time() - time.monotonic()
                await asyncio.sleep(_WATCH_SECONDS)
                self.follow_clock(time.time() - time.monotonic() - before)
        finally:
            self._scheduler.shutdown(wait=False)

    def follow_clock(self, jump: float) -> None:
        """APScheduler keeps times of day, so a clock that is set back a week would stop every timer for a week."""
        if jump < -1:
            for job in self._scheduler.get_jobs():
                job.modify(next_run_time=job.next_run_time + timedelta(seconds=jump))
        elif jump > 1:
            self._scheduler.wakeup()
