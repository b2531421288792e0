"""Keeps glibc from holding on to memory that a long-running service has freed. Elsewhere it does nothing."""

import asyncio
import ctypes
from contextlib import suppress

TRIM_SECONDS = 10

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_SETTINGS = {
    _M_ARENA_MAX: 2,  # or each thread keeps a heap as large as its busiest moment
    _M_MMAP_THRESHOLD: 1 << 20,  # or a search's columns are cut from those heaps, each time in another place
    _M_TRIM_THRESHOLD: 4 << 20,
}


def tune() -> None:
    with suppress(AttributeError, OSError):
        for setting, value in _SETTINGS.items():
            ctypes.CDLL(None).mallopt(setting, value)


async def trim() -> None:
    with suppress(AttributeError, OSError):
        await asyncio.to_thread(ctypes.CDLL(None).malloc_trim, 0)
