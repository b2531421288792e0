"""The files of a Slack export, zipped or unpacked, read in place and in bounded memory."""

import codecs
import io
import json
import os
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

import ijson

from brain.core.errors import ExportError
from brain.core.text import decode

try:
    from lzma import LZMAError
except ImportError:  # some Pythons are built without it, and their zipfile says so with a RuntimeError
    LZMAError = RuntimeError  # type: ignore[assignment,misc]

MAX_FILE_BYTES = 256_000_000
_WHOLE_FILE_BYTES = 4_000_000  # larger files are streamed
_MAX_FOLDER_DEPTH = 4
_ZIP_NAMES_ARE_UTF8 = 0x800


class Damaged(Exception):
    """One file cannot be read. Its text says why."""


@dataclass(frozen=True)
class Entry:
    parts: tuple[str, ...]
    size: int
    open: Callable[[], IO[bytes]]

    @property
    def name(self) -> str:
        return "/".join(self.parts)

    def items(self) -> Iterator[Any]:
        """The items of the JSON array in this file."""
        if self.size > MAX_FILE_BYTES:
            raise Damaged(f"it is over the limit of {MAX_FILE_BYTES // 1_000_000} MB")
        try:
            with self.open() as file:
                yield from _small_array(file) if self.size <= _WHOLE_FILE_BYTES else _streamed_array(file)
        except json.JSONDecodeError as error:
            raise Damaged(f"it is not valid JSON, at line {error.lineno}") from error
        except RecursionError as error:
            raise Damaged("it is nested too deeply") from error
        except (ValueError, ijson.JSONError) as error:
            raise Damaged("it is not valid JSON") from error
        except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, LZMAError) as error:
            raise Damaged(f"it cannot be read: {getattr(error, 'strerror', None) or 'corrupt or encrypted'}") from error


def folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


@contextmanager
def json_files(path: Path) -> Iterator[list[Entry]]:
    with ExitStack() as stack:
        try:
            if path.is_dir():
                entries = list(_in_folder(path))
            elif path.is_file():
                entries = list(_in_zip(stack.enter_context(zipfile.ZipFile(path))))
            else:
                raise ExportError(f"There is no file or folder at {path}; give the path of a Slack export.")
        except (zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError) as error:
            raise ExportError(
                f"{path} is not a Slack export, or is only part of one; give the whole zip from Slack, or its folder."
            ) from error
        except OSError as error:
            raise ExportError(f"Could not read {path} ({error.strerror}); check its permissions.") from error
        yield [entry for entry in entries if _is_content(entry.parts)]


def _is_content(parts: tuple[str, ...]) -> bool:
    return (
        bool(parts)
        and parts[-1].lower().endswith(".json")
        and not parts[-1].startswith("._")
        and "__MACOSX" not in parts
    )


def _in_folder(root: Path) -> Iterator[Entry]:
    for folder, folders, files in os.walk(root):
        parts = Path(folder).relative_to(root).parts
        if len(parts) >= _MAX_FOLDER_DEPTH:
            folders.clear()
        for name in files:
            if (path := Path(folder, name)).is_file():
                yield Entry((*parts, name), path.stat().st_size, partial(io.FileIO, path))


def _in_zip(archive: zipfile.ZipFile) -> Iterator[Entry]:
    for info in archive.infolist():
        name = info.filename
        if not info.flag_bits & _ZIP_NAMES_ARE_UTF8:  # Slack writes UTF-8 and does not say so
            with suppress(UnicodeError):
                name = name.encode("cp437").decode("utf-8")
        parts = tuple(part for part in name.replace("\\", "/").split("/") if part not in ("", "."))
        yield Entry(parts, info.file_size, partial(archive.open, info))


def _small_array(file: IO[bytes]) -> list[Any]:
    content = json.loads(decode(file.read(_WHOLE_FILE_BYTES)), strict=False)
    if not isinstance(content, list):
        raise Damaged("it does not hold a list")
    return content


def _streamed_array(file: IO[bytes]) -> Iterator[Any]:
    head = file.read(1024)
    if not decode(head).lstrip().startswith("["):
        raise Damaged("it does not hold a list")
    wide = head[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    file.seek(len(codecs.BOM_UTF8) if head.startswith(codecs.BOM_UTF8) else 0)
    yield from ijson.items(_Utf16AsUtf8(file) if wide else file, "item", use_float=True)


class _Utf16AsUtf8:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._decoder = codecs.getincrementaldecoder("utf-16")("replace")

    def read(self, size: int) -> bytes:
        return self._decoder.decode(self._file.read(size // 2)).encode()
