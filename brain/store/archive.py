"""A backup: one zip of the database, some of the home's files, and a manifest with their checksums. It blocks."""

import errno
import hashlib
import io
import os
import secrets
import stat
import time
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import IO

from pydantic import BaseModel, ValidationError

from brain import __version__
from brain.core.errors import StoreError
from brain.store.database_file import SIGNATURE, Abandoned, copy_database, flaw_in, format_of, newer, size_of, untouched
from brain.store.migrations import MIGRATIONS
from brain.store.staging import need_room, put_in_place, staging

DATABASE, CONFIG, SKILLS = "brain.db", "config.toml", "skills"
MOST_FILES = 2000

_MANIFEST = "manifest.json"
_LAYOUT = 1
_MANIFEST_BYTES = 4_000_000
_CHUNK = 1 << 20
_ZIP = b"PK\3\4"
# zipfile has many ways of saying that the bytes make no sense.
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError, OverflowError)


class Manifest(BaseModel):
    brain_backup: int
    id: str
    made_at: float
    version: str
    format: int
    sha256: dict[str, str]
    left_out: list[str] = []


@dataclass(frozen=True)
class HomeFile:
    content: bytes
    executable: bool = False


def write_archive(
    database: Path,
    target: Path,
    now: float,
    stop: Event,
    files: Mapping[str, HomeFile] | None = None,
    left_out: Sequence[str] = (),
) -> Manifest:
    """It is read back before it takes its name, and nothing is left behind if it fails."""
    try:
        with staging(target.parent) as scratch:
            need_room(target.parent, 2 * size_of(database))
            copy, made = scratch / DATABASE, scratch / "backup.zip"
            copy_database(database, copy, stop)
            if flaw := flaw_in(copy, stop):
                raise StoreError(f"{database} is damaged ({flaw}); restore an earlier backup.")
            version = format_of(copy)
            made.touch(0o600)
            with zipfile.ZipFile(made, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive, copy.open("rb") as pages:
                with archive.open(DATABASE, "w", force_zip64=True) as packed:
                    sums = {DATABASE: _pour(pages, packed, stop)}
                for name, file in (files or {}).items():
                    _add(archive, name, file)
                    sums[name] = _pour(io.BytesIO(file.content), None, stop)
                manifest = Manifest(
                    brain_backup=_LAYOUT,
                    id=secrets.token_hex(8),
                    made_at=now,
                    version=__version__,
                    format=version,
                    sha256=sums,
                    left_out=list(left_out),
                )
                _add(archive, _MANIFEST, HomeFile(manifest.model_dump_json(indent=1).encode()))
            copy.unlink()
            _read(made, None, stop)
            put_in_place(made, target)
            return manifest
    except OSError as error:
        raise StoreError(
            f"Could not write {target} ({error.strerror}); check its folder's permissions and free space."
        ) from error


def unpack_archive(file: Path, into: Path) -> Manifest:
    """Into an empty folder, with everything checked. A bare database, as a restore keeps one, is taken too."""
    if not file.is_file():
        raise StoreError(f"There is no file {file}; give one that `brain backup` wrote.")
    with file.open("rb") as opened:
        head = opened.read(len(SIGNATURE))
    if head == SIGNATURE:
        need_room(into.parent, size_of(file))
        if not (version := format_of(file, called=file)):
            raise _damaged(file, "its tables cannot be read")
        copy_database(file, into / DATABASE, Event(), uri=untouched(file))
        made_at = file.stat().st_mtime
        manifest = Manifest(brain_backup=_LAYOUT, id="", made_at=made_at, version="", format=version, sha256={})
    elif head.startswith(_ZIP):
        manifest = _read(file, into, Event())
    else:
        raise _foreign(file)
    format_of(into / DATABASE, called=file)
    if flaw := flaw_in(into / DATABASE):
        raise _damaged(file, flaw)
    return manifest


def is_archive(file: Path) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            return {_MANIFEST, DATABASE} <= set(archive.namelist())
    except _UNREADABLE:
        return False


def may_hold(name: str) -> bool:
    first, *rest = name.split("/")
    plain = all(part and not part.startswith(".") and part.isprintable() and "\\" not in part for part in rest)
    return name in (DATABASE, CONFIG) or (first == SKILLS and bool(rest) and plain)


def _read(file: Path, into: Path | None, stop: Event) -> Manifest:
    try:
        with zipfile.ZipFile(file) as archive:
            manifest = _manifest(file, archive)
            if into:
                need_room(into.parent, sum(entry.file_size for entry in archive.infolist()))
            for name, expected in manifest.sha256.items():
                with archive.open(name) as packed:
                    if into:
                        with _created(into / name, archive.getinfo(name)) as unpacked:
                            found = _pour(packed, unpacked, stop)
                    else:
                        found = _pour(packed, None, stop)
                if found != expected:
                    raise _damaged(file, f"{name} does not match its checksum")
            return manifest
    except (*_UNREADABLE, OSError) as error:
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):  # that is a seek to nowhere
            raise
        raise _damaged(file, "it is cut short, or its bytes have changed") from error


def _manifest(file: Path, archive: zipfile.ZipFile) -> Manifest:
    names = archive.namelist()
    if _MANIFEST not in names or archive.getinfo(_MANIFEST).file_size > _MANIFEST_BYTES:
        raise _foreign(file)
    try:
        manifest = Manifest.model_validate_json(archive.read(_MANIFEST))
    except ValidationError:
        raise _foreign(file) from None
    if manifest.brain_backup > _LAYOUT or manifest.format > len(MIGRATIONS):
        raise newer(file, manifest.format)
    for entry in archive.infolist():
        if not (entry.filename == _MANIFEST or may_hold(entry.filename)) or stat.S_ISLNK(entry.external_attr >> 16):
            raise StoreError(f"{file} holds {entry.filename[:80]!r}, which no backup does; use another backup.")
    if sorted(names) != sorted([_MANIFEST, *manifest.sha256]) or DATABASE not in names or len(names) > MOST_FILES + 3:
        raise _damaged(file, "its files are not those that its manifest lists")
    return manifest


def _add(archive: zipfile.ZipFile, name: str, file: HomeFile) -> None:
    entry = zipfile.ZipInfo(name, max(time.localtime()[:6], (1980, 1, 1, 0, 0, 0)))
    entry.external_attr = (stat.S_IFREG | (0o700 if file.executable else 0o600)) << 16
    archive.writestr(entry, file.content, zipfile.ZIP_DEFLATED)


def _created(path: Path, entry: zipfile.ZipInfo) -> IO[bytes]:
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    mode = 0o600 | (entry.external_attr >> 16 & stat.S_IXUSR)
    return os.fdopen(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, mode), "wb")


def _pour(source: IO[bytes], sink: IO[bytes] | None, stop: Event) -> str:
    digest = hashlib.sha256()
    while chunk := source.read(_CHUNK):
        if stop.is_set():
            raise Abandoned
        digest.update(chunk)
        if sink:
            sink.write(chunk)
    return digest.hexdigest()


def _damaged(file: Path, how: str) -> StoreError:
    return StoreError(f"{file} is damaged ({how}); copy it again, or use another backup.")


def _foreign(file: Path) -> StoreError:
    return StoreError(f"{file} is not a backup of Brain; give a file that `brain backup` wrote.")
