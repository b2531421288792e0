"""Adds a private CA to what every TLS client in this process trusts. They all read SSL_CERT_FILE."""

import os
import re
import ssl
import tempfile
from functools import cache
from pathlib import Path
from typing import IO

from brain.core.ca_bundles import SYSTEM_BUNDLES
from brain.core.errors import ConfigError
from brain.core.text import decode

MAX_CA_BYTES = 2_000_000

_VARIABLE = "SSL_CERT_FILE"
_OTHER_TOOLS_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----([^-]+)-----END CERTIFICATE-----")

_replaced: dict[str, str | None] = {}  # by the path of a bundle made here: what the variable held before
_held_open: list[IO[bytes]] = []


def trust(ca_file: Path | None) -> None:
    """Beside the system's certificates, and in place of the last call's."""
    if (now := os.environ.get(_VARIABLE, "")) in _replaced:
        del os.environ[_VARIABLE]
        if before := _replaced[now]:
            os.environ[_VARIABLE] = before
    given = os.environ.get(_VARIABLE)
    others = {os.environ.get(name, "") for name in _OTHER_TOOLS_VARIABLES} - {given, ""}
    added = [_certificates_in(ca_file)] if ca_file else []
    added += [_bundled(Path(other)) for other in sorted(others)]
    if any(added):
        path = _in_a_file("".join([*map(_bundled, _usual_files()), *added]))
        _replaced[path], os.environ[_VARIABLE] = given, path


def tls_context() -> ssl.SSLContext:
    """For aiohttp, which makes its own as it is imported, and so before the settings are read."""
    return _context(_bundle())


def own_context(ca_file: Path | None, setting: str) -> ssl.SSLContext:
    """For what is not HTTP, and may have a CA of its own beside those that the process trusts."""
    context = _verifying(_bundle())
    if ca_file:
        context.load_verify_locations(cadata=_certificates_in(ca_file, setting))
    return context


def _bundle() -> str | None:
    return ssl.get_default_verify_paths().cafile or next(map(str, _usual_files()), None)


@cache
def _context(bundle: str | None) -> ssl.SSLContext:
    context = _verifying(bundle)
    context.set_alpn_protocols(["http/1.1"])
    return context


def _verifying(bundle: str | None) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.set_default_verify_paths()
    if bundle and bundle != ssl.get_default_verify_paths().cafile:
        context.load_verify_locations(bundle)
    return context


def _usual_files() -> list[Path]:
    paths = ssl.get_default_verify_paths()
    bundles = [Path(path) for path in (paths.cafile, *SYSTEM_BUNDLES) if path and Path(path).is_file()]
    folder = None if os.environ.get(_VARIABLE) else os.environ.get("SSL_CERT_DIR")
    return bundles[:1] + (sorted(Path(folder).glob("*.[0-9]")) if folder else [])


def _bundled(path: Path) -> str:
    try:
        return _pem(path.read_text("latin-1"))
    except OSError:
        return ""


def _pem(text: str) -> str:
    bodies = ("\n".join(body.split()) for body in _CERTIFICATE.findall(text))
    return "".join(f"-----BEGIN CERTIFICATE-----\n{body}\n-----END CERTIFICATE-----\n" for body in bodies)


def _certificates_in(path: Path, setting: str = "network.ca_file") -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_CA_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"Could not read {path} ({error.strerror}); correct {setting}.") from error
    if len(data) > MAX_CA_BYTES:
        raise ConfigError(f"{path} is over {MAX_CA_BYTES:,} bytes; check that {setting} is the right file.")
    pem = _pem(decode(data)) or ssl.DER_cert_to_PEM_cert(data)
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=pem)
    except (ssl.SSLError, ValueError, TypeError):
        raise ConfigError(f"{path} holds no whole certificate; set {setting} to your CA's, in PEM.") from None
    return pem


@cache
def _in_a_file(pem: str) -> str:
    """In memory where it can be, so that nothing is left behind and no cleaner of /tmp takes it away."""
    file: IO[bytes]
    if hasattr(os, "memfd_create") and Path("/proc/self/fd").is_dir():
        file = os.fdopen(os.memfd_create("brain-ca"), "wb")
        path = f"/proc/self/fd/{file.fileno()}"
    else:
        file = tempfile.NamedTemporaryFile(prefix="brain-ca-", suffix=".pem")  # noqa: SIM115
        path = file.name
    file.write(pem.encode("ascii", "ignore"))
    file.flush()
    _held_open.append(file)
    return path
