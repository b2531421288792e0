"""`Door` as an MCP server, for either transport."""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

import anyio
from mcp import MCPError, types
from mcp.server import CallNext, HandlerResult, Server, ServerRequestContext

from brain import __version__
from brain.control.bridge.terms import WAIT_ARGUMENT, WAIT_TOOL
from brain.control.door_api import BadCredential, Door, DoorTool
from brain.control.guarded import words_for_strangers
from brain.core.tasks import cancel_and_wait

log = logging.getLogger(__name__)

T = TypeVar("T")
Context = ServerRequestContext[Any, Any]

PROGRESS_SECONDS = 10.0
_GREETINGS = ("initialize", "server/discover")
_GREETING_SECONDS = 20


def server_for(door: Door, credential_of: Callable[[Context], str], wait_seconds: float) -> Server[Any]:
    """`credential_of` may raise `BadCredential`. It must never look at the message."""
    handlers = _Handlers(door, credential_of, wait_seconds)
    server = Server("brain", version=__version__, on_list_tools=handlers.list_tools, on_call_tool=handlers.call_tool)
    server.middleware = [handlers.greet]  # in place of the SDK's tracing
    return server


class _Handlers:
    def __init__(self, door: Door, credential_of: Callable[[Context], str], wait_seconds: float) -> None:
        self._door, self._credential_of, self._wait_seconds = door, credential_of, int(wait_seconds)

    async def greet(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        """The instructions depend on the credential, and the SDK's are the same for all."""
        result = await call_next(ctx)
        if ctx.method in _GREETINGS and isinstance(result, dict):
            return {**result, "instructions": await self._instructions(ctx)}
        return result

    async def list_tools(self, context: Context, _: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        try:
            try:
                tools = await _apart(self._door.tools(credential=self._credential_of(context)))
            except BadCredential:
                tools = await _apart(self._door.tools(credential=""))
        except Exception as error:
            raise MCPError(types.INTERNAL_ERROR, words_for_strangers(error)) from None
        return types.ListToolsResult(tools=[self._described(tool) for tool in tools])

    async def call_tool(self, context: Context, request: types.CallToolRequestParams) -> types.CallToolResult:
        arguments = dict(request.arguments or {})
        if request.name == WAIT_TOOL:
            asked = arguments.get(WAIT_ARGUMENT)
            if asked is None or (isinstance(asked, int | float) and asked > self._wait_seconds):
                arguments[WAIT_ARGUMENT] = self._wait_seconds
        try:
            call = self._door.call(credential=self._credential_of(context), name=request.name, arguments=arguments)
            result = await _apart(call, _show_life(context))
        except Exception as error:
            result = {"text": words_for_strangers(error), "failed": True}
        return types.CallToolResult(content=[types.TextContent(text=result["text"])], is_error=result["failed"])

    async def _instructions(self, context: Context) -> str:
        try:
            credential = self._credential_of(context)
            identity = await _apart(asyncio.wait_for(self._door.identify(credential=credential), _GREETING_SECONDS))
        except TimeoutError:
            fault = f"Brain gave no answer in {_GREETING_SECONDS} s; tell the operator."
        except Exception as error:
            fault = words_for_strangers(error)
        else:
            return identity["instructions"]
        log.warning("%s", fault)
        return fault

    def _described(self, tool: DoorTool) -> types.Tool:
        schema = tool["parameters"]
        if tool["name"] == WAIT_TOOL:
            seconds = {"type": "number", "description": f"At most {self._wait_seconds}, which is the default"}
            schema = {**schema, "properties": {**schema.get("properties", {}), WAIT_ARGUMENT: seconds}}
        hints = types.ToolAnnotations(read_only_hint=tool["reads_only"])
        return types.Tool(name=tool["name"], description=tool["description"], input_schema=schema, annotations=hints)


async def _show_life(context: Context) -> None:
    """Some clients give up on a call that is silent for long. Only one that asks for progress is sent any."""
    began = time.monotonic()
    with suppress(Exception):
        while True:
            await asyncio.sleep(PROGRESS_SECONDS)
            await context.session.report_progress(time.monotonic() - began, message="Waiting.")


async def _apart(work: Coroutine[Any, Any, T], *beside: Coroutine[Any, Any, Any]) -> T:
    """The SDK cancels every later `await` too, which would cut short a rollback. A task apart is cancelled once."""
    tasks = [task := asyncio.create_task(work), *map(asyncio.create_task, beside)]
    try:
        await asyncio.wait([task])
        return task.result()
    finally:
        with anyio.CancelScope(shield=True):
            await cancel_and_wait(*tasks)
