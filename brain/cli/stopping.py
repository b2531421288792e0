"""Ending the service on a signal, in time whatever it is doing."""

import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 3.0
_LAST_WORDS_SECONDS = 0.2
_DEADLINE = "deadline"


def stopping_signals() -> list[signal.Signals]:
    under_nohup = signal.getsignal(signal.SIGHUP) is signal.SIG_IGN
    return [signal.SIGINT, signal.SIGTERM, *([] if under_nohup else [signal.SIGHUP])]


@contextmanager
def stopped_by_signal(stop: Callable[[], object]) -> Iterator[None]:
    """The first signal calls `stop`, and the process then has `PATIENCE_SECONDS` to live."""
    signalled = False

    def on_signal(*_: object) -> None:
        nonlocal signalled
        if not signalled:
            signalled = True
            threading.Thread(target=_leave_in_time, name=_DEADLINE, daemon=True).start()
            stop()

    handlers = {number: signal.signal(number, on_signal) for number in stopping_signals()}
    try:
        yield
    finally:
        if not signalled:  # else a second signal would turn a clean exit into a kill
            for number, handler in handlers.items():
                signal.signal(number, handler)


def leave_if_signalled() -> None:
    """For when all is closed. Python's own teardown can take seconds, and the deadline's thread cannot run in it."""
    if any(thread.name == _DEADLINE for thread in threading.enumerate()):
        for stream in filter(None, (sys.stdout, sys.stderr)):
            with suppress(OSError, ValueError):
                stream.flush()
        os._exit(0)


def _leave_in_time() -> None:
    """What is left waits on a lock, a server or native code. All state is committed, so it is safe to abandon."""
    time.sleep(PATIENCE_SECONDS)
    words = "Brain stopped without waiting for the rest of its work, which it takes up at the next start."
    threading.Thread(target=log.warning, args=(words,), daemon=True).start()  # stderr may be stuck too
    time.sleep(_LAST_WORDS_SECONDS)
    os._exit(0)
