"""Tells systemd that Brain is starting, ready, alive or stopping. Without `NOTIFY_SOCKET` it does nothing."""

import asyncio
import faulthandler
import os
import socket
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress

from brain.core.tasks import cancel_and_wait

_BEAT_SECONDS = 10.0
_MORE_TIME = "EXTEND_TIMEOUT_USEC=120000000"


class Supervisor:
    def __init__(self) -> None:
        # Taken out of the environment, so that no child speaks for Brain.
        self.address = os.environ.pop("NOTIFY_SOCKET", "")
        watchdog = os.environ.pop("WATCHDOG_USEC", "")
        self._beat = min(_BEAT_SECONDS, int(watchdog) / 4e6) if watchdog.isdecimal() and int(watchdog) else None
        self._starting = True

    @contextmanager
    def ready(self) -> Iterator[None]:
        self._starting = False
        self._send("READY=1\nSTATUS=Running")
        try:
            yield
        finally:
            self._send("STOPPING=1\nSTATUS=Stopping")

    async def keep_beating(self) -> None:
        """From the event loop, so that a loop that is stuck falls silent and a long migration does not."""
        if self._beat and sys.__stderr__:
            faulthandler.enable(sys.__stderr__)  # the watchdog's SIGABRT then shows where it was stuck
        while True:
            self._send(f"{_MORE_TIME}\nSTATUS=Starting" if self._starting else "WATCHDOG=1")
            await asyncio.sleep(self._beat or _BEAT_SECONDS)

    def _send(self, state: str) -> None:
        if self.address:
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
                channel.setblocking(False)
                channel.sendto(state.encode(), "\0" + self.address[1:] if self.address[0] == "@" else self.address)


@asynccontextmanager
async def supervised() -> AsyncIterator[Supervisor]:
    supervisor = Supervisor()
    beating = [asyncio.create_task(supervisor.keep_beating())] if supervisor.address else []
    try:
        yield supervisor
    finally:
        await cancel_and_wait(*beating)
