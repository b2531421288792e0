"""The backups in a folder. They are numbered, so that no jump of the clock can change which is the oldest."""

import re
import shutil
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from brain.core.box_settings.backup import BACKUPS
from brain.store.opening import BEFORE_UPGRADE

REPLACED = "replaced-"

_NAME = re.compile(r"brain-(\d{6,})-(\d{8}T\d{6}Z)\.zip")


@dataclass(frozen=True, order=True)
class Numbered:
    number: int
    at: float
    path: Path


def stamp(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).strftime("%Y%m%dT%H%M%SZ")


def backups_in(folder: Path) -> list[Numbered]:
    """Oldest first."""
    named = ((path, _NAME.fullmatch(path.name)) for path in folder.glob("brain-*.zip"))
    return sorted(
        Numbered(int(name[1]), datetime.fromisoformat(name[2]).timestamp(), path) for path, name in named if name
    )


def next_in(folder: Path, now: float) -> Path:
    number = max((backup.number for backup in backups_in(folder)), default=0) + 1
    return folder / f"brain-{number:06}-{stamp(now)}.zip"


def prune(folder: Path, keep: int, home: Path) -> list[Path]:
    """What an upgrade or a restore has set aside goes once it is older than all of a full set."""
    backups = [backup.path for backup in backups_in(folder)]
    doomed = backups[:-keep]
    if len(backups) >= keep:
        oldest = min(path.stat().st_mtime for path in backups[-keep:])
        aside = [path for prefix in (BEFORE_UPGRADE, REPLACED) for path in (home / BACKUPS).glob(f"{prefix}*")]
        doomed += [path for path in aside if path.stat().st_mtime < oldest]
    for path in doomed:
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    return doomed
