"""Changes the main model while Brain runs. The old one answers until the new one has, and the choice is kept."""

import asyncio
import logging
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import SecretStr

from brain.core.config import Config, ModelConfig
from brain.core.config_file import model_settings
from brain.core.errors import BrainError, ConfigError, ModelError
from brain.core.model_config import addresses_in
from brain.core.tasks import cancel_and_wait
from brain.engine.local_only import marks_as_pinned
from brain.models import errand
from brain.models.catalogue import Models
from brain.models.chat import TRIAL
from brain.models.language_model import LanguageModel
from brain.models.pacer import Pacer
from brain.models.providers.server import server_url, server_urls
from brain.store.journal import Kind
from brain.store.state import value_in
from brain.store.store import Store

log = logging.getLogger(__name__)

CHOOSABLE = ("provider", "model", "url", "file", "context_tokens", "small", "input_price", "output_price")

_KEY = "models.main"
_NO_KEY = SecretStr("no-key-given")  # without one, the environment's would be sent


def slots_of(config: ModelConfig) -> int:
    return config.slots


async def restore_choice(config: Config, store: Store, models: Models) -> None:
    if chosen := await store.state.get(_KEY):
        models.start_with(_configured(chosen["settings"], config.models.main))


async def with_choice(config: Config, database: Path) -> Config:
    """For a command that does not open the store."""
    stored: dict[str, object] = {}
    if chosen := await asyncio.to_thread(value_in, database, _KEY):
        stored["main"] = _configured(chosen["settings"], config.models.main)
    if marks := config.models.local_only:
        stored["local_only"] = await asyncio.to_thread(marks_as_pinned, marks, database)
    return config.model_copy(update={"models": config.models.model_copy(update=stored)}) if stored else config


class ModelChoice:
    def __init__(self, config: Config, store: Store, models: Models, pacer: Pacer) -> None:
        self.coming: LanguageModel | None = None
        self._config, self._store, self._models, self._pacer = config, store, models, pacer
        self._change: asyncio.Task[None] | None = None
        models.main.on_slots = pacer.resize

    async def set_by(self) -> str:
        if chosen := await self._store.state.get(_KEY):
            return str(chosen["set_by"])
        return "config.toml" if self._config.models.main.model_fields_set else "default"

    async def change(self, settings: Mapping[str, object] | None, set_by: str) -> None:
        """None goes back to the file's. It goes on if the caller leaves, as a download can be long."""
        if self.coming:
            raise BrainError(f"Brain is still changing to {self.coming.config.model}; wait for that to end.")
        in_file = self._config.models.main
        if settings is not None:
            settings = _completed(settings, self._models.main.config)
        self.coming = self._models.candidate(in_file if settings is None else _configured(settings, in_file))
        self.coming.loader.on_progress = self._models.main.loader.on_progress
        chosen = None if settings is None else {"settings": dict(settings), "set_by": set_by}
        self._change = asyncio.create_task(self._change_to(self.coming, chosen, set_by))
        self._change.add_done_callback(lambda task: task.cancelled() or task.exception())
        await asyncio.shield(self._change)

    async def close(self) -> None:
        if self._change:
            await cancel_and_wait(self._change)

    async def _change_to(self, model: LanguageModel, chosen: object, set_by: str) -> None:
        store, name = self._store, model.config.model
        try:
            if chosen:
                with errand.running(errand.Errand(refits_for=model)):  # so that no fallback passes it in its place
                    await model.complete(TRIAL)
            else:
                with suppress(ModelError):  # the file's model is the way back, even while its server is down
                    await model.loader.ready()
            async with store.transaction():
                await store.state.set(_KEY, chosen)
                await store.journal.record(Kind.AUDIT, f"Set through {set_by}: the main model is {name}.")
        except BaseException as error:
            await model.close()
            if not isinstance(error, BrainError):
                raise
            log.warning("The main model was not changed. %s", error)
            raise type(error)(f"The main model was not changed. {error}") from error
        finally:
            self.coming = None
        self._models.make_main(model)
        self._pacer.resize(model.slots)


def _configured(settings: Mapping[str, object], in_file: ModelConfig) -> ModelConfig:
    """An address is kept as it is shown, and the file's own may have a password in it."""
    the_files = dict(zip(server_urls(in_file), in_file.urls or (None,), strict=False))
    wanted = list(map(str, addresses_in(settings.get("url"))))
    if settings.get("provider") == in_file.provider and wanted and all(url in the_files for url in wanted):
        return model_settings({**settings, "url": [the_files[url] for url in wanted] if in_file.url else None}, in_file)
    chosen = model_settings(settings, in_file)
    is_usual = set(server_urls(chosen)) <= {server_url(chosen.model_copy(update={"url": None}))}
    return chosen if is_usual else chosen.model_copy(update={"api_key": _NO_KEY})


def _completed(settings: Mapping[str, object], now: ModelConfig) -> dict[str, object]:
    """Unless another is named, the provider and its server stay."""
    _check(settings)
    provider = str(settings.get("provider") or now.provider).strip().lower()
    server = ", ".join(server_urls(now)) if provider == now.provider else None
    return {**({"url": server} if server else {}), **settings, "provider": provider}


def _check(settings: Mapping[str, object]) -> None:
    if unknown := settings.keys() - {*CHOOSABLE}:
        raise ConfigError(f"{min(unknown)} cannot be set while Brain runs; put it in config.toml.")
    if not settings.get("model"):
        raise ConfigError("Name the model: a hub repository or a file, or the name that its server knows it by.")
    try:
        addresses = [urlsplit(str(url)) for url in addresses_in(settings.get("url"))]
    except ValueError:
        return  # the address is refused where it is read
    if any("@" in address.netloc or address.query for address in addresses):
        raise ConfigError("An address with a user, a password or a query is not stored; put that model in config.toml.")
