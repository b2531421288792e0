"""Notices a model's server dying, or coming back, while nobody is asking it anything."""

import asyncio
import time
from contextlib import suppress

from brain.core.config import ModelConfig
from brain.core.errors import ModelError
from brain.engine.team.roster import Roster
from brain.models.catalogue import Models
from brain.models.chat import TRIAL
from brain.models.language_model import LanguageModel
from brain.models.loading import LoadState

_SECOND_LOOK_SECONDS = 5.0


def is_pooled(config: ModelConfig) -> bool:
    """Such a model checks its own servers."""
    return config.provider != "llama-cpp" and bool(config.urls[1:] or config.fallback)


class Prober:
    def __init__(self, models: Models, roster: Roster, seconds: float) -> None:
        self._models, self._roster, self._seconds = models, roster, seconds
        self._failing: set[LanguageModel] = set()

    async def run(self) -> None:
        """A fresh failure is looked at again soon, so that one bad call does not pass for a dead model."""
        due = time.monotonic() + self._seconds
        while True:
            failing = {model for model in self._on_servers() if model.loader.fault}
            fresh, self._failing = failing - self._failing, failing
            await asyncio.sleep(min(self._seconds, _SECOND_LOOK_SECONDS))
            if time.monotonic() >= due:
                fresh, due = self._on_servers(), time.monotonic() + self._seconds
            await asyncio.gather(*map(self._probe, fresh))

    def _on_servers(self) -> set[LanguageModel]:
        models = self._models
        in_use = (models.main, models.triage, *(models.of(member.agent) for member in self._roster.members.values()))
        return {
            model for model in in_use if model and model.config.provider != "llama-cpp" and not is_pooled(model.config)
        }

    async def _probe(self, model: LanguageModel) -> None:
        """On a connection of its own. A server may list its models and fail every call, so recovery takes a reply."""
        if model.loader.state is LoadState.LOADING:
            return
        config, had_failed = model.config, bool(model.loader.fault)
        twin = self._models.candidate(config)
        try:
            await (twin.complete(TRIAL) if had_failed else twin.loader.ready())
        except ModelError as error:
            if model.config is config and not had_failed:
                with suppress(ModelError), model.loader.watching():
                    raise error
        else:
            if had_failed:
                with suppress(ModelError):
                    await model.loader.ready()
        finally:
            await twin.close()
