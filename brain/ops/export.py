"""Writes the whole database as JSON Lines."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any

from brain import __version__
from brain.core.errors import BrainError
from brain.store.database_file import Abandoned
from brain.store.exporting import exported
from brain.store.staging import in_background, put_in_place, staging

_OPENING = '{"type": "header", "brain_export": 1'


async def export(database: Path, to: Path | Callable[[str], object], now: float) -> dict[str, Any]:
    """Returns the last line."""
    if isinstance(to, Path):
        return await in_background(partial(_export_to, database, to.resolve(), now))
    return await in_background(partial(_write, database, to, now))


def _write(database: Path, write: Callable[[str], object], now: float, stop: Event) -> dict[str, Any]:
    """Every line is ASCII, so none can style a terminal."""
    for line in exported(database):
        if stop.is_set():
            raise Abandoned
        if line["type"] == "header":
            line = {"type": "header", "brain_export": 1, "version": __version__, "made_at": now} | line
        write(json.dumps(line) + "\n")
    return line


def check_target(file: Path) -> None:
    if not file.parent.is_dir():
        raise BrainError(f"There is no folder {file.parent}; create it, or choose another.")
    if file.exists() and not (file.is_file() and _is_export(file)):
        raise BrainError(f"{file} exists and is not an export; choose another name, or remove it.")


def _export_to(database: Path, file: Path, now: float, stop: Event) -> dict[str, Any]:
    try:
        with staging(file.parent) as scratch:
            made = scratch / "export.jsonl"
            made.touch(0o600)
            with made.open("w", encoding="ascii") as lines:
                end = _write(database, lines.write, now, stop)
            put_in_place(made, file)
    except OSError as error:
        raise BrainError(
            f"Could not write {file} ({error.strerror}); check its folder's permissions and free space."
        ) from error
    return end


def _is_export(file: Path) -> bool:
    with file.open("rb") as lines:
        return lines.read(len(_OPENING)) in (b"", _OPENING.encode())
