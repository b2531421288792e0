"""One Socket Mode connection, from its handshake to its end."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import aiohttp
from slack_sdk.socket_mode.aiohttp import SocketModeClient

from brain.core.errors import StoreError, TryLater
from brain.core.network import slack_proxy
from brain.core.ports import Payload
from brain.surfaces.slack.api import SlackApi, obstacle, sdk_log

log = logging.getLogger(__name__)

_WATCH_SECONDS = 0.25
_FAREWELL_SECONDS = 1.0
_OBSTACLE_SECONDS = 2.0

OnHello = Callable[[Payload], Awaitable[None]]
OnEnvelope = Callable[[Payload], Awaitable[Payload | None]]


class Connection(SocketModeClient):
    """The SDK's client without its own reconnecting, which retries a spent URL for ever."""

    def __init__(
        self, api: SlackApi, app_token: str, url: str, ping_seconds: float, on_hello: OnHello, on_envelope: OnEnvelope
    ) -> None:
        super().__init__(app_token, sdk_log, api.client, ping_interval=ping_seconds)
        self.wss_uri = url
        self.proxy = slack_proxy(url)
        self.greeted = False
        self.ending = ""  # Slack's reason, if it gave one
        self._on_hello = on_hello
        self._on_envelope = on_envelope
        self._obstacle: str | None = None
        self._over = asyncio.Event()
        self._store_fault = ("", 0.0)  # logged once a minute, and not for each event
        self._handling: set[asyncio.Task[Any]] = set()

    async def run(self) -> None:
        """Returns when the socket has closed, been dismissed or gone silent. Raises if a proxy or CA is in the way."""
        try:
            await self.aiohttp_client_session.close()
            self.aiohttp_client_session = aiohttp.ClientSession(middlewares=[self._noting_obstacles])
            with suppress(TimeoutError):
                await asyncio.wait_for(self.connect(), 2 * self.ping_interval)  # type: ignore[no-untyped-call]
            while not self._over.is_set() and await self.is_connected():
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._over.wait(), _WATCH_SECONDS)
        finally:
            await self._shut()
        if self._obstacle and not self.greeted:
            raise TryLater(self._obstacle, _OBSTACLE_SECONDS)

    async def connect_to_new_endpoint(self, force: bool = False) -> None:
        self._over.set()

    async def run_message_listeners(self, message: Payload, raw_message: str) -> None:
        task = asyncio.current_task()
        assert task
        self._handling.add(task)
        try:
            await self._handle(message)
        except StoreError as error:  # not acknowledged, so Slack sends it again
            if self._store_fault != (fault := (str(error), time.monotonic() // 60)):
                self._store_fault = fault
                log.error("%s", error)
        except (OSError, aiohttp.ClientError):
            self._over.set()
        except Exception:
            log.exception("Could not take in a frame from Slack.")
        finally:
            self._handling.discard(task)

    async def _noting_obstacles(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        """The SDK keeps to itself why it could not connect."""
        try:
            return await send(request)
        except aiohttp.ClientError as error:
            self._obstacle = obstacle(error) or self._obstacle
            raise

    async def _handle(self, frame: Payload) -> None:
        if frame.get("type") == "hello":
            self.greeted = True
            await self._on_hello(frame)
        elif frame.get("type") == "disconnect":
            self.ending = str(frame.get("reason") or "")
            self._over.set()
        else:
            answer = await self._on_envelope(frame)
            if envelope_id := frame.get("envelope_id"):
                await self.send_socket_mode_response(
                    {"envelope_id": envelope_id} | ({"payload": answer} if answer else {})
                )

    async def _shut(self) -> None:
        if self._handling:
            await asyncio.wait(self._handling, timeout=_FAREWELL_SECONDS)
        # A dead peer never answers the closing handshake; the second `close` then has only the clearing up to do.
        for _ in range(2):
            with suppress(TimeoutError, OSError, aiohttp.ClientError):
                await asyncio.wait_for(self.close(), _FAREWELL_SECONDS)  # type: ignore[no-untyped-call]
