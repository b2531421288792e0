"""Opens a home's database. All who do share a lock on its folder, which an upgrade or a restore takes for itself."""

import asyncio
import fcntl
import logging
import os
import random
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

from brain.core.box_settings.backup import BACKUPS
from brain.core.clock import Clock
from brain.core.errors import StoreError
from brain.store.backups import Backups
from brain.store.database import Database
from brain.store.database_file import format_of
from brain.store.migrations import MIGRATIONS, migrate
from brain.store.staging import in_background

log = logging.getLogger(__name__)

BEFORE_UPGRADE = "before-upgrade-"

_LOOK_SECONDS = 0.1
_LOOKS = 50


@asynccontextmanager
async def up_to_date(path: Path, clock: Clock) -> AsyncIterator[Database]:
    """An older format is backed up and migrated first."""
    with _folder_of(path) as lock:
        for _ in range(_LOOKS):
            await _share(lock)
            if not await _is_older(path):
                break
            if await _take(lock, looks=1) and await _is_older(path):
                await _upgrade(path, clock)
        else:
            raise StoreError(f"{path} needs an upgrade, and an older Brain has it open; stop that one first.")
        async with opened(path) as db:
            await migrate(db)
            yield db


@asynccontextmanager
async def as_it_is(path: Path) -> AsyncIterator[Database]:
    """In whatever older format it has."""
    if not path.is_file():
        raise StoreError(f"There is no database at {path} yet; check BRAIN_HOME.")
    with _folder_of(path) as lock:
        await _share(lock)
        version = await asyncio.to_thread(format_of, path)
        async with opened(path) as db:
            if not version and not await db.read("SELECT 1 FROM sqlite_schema"):
                raise StoreError(f"{path} is empty; check BRAIN_HOME, or restore a backup.")
            yield db


@asynccontextmanager
async def alone_with(path: Path) -> AsyncIterator[None]:
    with _folder_of(path) as lock:
        if not await _take(lock, _LOOKS):
            raise StoreError(f"Another brain command has {path} open; let it finish, and run this again.")
        yield


@asynccontextmanager
async def opened(path: Path) -> AsyncIterator[Database]:
    db = Database(path)
    try:
        await db.open()
        yield db
    finally:
        await db.close()


async def _is_older(path: Path) -> bool:
    return 0 < await asyncio.to_thread(format_of, path) < len(MIGRATIONS)


async def _upgrade(path: Path, clock: Clock) -> None:
    from brain.store.archive import write_archive  # seldom needed

    # By format, so that an upgrade that keeps failing does not fill the disk.
    target = path.parent / BACKUPS / f"{BEFORE_UPGRADE}format-{await asyncio.to_thread(format_of, path)}.zip"
    try:
        target.parent.mkdir(0o700, exist_ok=True)
        manifest = await in_background(lambda stop: write_archive(path, target, clock.now(), stop))
    except (StoreError, OSError) as error:
        why = str(error) if isinstance(error, StoreError) else f"Could not create {target.parent} ({error.strerror})."
        raise StoreError(f"{path} was not upgraded, as it could not be backed up first. {why}") from error
    log.warning("Upgrading the database to format %d. It is backed up in %s.", len(MIGRATIONS), target)
    async with opened(path) as db:
        await Backups(db).succeeded(manifest.id)
        await migrate(db)


@contextmanager
def _folder_of(path: Path) -> Iterator[int]:
    try:
        descriptor = os.open(path.parent, os.O_RDONLY | os.O_DIRECTORY)
    except OSError as error:
        raise StoreError(f"Could not use {path}, as it cannot be opened; check its permissions.") from error
    try:
        yield descriptor
    finally:
        os.close(descriptor)


async def _share(lock: int) -> None:
    looks = 0
    while not _got(lock, fcntl.LOCK_SH):
        if (looks := looks + 1) == _LOOKS:
            log.warning("Waiting for another process to finish upgrading or restoring the database.")
        await asyncio.sleep(_LOOK_SECONDS)


async def _take(lock: int, looks: int) -> bool:
    fcntl.flock(lock, fcntl.LOCK_UN)
    for _ in range(looks):
        if _got(lock, fcntl.LOCK_EX):
            return True
        await asyncio.sleep(_LOOK_SECONDS * random.uniform(0.5, 1.5))  # so that two who want it fall out of step
    return False


def _got(lock: int, how: int) -> bool:
    try:
        fcntl.flock(lock, how | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
