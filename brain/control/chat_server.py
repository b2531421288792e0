"""Answers on the colleagues' socket: one call a connection, as lines of JSON, for the account that the kernel names."""

import asyncio
from collections import defaultdict
from contextlib import suppress
from functools import partial

from pydantic import BaseModel, ConfigDict, Field, ValidationError, validate_call

from brain.control import chat_address, chat_limits, lines
from brain.control.chat_api import CHAT_CALLS, MAX_REQUEST_BYTES
from brain.control.chat_limits import Allowance
from brain.control.colleague_calls import Colleague
from brain.control.guarded import words_for_strangers
from brain.control.parts import Parts
from brain.core.errors import BrainError
from brain.core.tasks import cancel_and_wait
from brain.core.values import Person
from brain.surfaces.chat.seats import NotLetIn, Seats

PATIENCE_SECONDS = 10.0  # for a request to come, and for a reply to be read
RECHECK_SECONDS = 5.0

_WRITES = ("chat_send", "chat_react", "chat_command", "chat_create_channel")
_STRICT = ConfigDict(strict=True, arbitrary_types_allowed=True)
_CHECKED = {name: validate_call(config=_STRICT)(getattr(Colleague, name)) for name in (*CHAT_CALLS, lines.STREAM)}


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
            writer.write(lines.line_of({"error": str(error)}))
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
                await lines.send(writer, {"error": words_for_strangers(error)}, PATIENCE_SECONDS)

    async def _answer(self, uid: int, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        allowance, person = self._allowances[uid], await self._admit(uid)
        request = await lines.read_request(reader, _Request, MAX_REQUEST_BYTES, PATIENCE_SECONDS, like="chat")
        if request.call not in _CHECKED:
            raise BrainError(f"This socket takes only these calls: {', '.join(sorted(_CHECKED))}.")
        if request.call in _WRITES:
            allowance.take_message()
        call = partial(_CHECKED[request.call], Colleague(self._parts, person))
        try:
            if request.call == lines.STREAM:
                events = lines.stream(call(**request.arguments), writer, PATIENCE_SECONDS)
                return await lines.until_hang_up(reader, events, self._recheck(uid, person))
            async with allowance.one_at_a_time:
                result = await call(**request.arguments)
        except ValidationError:
            raise BrainError(f"Those are not the arguments of {request.call}; use the `brain` of this box.") from None
        return await lines.send(writer, {"result": result}, PATIENCE_SECONDS)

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
