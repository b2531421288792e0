"""`Control` over a Unix socket that only its owner can open: one call a connection, as lines of JSON."""

import asyncio
import json
import logging
import os
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterator
from contextlib import aclosing, asynccontextmanager, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, cast

from brain.control.api import CALLS, Control
from brain.core.errors import BrainError
from brain.core.tasks import cancel_and_wait

log = logging.getLogger(__name__)

_LINE_BYTES = 1 << 28
_LONGEST_ADDRESS = 100


class NotRunning(BrainError):
    pass


@asynccontextmanager
async def serving(control: Control, path: Path) -> AsyncIterator[None]:
    """The caller holds the service lock, so a socket that is already there is a dead one."""
    clients: set[asyncio.Task[None]] = set()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        clients.add(task := asyncio.create_task(_serve(control, reader, writer)))
        task.add_done_callback(clients.discard)

    path.unlink(missing_ok=True)
    with address_of(path) as address:
        server = await asyncio.start_unix_server(accept, address, limit=_LINE_BYTES, start_serving=False)
    path.chmod(0o600)  # before it listens
    try:
        await server.start_serving()
        yield
    finally:
        server.close()
        path.unlink(missing_ok=True)
        await cancel_and_wait(*clients)


async def connect(path: Path) -> Control:
    _, writer = await _open(path)
    writer.close()
    return cast(Control, _Remote(path))


async def _serve(control: Control, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        with suppress(ConnectionError, ValueError):
            work = asyncio.create_task(_answer(control, json.loads(await reader.readline()), writer))
            hung_up = asyncio.create_task(reader.read(1))
            try:
                await asyncio.wait((work, hung_up), return_when=asyncio.FIRST_COMPLETED)
            finally:
                await cancel_and_wait(work)
                await cancel_and_wait(hung_up)
    finally:
        writer.close()


async def _answer(control: Control, request: Any, writer: asyncio.StreamWriter) -> None:
    try:
        if request["call"] == "events":
            async with aclosing(control.events(**request["with"])) as events:
                async for event in events:
                    await _send(writer, {"result": event})
        elif request["call"] in CALLS:
            await _send(writer, {"result": await getattr(control, request["call"])(**request["with"])})
        else:
            raise BrainError("The running service is another version of Brain; restart it.")
    except BrainError as error:
        await _send(writer, {"error": str(error)})
    except ConnectionError:
        pass
    except Exception:
        log.exception("A control call failed.")
        await _send(writer, {"error": "The service hit an unexpected fault; see brain.log in its home."})


class _Remote:
    def __init__(self, path: Path) -> None:
        self._path = path

    def __getattr__(self, name: str) -> Callable[..., Awaitable[Any]]:
        if name not in CALLS:
            raise AttributeError(name)
        return partial(self._call, name)

    def events(self, **arguments: Any) -> AsyncGenerator[Any, None]:
        return self._results("events", arguments)

    async def _call(self, call: str, /, **arguments: Any) -> Any:
        async with aclosing(self._results(call, arguments)) as results:
            return await anext(results)

    async def _results(self, call: str, arguments: dict[str, Any]) -> AsyncGenerator[Any, None]:
        reader, writer = await _open(self._path)
        try:
            with suppress(ConnectionError):
                await _send(writer, {"call": call, "with": arguments})
                while (line := await reader.readline()).endswith(b"\n"):
                    reply = json.loads(line)
                    if "error" in reply:
                        raise BrainError(reply["error"])
                    yield reply["result"]
            raise NotRunning("The service has stopped; start it again with `brain run`.")
        finally:
            writer.close()


async def _open(path: Path) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    try:
        with address_of(path) as address:
            return await asyncio.open_unix_connection(address, limit=_LINE_BYTES)
    except OSError:
        raise NotRunning(f"Brain is not running on {path.parent}; start it with `brain run`.") from None


async def _send(writer: asyncio.StreamWriter, message: dict[str, Any]) -> None:
    writer.write(json.dumps(message).encode() + b"\n")
    await writer.drain()


@contextmanager
def address_of(path: Path) -> Iterator[str]:
    """A socket's address is at most 108 bytes, so a deep home is reached through a descriptor of its folder."""
    if len(bytes(path)) <= _LONGEST_ADDRESS:
        yield str(path)
        return
    folder = os.open(path.parent, getattr(os, "O_PATH", os.O_RDONLY))
    try:
        yield f"/proc/self/fd/{folder}/{path.name}"
    finally:
        os.close(folder)
