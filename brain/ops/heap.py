"""Keeps glibc from holding on to memory that a long-running service has freed. Elsewhere it does nothing."""

import asyncio
import ctypes
from contextlib import suppress

TRIM_SECONDS = 15

_M_ARENA_MAX = -8


def share_arenas() -> None:
    """Otherwise each of some twenty threads keeps a heap as large as its busiest moment."""
    with suppress(AttributeError, OSError):
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)


async def trim() -> None:
    with suppress(AttributeError, OSError):
        await asyncio.to_thread(ctypes.CDLL(None).malloc_trim, 0)
