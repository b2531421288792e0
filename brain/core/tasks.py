"""Small helpers for background work."""

import asyncio
import logging
import math
import os
import sys
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import NoReturn, TypeVar

from brain.core.cpu_quota import cpu_quota
from brain.core.errors import BrainError

T = TypeVar("T")
log = logging.getLogger(__name__)

_RESTART_SECONDS = 2.0
_INFERENCE_NICENESS = 10


class Bell:
    """Wakes one worker. A ring while the worker is busy is kept for its next wait."""

    def __init__(self) -> None:
        self._rung = asyncio.Event()

    def ring(self) -> None:
        self._rung.set()

    async def wait(self, at_most: float | None = None) -> bool:
        """Says whether it was rung."""
        with suppress(TimeoutError):
            async with asyncio.timeout(at_most):
                await self._rung.wait()
        rung = self._rung.is_set()
        self._rung.clear()
        return rung


async def keep_running(name: str, work: Callable[[], Awaitable[object]]) -> NoReturn:
    """A stage's state is in the store, so after a fault (a full disk, say) it can simply start again."""
    while True:
        try:
            await work()
        except BrainError as error:
            log.error("%s", error)
        except Exception:
            log.exception("The %s stopped, and will start again.", name)
        await asyncio.sleep(_RESTART_SECONDS)


async def cancel_and_wait(*tasks: asyncio.Task[T]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


async def in_daemon_thread(work: Callable[[], T]) -> T:
    """For long work that cannot be interrupted and is safe to abandon: it never holds up an exit."""
    result: Future[T] = Future()
    result.set_running_or_notify_cancel()

    def run() -> None:
        try:
            result.set_result(work())
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(result)


def inference_thread(name: str, count: int = 1) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(count, name, initializer=lower_thread_priority)


def lower_thread_priority() -> None:
    """Lets the event loop run at once though every core is busy. Threads started from this one inherit it."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), _INFERENCE_NICENESS)


def usable_cores() -> int:
    """Threads that wait on each other all stall when a quota runs out, so a part of a core does not count."""
    if sys.platform != "linux":
        return os.cpu_count() or 1
    return max(1, math.floor(min(len(os.sched_getaffinity(0)), cpu_quota())))
