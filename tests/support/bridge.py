"""The official SDK's client, as an agent from outside: on the real `brain mcp`, or over HTTP."""

import asyncio
import os
import sys
from contextlib import asynccontextmanager, suppress
from urllib.parse import urlsplit

import httpx2
import pytest
from mcp import Client, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from brain.control.bridge.terms import TERMS, WAIT_TOOL, socket_of
from brain.control.door_api import BadCredential
from brain.control.guarded import serving_guarded
from brain.core.errors import StoreError
from tests.support.loopback import closed_port_url
from tests.support.packaging import can_isolate
from tests.support.process import Command

needs_sandbox = pytest.mark.skipif(
    not (os.environ.get("BRAIN_TEST_SANDBOX") or can_isolate()), reason="bubblewrap cannot run here"
)


class Outsider:
    def __init__(self, client):
        self.client = client

    async def __call__(self, tool, /, **arguments):
        """The text of a call that must succeed."""
        failed, text = await self.attempt(tool, **arguments)
        assert not failed, text
        return text

    async def refused(self, tool, /, **arguments):
        failed, text = await self.attempt(tool, **arguments)
        assert failed, text
        return text

    async def attempt(self, tool, /, **arguments):
        result = await self.client.call_tool(tool, arguments)
        return result.is_error, result.content[0].text

    async def tools(self):
        return {tool.name: tool for tool in (await self.client.list_tools()).tools}


@asynccontextmanager
async def bridged(brain, credential, *arguments, errors=None, mode="auto"):
    """`brain` is a `Command` or a `Home`. Leave the block in the task that entered it."""
    command = brain if isinstance(brain, Command) else Command(brain)
    program, *before = map(str, command.executable)
    environment = command.environment | {"BRAIN_CREDENTIAL": credential}
    server = StdioServerParameters(command=program, args=[*before, "mcp", *map(str, arguments)], env=environment)
    async with Client(stdio_client(server, errors or sys.__stderr__), mode=mode) as client:
        yield Outsider(client)


def free_port():
    return urlsplit(closed_port_url()).port


@asynccontextmanager
async def over_http(url, credential, verify=True, *, mode="auto"):
    headers = {"Authorization": f"Bearer {credential}"}
    async with (
        httpx2.AsyncClient(headers=headers, verify=verify, trust_env=False, timeout=60) as http,
        Client(streamable_http_client(url, http_client=http), mode=mode) as client,
    ):
        yield Outsider(client)


GOOD, OTHER, UNKNOWN = (f"brain-agent-{letter * 40}" for letter in "gou")


class StandInDoor:
    """For what the real one cannot be made to do on cue: stall in a call, or fail."""

    def __init__(self):
        self.credentials = {GOOD: 1, OTHER: 2}
        self.calls, self.tidied = [], []
        self.open, self.work = asyncio.Event(), asyncio.Event()
        self.open.set()
        self.was_put_back = False

    async def identify(self, *, credential):
        if credential not in self.credentials:
            raise BadCredential("That credential is unknown or revoked.")
        number = self.credentials[credential]
        return {"id": number, "agent": "Birch", "audience": "public", "instructions": f"You hold number {number}."}

    async def tools(self, *, credential):
        if credential:
            await self.identify(credential=credential)
        return [
            {"name": name, "description": "A tool.", "parameters": {"type": "object"}, "reads_only": name == "read"}
            for name in (WAIT_TOOL, "read", "reply", "break")
        ]

    async def call(self, *, credential, name, arguments):
        identity = await self.identify(credential=credential)
        self.calls.append((name, dict(arguments)))
        if name == "break":
            raise StoreError("Could not write /srv/private/brain.db.")
        try:
            await self.open.wait()
        except asyncio.CancelledError:
            await asyncio.sleep(0.01)  # as a rollback takes a moment
            self.tidied.append(name)
            raise
        return {"text": f"{name} as {identity['id']}", "failed": False}

    async def has_work(self, *, credential, seconds):
        await self.identify(credential=credential)
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self.work.wait()
        return self.work.is_set()

    async def put_back(self, *, credential):
        self.was_put_back = True

    def at(self, home):
        home.create()
        return serving_guarded(self, socket_of(home), TERMS)
