"""A Protocol over a Unix socket, for clients that are not trusted. What they may do is the served object's to judge."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, validate_call

from brain.control import lines
from brain.control.socket import SocketRemote, listening
from brain.core.errors import BrainError, StoreError

log = logging.getLogger(__name__)

_STRICT = ConfigDict(strict=True, arbitrary_types_allowed=True)
_REFUSAL_SECONDS = 1.0
_FAULT = "Brain hit a fault, and that may not have been done; try again, and if it lasts tell the operator."


@dataclass(frozen=True)
class Terms:
    """What both ends agree on."""

    calls: frozenset[str]
    request_bytes: int
    errors: tuple[type[BrainError], ...] = ()  # these keep their class; each is made from its words alone
    connections: int = 64
    patience_seconds: float = 10.0  # for a request to come, and for a reply to be read


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    call: str
    arguments: dict[str, Any] = Field({}, alias="with")


def remote_at(path: Path, terms: Terms) -> Any:
    """Cast it to the Protocol. Cancelling a call hangs up, which cancels it at the far end."""
    return SocketRemote(path, terms.calls, terms.errors, terms.request_bytes)


@asynccontextmanager
async def serving_guarded(served: object, path: Path, terms: Terms) -> AsyncIterator[None]:
    """Arguments are checked against the annotations of `served`'s methods."""
    async with listening(path, _Server(served, terms).serve, terms.request_bytes):
        yield


class _Server:
    def __init__(self, served: object, terms: Terms) -> None:
        self._terms = terms
        self._checked = {name: validate_call(config=_STRICT)(getattr(served, name)) for name in terms.calls}
        self._connections = 0

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        writer.transport.set_write_buffer_limits(0)  # so that what is drained is with the kernel
        self._connections += 1
        try:
            with suppress(ConnectionError, TimeoutError):
                try:
                    request = await self._read(reader)
                except BrainError as error:
                    await lines.send(writer, {"error": str(error)}, self._terms.patience_seconds)
                else:
                    await lines.until_hang_up(reader, self._answer(request, writer))
        finally:
            self._connections -= 1
            writer.transport.abort()  # closing would wait for a client that does not read

    async def _read(self, reader: asyncio.StreamReader) -> _Request:
        terms = self._terms
        if self._connections > terms.connections:
            with suppress(TimeoutError, ValueError):  # a client that cannot finish writing never reads why
                await asyncio.wait_for(reader.readline(), _REFUSAL_SECONDS)
            raise BrainError("Brain has as many connections as it takes; try again in a moment.")
        request = await lines.read_request(
            reader, _Request, terms.request_bytes, terms.patience_seconds, like=min(terms.calls)
        )
        if request.call not in terms.calls:
            raise BrainError(f"This socket takes only these calls: {', '.join(sorted(terms.calls))}.")
        return request

    async def _answer(self, request: _Request, writer: asyncio.StreamWriter) -> None:
        try:
            reply = {"result": await self._checked[request.call](**request.arguments)}
        except ValidationError:
            reply = {"error": f"Those are not the arguments of {request.call}; use the `brain` of this box."}
        except Exception as error:
            kind = next((kind for kind in self._terms.errors if isinstance(error, kind)), BrainError)
            reply = {"error": words_for_strangers(error), "kind": kind.__name__}
        await lines.send(writer, reply, self._terms.patience_seconds)


def words_for_strangers(error: Exception) -> str:
    if isinstance(error, BrainError) and not isinstance(error, StoreError):
        return str(error)
    log.error("A call on a socket failed.", exc_info=error)  # its words may name paths, which are for the operator
    return _FAULT
