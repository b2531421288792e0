"""How full the disks are that Brain writes to."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from brain.core.box_settings.watching import AlertsConfig
from brain.core.config import Config
from brain.core.home import Home
from brain.core.tasks import in_daemon_thread

_FEWEST_FILES = 100
_PATIENCE_SECONDS = 0.5


@dataclass(frozen=True)
class Disk:
    holds: str  # "home" or "backups"
    folder: Path
    free: int
    total: int
    out_of_files: bool = False

    def __str__(self) -> str:
        return f"{size(self.free)} of {size(self.total)} free"

    def is_filling(self, limits: AlertsConfig) -> bool:
        least = min(limits.disk_megabytes * 1e6, self.total * limits.disk_percent / 100)
        return least > 0 and (self.free < least or self.out_of_files)

    @property
    def fault(self) -> str:
        left = "room for almost no more files" if self.out_of_files else self
        remedy = "shorten memory.retention_days" if self.holds == "home" else "keep fewer backups"
        return f"The disk that holds {self.folder} is filling, with {left}; free some space, or {remedy}."


def size(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:,.0f} MB"


def backup_folder(home: Home, config: Config) -> Path:
    return config.backup.folder_in(home.path)


def disks(home: Home, config: Config) -> Iterator[Disk]:
    """Each once. It blocks if a network mount does."""
    seen = set()
    for holds, folder in (("home", home.path), ("backups", backup_folder(home, config))):
        with suppress(OSError):
            there = next(path for path in (folder, *folder.parents) if path.exists())
            found, device = os.statvfs(there), there.stat().st_dev
            if device not in seen and found.f_blocks:
                seen.add(device)
                free, total = found.f_bavail * found.f_frsize, found.f_blocks * found.f_frsize
                yield Disk(holds, folder, free, total, bool(found.f_files) and found.f_favail < _FEWEST_FILES)


class DiskGauge:
    """Looks from one thread at a time, so that a mount that hangs holds up nothing and gathers no threads."""

    def __init__(self, home: Home, config: Config) -> None:
        self._home, self._config = home, config
        self._seen: dict[str, Disk] = {}
        self._look: asyncio.Task[None] | None = None

    async def all(self) -> list[Disk]:
        if self._look is None or self._look.done():
            self._look = asyncio.create_task(in_daemon_thread(self._read))
            await asyncio.wait([self._look], timeout=_PATIENCE_SECONDS)
        elif not self._seen:
            await asyncio.wait([self._look], timeout=_PATIENCE_SECONDS)
        return list(self._seen.copy().values())

    async def filling(self) -> list[Disk]:
        return [disk for disk in await self.all() if disk.is_filling(self._config.alerts)]

    def _read(self) -> None:
        now = {}
        for disk in disks(self._home, self._config):
            self._seen[disk.holds] = now[disk.holds] = disk
        self._seen = now
