"""Puts a backup in the database's place. It is made ready aside, and one rename is the whole change."""

import asyncio
import os
import shutil
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from brain.core.box_settings.backup import BACKUPS, BackupConfig
from brain.core.clock import Clock
from brain.core.errors import BrainError, StoreError
from brain.core.home import Home
from brain.memory.erasing import carry_out, erasure_of
from brain.ops.backup_folder import REPLACED, stamp
from brain.store.archive import CONFIG, DATABASE, SKILLS, Manifest, unpack_archive
from brain.store.database_file import flaw_in, fold_log, log_of
from brain.store.erasures import LEDGER
from brain.store.journal import Kind
from brain.store.migrations import migrate
from brain.store.opening import alone_with, opened
from brain.store.restoring import Findings, moved_rooms, reconcile
from brain.store.staging import put_in_place, staging, sync
from brain.store.store import Store
from brain.tools.calendar.occurrences import next_after
from brain.tools.schedules.schedule import Schedule


@dataclass(frozen=True)
class Restored:
    manifest: Manifest
    findings: Findings
    messages: int
    erased: int  # of the backup's messages
    files: list[str]
    kept: Path | None


async def check(home: Home, file: Path) -> Manifest:
    home.create()
    with staging(home.path) as scratch:
        return await asyncio.to_thread(unpack_archive, file, scratch)


async def restore(home: Home, config: BackupConfig, clock: Clock, file: Path) -> Restored:
    with ExitStack() as stack:
        try:
            stack.enter_context(home.service_lock())
        except BrainError as error:
            if not home.path.is_dir():
                raise
            raise BrainError(f"Brain is running on {home.path}; stop it, and then restore.") from error
        async with alone_with(home.database):
            scratch = stack.enter_context(staging(home.path))
            manifest = await asyncio.to_thread(unpack_archive, file, scratch)
            folders = (file.parent, config.folder_in(home.path), home.path)
            ledgers = list(dict.fromkeys((folder / LEDGER).resolve() for folder in folders))
            findings, before, after = await _make_ready(scratch / DATABASE, manifest, home, ledgers, clock)
            files, kept = _install(scratch, home, clock.now())  # not in a thread, where Ctrl-C would cut it short
            return Restored(manifest, findings, after, before - after, files, kept)


async def _make_ready(
    restored: Path, manifest: Manifest, home: Home, ledgers: list[Path], clock: Clock
) -> tuple[Findings, int, int]:
    """Also how many messages it had before and after."""
    async with opened(restored) as db:
        await migrate(db)
        store, now = Store(db, clock), clock.now()
        before = await store.messages.count()
        for old, new in await asyncio.to_thread(moved_rooms, restored, manifest, home.database):
            await store.directory.change_room_id(old, new)
        findings = await asyncio.to_thread(reconcile, restored, manifest, home.database, ledgers, now)
        await _erase_again(store, findings)
        findings.voided["job_runs"] = 0 if findings.jobs_known else await _skip_due_jobs(store, now)
        if not await store.pause.holds():
            await store.pause.begin()
        await store.backups.succeeded(manifest.id)
        reason = f"The operator restored the backup of {stamp(manifest.made_at)}, and Brain is paused."
        await store.journal.record(Kind.AUDIT, reason, paused=True, voided=findings.voided)
        after = await store.messages.count()
    if flaw := await asyncio.to_thread(_flaw_once_whole, restored):
        raise StoreError(f"Could not prepare the backup ({flaw}); check the disk, or use another backup.")
    return findings, before, after


async def _erase_again(store: Store, findings: Findings) -> None:
    for id_, at in findings.people:
        for person in (await store.directory.people([id_])).values():
            await carry_out(store, await erasure_of(store, person), at)
        await store.mail.erase_person(id_)  # a correspondent is not among the people
    for channel, days in findings.retention.items():
        await store.keeping.set_retention(channel, days)
    for surface, file_id, channel in findings.files:
        await store.documents.remove_shared(surface, file_id, channel)
    for document in await store.documents.in_folders():
        if not os.path.lexists(Path(document.origin, document.locator)):
            await store.documents.remove(document)
    await store.keeping.purge()


async def _skip_due_jobs(store: Store, now: float) -> int:
    """With no record of which have run, each that fell due is taken to have."""
    due = await store.jobs.due()
    for job in due:
        await store.jobs.move_on(job.id, Schedule(**job.rule).next_after(now))
        reason = f"Skipped {job.label}, as it may have run before the restore."
        await store.journal.record(Kind.SYSTEM, reason, job.request, job=job.id)
    events = await store.calendar.due()
    for event in events:
        coming = next_after(event.entry.timing, now)
        await store.calendar.set_waking(event.id, replace(event.waking, at=coming.start if coming else None))
        reason = f"Skipped {event.label}, as it may have woken its agent before the restore."
        await store.journal.record(Kind.SYSTEM, reason, event=event.id)
    return len(due) + len(events)


def _flaw_once_whole(database: Path) -> str:
    fold_log(database)
    return flaw_in(database)


def _install(scratch: Path, home: Home, now: float) -> tuple[list[str], Path | None]:
    """The settings come first, as a database must not run without its `offline` or its retention."""
    files = [name for name in (CONFIG, SKILLS) if (scratch / name).exists() and not os.path.lexists(home.path / name)]
    fold_log(home.database)
    kept = _keep(home, now)
    for name in files:
        put_in_place(scratch / name, home.path / name)
    for suffix in ("-wal", "-shm", "-journal"):  # SQLite would apply them to the new file
        Path(f"{home.database}{suffix}").unlink(missing_ok=True)
    sync(home.path)
    put_in_place(scratch / DATABASE, home.database)
    return files, kept


def _keep(home: Home, now: float) -> Path | None:
    present = [path for path in (home.database, log_of(home.database)) if path.is_file() and path.stat().st_size]
    if not present:
        return None
    (home.path / BACKUPS).mkdir(0o700, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=f"{REPLACED}{stamp(now)}-", dir=home.path / BACKUPS))
    try:
        for path in present:
            try:
                os.link(path.resolve(), folder / path.name)
            except OSError:  # it is another disk
                shutil.copy(path, folder)
            sync(folder / path.name)
    except OSError:
        shutil.rmtree(folder)
        raise
    for made in (folder, folder.parent):
        sync(made)
    return folder / present[0].name
