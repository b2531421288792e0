"""`Control` over a Unix socket that only its owner can open: one call a connection, as lines of JSON."""

import asyncio
import json
import logging
import os
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Collection, Coroutine, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, cast

from brain.control import lines
from brain.control.api import CALLS, Control
from brain.core.errors import BrainError
from brain.core.tasks import cancel_and_wait

log = logging.getLogger(__name__)

_LINE_BYTES = 1 << 28
_LONGEST_ADDRESS = 100

Serve = Callable[[asyncio.StreamReader, asyncio.StreamWriter], Coroutine[Any, Any, None]]


class NotRunning(BrainError):
    pass


@asynccontextmanager
async def serving(control: Control, path: Path) -> AsyncIterator[None]:
    async with listening(path, partial(_serve, control), _LINE_BYTES):
        yield


@asynccontextmanager
async def listening(path: Path, serve: Serve, line_bytes: int) -> AsyncIterator[None]:
    """The caller holds the service lock, so a socket that is already there is a dead one."""
    clients: set[asyncio.Task[None]] = set()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        clients.add(task := asyncio.create_task(serve(reader, writer)))
        task.add_done_callback(clients.discard)

    path.unlink(missing_ok=True)
    with address_of(path) as address:
        server = await asyncio.start_unix_server(accept, address, limit=line_bytes, start_serving=False)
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
    return cast(Control, SocketRemote(path, CALLS))


async def _serve(control: Control, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        with suppress(ConnectionError, ValueError):
            await lines.until_hang_up(reader, _answer(control, json.loads(await reader.readline()), writer))
    finally:
        writer.close()


async def _answer(control: Control, request: Any, writer: asyncio.StreamWriter) -> None:
    try:
        if request["call"] == lines.STREAM:
            await lines.stream(control.events(**request["with"]), writer)
        elif request["call"] in CALLS:
            await lines.send(writer, {"result": await getattr(control, request["call"])(**request["with"])})
        else:
            raise BrainError("The running service is another version of Brain; restart it.")
    except BrainError as error:
        await lines.send(writer, {"error": str(error)})
    except ConnectionError:
        pass
    except Exception:
        log.exception("A control call failed.")
        await lines.send(writer, {"error": "The service hit an unexpected fault; see brain.log in its home."})


class SocketRemote(lines.Remote):
    def __init__(
        self,
        path: Path,
        calls: Collection[str],
        errors: Iterable[type[BrainError]] = (),
        request_bytes: int = _LINE_BYTES,
    ) -> None:
        super().__init__(calls)
        self._path, self._request_bytes = path, request_bytes
        self._errors = {kind.__name__: kind for kind in errors}

    async def _results(self, call: str, arguments: dict[str, Any]) -> AsyncGenerator[Any, None]:
        request = lines.line_of({"call": call, "with": arguments})
        if len(request) > self._request_bytes:
            raise lines.too_long(self._request_bytes)
        reader, writer = await _open(self._path)
        try:
            with suppress(ConnectionError):
                writer.write(request)
                await writer.drain()
                while (line := await reader.readline()).endswith(b"\n"):
                    reply = json.loads(line)
                    if "error" in reply:
                        raise self._errors.get(reply.get("kind"), BrainError)(reply["error"])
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
