"""Brings a database up to the present format, one step of `schema` at a time."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pysqlite3

from brain.core.errors import StoreError
from brain.store.database import Database
from brain.store.schema import v1_spine, v2_memory, v3_search, v4_triage, v5_work, v6_oversight, v7_team, v8_shared

MIGRATIONS: tuple[str, ...] = tuple(
    step.SQL for step in (v1_spine, v2_memory, v3_search, v4_triage, v5_work, v6_oversight, v7_team, v8_shared)
)


async def migrate(db: Database, steps: Sequence[str] = MIGRATIONS) -> None:
    """Each step and its number commit together, so a crash or a second process never half-applies one."""
    while (version := await db.read_value("PRAGMA user_version")) < len(steps):
        async with db.transaction():
            if await db.read_value("PRAGMA user_version") != version:
                continue
            if version == 0 and await db.read_value("SELECT count(*) FROM sqlite_schema"):
                raise StoreError(f"{db.path} belongs to another program; move it away, or set BRAIN_HOME elsewhere.")
            for statement in _statements(steps[version]):
                await db.write(statement)
            await db.write(f"PRAGMA user_version = {version + 1}")
    if version > len(steps):
        raise newer(db.path, version)


def newer(path: Path, version: int) -> StoreError:
    return StoreError(f"{path} was written by a newer Brain (format {version}); upgrade Brain to open it.")


def _statements(script: str) -> Iterator[str]:
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if pysqlite3.complete_statement(statement):
            yield statement
            statement = ""
