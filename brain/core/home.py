"""Where one Brain keeps its things, and the tokens that it holds."""

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from brain.core.errors import BrainError, ConfigError
from brain.core.text import decode

if TYPE_CHECKING:
    from brain.core.environment import Environment as Environment

BOT_TOKEN, APP_TOKEN = "SLACK_BOT_TOKEN", "SLACK_APP_TOKEN"
USUAL_HOME, USUAL_MODELS = platformdirs.user_data_path("brain"), platformdirs.user_cache_path("brain") / "models"


def __getattr__(name: str) -> object:
    if name != "Environment":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from brain.core.environment import Environment

    return Environment


def _variable(name: str) -> str:
    """As `Environment` reads it, for commands that cannot wait for that to be imported."""
    return {key.upper(): value for key, value in os.environ.items()}.get(name, "")


@dataclass(frozen=True)
class SlackTokens:
    bot: str = field(repr=False)
    app: str = field(repr=False)

    def __post_init__(self) -> None:
        if self.bot.startswith("xapp-") and self.app.startswith("xoxb-"):
            raise ConfigError(f"The two Slack tokens are swapped; {BOT_TOKEN} is the one that starts with xoxb-.")
        for name, token, prefix in ((BOT_TOKEN, self.bot, "xoxb-"), (APP_TOKEN, self.app, "xapp-")):
            if not token:
                raise ConfigError(f"Slack needs two tokens and {name} is missing; set it, or run `brain init`.")
            if not token.removeprefix("xoxe.").startswith(prefix) or not token.isascii() or len(token.split()) > 1:
                raise ConfigError(f"{name} should be one word that starts with {prefix}; copy the token again.")


@dataclass(frozen=True)
class Home:
    path: Path
    models: Path

    @classmethod
    def from_environment(cls) -> "Home":
        home, models = Path(_variable("BRAIN_HOME") or USUAL_HOME), Path(_variable("BRAIN_MODELS") or USUAL_MODELS)
        return cls(home.expanduser().absolute(), models.expanduser().absolute())

    @property
    def config(self) -> Path:
        return self.path / "config.toml"

    @property
    def database(self) -> Path:
        return self.path / "brain.db"

    @property
    def secrets(self) -> Path:
        return self.path / "secrets.env"

    @property
    def socket(self) -> Path:
        return self.path / "control.sock"

    @property
    def log(self) -> Path:
        return self.path / "brain.log"

    def for_demo(self) -> "Home":
        return Home(self.path / "demo", self.models)

    def create(self) -> None:
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise ConfigError(
                f"Could not create {self.path} ({error.strerror}); set BRAIN_HOME to a folder that you can write to."
            ) from error

    def slack_tokens(self) -> SlackTokens | None:
        """The environment's tokens beat the stored ones. None means that Slack is off."""
        stored = self._stored_secrets()
        bot, app = stored.get(BOT_TOKEN, ""), stored.get(APP_TOKEN, "")
        if _variable(BOT_TOKEN) or _variable(APP_TOKEN):
            from brain.core.environment import Environment

            environment = Environment()
            bot, app = environment.slack_bot_token or bot, environment.slack_app_token or app
        return SlackTokens(bot, app) if bot or app else None

    def secret(self, name: str) -> str:
        """The environment's beats the stored one. Empty if neither has it."""
        return _variable(name) or self._stored_secrets().get(name, "")

    def store_slack_tokens(self, tokens: SlackTokens) -> None:
        self.create()
        secrets = self._stored_secrets() | {BOT_TOKEN: tokens.bot, APP_TOKEN: tokens.app}
        write_atomically(self.secrets, "".join(f"{name}={value}\n" for name, value in secrets.items()))

    @contextmanager
    def service_lock(self) -> Iterator[None]:
        """Held for a service's life. The kernel lets go of it however the process ends."""
        self.create()
        with (self.path / "service.lock").open("a+") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                lock.seek(0)
                raise BrainError(
                    f"Brain is already running on {self.path} (process {lock.read().strip() or 'unknown'}); "
                    "use `brain attach` to watch it, or stop it first."
                ) from None
            with suppress(OSError):  # the number is a courtesy, and the disk may be full
                lock.truncate(0)
                os.write(lock.fileno(), str(os.getpid()).encode())
            yield

    def _stored_secrets(self) -> dict[str, str]:
        if not self.secrets.is_file():
            return {}
        lines = (line.strip().removeprefix("export ") for line in decode(self.secrets.read_bytes()).splitlines())
        pairs = (line.partition("=") for line in lines if "=" in line and not line.startswith("#"))
        return {name.strip().upper(): _unquoted(value.strip()) for name, _, value in pairs}


def _unquoted(value: str) -> str:
    """Only a pair is taken off, since a password may begin or end with a quotation mark."""
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'" else value


def write_atomically(path: Path, text: str, mode: int = 0o600) -> None:
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            os.fchmod(descriptor, mode)
            file.write(text)
            file.flush()
            os.fsync(descriptor)
        Path(temporary).replace(path)
    finally:
        Path(temporary).unlink(missing_ok=True)
