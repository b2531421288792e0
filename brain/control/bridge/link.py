"""A `Door` that outlasts the service: through its socket while it runs, and otherwise in this process."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import AbstractAsyncContextManager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

from brain.control.bridge.terms import TERMS, WAIT_ARGUMENT, WAIT_TOOL
from brain.control.door_api import Door, DoorResult, DoorTool, Identity
from brain.control.guarded import remote_at
from brain.control.socket import NotRunning, connect
from brain.core.errors import BrainError, OutcomeUnknown
from brain.core.tasks import cancel_and_wait

T = TypeVar("T")
OwnDoor = Callable[[], AbstractAsyncContextManager[Door]]

RESTART_SECONDS = 5.0  # how long a service that has just gone is waited for
_LOOK_SECONDS = 0.2
_TRIES = 5
_SHORTEST_KEY = 12  # a shorter one is a placeholder, and may be an ordinary word
_OWN_WAITS = 8
_IN_DOUBT = (
    "Brain stopped while it had this call, so the outcome is unknown. It was not sent again: "
    "look whether it took effect before you repeat it."
)


class _CutOff(Exception):
    """The call may have been received, and no answer came."""


class Link:
    def __init__(self, socket: Path, own: OwnDoor | None = None, keys: Iterable[str] = ()) -> None:
        """`keys` are the client's own secrets, which no call may carry to Brain."""
        self._socket, self._own = socket, own
        self._keys = [json.dumps(key)[1:-1] for key in map(str.strip, keys) if len(key) >= _SHORTEST_KEY]
        self._remote = cast(Door, remote_at(socket, TERMS))
        self._own_waits, self._own_calls = asyncio.Semaphore(_OWN_WAITS), asyncio.Lock()
        self._was_running = False
        self.reads: set[str] = set()

    async def identify(self, *, credential: str) -> Identity:
        return await self._until_answered(lambda door: door.identify(credential=credential))

    async def tools(self, *, credential: str) -> list[DoorTool]:
        tools = await self._until_answered(lambda door: door.tools(credential=credential))
        self.reads = {tool["name"] for tool in tools if tool["reads_only"]}
        return tools

    async def call(self, *, credential: str, name: str, arguments: Mapping[str, Any]) -> DoorResult:
        def call(door: Door) -> Awaitable[DoorResult]:
            return door.call(credential=credential, name=name, arguments=dict(arguments))

        if any(key in json.dumps([name, dict(arguments)]) for key in self._keys):
            raise BrainError("Not sent: that holds your provider's key, which must not reach Brain. Leave it out.")
        if name == WAIT_TOOL:
            return await self._wait(credential, arguments)
        if name in self.reads:
            return await self._until_answered(call)
        try:
            return await self._once(call, waits=False)
        except _CutOff:
            raise OutcomeUnknown(_IN_DOUBT) from None

    async def has_work(self, *, credential: str, seconds: float) -> bool:
        end = time.monotonic() + seconds
        return await self._until_answered(
            lambda door: door.has_work(credential=credential, seconds=max(0.0, end - time.monotonic())), waits=True
        )

    async def put_back(self, *, credential: str) -> None:
        await self._until_answered(lambda door: door.put_back(credential=credential))

    async def _wait(self, credential: str, arguments: Mapping[str, Any]) -> DoorResult:
        began, was_sent = time.monotonic(), False

        async def wait(door: Door) -> DoorResult:
            nonlocal was_sent
            if was_sent:  # it may have been given work, in an answer that never came
                await door.put_back(credential=credential)
            given, was_sent = dict(arguments), True
            if isinstance(seconds := given.get(WAIT_ARGUMENT), int | float) and seconds > 1:
                given[WAIT_ARGUMENT] = max(0, seconds - int(time.monotonic() - began))
            return await door.call(credential=credential, name=WAIT_TOOL, arguments=given)

        return await self._until_answered(wait, waits=True)

    async def _until_answered(self, work: Callable[[Door], Awaitable[T]], *, waits: bool = False) -> T:
        for _ in range(_TRIES):
            with suppress(_CutOff):
                return await self._once(work, waits=waits)
            await asyncio.sleep(_LOOK_SECONDS)
        raise BrainError("Brain keeps stopping before it answers; tell the operator.")

    async def _once(self, work: Callable[[Door], Awaitable[T]], *, waits: bool) -> T:
        self._was_running = await self._runs_within(RESTART_SECONDS if self._was_running else 0)
        if self._was_running:
            try:
                return await work(self._remote)
            except NotRunning:
                raise _CutOff from None
        if self._own is None:
            raise BrainError(f"Nothing answers on {self._socket}, so nothing was done; tell the operator.")
        async with self._own_waits if waits else self._own_calls, self._own() as door:
            return await (self._unless_it_starts(work(door)) if waits else work(door))

    async def _unless_it_starts(self, wait: Awaitable[T]) -> T:
        """Only the service hears of new work at once, so a wait moves there."""
        tasks: list[asyncio.Task[Any]] = [
            waiting := asyncio.ensure_future(wait),
            asyncio.create_task(self._runs_within(float("inf"))),
        ]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            await cancel_and_wait(*tasks)
        if waiting.cancelled():
            raise _CutOff
        return waiting.result()

    async def _runs_within(self, seconds: float) -> bool:
        end = time.monotonic() + seconds
        while True:
            with suppress(NotRunning):
                await connect(self._socket)
                return True
            if time.monotonic() >= end:
                return False
            await asyncio.sleep(_LOOK_SECONDS)
