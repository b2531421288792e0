"""What a folder of ELF files needs of the box that runs it."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

_OF_GLIBC = re.compile(r"(ld-linux-x86-64|lib(c|m|mvec|dl|rt|util|pthread|resolv|anl))\.so")


@dataclass(frozen=True)
class Needs:
    glibc: tuple[int, int]
    because_of: list[str]  # the files that need that glibc
    libraries: list[str]  # that the box must have, beside glibc's


def needs_of(folder: Path) -> Needs:
    glibc: dict[str, tuple[int, int]] = {}
    outside: set[str] = set()
    paths = sorted(folder.rglob("*"))
    bundled = {path.name for path in paths}
    for path in filter(_is_elf, paths):
        command = ["objdump", "--private-headers", path]
        headers = subprocess.check_output(command, text=True, env=os.environ | {"LC_ALL": "C"})
        wanted = set(re.findall(r"^\s+NEEDED\s+(\S+)", headers, re.MULTILINE))
        outside |= wanted - bundled if ".so" in path.suffixes else wanted  # a program starts with no library path
        marks = re.findall(r"\bGLIBC_(\S+)", headers.partition("Version References:")[2])
        glibc[path.name] = max(map(_release, marks), default=(2, 2))
    oldest = max(glibc.values())
    libraries = sorted(name for name in outside if not _OF_GLIBC.match(name))
    return Needs(oldest, sorted(name for name in glibc if glibc[name] == oldest), libraries)


def _release(mark: str) -> tuple[int, int]:
    """A mark with no number, such as ABI_DT_RELR, is known only to be in this machine's glibc."""
    numbers = re.match(r"(\d+)\.(\d+)", mark) or re.search(r"(\d+)\.(\d+)", os.confstr("CS_GNU_LIBC_VERSION"))
    return int(numbers[1]), int(numbers[2])


def _is_elf(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"
