"""An .ics file on its way to the service, which may have no right to open it, and whose calls are JSON."""

import zlib
from base64 import b64decode, b64encode
from pathlib import Path

from brain.core.errors import BrainError
from brain.core.home import write_atomically
from brain.core.text import decode

MAX_FILE_BYTES = 30_000_000

_TOO_LARGE = f"The file is over the limit of {MAX_FILE_BYTES / 1e6:g} MB; export a shorter period."


def packed(path: Path) -> str:
    try:
        with path.expanduser().open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise BrainError(f"Could not read {path} ({error.strerror}); give the path of an .ics file.") from error
    if len(data) > MAX_FILE_BYTES:
        raise BrainError(_TOO_LARGE)
    return b64encode(zlib.compress(data)).decode()


def unpacked(text: str) -> bytes:
    try:
        data = zlib.decompressobj().decompress(b64decode(text), MAX_FILE_BYTES + 1)
    except (ValueError, zlib.error) as error:
        raise BrainError("The file was damaged on its way; import it again.") from error
    if len(data) > MAX_FILE_BYTES:
        raise BrainError(_TOO_LARGE)
    return data


def saved(path: Path, text: str) -> Path:
    """For its owner alone, as it may hold private events."""
    path = path.expanduser().absolute()
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(text.encode())
        elif path.exists() and not _may_be_replaced(path):
            raise BrainError(f"{path} exists and is not an .ics file; choose another name, or remove it.")
        else:
            write_atomically(path.resolve(), text)
    except OSError as error:
        raise BrainError(f"Could not write {path} ({error.strerror}); name a file in a folder of yours.") from error
    return path


def _may_be_replaced(path: Path) -> bool:
    with path.open("rb") as file:
        start = decode(file.read(200)).strip().upper()
    return not start or "BEGIN:VCALENDAR" in start
