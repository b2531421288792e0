"""The checks of the box itself: its memory, its disks, and the database. All of this blocks."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from brain.core.config import Config
from brain.core.errors import StoreError
from brain.core.home import Home
from brain.ops.disk import backup_folder, disks, size
from brain.ops.doctor.finding import Finding, State, from_sentence
from brain.ops.installing import closed_folders
from brain.store.database_file import flaw_in, format_of, size_of
from brain.store.migrations import MIGRATIONS

OWN_BYTES = 500e6  # Brain without its language model

_RESTORE = "Restore a backup with `brain restore`, or move the file away to start afresh."


def needed_for(model_bytes: float) -> float:
    """Beside its weights, a model takes a cache and buffers."""
    return OWN_BYTES + model_bytes * 1.5


def memory_bytes(proc: Path = Path("/proc"), cgroups: Path = Path("/sys/fs/cgroup")) -> tuple[int, int]:
    """What Brain may have, a container's limit included, and how much of that is to be had now."""
    total = available = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    with suppress(OSError, ValueError, KeyError):
        listed = dict(line.split(":", 1) for line in (proc / "meminfo").read_text().splitlines())
        total, available = (int(listed[key].split()[0]) * 1024 for key in ("MemTotal", "MemAvailable"))
        for line in (proc / "self/cgroup").read_text().splitlines():
            _, controller, group = line.split(":", 2)
            name = {"": "memory.max", "memory": "memory.limit_in_bytes"}.get(controller)
            for folder in (Path(group.lstrip("/")), *Path(group.lstrip("/")).parents) if name else ():
                with suppress(OSError, ValueError):  # "max", or not this container's to see
                    total = min(total, int((cgroups / controller / folder / str(name)).read_text()))
    return total, min(available, total)


def check_memory(total: int, available: int, model_bytes: int, *, running: bool) -> Finding:
    needed = needed_for(model_bytes)
    detail = f"{size(total)}, of which {size(available)} is available. Brain needs about {size(needed)}."
    figures: dict[str, float | str] = {"total_bytes": total, "available_bytes": available, "needed_bytes": needed}
    if total < needed:
        remedy = "Add memory, or give [models.main] a smaller model or one on a server."
        return Finding("memory", State.FAULT, detail, remedy, figures)
    if available < needed and not running:
        return Finding("memory", State.WARNING, detail, "Stop other programs before you start Brain.", figures)
    return Finding("memory", State.OK, detail, figures=figures)


def check_disks(home: Home, config: Config) -> Iterator[Finding]:
    for disk in disks(home, config):
        if disk.is_filling(config.alerts):
            yield from_sentence("disk", disk.fault, "Free some space.")
        else:
            yield Finding("disk", State.OK, f"{disk.folder}: {disk}.", figures={"free_bytes": disk.free})
    for folder, setting in ((home.path, "BRAIN_HOME"), (backup_folder(home, config), "backup.folder")):
        try:
            tempfile.TemporaryFile(dir=next(path for path in (folder, *folder.parents) if path.exists())).close()
        except OSError as error:
            remedy = f"Correct its owner and permissions, or change {setting}."
            yield Finding("disk", State.FAULT, f"{folder} cannot be written to ({error.strerror}).", remedy)
    for folder in closed_folders(home, config) or ():
        remedy = "Run `brain service install` again, and restart the service."
        yield Finding("disk", State.FAULT, f"The systemd unit does not let Brain write to {folder}.", remedy)


def check_database(path: Path) -> Finding:
    if not path.exists() or not size_of(path):
        return Finding("database", State.OK, f"There is none yet; the first start makes {path}.")
    if not os.access(path, os.R_OK | os.W_OK):
        return Finding("database", State.FAULT, f"{path} cannot be opened.", "Correct its owner and permissions.")
    try:
        version = format_of(path)
    except StoreError as error:
        return from_sentence("database", error, _RESTORE)
    if flaw := flaw_in(path):
        return Finding("database", State.FAULT, f"{path} is damaged ({flaw}).", _RESTORE)
    older = "" if version == len(MIGRATIONS) else " The next start backs it up and upgrades it."
    detail = f"{size(size_of(path))} in format {version}, and every page and index is sound.{older}"
    return Finding("database", State.OK, detail, figures={"bytes": size_of(path), "format": version})
