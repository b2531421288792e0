"""`brain mcp`: the bridge that a client starts. It holds the credential, and speaks only MCP on stdout."""

import os
from pathlib import Path

from mcp.server.stdio import stdio_server

from brain.control.bridge.link import Link, OwnDoor
from brain.control.bridge.server import Context, server_for
from brain.control.bridge.terms import HOW_TO_GET_ONE, SOCKET_VARIABLE, given_credential, socket_of
from brain.control.door_api import BadCredential
from brain.core.home import Home

# A client hands these down with the rest of its environment, and Brain's own models would take them up.
_THE_CLIENTS_KEYS = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "CODEX_API_KEY", "OLLAMA_API_KEY")


async def serve_stdio(home: Home, own: OwnDoor, credential_file: Path | None, wait_seconds: float) -> None:
    keys, socket = [os.environ.pop(name, "") for name in _THE_CLIENTS_KEYS], os.environ.get(SOCKET_VARIABLE)
    link = Link(Path(socket), None, keys) if socket else Link(socket_of(home), own, keys)
    held = ""

    def credential_of(_: Context) -> str:
        """Once found it is kept: a client that has read as one audience must not go on as another."""
        nonlocal held
        if not (held := held or given_credential(credential_file)):
            raise BadCredential(f"This bridge has no credential; {HOW_TO_GET_ONE}.")
        return held

    server = server_for(link, credential_of, wait_seconds)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())
