"""One SQLite file: a single writer, and readers that never wait for it."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import aiosqlite
import pysqlite3  # the standard module cannot load extensions in every Python

from brain.core.errors import StoreError
from brain.core.tasks import cancel_and_wait
from brain.store.connections import equip, log_of

Row = Any
Values = Sequence[Any] | dict[str, Any]
Query = Callable[[str, Values], list[Row]]
T = TypeVar("T")

_READERS = 3
_LOCK_PATIENCE_SECONDS = 60
_COMMITS_A_CHECKPOINT = 100
_PRAGMAS = (
    "journal_mode = WAL",
    "synchronous = NORMAL",  # see `sync`
    "wal_autocheckpoint = 16000",  # only a backstop: see `_checkpoint`
    "journal_size_limit = 16000000",
    "cache_size = -1000",  # each connection has its own, and loses it whenever another one commits
)


def is_row_id(number: int) -> bool:
    """For a number that someone typed: SQLite takes none beyond 64 bits."""
    return 0 < number < 2**63


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._connections: list[aiosqlite.Connection] = []
        self._readers: asyncio.LifoQueue[aiosqlite.Connection] = asyncio.LifoQueue()
        self._write_lock = asyncio.Lock()
        self._writing: asyncio.Task[Any] | None = None
        self._on_commit: list[Callable[[], None]] = []
        self._syncer = ThreadPoolExecutor(1, "sync")
        self._next_sync: Future[None] | None = None
        self._studier = ThreadPoolExecutor(1, "study")
        self._study_connection: Any = None
        self._peeker: Any = None
        self._bare_writer: Any = None
        self._glanced: dict[tuple[str, str], list[Row]] = {}
        self._commits = 0
        self._checkpointing: asyncio.Task[None] | None = None

    async def open(self) -> None:
        with self._explaining():
            if not self.path.exists():
                os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY, 0o600))
            self._connections.append(await aiosqlite.Connection(self._connect_writer, 64))
            for _ in range(_READERS):
                self._connections.append(await aiosqlite.Connection(self._connect, 64))
            self._peeker = await asyncio.to_thread(self._connect)
            self._peeker.execute("PRAGMA busy_timeout = 0")
        self._writer, *readers = self._connections
        for reader in readers:
            self._readers.put_nowait(reader)

    async def close(self) -> None:
        if self._checkpointing:
            await cancel_and_wait(self._checkpointing)
        await asyncio.to_thread(self._syncer.shutdown)
        await asyncio.to_thread(self._stop_studying)
        if self._peeker:
            peeker, self._peeker = self._peeker, None
            peeker.close()
        while self._connections:
            await self._connections.pop().close()

    @property
    def in_transaction(self) -> bool:
        return self._writing is asyncio.current_task()

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[None]:
        """This task's statements commit together, and its reads see them. Nested uses join the outermost."""
        if self.in_transaction:
            yield
            return
        async with self._write_lock:
            self._writing = asyncio.current_task()
            try:
                await self._run(self._writer, "BEGIN IMMEDIATE")
                yield
                await self._run(self._writer, "COMMIT")
            except BaseException:
                # Queued behind whatever was cancelled, so it runs before the next transaction begins.
                with suppress(pysqlite3.Error):
                    await self._writer.rollback()
                raise
            finally:
                self._glanced.clear()
                self._writing, callbacks, self._on_commit = None, self._on_commit, []
        for callback in callbacks:
            callback()
        self._commits += 1
        if self._commits >= _COMMITS_A_CHECKPOINT and (self._checkpointing is None or self._checkpointing.done()):
            self._commits, self._checkpointing = 0, asyncio.create_task(self._checkpoint())

    async def sync(self) -> None:
        """Every commit survives a crash; after this, those so far survive a power cut too.

        SQLite's own FULL would do the same inside each commit, where a slow disk holds up every other writer.
        """
        with self._explaining():
            if self._next_sync is None or self._next_sync.running() or self._next_sync.done():
                self._next_sync = self._syncer.submit(self._sync_log)  # one that has yet to start serves all who wait
            await asyncio.shield(asyncio.wrap_future(self._next_sync))

    async def empty_log(self) -> bool:
        """Deleted text lingers in the write-ahead log until this. False if a reader is in the way."""
        await self._checkpoint()
        async with self._write_lock:
            try:
                await self._run(self._writer, "PRAGMA busy_timeout = 20")
                return not (await self._run(self._writer, "PRAGMA wal_checkpoint(TRUNCATE)"))[0][0]
            finally:
                await self._run(self._writer, f"PRAGMA busy_timeout = {_LOCK_PATIENCE_SECONDS * 1000}")

    def on_commit(self, callback: Callable[[], None]) -> None:
        self._on_commit.append(callback)

    async def write(self, sql: str, values: Values = ()) -> list[Row]:
        """Returns the rows of a RETURNING clause."""
        async with self.transaction():
            self._glanced.clear()
            return await self._run(self._writer, sql, values)

    async def write_many(self, sql: str, values: Iterable[Values]) -> int:
        async with self.transaction():
            self._glanced.clear()
            with self._explaining():
                return (await self._writer.executemany(sql, values)).rowcount

    async def read(self, sql: str, values: Values = ()) -> list[Row]:
        if self.in_transaction:
            return await self._run(self._writer, sql, values)
        reader = await self._readers.get()
        try:
            return await self._run(reader, sql, values)
        finally:
            self._readers.put_nowait(reader)

    async def peek(self, sql: str, values: Values = ()) -> list[Row]:
        """For a few rows by their key. It reads on the loop, as the trip to a thread costs more than the read."""
        if self.in_transaction:
            return self._on_the_loop(sql, values)
        if self._peeker:
            with suppress(pysqlite3.DatabaseError):  # `read` waits for a lock, or explains the fault
                return list(self._peeker.execute(sql, values))
        return await self.read(sql, values)

    async def glance(self, sql: str, key: str) -> list[Row]:
        """`peek` for rows that no `jot` changes. A transaction reads them once between its writes."""
        if not self.in_transaction:
            return await self.peek(sql, (key,))
        rows = self._glanced[sql, key] = self._glanced.get((sql, key)) or self._on_the_loop(sql, (key,))
        return rows

    async def jot(self, sql: str, values: Values = ()) -> list[Row]:
        """`peek` for a write of a row or two. Until the commit that touches only memory, and the lock is held."""
        async with self.transaction():
            return self._on_the_loop(sql, values)

    async def read_value(self, sql: str, values: Values = ()) -> Any:
        rows = await self.read(sql, values)
        return rows[0][0] if rows else None

    async def study(self, work: Callable[[Query], T]) -> T:
        """Runs reads and the computing between them in a thread, one job at a time, on one committed state."""
        with self._explaining():
            return await asyncio.get_running_loop().run_in_executor(self._studier, self._study, work)

    def _on_the_loop(self, sql: str, values: Values) -> list[Row]:
        try:
            return list(self._bare_writer.execute(sql, values))
        except pysqlite3.DatabaseError:
            with self._explaining():
                raise

    def _study(self, work: Callable[[Query], T]) -> T:
        connection = self._study_connection = self._study_connection or self._connect()

        def query(sql: str, values: Values) -> list[Row]:
            if self._study_connection is None:
                raise StoreError(f"{self.path} was closed during a search.")
            return list(connection.execute(sql, values))

        connection.execute("BEGIN")
        try:
            return work(query)
        finally:
            connection.rollback()

    def _stop_studying(self) -> None:
        connection, self._study_connection = self._study_connection, None
        self._studier.shutdown(cancel_futures=True)
        for opened in filter(None, (connection, self._study_connection)):
            opened.close()

    async def _checkpoint(self) -> None:
        """Left to SQLite, this runs inside some commit, and can hold an acknowledgement up for half a second."""
        with suppress(StoreError):
            for _ in range(2):  # the second copies what came during the first, so that the log can start over
                await self.read("PRAGMA wal_checkpoint(PASSIVE)")

    async def _run(self, connection: aiosqlite.Connection, sql: str, values: Values = ()) -> list[Row]:
        with self._explaining():
            return list(await connection.execute_fetchall(sql, values))

    def _sync_log(self) -> None:
        with log_of(self.path).open("rb") as log:  # SQLite keeps no lock on this file for closing it to drop
            os.fdatasync(log)

    def _connect_writer(self) -> Any:
        self._bare_writer = self._connect()
        self._bare_writer.execute("PRAGMA cache_size = -4000")
        return self._bare_writer

    def _connect(self) -> Any:
        connection = pysqlite3.connect(
            str(self.path), timeout=_LOCK_PATIENCE_SECONDS, isolation_level=None, check_same_thread=False
        )
        connection.row_factory = pysqlite3.Row
        equip(connection)
        for pragma in _PRAGMAS:
            connection.execute(f"PRAGMA {pragma}").fetchall()
        return connection

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (pysqlite3.DatabaseError, OSError) as error:
            for sign, advice in (
                ("locked", "another program holds its write lock; close that program"),
                ("full", "the disk is full; free some space"),
                ("not a database", "it is not a SQLite file; move it away, or set BRAIN_HOME elsewhere"),
                ("malformed", "it is damaged; restore a backup"),
                ("I/O", "the disk failed; check the disk and its free space"),
                ("readonly", "it is read-only; check its permissions"),
                ("unable to open", "it cannot be opened; check its permissions"),
                ("Errno", "it cannot be written; check the disk and the folder's permissions"),
            ):
                if sign in str(error):
                    raise StoreError(f"Could not use {self.path}, as {advice}.") from error
            raise
