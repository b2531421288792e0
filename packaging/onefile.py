"""Makes one file of the launcher and a folder with a program named `brain`. launcher/launcher.h has the layout."""

import hashlib
import os
import struct
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

_ENTRY = struct.Struct("<QQQHc")
_TRAILER = struct.Struct("<QQHH32s8s")
_MAGIC = b"BRAIN\0\0\1"
_BLOCK = 4096
# Some distributions' compilers assume AVX2 unless told otherwise.
_FLAGS = ("-std=gnu11", "-O2", "-Wall", "-Wextra", "-march=x86-64", "-static", "-s")


def compile_launcher(target: Path) -> Path:
    sources = sorted((Path(__file__).parent / "launcher").glob("*.c"))
    advice = (
        "Could not build the launcher, which needs a C compiler with static glibc and zlib; "
        "install build-essential and zlib1g-dev (Debian), or gcc, glibc-static and zlib-static (Red Hat)."
    )
    try:
        subprocess.run([os.environ.get("CC", "cc"), *_FLAGS, "-o", target, *sources, "-lz"], check=True)
    except (OSError, subprocess.CalledProcessError):
        sys.exit(advice)
    return target


def write(launcher: Path, folder: Path, glibc: tuple[int, int], target: Path) -> int:
    """Returns the room that it needs when unpacked."""
    paths = sorted(folder.rglob("*"))  # a folder comes before what it holds
    index, digest, room = bytearray(), hashlib.sha256(), 0
    partial = target.with_name(f".{target.name}.part")
    with partial.open("wb") as file, ThreadPoolExecutor(os.cpu_count()) as pool:
        file.write(launcher.read_bytes())
        for path, (kind, size, packed) in zip(paths, pool.map(_packed, paths), strict=True):
            name = os.fsencode(path.relative_to(folder)) + b"\0"
            index += _ENTRY.pack(file.tell(), len(packed), size, len(name), kind) + name
            digest.update(kind + name + packed)
            room += (size // _BLOCK + 1) * _BLOCK
            file.write(packed)
        trailer = _TRAILER.pack(len(index), room, *glibc, digest.hexdigest()[:32].encode(), _MAGIC)
        file.write(index + struct.pack("<I", zlib.crc32(index + trailer)) + trailer)
    partial.chmod(0o755)
    partial.replace(target)
    return room


def _packed(path: Path) -> tuple[bytes, int, bytes]:
    if path.is_symlink():
        kind, content = b"l", os.fsencode(path.readlink())
    elif path.is_dir():
        kind, content = b"d", b""
    else:
        kind, content = b"x" if path.stat().st_mode & 0o100 else b"f", path.read_bytes()
    return kind, len(content), zlib.compress(content)
