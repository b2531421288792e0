"""A server that speaks streamable HTTP."""

import asyncio
import re
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import httpx2
from mcp.client.streamable_http import streamable_http_client

from brain.core.egress import Unlisted, check
from brain.core.endpoints import readable
from brain.core.errors import BrainError
from brain.core.tool_settings.apps import AppConfig
from brain.tools.apps.login_file import LoginFile
from brain.tools.apps.oauth import Tokens
from brain.tools.apps.secrets import Secrets, bearer_token
from brain.tools.apps.wire import AppFault, Delivery, LoginNeeded, current_delivery

MAX_RESPONSE_BYTES = 16_000_000
_TIMEOUT = httpx2.Timeout(15, read=None)  # calls have their own limit, and a stream of events may be silent for long
_GAVE_UP_WAITING = (408, 499)


class HttpWire(httpx2.Auth):
    def __init__(self, name: str, config: AppConfig, home: Path, secrets: Secrets) -> None:
        self._name, self._config, self._home, self._secrets = name, config, home, secrets
        self._url = config.url or ""
        self._tokens = Tokens(name, self._url, LoginFile(home, name), secrets) if config.oauth else None
        self._fault: AppFault | None = None

    def new_delivery(self) -> Delivery:
        return Delivery(copies=0)

    def explain(self, cause: str) -> AppFault:
        return self._fault or AppFault(cause)

    @asynccontextmanager
    async def open(self) -> AsyncIterator[tuple[Any, Any]]:
        async with (
            await asyncio.to_thread(self._client) as http,
            streamable_http_client(
                self._url, http_client=http, max_sse_event_size=MAX_RESPONSE_BYTES, keep_open_on_network_error=True
            ) as streams,
        ):
            yield streams

    def _client(self) -> httpx2.AsyncClient:
        self._secrets.notice("url", self._url)
        try:
            for server in readable(self._url):  # a preset's address is not one that the operator has listed
                check(server.host, server.port)
        except Unlisted as refusal:
            raise AppFault(str(refusal)) from None
        headers = {}
        for name, written in self._config.headers.items():
            key = f"mcp.{self._name}.headers.{name}"
            headers[name] = self._secrets.expand(key, written.get_secret_value()).strip()
            if not re.fullmatch(r"[\w-]+:[ -~]*", f"{name}:{headers[name]}", re.ASCII):
                raise AppFault(f"{key} should be one line of ASCII; correct it.")
        return httpx2.AsyncClient(headers=headers, auth=self, timeout=_TIMEOUT)

    async def async_auth_flow(self, request: httpx2.Request) -> AsyncGenerator[httpx2.Request, httpx2.Response]:
        """Every request passes here, so this is also where a call's delivery is followed."""
        is_call = request.method == "POST" and b'"tools/call"' in request.content[:200]
        delivery = (current_delivery.get() if is_call else None) or Delivery(copies=0)

        async def trace(event: str, _: object) -> None:
            delivery.copies += event.endswith("send_request_body.started")

        request.extensions["trace"] = trace
        refused = None
        for _ in range(2):
            if token := await self._token(refused):
                request.headers["Authorization"] = f"Bearer {token}"
            elif request.url.userinfo:
                next(httpx2.BasicAuth(request.url.username, request.url.password).auth_flow(request))
            response = yield request
            delivery.status = response.status_code
            if 300 <= delivery.status < 500 and delivery.status not in _GAVE_UP_WAITING:
                delivery.copies -= 1
            if delivery.status != 401 or not self._tokens:
                break
            refused = token
        if request.method == "POST":
            self._fault = self._fault_of(response.status_code)
        if "text/event-stream" not in response.headers.get("content-type", "").lower():
            response.stream = _Capped(response.stream)

    async def _token(self, refused: str | None) -> str | None:
        try:
            if self._tokens:
                return await self._tokens.access_token(refused)
            return await asyncio.to_thread(bearer_token, self._name, self._config, self._home, self._secrets)
        except BrainError as error:
            self._fault = error if isinstance(error, AppFault) else AppFault(str(error))
            raise httpx2.RequestError(str(error)) from None  # the SDK then fails this one request

    def _fault_of(self, status: int) -> AppFault | None:
        key = f"mcp.{self._name}"
        if status == 401 and self._tokens:
            return LoginNeeded(self._name, "The server no longer accepts the login")
        if status in (401, 403):
            return AppFault(f"The server refused access (HTTP {status}); check the token or oauth of {key}.")
        if status in (404, 405) or 300 <= status < 400:
            return AppFault(f"The server answered HTTP {status}; check that {key}.url is its streamable HTTP address.")
        return AppFault(f"The server answered HTTP {status}.") if status >= 400 else None


class _Capped(httpx2.AsyncByteStream):
    def __init__(self, stream: Any) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            if (size := size + len(chunk)) > MAX_RESPONSE_BYTES:
                raise httpx2.DecodingError(f"its answer is over {MAX_RESPONSE_BYTES / 1e6:g} MB")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
