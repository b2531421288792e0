"""MCP over streamable HTTP. Every request shows its credential, and a session belongs to the one that opened it."""

import asyncio
import hashlib
import logging
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, cast

from mcp import types
from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from brain.control.bridge.listener import listening
from brain.control.bridge.server import Context, server_for
from brain.control.bridge.terms import REQUEST_BYTES, is_shaped_like_one
from brain.control.chat_limits import Bucket
from brain.control.door_api import BadCredential, Door
from brain.control.guarded import words_for_strangers
from brain.core.endpoints import Endpoint, canonical, readable
from brain.core.errors import BrainError
from brain.core.tasks import cancel_and_wait
from brain.core.work_settings.bridge import BridgeConfig

PATH = "/mcp"
MOST_SESSIONS = 1000
MOST_REQUESTS_EACH = 32  # at once, for a credential
TRIES_A_MINUTE = 20  # from an address, with a credential that has not been seen to be good
_MOST_ADDRESSES = 4096
_NO_CREDENTIAL = (
    "Send a credential as `Authorization: Bearer …`; the operator makes one with `brain agent credentials new NAME`."
)


class _Refusal(Exception):
    def __init__(self, status: int, words: str, headers: dict[str, str] | None = None) -> None:
        body = {"jsonrpc": "2.0", "id": None, "error": {"code": types.INVALID_REQUEST, "message": words}}
        self.response = JSONResponse(body, status, {"Connection": "close", **(headers or {})})


@asynccontextmanager
async def serving_http(door: Door, config: BridgeConfig, home: Path) -> AsyncIterator[None]:
    # They would quote what clients send, and any stranger could fill the log.
    logging.getLogger("mcp.server").setLevel(logging.CRITICAL)
    logging.getLogger("uvicorn").setLevel(logging.CRITICAL)
    server = server_for(door, _credential_of, config.wait_seconds)
    sessions = StreamableHTTPSessionManager(server, max_request_body_size=REQUEST_BYTES, max_sessions=MOST_SESSIONS)
    started = asyncio.Event()

    async def run() -> None:  # in a task of its own, or its task group would wrap the service's faults
        async with sessions.run():
            started.set()
            await asyncio.Event().wait()

    running = asyncio.create_task(run())
    try:
        await started.wait()
        async with listening(_Guard(door, config, sessions.handle_request), config, home):
            yield
    finally:
        await cancel_and_wait(running)


def _credential_of(context: Context) -> str:
    return cast(AuthenticatedUser, cast(Request, context.request).user).access_token.token


class _Guard:
    def __init__(self, door: Door, config: BridgeConfig, app: ASGIApp) -> None:
        self._door, self._config, self._app = door, config, app
        self._good: set[bytes] = set()  # digests; they are still checked, but cost no try
        self._tries: dict[str, Bucket] = {}
        self._requests = Counter[str]()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            self._check_way(scope)
            token = await self._admit(scope)
        except _Refusal as refusal:
            return await refusal.response(scope, receive, send)
        self._requests[token.client_id] += 1
        try:
            await self._app({**scope, "user": AuthenticatedUser(token)}, receive, send)
        finally:
            self._requests[token.client_id] -= 1
        return None

    def _check_way(self, scope: Scope) -> None:
        """Before the credential, so that a web page cannot use up an address's tries."""
        headers = Headers(scope=scope)
        names = map(Endpoint, ("localhost", canonical(scope["server"][0]), *self._config.names))
        asked = next(readable(headers.get("host")), None)
        if not (asked and any(name.covers(asked.host, None) for name in names)):
            raise _Refusal(421, "Brain does not answer to that host name; the operator adds it to bridge.names.")
        if any(origin.lower() not in self._config.origins for origin in headers.getlist("origin")):
            raise _Refusal(403, "Brain takes no request from that origin; the operator adds it to bridge.origins.")
        if scope["path"].removesuffix("/") != PATH:
            raise _Refusal(404, f"Brain serves MCP at {PATH}, and nothing else.")

    async def _admit(self, scope: Scope) -> AccessToken:
        scheme, _, credential = Headers(scope=scope).get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not is_shaped_like_one(credential := credential.strip()):
            raise _Refusal(401, _NO_CREDENTIAL, {"WWW-Authenticate": "Bearer"})
        if (digest := hashlib.sha256(credential.encode()).digest()) not in self._good:
            self._take_try(scope["client"])
        try:
            identity = await self._door.identify(credential=credential)
        except BadCredential as error:
            self._good.discard(digest)
            raise _Refusal(401, str(error), {"WWW-Authenticate": 'Bearer error="invalid_token"'}) from None
        except Exception as error:
            raise _Refusal(503, words_for_strangers(error)) from None
        self._good.add(digest)
        if self._requests[client := str(identity["id"])] >= MOST_REQUESTS_EACH:
            raise _Refusal(429, f"A credential may have {MOST_REQUESTS_EACH} requests open; let one end first.")
        return AccessToken(token=credential, client_id=client, scopes=[])

    def _take_try(self, client: Any) -> None:
        address = client[0] if client else ""
        tries = self._tries.setdefault(address, Bucket(TRIES_A_MINUTE, TRIES_A_MINUTE / 60))
        if len(self._tries) > _MOST_ADDRESSES:
            del self._tries[next(iter(self._tries))]
        try:
            tries.take("Too many wrong credentials came from this address")
        except BrainError as error:
            raise _Refusal(429, str(error), {"Retry-After": str(60 // TRIES_A_MINUTE)}) from None
