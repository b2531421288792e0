"""The port, its TLS, and how much of it anyone can hold.

uvicorn speaks HTTP on each connection. Its own server would take over the signals, counts a connection only once TLS is
set up, and waits for ever for a first request.
"""

import asyncio
import os
import socket
import ssl
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path

import uvicorn.lifespan.off  # uvicorn imports it by name, which the binary's builder cannot see
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol
from uvicorn.server import ServerState

from brain.core.errors import ConfigError
from brain.core.tasks import cancel_and_wait
from brain.core.work_settings.bridge import BridgeConfig

MOST_CONNECTIONS = 256
MOST_CONNECTIONS_EACH = 64  # from one address
PATIENCE_SECONDS = 10.0  # for TLS, and for a whole request


@asynccontextmanager
async def listening(app: ASGIApp, config: BridgeConfig, home: Path) -> AsyncIterator[None]:
    connections = _Connections(app, await asyncio.to_thread(_tls, config, home))
    with _bound(config) as listener:
        accepting = asyncio.create_task(connections.accept(listener))
        try:
            yield
        finally:
            await cancel_and_wait(accepting)
            await connections.close()


def _bound(config: BridgeConfig) -> socket.socket:
    family = socket.AF_INET6 if ":" in config.host else socket.AF_INET
    try:
        listener = socket.create_server((config.host, config.port), family=family, dualstack_ipv6=config.host == "::")
    except (OSError, ValueError) as error:
        cause = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else "this box has no IPv6"
        raise ConfigError(
            f"Could not serve MCP on {config.host}, port {config.port} ({cause}); change bridge.host or bridge.port."
        ) from None
    listener.setblocking(False)
    return listener


def _tls(config: BridgeConfig, home: Path) -> ssl.SSLContext | None:
    if not config.certificate_file:
        return None
    chain = home / Path(config.certificate_file).expanduser()
    key = home / Path(config.key_file).expanduser() if config.key_file else chain
    for file, setting in ((chain, "certificate_file"), (key, "key_file")):
        if not (file.is_file() and os.access(file, os.R_OK)):
            raise ConfigError(f"Could not read {file}; correct bridge.{setting}, or the file's permissions.")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(chain, key, password=b"")  # or OpenSSL would ask for one at the terminal
    except OSError:
        raise ConfigError(
            f"Could not use the certificate in {chain} with the key in {key}; "
            "bridge.certificate_file and bridge.key_file must be a matching pair, in PEM, with no passphrase."
        ) from None
    return context


class _Connection(H11Protocol):
    def __init__(self, config: uvicorn.Config, state: ServerState) -> None:
        super().__init__(config, state, {})
        self.lost = asyncio.Event()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self.lost.set()

    async def until_lost_or_idle(self) -> None:
        last: object = None, False
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.lost.wait(), PATIENCE_SECONDS)
                return
            cycle = self.cycle
            answering = bool(cycle) and not (cycle.more_body or cycle.response_complete or self.flow.write_paused)
            if not answering and last == (cycle, False):
                return
            last = cycle, answering


class _Connections:
    def __init__(self, app: ASGIApp, tls: ssl.SSLContext | None) -> None:
        self._tls, self._state = tls, ServerState()
        self._config = uvicorn.Config(
            app,
            http=_Connection,
            ws="none",
            lifespan="off",
            interface="asgi3",
            log_config=None,
            proxy_headers=False,
            timeout_keep_alive=int(PATIENCE_SECONDS),
        )
        self._config.load()
        self._open: dict[asyncio.Task[None], str] = {}

    async def accept(self, listener: socket.socket) -> None:
        while True:
            try:
                accepted, (address, *_) = await asyncio.get_running_loop().sock_accept(listener)
            except OSError:  # out of descriptors, say
                await asyncio.sleep(0.5)
                continue
            if len(self._open) >= MOST_CONNECTIONS or Counter(self._open.values())[address] >= MOST_CONNECTIONS_EACH:
                accepted.close()
            else:
                self._open[task := asyncio.create_task(self._serve(accepted))] = address
                task.add_done_callback(self._open.pop)
            await asyncio.sleep(0)  # accepting does not yield while connections are queued

    async def close(self) -> None:
        await cancel_and_wait(*self._open)
        await cancel_and_wait(*self._state.tasks)

    async def _serve(self, accepted: socket.socket) -> None:
        with suppress(OSError):
            accepted.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            accepted.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            transport, connection = await asyncio.get_running_loop().connect_accepted_socket(
                partial(_Connection, self._config, self._state),
                accepted,
                ssl=self._tls,
                ssl_handshake_timeout=PATIENCE_SECONDS if self._tls else None,
            )
            try:
                await connection.until_lost_or_idle()
            finally:
                transport.abort()
