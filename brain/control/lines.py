"""What all of Brain's sockets share: one call a connection, as lines of JSON."""

import asyncio
import json
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Awaitable, Callable, Collection, Coroutine
from contextlib import aclosing
from functools import partial
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from brain.core.errors import BrainError
from brain.core.tasks import cancel_and_wait

R = TypeVar("R", bound=BaseModel)

STREAM = "events"  # the one call with many results


class Remote(ABC):
    """Stands for a Protocol whose calls are answered at the far end of a socket."""

    def __init__(self, calls: Collection[str]) -> None:
        self._calls = calls

    def __getattr__(self, name: str) -> Callable[..., Awaitable[Any]]:
        if name not in self._calls:
            raise AttributeError(name)
        return partial(self._call, name)

    def events(self, **arguments: Any) -> AsyncGenerator[Any, None]:
        return self._results(STREAM, arguments)

    async def _call(self, call: str, /, **arguments: Any) -> Any:
        async with aclosing(self._results(call, arguments)) as results:
            return await anext(results)

    @abstractmethod
    def _results(self, call: str, arguments: dict[str, Any]) -> AsyncGenerator[Any, None]: ...


def line_of(message: dict[str, Any]) -> bytes:
    return json.dumps(message).encode() + b"\n"


def too_long(most_bytes: int) -> BrainError:
    return BrainError(f"A request is at most {most_bytes // 1024} KiB; send a shorter one.")


async def read_request(reader: asyncio.StreamReader, shape: type[R], most_bytes: int, seconds: float, like: str) -> R:
    """From a client that is not trusted. `most_bytes` is the reader's limit, and `like` a call to show."""
    try:
        async with asyncio.timeout(seconds):
            line = await reader.readline()
    except TimeoutError:
        raise BrainError(f"No whole request came within {seconds:g} s; end it with a newline.") from None
    except ValueError:
        raise too_long(most_bytes) from None
    try:
        return shape.model_validate_json(line)
    except ValidationError:
        raise BrainError(f'A request is one line of JSON, as in {{"call": "{like}", "with": {{}}}}.') from None


async def send(writer: asyncio.StreamWriter, message: dict[str, Any], seconds: float | None = None) -> None:
    writer.write(line_of(message))
    async with asyncio.timeout(seconds):
        await writer.drain()


async def stream(events: AsyncGenerator[Any, None], writer: asyncio.StreamWriter, seconds: float | None = None) -> None:
    async with aclosing(events):
        async for event in events:
            await send(writer, {"result": event}, seconds)


async def until_hang_up(reader: asyncio.StreamReader, *works: Coroutine[Any, Any, None]) -> None:
    """Or until one of the works ends. The rest are cancelled."""
    tasks: list[asyncio.Task[Any]] = [asyncio.create_task(work) for work in (*works, reader.read(1))]
    try:
        for ended in (await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED))[0]:
            ended.result()
    finally:
        await cancel_and_wait(*tasks)
