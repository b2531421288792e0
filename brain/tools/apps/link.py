"""One connection to one server, from its start to its end."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from contextvars import copy_context
from pathlib import Path
from typing import Any

import anyio
from mcp import Client, types
from mcp.shared.message import SessionMessage

from brain import __version__
from brain.core.errors import BrainError, OutcomeUnknown
from brain.core.tasks import Bell
from brain.core.tool_settings.apps import AppConfig
from brain.tools.action import Arguments, Result
from brain.tools.apps.calling import cause_of, failure_of, first_of
from brain.tools.apps.http_wire import HttpWire
from brain.tools.apps.listing import MAX_PAGES, MAX_TOOLS, mend_listing
from brain.tools.apps.results import result_of
from brain.tools.apps.secrets import Secrets
from brain.tools.apps.stdio_wire import StdioWire
from brain.tools.apps.wire import AppFault, Stale, Wire, current_delivery

CHECK_SECONDS = 120.0
_RELIST_SECONDS = 0.5
_GOODBYE_SECONDS = 3.0


class Link:
    def __init__(self, name: str, config: AppConfig, home: Path, secrets: Secrets) -> None:
        self._name, self._config, self._secrets = name, config, secrets
        self._wire: Wire = (StdioWire if config.command else HttpWire)(name, config, home, secrets)
        self._client: Client | None = None
        self._scope = anyio.CancelScope()
        self._cause = "The server stopped."
        self._check = Bell()
        self._calls: set[asyncio.Task[types.CallToolResult]] = set()

    @property
    def is_up(self) -> bool:
        return self._client is not None

    def end(self) -> None:
        """Through anyio, since a task's own cancellation would cut short the SDK's ending of the process."""
        self._client = None
        self._scope.cancel()

    async def hold(self, on_tools: Callable[[list[types.Tool]], None]) -> AppFault:
        """Connects, and reports each listing of the tools. Returns why the connection ended."""
        self._scope.deadline = anyio.current_time() + self._config.start_seconds
        self._cause = f"The server did not answer in {self._config.start_seconds:g} seconds (start_seconds)."
        try:
            with self._scope:
                async with self._new_client() as client, anyio.create_task_group() as tasks:
                    tasks.start_soon(self._listen, client)
                    await self._follow(client, on_tools)
                    tasks.cancel_scope.cancel()
        except Exception as error:
            cause = first_of(error)
            if isinstance(cause, BrainError):
                return AppFault(self._secrets.line(str(cause)))
            self._cause = f"The connection to the server failed ({cause_of(cause, self._secrets)})."
        finally:
            self._client = None
        return self._wire.explain(self._cause)

    async def call(self, tool: str, arguments: Arguments) -> Result:
        if not self._client:
            raise Stale(f"{self._name} is not running, so nothing was done.")
        delivery, context = self._wire.new_delivery(), copy_context()
        context.run(current_delivery.set, delivery)
        # A task of its own, so that a stop need not wait while the SDK tells a server that is not reading.
        call = asyncio.create_task(self._client.call_tool(tool, arguments), context=context)
        self._calls.add(call)
        call.add_done_callback(self._forget)
        try:
            done, _ = await asyncio.wait([call], timeout=self._config.timeout_seconds)
        finally:
            call.cancel()
        if done and not call.exception():
            return await asyncio.to_thread(result_of, call.result(), self._secrets)
        self._check.ring()
        if not done or not (error := call.exception()):
            waited = f"{self._config.timeout_seconds:g} seconds"
            raise OutcomeUnknown(
                f"{self._name} gave no answer in {waited}, so the call may or may not have taken effect."
            )
        try:
            return failure_of(self._name, error, delivery, self._secrets)
        except Stale:
            self.end()
            raise

    def _forget(self, call: asyncio.Task[types.CallToolResult]) -> None:
        self._calls.discard(call)
        if not call.cancelled():
            call.exception()

    def _new_client(self) -> Client:
        async def on_message(message: object) -> None:
            if isinstance(message, types.ToolListChangedNotification):
                self._check.ring()

        return Client(
            self._transport(),
            client_info=types.Implementation(name="brain", version=__version__),
            message_handler=on_message,
            validate_tool_results=False,  # a write has happened, whatever shape its result has
            cache=None,
        )

    @asynccontextmanager
    async def _transport(self) -> AsyncIterator[tuple[Any, Any]]:
        relayed, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
        async with relayed, incoming, self._wire.open() as (read, write), anyio.create_task_group() as tasks:
            tasks.start_soon(self._relay, read, relayed)
            try:
                yield incoming, write
            finally:
                self._client = None
                tasks.cancel_scope.cancel()
                self._scope.deadline = anyio.current_time() + _GOODBYE_SECONDS

    async def _relay(self, read: Any, relayed: Any) -> None:
        """Sees the server's end, which the SDK would show only to the next call."""
        with relayed, suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
            async for item in read:
                result = getattr(getattr(item, "message", None), "result", None)
                if isinstance(result, dict) and isinstance(result.get("tools"), list):
                    result["tools"] = await asyncio.to_thread(
                        mend_listing, result["tools"], self._config, self._secrets
                    )
                await relayed.send(item)
        self._cause, self._client = "The server stopped.", None
        self._check.ring()

    async def _follow(self, client: Client, on_tools: Callable[[list[types.Tool]], None]) -> None:
        tools = await _list_tools(client)
        self._scope.deadline, self._cause, self._client = float("inf"), "The server stopped.", client
        while True:
            on_tools(tools)
            await asyncio.sleep(_RELIST_SECONDS)
            await self._check.wait(CHECK_SECONDS)
            if not self._client:
                return
            with anyio.move_on_after(self._config.start_seconds) as patience:
                tools = await _list_tools(client)
            if patience.cancelled_caught and not self._calls:  # some servers do one thing at a time
                self._cause = "The server stopped answering."
                return

    async def _listen(self, client: Client) -> None:
        """Since the protocol of July 2026, a server tells of changes only when asked to."""
        with suppress(Exception):  # an older one tells unasked, and any is checked now and then
            async with client.listen(tools_list_changed=True) as changes:
                async for _ in changes:
                    self._check.ring()


async def _list_tools(client: Client) -> list[types.Tool]:
    tools: dict[str, types.Tool] = {}
    cursors: list[str | None] = [None]
    while len(tools) <= MAX_TOOLS and len(cursors) <= MAX_PAGES:
        page = await client.list_tools(cursor=cursors[-1])
        for tool in page.tools:
            tools.setdefault(tool.name, tool)
        if not page.next_cursor or page.next_cursor in cursors:
            break
        cursors.append(page.next_cursor)
    return list(tools.values())
