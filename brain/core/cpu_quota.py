"""The CPU time that Linux control groups allow this process: a container's `--cpus`, or a unit's `CPUQuota`."""

import math
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

_SELF = Path("/proc/self")


def cpu_quota() -> float:
    """In cores: the tightest of its group's and of those above it. Infinite if there is none, or none can be read."""
    try:
        return min(map(_quota_in, _groups()), default=math.inf)
    except (OSError, ValueError):
        return math.inf


def _groups() -> Iterator[Path]:
    """Their folders, in either version of cgroups. A container sees only its own part of the tree."""
    memberships = [line.split(":", 2) for line in _lines("cgroup")]
    for line in _lines("mountinfo"):
        mount, _, filesystem = line.partition(" - ")
        kind, options = filesystem.partition(" ")[0], filesystem.rpartition(" ")[2].split(",")
        if kind != "cgroup2" and not (kind == "cgroup" and "cpu" in options):
            continue
        root, top = map(_unescaped, mount.split(" ")[3:5])
        for _, controllers, name in memberships:
            if ("" if kind == "cgroup2" else "cpu") in controllers.split(","):
                group = PurePosixPath(name)
                within = group.relative_to(root) if group.is_relative_to(root) else PurePosixPath()
                yield from (Path(top, each) for each in (within, *within.parents))


def _quota_in(group: Path) -> float:
    for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
        try:
            quota, period = (int(word) for name in names for word in (group / name).read_text().split())
        except (OSError, ValueError):  # no such file, or "max"
            continue
        if quota > 0 and period > 0:
            return quota / period
    return math.inf


def _lines(name: str) -> list[str]:
    return (_SELF / name).read_text(errors="surrogateescape").splitlines()


def _unescaped(path: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda match: chr(int(match[1], 8)), path)
