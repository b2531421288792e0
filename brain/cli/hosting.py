"""The service on a thread and a loop of its own, so that a terminal that stops reading holds up only the TUI."""

import asyncio
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress

from brain.control.builder import Builder
from brain.core.home import Home
from brain.core.ports import no_progress

_TERMINAL_PATIENCE_SECONDS = 3


def stopping_signals() -> list[signal.Signals]:
    under_nohup = signal.getsignal(signal.SIGHUP) is signal.SIG_IGN
    return [signal.SIGINT, signal.SIGTERM, *([] if under_nohup else [signal.SIGHUP])]


@contextmanager
def hosted(builder: Builder, home: Home, *, demo: bool) -> Iterator[Future[None]]:
    """Gives the service's end, which a signal or a fault brings about too."""
    started, ended, left = Future[Callable[[], object]](), Future[None](), threading.Event()
    ended.set_running_or_notify_cancel()

    async def serve() -> None:
        loop, stop = asyncio.get_running_loop(), asyncio.Event()
        async with builder.service(home, no_progress, demo=demo):
            started.set_result(lambda: loop.call_soon_threadsafe(stop.set))
            await stop.wait()

    def run() -> None:
        try:
            asyncio.run(serve())
        except BaseException as error:
            (ended if started.done() else started).set_exception(error)
        else:
            ended.set_result(None)
        if ended.done() and not left.wait(_TERMINAL_PATIENCE_SECONDS):
            os._exit(int(ended.exception() is not None))  # the TUI is stuck in a write

    def stop(*_: object) -> None:
        with suppress(RuntimeError):  # it has ended already
            started.result()()

    threading.Thread(target=run, name="service", daemon=True).start()
    started.result()
    handlers = {number: signal.signal(number, stop) for number in stopping_signals()}
    try:
        yield ended
    finally:
        left.set()
        stop()
        ended.result()
        for number, handler in handlers.items():
            signal.signal(number, handler)
