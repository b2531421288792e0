"""A colleague's end of the chat's socket. It sends nothing until it knows who is listening."""

import asyncio
import json
import socket
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from brain.control import chat_address
from brain.control.chat_api import CHAT_CALLS, ColleagueControl
from brain.control.lines import Remote
from brain.control.socket import NotRunning, address_of
from brain.core.errors import BrainError
from brain.core.text import clean

_REPLY_SECONDS = 60
_CHUNK_BYTES = 1 << 16
_STOPPED = "Brain has stopped, or shut its chat; try again later, or ask the operator."


@dataclass(frozen=True)
class Place:
    path: Path
    host: int | None = None  # the uid that must be listening; unset, whoever root gave the path to


def colleague_at(place: Place) -> ColleagueControl:
    return cast(ColleagueControl, _Remote(place))


class _Remote(Remote):
    def __init__(self, place: Place) -> None:
        super().__init__(CHAT_CALLS)
        self._place = place

    async def _call(self, call: str, /, **arguments: Any) -> Any:
        try:
            async with asyncio.timeout(_REPLY_SECONDS):
                return await super()._call(call, **arguments)
        except TimeoutError:
            raise BrainError(f"Brain did not answer within {_REPLY_SECONDS} s; tell the operator.") from None

    async def _results(self, call: str, arguments: dict[str, Any]) -> AsyncGenerator[Any, None]:
        loop, received = asyncio.get_running_loop(), bytearray()
        request = json.dumps({"call": call, "with": arguments}, ensure_ascii=False).encode(errors="replace")
        with _connected(self._place) as connection, suppress(ConnectionError):
            with suppress(ConnectionError):  # a refusal comes unasked, and can still be read
                await loop.sock_sendall(connection, request + b"\n")
            while chunk := await loop.sock_recv(connection, _CHUNK_BYTES):
                received += chunk
                if b"\n" in chunk:
                    *lines, received = received.split(b"\n")
                    for line in lines:
                        yield _result(line)
        raise NotRunning(_STOPPED)


def _result(line: bytearray) -> Any:
    try:
        reply = json.loads(line)
        if "error" in reply:
            raise BrainError(clean(str(reply["error"])))
        return reply["result"]
    except (ValueError, TypeError, KeyError):
        raise BrainError("What answered is not Brain's chat; check the socket's path with the operator.") from None


@contextmanager
def _connected(place: Place) -> Iterator[socket.socket]:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.setblocking(False)
        try:
            with address_of(place.path) as address:
                connection.connect(address)
            _check_listener(place, chat_address.peer_uid(connection))
        except BlockingIOError:
            raise BrainError("The chat has as many connections as it takes; try again in a moment.") from None
        except PermissionError:
            raise BrainError(f"Your account cannot reach {place.path}; ask the operator to open its folder.") from None
        except OSError:
            raise NotRunning(
                f"Brain is not running on {place.path}, or has not opened its chat to others; ask the operator."
            ) from None
        yield connection


def _check_listener(place: Place, uid: int) -> None:
    if uid == place.host or (place.host is None and chat_address.only_they_could_make(place.path, uid)):
        return
    name = chat_address.name_of(uid)
    doubt = "anyone could have put it there" if place.host is None else f"not {chat_address.name_of(place.host)}"
    raise BrainError(
        f"The account {name} is listening on {place.path}, and {doubt}, so nothing was sent; "
        "ask the operator which account runs Brain, and give it with --host."
    )
