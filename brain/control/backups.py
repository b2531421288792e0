"""Backup, restore and export. They work on the home's files, and so need neither the service nor a model."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import TypedDict

from brain.core.box_settings.backup import BackupConfig
from brain.core.clock import SystemClock
from brain.core.config_file import load_config
from brain.core.errors import ConfigError
from brain.core.home import Home
from brain.ops import backup, export
from brain.store.archive import DATABASE, Manifest
from brain.store.journal import Kind
from brain.store.opening import as_it_is
from brain.store.store import Store

log = logging.getLogger(__name__)


class ContentsView(TypedDict):
    file: str
    made_at: float
    format: int
    holds: list[str]
    left_out: list[str]


class BackupView(ContentsView):
    bytes: int
    pruned: list[str]


class RestoreView(ContentsView):
    messages: int
    erased: int
    erasures_from: list[str]
    unreadable: list[str]
    voided: dict[str, int]
    answers_from: float
    files: list[str]
    replaced: str | None
    paused: bool


class ExportView(TypedDict):
    file: str | None
    rows: int
    tables: dict[str, int]


async def back_up(home: Home, file: Path | None) -> BackupView:
    config, clock = BackupConfig() if file else load_config(home.config).backup, SystemClock()
    async with as_it_is(home.database) as db:
        made = await backup.back_up(home, config, Store(db, clock), clock, file, by_hand=True)
    return {**_contents(made.file, made.manifest), "bytes": made.size, "pruned": list(map(str, made.pruned))}


async def check(home: Home, file: Path) -> ContentsView:
    from brain.ops import restore

    return _contents(file, await restore.check(home, file))


async def restore(home: Home, file: Path) -> RestoreView:
    from brain.ops import restore

    try:
        config = load_config(home.config).backup
    except ConfigError as error:
        log.warning("%s", error)
        config = BackupConfig()
    done = await restore.restore(home, config, SystemClock(), file)
    return {
        **_contents(file, done.manifest),
        "messages": done.messages,
        "erased": done.erased,
        "erasures_from": list(map(str, done.findings.sources)),
        "unreadable": list(map(str, done.findings.unread)),
        "voided": done.findings.voided,
        "answers_from": done.findings.heard_until,
        "files": done.files,
        "replaced": str(done.kept) if done.kept else None,
        "paused": True,
    }


async def export_all(home: Home, to: Path | Callable[[str], object]) -> ExportView:
    """It is on record before the first line is read."""
    clock, file = SystemClock(), str(to) if isinstance(to, Path) else None
    if isinstance(to, Path):
        export.check_target(to)
    async with as_it_is(home.database) as db:
        reason = "The operator exported everything, private text included."
        await Store(db, clock).journal.record(Kind.AUDIT, reason, read=[], file=file)
        end = await export.export(home.database, to, clock.now())
    return {"file": file, "rows": end["rows"], "tables": end["tables"]}


def _contents(file: Path, manifest: Manifest) -> ContentsView:
    return {
        "file": str(file),
        "made_at": manifest.made_at,
        "format": manifest.format,
        "holds": list(manifest.sha256) or [DATABASE],
        "left_out": manifest.left_out,
    }
