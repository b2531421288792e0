"""Homes to back up, and the harm that comes to them."""

import shutil
from collections import namedtuple
from contextlib import asynccontextmanager, closing

import pysqlite3

from brain.core.clock import SystemClock
from brain.core.values import Message
from brain.store.store import open_store


@asynccontextmanager
async def store_in(home, clock=None):
    home.create()
    async with open_store(home.database, clock or SystemClock()) as store:
        yield store


def said(number, text=None):
    return Message("C1", f"{1_700_000_000 + number}.000100", "U1", "Noor", text or f"Note number {number}")


async def fill(home, count=3):
    async with store_in(home) as store:
        await store.messages.save_many([said(number) for number in range(count)])


def rows(database, sql):
    with closing(pysqlite3.connect(str(database))) as connection:
        return connection.execute(sql).fetchall()


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != "service.lock")
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def destroy(home):
    home.database.write_bytes(b"\xa5" * home.database.stat().st_size)


def remove(home):
    home.database.unlink()


def lose_home(home):
    shutil.rmtree(home.path)


def spare(home):
    pass


def leave_free(monkeypatch, size):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(size))
