"""Hosts and ports as an operator writes them, and which of them a table of settings names."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

from brain.core.model_config import addresses_in
from brain.core.section import setting_called

_PORTS = {"http": 80, "ws": 80, "https": 443, "wss": 443, "imap": 143, "imaps": 993, "smtp": 587, "smtps": 465}
_THIS_BOX = ("localhost", "127.0.0.1", "::1")
_NAME = re.compile(r"(\*\.)?[\w-]+(\.[\w-]+)*")
_USUAL_OLLAMA = "http://127.0.0.1:11434"  # the one usual address that is no cloud's
_NOT_FOR_BRAIN = ("env", "headers", "parameters")  # what an app is handed
_ADDRESS_KEY = re.compile(r"(\w+_)?urls?")


@dataclass(frozen=True)
class Endpoint:
    host: str  # a name, `*.domain`, an IP address or a network
    port: int | None = None  # None is any

    @classmethod
    def written(cls, text: str) -> "Endpoint":
        """Raises ValueError."""
        text = text.strip()
        with suppress(ValueError):
            return cls(str(ip_network(text, strict=False)) if "/" in text else canonical(str(ip_address(text))))
        parts = urlsplit(text if "://" in text else f"//{text}")
        host = canonical(re.sub(r"^\.", "*.", parts.hostname or ""))
        is_mistyped_network = "://" not in text and parts.path.strip("/")
        if not (as_address(host) or _NAME.fullmatch(host)) or parts.port == 0 or is_mistyped_network:
            raise ValueError("not an endpoint")
        return cls(host, parts.port or _PORTS.get(parts.scheme))

    def covers(self, host: str, port: int | None) -> bool:
        """With no port: whether it covers the host on some port."""
        if port is not None and self.port not in (None, port):
            return False
        host = canonical(host)
        if "/" in self.host:
            return (address := as_address(host)) is not None and address in ip_network(self.host)
        if self.host.startswith("*."):
            return host.endswith(self.host[1:]) and as_address(host) is None
        return host == self.host or (host in _THIS_BOX and self.host in _THIS_BOX)

    def __str__(self) -> str:
        if self.port is None:
            return self.host
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def as_address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(host.partition("%")[0])
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def canonical(host: str) -> str:
    if address := as_address(host):
        return str(address)
    with suppress(UnicodeError):
        host = host if host.isascii() else host.encode("idna").decode()
    return host.lower().removesuffix(".")


def readable(*texts: object) -> Iterator[Endpoint]:
    """Passes over the rest, which is reported where it is used."""
    for text in texts:
        with suppress(ValueError):
            yield from [Endpoint.written(text)] if isinstance(text, str) else []


def named_in(settings: object) -> Iterator[Endpoint]:
    """Every `url`, `urls` and `…_url`, at any depth. The tables of apps and agents come here unchecked."""
    if isinstance(settings, list | tuple):
        for each in settings:
            yield from named_in(each)
    elif isinstance(settings, Mapping):
        table = {setting_called(str(key)): value for key, value in settings.items()}
        if str(table.get("provider")).strip().lower() == "ollama" and not (table.get("url") or table.get("urls")):
            yield Endpoint.written(_USUAL_OLLAMA)
        for key, value in table.items():
            if _ADDRESS_KEY.fullmatch(key) and not isinstance(value, Mapping):
                yield from readable(*addresses_in(value))
            elif key not in _NOT_FOR_BRAIN or not {"url", "command", "preset", "client_id"} & table.keys():
                yield from named_in(value)
