"""Files are made in a hidden folder beside their place, and moved there only once they are whole."""

import asyncio
import fcntl
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event
from typing import TypeVar

from brain.core.errors import StoreError
from brain.core.tasks import in_daemon_thread

T = TypeVar("T")

_PREFIX = ".brain-partial-"
_SPARE_BYTES = 16_000_000  # for the service to go on writing
_CLEARING_UP_SECONDS = 1.0


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """Also clears away what a killed process has left there."""
    clear_leftovers(folder)
    made = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=folder))
    try:
        with (made / ".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            lock.write(str(os.getpid()))
            lock.flush()
            yield made
    finally:
        shutil.rmtree(made, ignore_errors=True)


def clear_leftovers(folder: Path) -> None:
    for left in folder.glob(f"{_PREFIX}*"):
        with suppress(OSError), (left / ".lock").open("r+") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if lock.read():  # else its owner has yet to take the lock
                shutil.rmtree(left)


def put_in_place(made: Path, place: Path) -> None:
    """Atomically, and to survive a power cut."""
    sync(made)
    made.replace(place)
    sync(place.parent)


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def need_room(folder: Path, size: int) -> None:
    """Asked beforehand, so that Brain does not fill the disk that it runs on."""
    needed, free = size + _SPARE_BYTES, shutil.disk_usage(folder).free
    if free < needed:
        raise StoreError(
            f"The disk of {folder} has {free / 1e6:,.0f} MB free and {needed / 1e6:,.0f} MB are needed; "
            "free some space."
        )


async def in_background(work: Callable[[Event], T]) -> T:
    """In a thread that never holds up an exit for long. If this is cancelled, the work's event is set."""
    stop = Event()
    working = asyncio.ensure_future(in_daemon_thread(lambda: work(stop)))
    working.add_done_callback(lambda done: done.cancelled() or done.exception())
    try:
        return await asyncio.shield(working)
    except asyncio.CancelledError:
        stop.set()
        await asyncio.wait([working], timeout=_CLEARING_UP_SECONDS)
        raise
