"""How a connection to a database file is addressed, and what each one needs before it can use the schema."""

from pathlib import Path
from typing import Any

import sqlite_vec

from brain.core.text import spaced
from brain.store.vectors import quantised


def log_of(path: Path) -> Path:
    return Path(f"{path}-wal")


def address(path: Path, access: str = "mode=rw") -> str:
    return f"{path.absolute().as_uri()}?{access}"


def untouched(path: Path) -> str:
    """An address for a file that nobody is about to write to. Any other reader would create the log's files."""
    return address(path, "mode=ro" if log_of(path).exists() else "immutable=1")


def equip(connection: Any) -> None:
    connection.enable_load_extension(True)
    sqlite_vec.load(connection)
    connection.enable_load_extension(False)
    for function in (spaced, quantised):  # the schema calls them
        connection.create_function(function.__name__, 1, function, deterministic=True)
    for pragma in ("foreign_keys = ON", "secure_delete = ON"):
        connection.execute(f"PRAGMA {pragma}").fetchall()
