"""A pack of models: a plain tar file of their folders, and then a manifest and the checksums of everything."""

import os
import re
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader, FileIO
from pathlib import Path, PurePosixPath

from pydantic import BaseModel

from brain.core.errors import ModelError
from brain.core.text import clean, one_line, shorten
from brain.core.unpacked import PackedModel
from brain.models.checksums import SUMS
from brain.models.library import FALLBACK_RECORD

FORMAT = 1
MANIFEST = "manifest.json"
MOST_FILES = 1000
CHUNK = 1 << 20  # also the most that a header, or a file outside the models' folders, may hold

_ON_TOP = (MANIFEST, SUMS, FALLBACK_RECORD)
_SHELF = re.compile(r"\w[\w.-]*--[\w.-]+")
_COMPRESSED = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"PK\x03\x04")


class PackedFile(BaseModel, frozen=True):
    bytes: int
    sha256: str


class Manifest(BaseModel, frozen=True):
    format: int
    brain: str  # the version that wrote it
    models: tuple[PackedModel, ...]
    files: dict[str, PackedFile]


class BadPack(ModelError):
    def __init__(self, path: Path, fault: str, remedy: str = "make it again with `brain models pack`") -> None:
        super().__init__(f"{path} {fault}, so nothing was installed; {remedy}.")


def damaged(path: Path, how: str) -> BadPack:
    return BadPack(path, f"is damaged ({how})", "copy it again")


def shown(name: str) -> str:
    return shorten(one_line(clean(name.encode(errors="replace").decode())), 80)


def stays_inside(name: str) -> bool:
    parts = name.split("/")
    is_plain = name.isprintable() and "\\" not in name and len(parts) <= 8 and len(name.encode()) <= 500
    return is_plain and not {"", ".", ".."} & {*parts}


@contextmanager
def opened(path: Path) -> Iterator[tuple[tarfile.TarFile, dict[str, tarfile.TarInfo]]]:
    """With its files by name. Only their headers have been read, and each is of a plain file that may be installed."""
    if not path.is_file():
        raise ModelError(f"There is no file at {path}; give the one that `brain models pack` wrote.")
    with _Sipping(FileIO(path)) as file:
        if file.peek().startswith(_COMPRESSED):
            raise BadPack(path, "is compressed, which a pack of models is not", "decompress it first")
        try:
            archive = tarfile.TarFile(fileobj=file)
        except (tarfile.TarError, ValueError, RecursionError):
            raise BadPack(path, "is not a pack of models, or is damaged at its start") from None
        try:
            files = _files_in(path, archive, os.fstat(file.fileno()).st_size)
        except (tarfile.TarError, ValueError, RecursionError, OverflowError):
            raise damaged(path, "it is cut short, or a header is wrong") from None
        _check_padding(path, file.fileno(), archive, files)
        yield archive, files


def _files_in(path: Path, archive: tarfile.TarFile, size: int) -> dict[str, tarfile.TarInfo]:
    files: dict[str, tarfile.TarInfo] = {}
    for count, member in enumerate(archive, 1):
        name, (shelf, _, within) = member.name, member.name.partition("/")
        if count > MOST_FILES:
            raise BadPack(path, f"holds over {MOST_FILES:,} files")
        if not stays_inside(name):
            raise BadPack(path, f"holds {shown(name)}, whose path could lead outside the models folder")
        if member.type != tarfile.REGTYPE or member.sparse is not None:
            raise BadPack(path, f"holds {shown(name)}, which is a link or is otherwise no plain file")
        if name not in _ON_TOP and not (_SHELF.fullmatch(shelf) and within not in ("", SUMS)):
            raise BadPack(path, f"holds {shown(name)}, which is no part of a pack of models")
        if name in _ON_TOP and member.size > CHUNK:
            raise BadPack(path, f"holds a {name} of over {CHUNK:,} bytes")
        if not 0 <= member.size <= size - member.offset_data:
            raise damaged(path, f"it is cut short in {shown(name)}")
        if name in files:
            raise BadPack(path, f"holds {shown(name)} twice")
        files[name] = member
    if clashes := files.keys() & {str(folder) for name in files for folder in PurePosixPath(name).parents}:
        raise BadPack(path, f"holds {shown(min(clashes))} both as a file and as a folder")
    return files


def _check_padding(path: Path, descriptor: int, archive: tarfile.TarFile, files: dict[str, tarfile.TarInfo]) -> None:
    """`tarfile` takes a damaged header, or a cut between two files, for the archive's end."""
    size = os.fstat(descriptor).st_size
    tail = size - archive.offset
    if size % tarfile.RECORDSIZE or not 2 * tarfile.BLOCKSIZE <= tail <= CHUNK:
        raise damaged(path, "it is cut short, or does not end as it should")
    gaps = [(each.offset_data + each.size, -each.size % tarfile.BLOCKSIZE) for each in files.values()]
    if any(any(os.pread(descriptor, length, start)) for start, length in [*gaps, (archive.offset, tail)]):
        raise damaged(path, "there is something between or after its files")


class _Sipping(BufferedReader):
    """`tarfile` reads an extended header whole, however long that claims to be."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is None or not 0 <= size <= CHUNK:
            raise tarfile.ReadError("too long")
        return super().read(size)
