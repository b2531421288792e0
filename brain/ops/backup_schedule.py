"""Backs up when the folder's newest backup is old enough, so a restart neither skips one nor adds one."""

import asyncio
import logging

from brain.core.clock import HOUR, Clock
from brain.core.config import Config
from brain.core.errors import BrainError
from brain.core.home import Home
from brain.core.tasks import keep_running
from brain.ops.backup_folder import backups_in
from brain.store.staging import in_background
from brain.store.store import Store

log = logging.getLogger(__name__)

RETRY_SECONDS = HOUR

_LOOK_SECONDS = 60.0
_SET_BACK_SECONDS = 300  # a clock that is only being corrected is no reason for a backup


class BackupSchedule:
    def __init__(self, home: Home, config: Config, store: Store, clock: Clock) -> None:
        self._home, self._config, self._store, self._clock = home, config.backup, store, clock
        self._every = config.backup.every_hours * HOUR
        self._folder = config.backup.folder_in(home.path)
        self._failed_at: float | None = None

    async def run(self) -> None:
        while True:
            await asyncio.sleep(min(_LOOK_SECONDS, max(self._every / 4, 1)) if self._every else _LOOK_SECONDS)
            await self.look()

    async def look(self) -> None:
        from brain.ops.backup import back_up  # `brain status` imports this module

        now, backups = self._clock.now(), await in_background(lambda _: backups_in(self._folder))
        if backups:  # if the home's disk dies, these are restored with the ledger that is beside them
            await self._store.erasures.write_down(self._folder)
        if not self._every:
            return
        if self._failed_at is not None and _within(now - self._failed_at, min(RETRY_SECONDS, self._every)):
            return
        last = backups[-1].at if backups else await self._store.backups.waiting_since(now)
        if _within(now - last, self._every):
            return
        try:
            await back_up(self._home, self._config, self._store, self._clock)
            self._failed_at = None
        except BrainError as error:
            self._failed_at = self._clock.now()
            log.error("The backup failed. %s", error)


def _within(age: float, seconds: float) -> bool:
    return -_SET_BACK_SECONDS < age < seconds


async def keep_backing_up(home: Home, config: Config, store: Store, clock: Clock) -> None:
    await keep_running("backup schedule", BackupSchedule(home, config, store, clock).run)


async def backup_faults(store: Store) -> list[str]:
    return [fault] if (fault := await store.backups.fault()) else []
