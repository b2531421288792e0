"""Answers on the colleagues' socket: one call a connection, as lines of JSON, for the account that the kernel names."""

import asyncio
import json
import logging
from collections import defaultdict
from collections.abc import Coroutine
from contextlib import aclosing, suppress
from functools import partial
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, validate_call

from brain.control import chat_address, chat_limits
from brain.control.chat_api import CHAT_CALLS, MAX_REQUEST_BYTES
from brain.control.chat_limits import Allowance
from brain.control.colleague_calls import Colleague
from brain.control.parts import Parts
from brain.core.errors import BrainError, StoreError
from brain.core.tasks import cancel_and_wait
from brain.core.values import Person
from brain.surfaces.chat.seats import NotLetIn, Seats

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 10.0  # for a request to come, and for a reply to be read
RECHECK_SECONDS = 5.0

_WRITES = ("chat_send", "chat_react", "chat_command", "chat_create_channel")
_STRICT = ConfigDict(strict=True, arbitrary_types_allowed=True)
_CHECKED = {name: validate_call(config=_STRICT)(getattr(Colleague, name)) for name in (*CHAT_CALLS, "events")}
_FAULT = "Brain hit a fault, and that may not have been done; try again, and if it lasts tell the operator."


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    call: str
    arguments: dict[str, str | int | None] = Field({}, alias="with")


class ChatServer:
    def __init__(self, parts: Parts, seats: Seats) -> None:
        self._parts, self._seats = parts, seats
        self._allowances = defaultdict[int, Allowance](lambda: Allowance(parts.config.chat.messages_a_minute))
        self._clients: dict[asyncio.Task[None], Allowance] = {}

    def accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            uid = chat_address.peer_uid(writer.get_extra_info("socket"))
            allowance = self._allowances[uid]
            allowance.take_call()
            self._check_room_for(allowance)
        except BrainError as error:
            writer.write(_line({"error": str(error)}))
            writer.close()
            return
        allowance.connections += 1
        task = asyncio.create_task(self._serve(uid, reader, writer))
        self._clients[task] = allowance
        task.add_done_callback(lambda _: self._part(task, writer))

    async def close(self) -> None:
        await cancel_and_wait(*self._clients)

    def _check_room_for(self, allowance: Allowance) -> None:
        unknown = 0 if allowance.let_in else sum(not each.let_in for each in self._clients.values())
        if len(self._clients) >= chat_limits.MAX_CONNECTIONS or unknown >= chat_limits.MAX_UNKNOWN_CONNECTIONS:
            raise BrainError("The chat has as many connections as it takes; try again in a moment.")

    def _part(self, task: asyncio.Task[None], writer: asyncio.StreamWriter) -> None:
        self._clients.pop(task).connections -= 1
        writer.transport.abort()  # closing would wait for a client that does not read

    async def _serve(self, uid: int, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        writer.transport.set_write_buffer_limits(0)  # so that what is drained is with the kernel
        with suppress(ConnectionError, TimeoutError):
            try:
                await self._answer(uid, reader, writer)
            except (ConnectionError, TimeoutError):
                raise
            except Exception as error:
                if isinstance(error, BrainError) and not isinstance(error, StoreError):
                    return await _send(writer, {"error": str(error)})
                log.exception("A colleague's call failed.")  # its words may name paths, which are for the operator
                await _send(writer, {"error": _FAULT})
        return None

    async def _answer(self, uid: int, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        allowance, person = self._allowances[uid], await self._admit(uid)
        request = await _read(reader)
        if request.call not in _CHECKED:
            raise BrainError(f"This socket takes only these calls: {', '.join(sorted(_CHECKED))}.")
        if request.call in _WRITES:
            allowance.take_message()
        call = partial(_CHECKED[request.call], Colleague(self._parts, person))
        try:
            if request.call == "events":
                return await _until_one_ends(
                    _stream(call(**request.arguments), writer), self._recheck(uid, person), _hang_up(reader)
                )
            async with allowance.one_at_a_time:
                result = await call(**request.arguments)
        except ValidationError:
            raise BrainError(f"Those are not the arguments of {request.call}; use the `brain` of this box.") from None
        return await _send(writer, {"result": result})

    async def _admit(self, uid: int) -> Person:
        try:
            if chat_address.stands_for_strangers(uid):
                raise NotLetIn(
                    "Brain runs in a user namespace that hides which account you are; "
                    "the operator must run it without one (PrivateUsers=no)."
                )
            person = await self._seats.admit(uid)
        except NotLetIn:
            self._allowances[uid].let_in = False
            raise
        self._allowances[uid].let_in = True
        return person

    async def _recheck(self, uid: int, person: Person) -> None:
        """Ends once the account is no longer that person, with that standing."""
        while True:
            await asyncio.sleep(RECHECK_SECONDS)
            if await self._admit(uid) != person:
                return


async def _read(reader: asyncio.StreamReader) -> _Request:
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            line = await reader.readline()
    except TimeoutError:
        raise BrainError(f"No whole request came within {PATIENCE_SECONDS:g} s; end it with a newline.") from None
    except ValueError:
        raise BrainError(f"A request is at most {MAX_REQUEST_BYTES // 1024} KiB; send a shorter one.") from None
    try:
        return _Request.model_validate_json(line)
    except ValidationError:
        raise BrainError('A request is one line of JSON, as in {"call": "chat", "with": {}}.') from None


async def _until_one_ends(*works: Coroutine[Any, Any, None]) -> None:
    tasks = [asyncio.create_task(work) for work in works]
    try:
        for ended in (await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED))[0]:
            ended.result()
    finally:
        await cancel_and_wait(*tasks)


async def _stream(events: Any, writer: asyncio.StreamWriter) -> None:
    async with aclosing(events):
        async for event in events:
            await _send(writer, {"result": event})


async def _hang_up(reader: asyncio.StreamReader) -> None:
    await reader.read(1)


async def _send(writer: asyncio.StreamWriter, message: dict[str, Any]) -> None:
    writer.write(_line(message))
    async with asyncio.timeout(PATIENCE_SECONDS):
        await writer.drain()


def _line(message: dict[str, Any]) -> bytes:
    return json.dumps(message).encode() + b"\n"
