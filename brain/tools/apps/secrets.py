"""An app's secrets: where they come from, and keeping them out of whatever its server says."""

import json
import os
import re
from pathlib import Path
from urllib.parse import parse_qsl, quote, unquote

from brain.core.errors import ConfigError
from brain.core.text import clean, decode, one_line, shorten
from brain.core.tool_settings.apps import AppConfig

MIN_SECRET_CHARS = 6  # anything shorter would blot out ordinary words and numbers
MAX_TOKEN_BYTES = 16_000
_SECRET_NAME = re.compile(r"token|secret|key|pass|pwd|credential|cookie|auth(?!or(?!i))|(?<![a-z])pat\b", re.IGNORECASE)
_PASSWORD_IN_URL = re.compile(r"://[^/:@\s]*:([^/\s]+)@")
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_HARMLESS_VARIABLES = ("HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER", "LANG", "TZ", "TMPDIR", "BRAIN_HOME")


class Secrets:
    def __init__(self) -> None:
        self._known: tuple[str, ...] = ()

    def add(self, *values: str | None) -> None:
        found = [value for value in values if value and len(value) >= MIN_SECRET_CHARS]
        forms = {form for value in found for form in (value, json.dumps(value)[1:-1], quote(value, safe=""))}
        self._known = tuple(sorted({*self._known, *forms}, key=len, reverse=True))

    def notice(self, name: str, value: str) -> None:
        """Adds whatever looks secret in one named setting."""
        if _SECRET_NAME.search(name):
            self.add(value, re.sub(r"(?i)^(bearer|basic|token) +", "", value))
        if "://" in value:
            for password in _PASSWORD_IN_URL.findall(value):
                self.add(password, unquote(password))
            self.add(*(each for key, each in parse_qsl(value.partition("?")[2]) if _SECRET_NAME.search(key)))

    def expand(self, key: str, value: str) -> str:
        """Fills in each `${VARIABLE}` of the setting `key`."""

        def fill(found: re.Match[str]) -> str:
            if not (text := os.environ.get(found[1], "").strip()):
                raise ConfigError(f"{key} needs the environment variable {found[1]}; set it, and restart Brain.")
            if found[1] not in _HARMLESS_VARIABLES:
                self.add(text)
            return text

        filled = _VARIABLE.sub(fill, value)
        self.notice(key.rpartition(".")[2], filled)
        return filled

    def scrub(self, text: str, limit: int) -> str:
        # Before the cut, which could halve a secret, and after the cleaning, which could join one.
        return self._blot(clean(self._blot(text)[:limit]))

    def line(self, text: str, limit: int = 300) -> str:
        return shorten(one_line(self.scrub(text, limit * 10)), limit)

    def _blot(self, text: str) -> str:
        for secret in self._known:
            text = text.replace(secret, "[secret]")
        return text


def bearer_token(name: str, config: AppConfig, home: Path, secrets: Secrets) -> str | None:
    """Reads a file, so it is for a thread."""
    if config.token:
        key, token = "token", secrets.expand(f"mcp.{name}.token", config.token.get_secret_value())
    elif config.token_env:
        if (
            not re.fullmatch(r"\$?\{?[A-Za-z_]\w{0,80}\}?", config.token_env)
            or clean(config.token_env) != config.token_env
        ):
            raise ConfigError(f"mcp.{name}.token_env should be the name of an environment variable; correct it.")
        key, token = "token_env", secrets.expand(f"mcp.{name}.token_env", f"${{{config.token_env.strip('${}')}}}")
    elif config.token_file:
        key, path = "token_file", home / Path(config.token_file).expanduser()
        try:
            with path.open("rb") as file:
                token = decode(file.read(MAX_TOKEN_BYTES + 1))
        except OSError as error:
            raise ConfigError(f"Could not read {path} ({error.strerror}); correct mcp.{name}.token_file.") from None
    else:
        return None
    token = re.sub(r"(?i)^bearer +", "", token.strip())
    secrets.add(token)
    if not re.fullmatch(rf"[!-~]{{1,{MAX_TOKEN_BYTES}}}", token):
        raise ConfigError(f"The token of mcp.{name}.{key} should be one word; copy it again.")
    return token
