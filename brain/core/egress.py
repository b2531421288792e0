"""Keeps this whole process, dependencies too, to a list of endpoints.

Sockets and name look-ups are checked in the interpreter. A proxy hides the true endpoint from those, so each HTTP
library is also checked where it sends one request, which is after any redirect.
"""

import _socket
import errno
import logging
import re
import socket
import sys
from collections.abc import Iterable
from functools import cache
from types import ModuleType
from typing import Any

from brain.core.endpoints import Endpoint, as_address, canonical
from brain.core.errors import BrainError
from brain.core.importing import after_import

log = logging.getLogger(__name__)

_SENDING = ("socket.connect", "socket.sendto", "socket.sendmsg")
_ASKING = ("socket.gethostbyname", "socket.gethostbyaddr", "socket.getnameinfo")
_WATCHED = frozenset((*_SENDING, *_ASKING, "http.client.send"))
_TO_A_PROXY = re.compile(rb"CONNECT (\S+) HTTP/|[A-Z]+ (https?://[^/\s]+)\S* HTTP/")
_MOST_LOGGED = 100

_listed: frozenset[Endpoint] | None = None  # None lets everything through
_names_of: dict[str, frozenset[str]] = {}  # by IP address: the listed names that were found at it
_logged: set[Endpoint] = set()


class Unlisted(BrainError, PermissionError):
    """An OSError too, so that a library clears up as it does after any failed connection."""

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(
            f"offline = true forbids connecting to {endpoint}; "
            f'if that is meant, add "{endpoint}" to network.allow in config.toml, and restart Brain.'
        )
        self.errno = errno.EPERM


def keep_to(endpoints: Iterable[Endpoint] | None) -> None:
    """Replaces the list. None lifts it."""
    global _listed
    _listed = None if endpoints is None else frozenset(endpoints)
    if _listed is not None:
        _install()


def admit(endpoint: Endpoint) -> None:
    if _listed is not None:
        keep_to(_listed | {endpoint})


def check(host: str, port: int | None) -> None:
    if (listed := _listed) is None:
        return
    names = (host, *_names_of.get(canonical(host), ()))
    if any(endpoint.covers(name, port) for endpoint in listed for name in names):
        return
    refused = Endpoint(canonical(host), port)
    if refused not in _logged and len(_logged) < _MOST_LOGGED:  # a dependency may swallow the error
        _logged.add(refused)
        log.info("%s", Unlisted(refused))
    raise Unlisted(refused)


def refusal_in(error: BaseException) -> Unlisted | None:
    """However libraries have wrapped it."""
    waiting, seen = [error], set()
    while waiting:
        if isinstance(each := waiting.pop(), Unlisted):
            return each
        seen.add(id(each))
        within = (each.__cause__, each.__context__, *(each.exceptions if isinstance(each, BaseExceptionGroup) else ()))
        waiting += [inner for inner in within if inner is not None and id(inner) not in seen]
    return None


@cache
def _install() -> None:
    sys.addaudithook(_audit)
    _guard_look_ups()
    after_import("httpx", _guard_httpx)
    after_import("httpx2", _guard_httpx)
    after_import("aiohttp", _guard_aiohttp)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _WATCHED or _listed is None:
        return
    if event in _SENDING:
        sender, address = arguments
        if sender.family in (socket.AF_INET, socket.AF_INET6) and address:
            check(_text(address[0]), address[1])
    elif event in _ASKING:
        host = _text(arguments[0][0] if isinstance(arguments[0], tuple) else arguments[0])
        if not Endpoint("localhost").covers(host, None):
            check(host, None)
    elif isinstance(arguments[1], bytes) and (line := _TO_A_PROXY.match(arguments[1])):
        target = Endpoint.written(_text(line[1] or line[2]))
        check(target.host, target.port)


def _guard_look_ups() -> None:
    """A look-up is traffic too. No audit event has its answer, by which a connection is known as a listed name's."""
    look_up = _socket.getaddrinfo

    def guarded(host: Any, port: Any, family: int = 0, type: int = 0, proto: int = 0, flags: int = 0) -> Any:
        name = canonical(_text(host or ""))
        leaves_the_box = name not in ("", "localhost") and not as_address(name) and not flags & socket.AI_PASSIVE
        if leaves_the_box:
            check(name, int(port) or None if _text(port).isdigit() else None)
        found = look_up(host, port, family, type, proto, flags)
        if leaves_the_box and _listed is not None:
            for address in {canonical(str(each[4][0])) for each in found}:
                _names_of[address] = _names_of.get(address, frozenset()) | {name}
        return found

    _socket.getaddrinfo = guarded


def _guard_httpx(httpx: ModuleType) -> None:
    send, send_async = httpx.HTTPTransport.handle_request, httpx.AsyncHTTPTransport.handle_async_request

    def check_request(request: Any) -> None:
        try:
            check(request.url.host, request.url.port or (443 if request.url.scheme in ("https", "wss") else 80))
        except Unlisted as refusal:
            raise httpx.ConnectError(str(refusal), request=request) from refusal

    def guarded(transport: Any, request: Any) -> Any:
        check_request(request)
        return send(transport, request)

    async def guarded_async(transport: Any, request: Any) -> Any:
        check_request(request)
        return await send_async(transport, request)

    httpx.HTTPTransport.handle_request, httpx.AsyncHTTPTransport.handle_async_request = guarded, guarded_async


def _guard_aiohttp(aiohttp: ModuleType) -> None:
    connect = aiohttp.TCPConnector.connect

    async def guarded(connector: Any, req: Any, *arguments: Any, **options: Any) -> Any:
        try:
            check(req.url.host, req.url.port)
        except Unlisted as refusal:
            raise aiohttp.ClientConnectorError(req.connection_key, OSError(errno.EPERM, str(refusal))) from refusal
        return await connect(connector, req, *arguments, **options)

    aiohttp.TCPConnector.connect = guarded


def _text(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes | bytearray) else str(value)
