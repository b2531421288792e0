"""Keeps the chat open to other Unix accounts for as long as the service runs."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

from brain.control import chat_address
from brain.control.chat_api import MAX_REQUEST_BYTES
from brain.control.chat_door import door, socket_for
from brain.control.chat_server import ChatServer
from brain.control.parts import Parts
from brain.core.errors import BrainError, ConfigError
from brain.core.tasks import cancel_and_wait, in_daemon_thread, keep_running
from brain.store.journal import Kind
from brain.surfaces.chat import accounts
from brain.surfaces.chat.demo import SUGGESTIONS_KEY
from brain.surfaces.chat.seats import Seats

log = logging.getLogger(__name__)

REVIEW_SECONDS = 60.0


@asynccontextmanager
async def serving_colleagues(parts: Parts) -> AsyncIterator[None]:
    config = parts.config.chat
    seats = Seats(config, parts.store, parts.chat)
    try:
        await seats.review()  # before any turn goes on, and even if the chat has since been shut
    except BrainError as error:
        log.warning("%s", error)
    if not config.is_open or await parts.store.state.get(SUGGESTIONS_KEY) is not None:  # the demo shares the settings
        yield
        return
    keeper = _Keeper(parts, seats)
    async with AsyncExitStack() as stack:
        stack.push_async_callback(keeper.close)
        await keeper.open(or_raise=bool(config.socket))
        stack.push_async_callback(cancel_and_wait, asyncio.create_task(keep_running("chat's socket", keeper.run)))
        yield


class _Keeper:
    """Any account can take a name in /tmp, and a cleaner can empty it. Neither stops the service."""

    def __init__(self, parts: Parts, seats: Seats) -> None:
        self._parts, self._seats = parts, seats
        self._server = ChatServer(parts, seats)
        self._held = AsyncExitStack()
        self._path: Path | None = None
        self._said = ""

    async def open(self, *, or_raise: bool = False) -> None:
        await self._held.aclose()
        self._path, path = None, socket_for(self._parts.config.chat)
        try:
            listener = self._held.enter_context(door(path))
        except ConfigError as error:
            if or_raise:
                raise
            return await self._say(logging.ERROR, str(error))
        server = await asyncio.start_unix_server(self._server.accept, sock=listener, limit=MAX_REQUEST_BYTES)
        self._held.callback(server.close)
        self._path = path
        return None

    async def run(self) -> None:
        if unknown := await in_daemon_thread(lambda: accounts.unknown_names(self._parts.config.chat)):
            await self._say(logging.WARNING, f"[chat] names {' and '.join(unknown)}, which this box does not have.")
        while True:
            if self._path:
                await self._say(logging.INFO, f"Colleagues can chat with `{chat_address.command_for(self._path)}`.")
            await asyncio.sleep(REVIEW_SECONDS)
            if not (self._path and self._path.is_socket()):
                await self.open()
            await self._seats.review()

    async def close(self) -> None:
        await self._held.aclose()
        await self._server.close()

    async def _say(self, level: int, sentence: str) -> None:
        if sentence != self._said:
            self._said = sentence
            log.log(level, "%s", sentence)
            await self._parts.store.journal.record(Kind.SYSTEM, sentence)
