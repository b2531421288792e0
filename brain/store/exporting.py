"""Every table's rows, from one committed state. It blocks."""

import math
from base64 import b64encode
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pysqlite3

from brain.core.errors import StoreError
from brain.store.database_file import address, connected

# Indexes, which are made again from the rest. SQLite itself says which tables are the keyword indexes'.
_DERIVED_TABLES = {"vectors", "vector_backlog", "index_changes", "rooms_stamp"}
_DERIVED_COLUMNS = {"facts": {"spaced", "space", "vector"}}
_TABLES = """SELECT name FROM pragma_table_list t WHERE schema = 'main' AND type = 'table'
             AND name NOT GLOB 'sqlite_*' AND NOT EXISTS (
                 SELECT 1 FROM pragma_table_list v WHERE v.type = 'virtual' AND t.name GLOB v.name || '_vector_chunks*')
             ORDER BY name"""


def exported(database: Path) -> Iterator[dict[str, Any]]:
    """A header, the rows, and an end with their counts."""
    try:
        with connected(address(database)) as connection:
            connection.text_factory = lambda data: data.decode(errors="replace")
            connection.execute("BEGIN")
            tables = {
                table: [
                    column
                    for (column,) in connection.execute("SELECT name FROM pragma_table_info(?)", (table,))
                    if column not in _DERIVED_COLUMNS.get(table, ())
                ]
                for (table,) in connection.execute(_TABLES).fetchall()
                if table not in _DERIVED_TABLES
            }
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            yield {"type": "header", "format": version, "tables": tables}
            counts = dict.fromkeys(tables, 0)
            for table, columns in tables.items():
                for row in connection.execute(f"SELECT {', '.join(map(_quoted, columns))} FROM {_quoted(table)}"):
                    counts[table] += 1
                    yield {"type": "row", "table": table, "row": dict(zip(columns, map(_plain, row), strict=True))}
            yield {"type": "end", "rows": sum(counts.values()), "tables": counts}
    except pysqlite3.DatabaseError as error:
        raise StoreError(f"Could not read all of {database} ({error}); check it with `brain doctor`.") from error


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _plain(value: object) -> object:
    if isinstance(value, bytes):
        return {"base64": b64encode(value).decode()}
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
