"""A look at a home's database that leaves no trace in it."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import pysqlite3

from brain.core.errors import StoreError
from brain.store.connections import untouched


def read_untraced(path: Path, conditions: Mapping[str, str]) -> dict[str, list[Any]]:
    """The rows of each table that meet its condition."""
    if not path.is_file():
        return {}
    try:
        with closing(pysqlite3.connect(untouched(path), uri=True)) as connection:
            present = {row[0] for row in connection.execute("SELECT name FROM sqlite_schema")}
            found = {
                table: connection.execute(f"SELECT * FROM {table} WHERE {condition}").fetchall()
                for table, condition in conditions.items()
                if table in present
            }
    except pysqlite3.DatabaseError as error:
        raise StoreError(f"Could not read {path} ({error}); check it with `brain status`.") from error
    return {table: rows for table, rows in found.items() if rows}
