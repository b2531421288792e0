"""The scripts in packaging/, and a box with almost nothing on it."""

import importlib.util
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

LOADER = Path("/lib64/ld-linux-x86-64.so.2")
_GLIBC = ("libc.so.6", "libm.so.6", "libdl.so.2", "librt.so.1", "libutil.so.1", "libpthread.so.0")
_BESIDE_GLIBC = ("libz.so.1", "libgcc_s.so.1")


@cache
def script(name):
    """By path, since `packaging` is also a library's name."""
    spec = importlib.util.spec_from_file_location(name, Path(__file__).parents[2] / "packaging" / f"{name}.py")
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@cache
def can_isolate():
    command = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "true"]
    return bool(shutil.which("bwrap")) and not subprocess.run(command, capture_output=True).returncode


def bare_box(*mounts):
    """Runs what follows it with no route out, no environment and no /etc. Its only files are glibc, zlib and libgcc."""
    folder = LOADER.resolve().parent
    line = [shutil.which("bwrap"), "--unshare-all", "--die-with-parent", "--clearenv", "--chdir", "/"]
    line += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--ro-bind", LOADER, LOADER]
    for name in (*_GLIBC, *_BESIDE_GLIBC):
        line += ["--ro-bind", folder / name, folder / name]
    return [*map(str, (*line, *mounts))]
