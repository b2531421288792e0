"""A database as a file: its format, a consistent copy of it, and whether it is sound. All of this blocks."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Event
from typing import Any

import pysqlite3

from brain.core.errors import StoreError
from brain.store.connections import address as address
from brain.store.connections import equip
from brain.store.connections import log_of as log_of
from brain.store.connections import untouched as untouched
from brain.store.migrations import MIGRATIONS
from brain.store.migrations import newer as newer

SIGNATURE = b"SQLite format 3\0"

_IN_EVERY_FORMAT = {"state", "rooms", "messages", "deletions", "turns", "outbox", "journal"}
_OURS = {"turns_open", "outbox_unfinished", "vector_backlog"}  # any one will do: a damaged file may lack the others
_PATIENCE_SECONDS = 60
_PAGES_A_STEP = 2048
_INSTRUCTIONS_A_LOOK = 200_000


class Abandoned(Exception):
    """Whoever waited for the work has gone."""


def size_of(path: Path) -> int:
    return sum(file.stat().st_size for file in (path, log_of(path)) if file.exists())


@contextmanager
def connected(uri: str) -> Iterator[Any]:
    with closing(pysqlite3.connect(uri, uri=True, timeout=_PATIENCE_SECONDS, isolation_level=None)) as connection:
        equip(connection)
        yield connection


def format_of(path: Path, called: Path | None = None) -> int:
    """Refuses a newer Brain's file or another program's, and changes neither. 0 if it is absent, empty or damaged."""
    try:
        with closing(pysqlite3.connect(untouched(path), uri=True, timeout=_PATIENCE_SECONDS)) as connection:
            connection.execute("BEGIN")
            version = int(connection.execute("PRAGMA user_version").fetchone()[0])
            if version > len(MIGRATIONS):
                raise newer(called or path, version)
            tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_schema")}
    except pysqlite3.DatabaseError:
        return 0
    if tables and not (version > 0 and tables & _OURS):
        remedy = "give a file that `brain backup` wrote" if called else "move it away, or set BRAIN_HOME elsewhere"
        raise StoreError(f"{called or path} belongs to another program; {remedy}.")
    return version


def copy_database(source: Path, target: Path, stop: Event, *, uri: str = "") -> None:
    """One committed state, while others go on writing."""

    def unless_stopped(*_: int) -> None:
        if stop.is_set():
            raise Abandoned

    os.close(os.open(target, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    try:
        with connected(uri or address(source)) as reader, connected(address(target)) as writer:
            for pragma in ("journal_mode = OFF", "synchronous = OFF"):
                writer.execute(f"PRAGMA {pragma}").fetchall()
            # Outside a transaction, each of the service's commits would start the copy over.
            reader.execute("BEGIN")
            reader.execute("SELECT count(*) FROM sqlite_schema").fetchall()
            reader.backup(writer, pages=_PAGES_A_STEP, progress=unless_stopped)
    except pysqlite3.DatabaseError as error:
        if "full" in str(error):
            raise StoreError(f"The disk of {target.parent.parent} is full; free some space.") from error
        raise StoreError(f"Could not copy {source} ({error}); check the disks with `brain doctor`.") from error


def flaw_in(path: Path, stop: Event | None = None) -> str:
    """Empty if every page and index is sound."""
    try:
        with connected(untouched(path)) as connection:
            if stop:
                connection.set_progress_handler(stop.is_set, _INSTRUCTIONS_A_LOOK)
            verdict = str(connection.execute("PRAGMA integrity_check(1)").fetchone()[0])
            missing = _IN_EVERY_FORMAT - {name for (name,) in connection.execute("SELECT name FROM sqlite_schema")}
    except pysqlite3.DatabaseError as error:
        verdict = str(error)
    if stop and stop.is_set():
        raise Abandoned
    if verdict != "ok":
        return verdict.splitlines()[-1]
    return f"it has no table {min(missing)}" if missing else ""


def fold_log(path: Path) -> None:
    """Leaves the whole database in its one file, if it can be opened. Nobody else may have it open."""
    if log_of(path).exists() and path.is_file() and is_readable(path):
        try:
            with connected(address(path)) as connection:
                connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
        except pysqlite3.DatabaseError as error:
            raise StoreError(f"Could not write to {path} ({error}); free some space, or move it away.") from error


def is_readable(path: Path) -> bool:
    """Not for a database that this process has open: closing any handle to it would drop SQLite's locks."""
    with path.open("rb") as file:
        if file.read(len(SIGNATURE)) != SIGNATURE:
            return False
    try:
        with connected(untouched(path)) as connection:
            connection.execute("SELECT count(*) FROM sqlite_schema").fetchall()
    except pysqlite3.DatabaseError:
        return False
    return True
