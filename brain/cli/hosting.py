"""The service on a thread and a loop of its own, so that a terminal that stops reading holds up only the TUI."""

import asyncio
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, InvalidStateError
from contextlib import contextmanager, suppress

from brain.cli.stopping import stopped_by_signal
from brain.cli.stopping import stopping_signals as stopping_signals
from brain.control.builder import Builder
from brain.core.home import Home
from brain.core.ports import no_progress

_TERMINAL_PATIENCE_SECONDS = 3


@contextmanager
def hosted(builder: Builder, home: Home, *, demo: bool) -> Iterator[Future[None]]:
    """What it gives is done when the TUI should leave: at a signal, or when the service ends."""
    started, ended, left = Future[Callable[[], object]](), Future[None](), threading.Event()
    over = Future[None]()
    over.set_running_or_notify_cancel()

    def dismiss(*_: object) -> None:
        with suppress(InvalidStateError):
            over.set_result(None)

    ended.add_done_callback(dismiss)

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

    def stop() -> None:
        with suppress(RuntimeError):  # it has ended already
            started.result()()

    def on_signal() -> None:
        stop()
        dismiss()  # at once, so that the terminal is put back even if the service has to be abandoned

    threading.Thread(target=run, name="service", daemon=True).start()
    started.result()
    with stopped_by_signal(on_signal):
        try:
            yield over
        finally:
            left.set()
            stop()
            ended.result()
