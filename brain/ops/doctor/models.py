"""The checks of the models. Only what is already on the box is loaded, so nothing is pulled."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress

from brain.core.agents import AgentConfig
from brain.core.config import Config, ModelConfig
from brain.core.config_file import agent_settings
from brain.core.errors import ConfigError, ModelError
from brain.core.metering import Use
from brain.models.catalogue import Listing, Models
from brain.models.chat import TRIAL, ChatMessage, Request
from brain.models.loading import Loader
from brain.models.providers.server import server_url
from brain.ops.disk import size
from brain.ops.doctor.advice import Speed
from brain.ops.doctor.finding import Finding, State, from_sentence

_SERVER_SECONDS, _TIMING_SECONDS = 60, 180
_NOTES = "".join(f"On day {day} the crew checked the pumps, read the gauges and signed the log. " for day in range(12))
_AGAIN = "Run `brain models pull`, which replaces damaged files."


class TooSlow(ModelError):
    pass


def weight_of(listing: Listing) -> int:
    return listing.installed.path.stat().st_size if listing.installed and listing.installed.path.is_file() else 0


async def check_models(config: Config, models: Models, *, load_main: bool) -> AsyncIterator[Finding]:
    for listing, loader in zip(models.listings(), models.loaders, strict=True):
        if not listing.url:
            loads = listing.role in ("encoder", "reader") or (listing.role == "main" and load_main)
            yield await _on_disk(config, listing, loader if loads else None)
    named = (models.main, models.triage, *map(models.of, _agents(config)))
    served = dict.fromkeys(
        each.model_copy(update={"url": url, "fallback": None})
        for model in named
        if model
        for each in model.config.with_fallback
        if each.provider != "llama-cpp"
        for url in each.urls or (None,)
    )
    for finding in await asyncio.gather(*(_on_server(models, each) for each in served)):
        yield finding


async def measure(models: Models) -> Speed:
    """After a call that warms the model up, and with a prompt whose start no cache can hold."""
    uses: list[Use] = []
    model, ask = models.main, "Write a long story about this crew."
    model.on_use = uses.append
    try:
        async with asyncio.timeout(_TIMING_SECONDS):
            await model.complete(TRIAL)
            await model.complete(Request(f"Log {secrets.token_hex(4)}. {_NOTES}", (ChatMessage("user", ask),), 48))
    except TimeoutError:
        raise TooSlow(
            f"The model took over {_TIMING_SECONDS} s for 300 tokens; stop other work, or choose a smaller one."
        ) from None
    use = uses[-1]
    if not use.tokens_a_second:
        raise ModelError("The model wrote too little to be timed; try `brain ask`, to see whether it works.")
    reading = max(use.seconds - use.writing_seconds, 1e-3)
    return Speed(use.prompt_tokens / reading, use.tokens_a_second, weight_of(models.listings()[0]))


def _agents(config: Config) -> Iterator[AgentConfig]:
    for table in config.agents:
        with suppress(ConfigError):  # the status reports it
            yield agent_settings(table, config.models.main)


async def _on_disk(config: Config, listing: Listing, loader: Loader | None) -> Finding:
    called = f"The {listing.role} model, {listing.model},"
    severity = State.WARNING if listing.role == "reader" else State.FAULT  # Brain works without its reader
    if not listing.installed:
        by_hand = "Run `brain models pack FILE` on a box with a network, and `brain models unpack FILE` here."
        remedy = by_hand if config.offline else "Run `brain models pull`."
        is_path = listing.model.startswith(("/", ".", "~")) or listing.model.lower().endswith(".gguf")
        remedy = f"Correct its path in config.toml. {remedy}" if is_path else remedy
        return Finding("models", severity, f"{called} is not on this box.", remedy)
    try:
        await (loader.ready() if loader else asyncio.sleep(0))
    except ModelError as error:
        return from_sentence("models", f"{called} does not load. {error}", _AGAIN, severity)
    detail = f"{called} {'loads' if loader else 'is on disk'}" + (f" ({size(w)})" if (w := weight_of(listing)) else "")
    if note := listing.installed.note:
        return from_sentence("models", f"{detail}. It is the {note}.", _AGAIN, State.WARNING)
    return Finding("models", State.OK, f"{detail}.")


async def _on_server(models: Models, config: ModelConfig) -> Finding:
    model, called = models.candidate(config), f"{config.model} at {server_url(config)}"
    try:
        async with asyncio.timeout(_SERVER_SECONDS):
            await model.complete(TRIAL)
    except ModelError as error:
        return from_sentence("models", error, "Check that server's log.")
    except TimeoutError:
        return Finding("models", State.FAULT, f"{called} said nothing in {_SERVER_SECONDS} s.", "Restart its server.")
    finally:
        await model.close()
    return Finding("models", State.OK, f"{called} answers.")
