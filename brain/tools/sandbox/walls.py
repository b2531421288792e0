"""The command line that shuts a script in: what it sees, and how much it may use."""

import os
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from brain.core.tool_settings.sandbox import SandboxConfig
from brain.tools.action import ToolError

SCRATCH = "/work"
SOURCE = "/run/source"
MEGABYTE = 1_000_000
NO_PRIVILEGE = ("--unshare-user", "--disable-userns")
SEALED = ("--remount-ro", "/dev", "--remount-ro", "/")
SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
_NOBODY = 65534
_OPEN_FILES = 256
_HARMLESS_IN_ETC = ("/etc/alternatives", "/etc/fonts", "/etc/ld.so.cache", "/etc/matplotlibrc")
_SETTINGS_IN_USR = (Path("/usr/etc"), Path("/usr/local/etc"))
_ENVIRONMENT = {
    "PATH": SYSTEM_PATH,
    "HOME": "/tmp",
    "LANG": "C.UTF-8",
    "PYTHONPATH": SCRATCH,
    "PYTHONDONTWRITEBYTECODE": "1",
    "OMP_NUM_THREADS": "1",  # or numpy starts a thread for each core, and meets the caps
}


def stand_in_user() -> int | None:
    """Root is exempt from the cap on processes, and owns the devices that the sandbox is shown."""
    return _NOBODY if os.geteuid() == 0 else None


def bubblewrap() -> list[str]:
    """How every profile starts."""
    if sys.platform != "linux":
        raise ToolError("bubblewrap runs only on Linux")
    if not (bwrap := shutil.which("bwrap")):
        raise ToolError("bubblewrap is not installed; install the `bubblewrap` package, and restart Brain")
    line = [bwrap, "--die-with-parent", "--cap-drop", "ALL"]
    return [*line, "--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev"]


def walls(config: SandboxConfig, private: Sequence[Path]) -> list[str]:
    """Bubblewrap and its options. Nothing of the host's is writable: the scratch is a file system of a fixed size."""
    line = [*bubblewrap(), "--unshare-all", *NO_PRIVILEGE]
    for folder in (SCRATCH, "/tmp", "/dev/shm"):
        line += ["--size", str(config.disk_megabytes * MEGABYTE), "--tmpfs", folder]
    for name, value in _ENVIRONMENT.items():
        line += ["--setenv", name, value]
    return [*line, *_view(config, [path.resolve() for path in private]), "--chdir", SCRATCH]


def capped(config: SandboxConfig) -> list[str]:
    """Follows the last mount, and runs what follows it."""
    limits = {"as": config.memory_megabytes * MEGABYTE, "nproc": config.processes, "nofile": _OPEN_FILES, "core": 0}
    limits["fsize"] = 2 * config.disk_megabytes * MEGABYTE
    return [*SEALED, "--", "prlimit", *(f"--{name}={value}" for name, value in limits.items()), "nice", "-n", "15"]


def _view(config: SandboxConfig, private: Sequence[Path]) -> Iterator[str]:
    for folder in map(Path, config.read_only):
        if not folder.is_dir():
            raise ToolError(f"{folder}, in sandbox.read_only, is not a folder; create it or take it out")
        if any(folder.resolve().is_relative_to(path) for path in private):
            raise ToolError(f"{folder}, in sandbox.read_only, is among Brain's own files; move it elsewhere")
    yield from view(config.read_only, private)


def view(beside_the_system: Iterable[str | Path], private: Sequence[Path]) -> Iterator[str]:
    """Mounts that show these read-only, and cover what is private in them."""
    covers: set[Path] = set()
    for shown in map(Path, (*SYSTEM, *_HARMLESS_IN_ETC, *beside_the_system)):
        if shown.exists():
            real = shown.resolve()
            yield from ("--ro-bind", str(real), str(shown))
            for path in (*private, *_SETTINGS_IN_USR):
                if path.is_relative_to(real) and path.is_dir():
                    covers.add(shown / _reachable(path, real).relative_to(real))
    for cover in sorted(covers):
        if covers.isdisjoint(cover.parents):
            yield from ("--tmpfs", str(cover), "--remount-ro", str(cover))


def _reachable(path: Path, top: Path) -> Path:
    """Nothing can be mounted behind a folder that the stand-in user may not enter, so that folder is covered."""
    if stand_in_user() is not None:
        for parent in reversed(path.parents):
            if parent.is_relative_to(top) and not parent.stat().st_mode & stat.S_IXOTH:
                return parent
    return path
