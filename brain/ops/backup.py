"""Makes one backup, and keeps the record of how that went."""

import logging
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from brain.core.box_settings.backup import BackupConfig
from brain.core.clock import Clock
from brain.core.errors import BrainError, StoreError
from brain.core.home import Home
from brain.ops.backup_folder import next_in, prune
from brain.ops.home_files import home_files
from brain.store.archive import Manifest, is_archive, write_archive
from brain.store.journal import Kind
from brain.store.staging import in_background
from brain.store.store import Store

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Made:
    file: Path
    size: int
    manifest: Manifest
    pruned: list[Path]


async def back_up(
    home: Home, config: BackupConfig, store: Store, clock: Clock, file: Path | None = None, *, by_hand: bool = False
) -> Made:
    """Without a file, it is the next of the folder's set, whose oldest then go."""
    if file and file.exists() and not file.is_dir():
        _check_replaceable(file, home)
    now = clock.now()
    try:
        made = await in_background(lambda stop: _make(home, config, file, now, stop))
    except BrainError as error:
        await store.backups.failed(f"The last backup failed. {error}")
        raise
    await store.erasures.write_down()
    if not file:
        await store.erasures.write_down(made.file.parent)
    try:
        async with store.transaction():
            await store.backups.succeeded(made.manifest.id)
            kind, reason = (Kind.AUDIT, "The operator made a backup.") if by_hand else (Kind.SYSTEM, "Made a backup.")
            await store.journal.record(kind, reason, file=str(made.file), bytes=made.size)
    except StoreError as error:
        log.warning("The backup is whole, but could not be put on record. %s", error)
    return made


def _check_replaceable(file: Path, home: Home) -> None:
    # The database is told by its name: closing a handle to it would drop this process's locks.
    ours = file.resolve().is_relative_to(home.path.resolve()) and file.resolve().name.startswith(home.database.name)
    if ours or not file.is_file() or (file.stat().st_size and not is_archive(file)):
        raise BrainError(f"{file} exists and is not a backup; choose another name, or remove it.")


def _make(home: Home, config: BackupConfig, file: Path | None, now: float, stop: Event) -> Made:
    folder = config.folder_in(home.path)
    try:
        if file is None:
            folder.mkdir(0o700, parents=True, exist_ok=True)
        elif not file.parent.is_dir():
            raise StoreError(f"There is no folder {file.parent}; create it, or choose another.")
        target = next_in(folder, now) if file is None else next_in(file, now) if file.is_dir() else file.resolve()
        beside = home_files(home)
        manifest = write_archive(home.database, target, now, stop, beside.files, beside.left_out)
        return Made(target, target.stat().st_size, manifest, [] if file else prune(folder, config.keep, home.path))
    except OSError as error:
        raise StoreError(
            f"Could not use {error.filename or folder} ({error.strerror}); check its permissions and its disk."
        ) from error
