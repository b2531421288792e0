"""What the providers that talk to a server have in common."""

import asyncio
import importlib
import re
from typing import Protocol
from urllib.parse import urlsplit

from brain.core.config import ModelConfig
from brain.core.egress import refusal_in
from brain.core.errors import ModelError, PromptTooLong
from brain.core.ports import OnProgress
from brain.core.text import clean, one_line, shorten
from brain.models.chat import OnText, Output, Request, Schema, Tool
from brain.models.schemas import as_one_object
from brain.models.spacing import Spacing
from brain.models.tokens import estimate_tokens

CONNECT_SECONDS = 4.0
TRIES = 3
LONGEST_PAUSE_SECONDS = 30.0
AILING = (500, 502, 503, 504)  # from a server that is still loading, or a proxy with none behind it

_USUAL_URLS = {
    "ollama": "http://127.0.0.1:11434",
    "openai": "https://api.openai.com/v1",
    "anthropic": "https://api.anthropic.com",
}
_OVERFLOW = re.compile(r"context (length|window|size)|context_length|prompt is too long|too many tokens", re.IGNORECASE)
_RATE_LIMITS = (429, 503, 529)  # Ollama says 503 when its queue is full, and Anthropic 529


class ServerBusy(ModelError):
    """A passing fault on the server's side."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class RateLimited(ServerBusy):
    pass


class Unreachable(ModelError):
    pass


class Declined(ModelError):
    """The server is well, and will not take this request."""


class Client(Protocol):
    async def check(self, *, health: bool = False) -> None:
        """For its `health`, an answer that says that it is ailing will not do."""

    async def generate(self, request: Request, on_text: OnText) -> Output: ...

    async def close(self) -> None: ...


class ServerProvider:
    """Adds bounded retries to a client, and keeps its SDK's slow import off the event loop."""

    def __init__(self, config: ModelConfig, spacing: Spacing | None = None, tries: int = TRIES) -> None:
        self._config, self._tries = config, tries
        self._connecting = asyncio.Lock()
        self._spacing = spacing or Spacing(config.spacing_seconds or 0)
        self._client: Client | None = None

    async def load(self, on_progress: OnProgress) -> None:
        await (await self._connected()).check()

    async def probe(self) -> None:
        await (await self._connected()).check(health=True)

    async def count_tokens(self, text: str) -> int:
        return estimate_tokens(text)

    async def generate(self, request: Request, on_text: OnText) -> Output:
        client, started = await self._connected(), False

        def forward(piece: str) -> None:
            nonlocal started
            started = True
            on_text(piece)

        async def call() -> Output:
            await self._spacing.wait()
            try:
                output = await client.generate(request, forward)
            except RateLimited as limit:
                self._spacing.limited(limit.retry_after)
                raise
            self._spacing.succeeded()
            return output

        for attempt in range(1, self._tries):
            try:
                return await call()
            except ServerBusy as busy:
                pause = attempt / 2 if busy.retry_after is None else busy.retry_after
                if started or pause > LONGEST_PAUSE_SECONDS:
                    raise
                await asyncio.sleep(pause)
        return await call()

    async def close(self) -> None:
        if self._client:
            await self._client.close()

    async def _connected(self) -> Client:
        async with self._connecting:
            if self._client is None:
                module = f"{__package__}.{self._config.provider}"
                self._client = await asyncio.to_thread(lambda: importlib.import_module(module).connect(self._config))
        return self._client


def server_url(config: ModelConfig) -> str | None:
    """For showing: without any password that the address holds."""
    url = base_url(config) if config.provider in _USUAL_URLS else None
    return url and urlsplit(url)._replace(netloc=urlsplit(url).netloc.rpartition("@")[2], query="").geturl()


def server_urls(config: ModelConfig) -> list[str]:
    """The same for each of its servers. A model in this process has none."""
    return [shown for url in config.urls or (None,) if (shown := server_url(config.model_copy(update={"url": url})))]


def base_url(config: ModelConfig) -> str:
    return config.url or _USUAL_URLS[config.provider]


def transport_fault(config: ModelConfig, error: BaseException) -> ModelError:
    """The SDKs sit on two HTTP libraries, whose errors share their names but no base class."""
    if unlisted := refusal_in(error):
        return Unreachable(str(unlisted))
    kinds = set()
    cause: BaseException | None = error
    while cause:
        kinds |= {kind.__name__ for kind in type(cause).__mro__}
        cause = cause.__cause__
    if kinds & {"ConnectError", "ConnectTimeout", "ProxyError"} or type(error) is ConnectionError:
        return Unreachable(
            f"Could not reach the model server at {server_url(config)}; "
            "start it, or correct models.main.url in config.toml."
        )
    if kinds & {"TimeoutException", "TimeoutError"}:
        return ModelError(
            f"The model server at {server_url(config)} did not answer in time; "
            "check that it is healthy, or raise models.main.timeout_seconds."
        )
    return broke_off(config)


def broke_off(config: ModelConfig) -> ModelError:
    return ServerBusy(
        f"The model server at {server_url(config)} gave no whole reply; check its log, and models.main.url."
    )


def refusal(config: ModelConfig, status: int, detail: str, retry_after: str | None = None) -> ModelError:
    server = f"The model server at {server_url(config)}"
    if status in (401, 403):
        return ModelError(f"{server} refused the API key (HTTP {status}); set models.main.api_key.")
    if status == 404:
        return ModelError(f"{server} has no model called {config.model}; check models.main.model and models.main.url.")
    if is_overflow(detail):
        return PromptTooLong(f"{server} found the prompt too long; lower models.main.context_tokens to its window.")
    if config.api_key:
        detail = detail.replace(config.api_key.get_secret_value(), "[secret]")
    sentence = f"{server} failed (HTTP {status}: {shorten(one_line(clean(detail)), 160)}); check its log."
    if status == 429 or status >= 500:
        busy = RateLimited if status in _RATE_LIMITS else ServerBusy
        return busy(sentence, float(retry_after) if retry_after and retry_after.isdigit() else None)
    return Declined(sentence)


def is_overflow(detail: str) -> bool:
    return bool(_OVERFLOW.search(detail))


def wire_name(tool: str) -> str:
    """Hosted APIs allow only these characters in a tool's name, and 64 of them."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", tool)[:64]


def wire_schema(tool: Tool) -> Schema:
    """Hosted APIs want a plain object at the top, and one tool that they refuse fails the whole request."""
    given = tool.parameters
    is_plain = given.get("type") == "object" and isinstance(given.get("properties"), dict)
    return given if is_plain and not {"anyOf", "oneOf", "allOf", "not"} & given.keys() else as_one_object(given)


def own_name(wire: str, request: Request) -> str:
    return next((tool.name for tool in request.tools if wire_name(tool.name) == wire), wire)
