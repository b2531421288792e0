"""The models that a config asks for: built, listed and pulled."""

import logging
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from brain.core.agents import AgentConfig
from brain.core.config import Config, ModelConfig
from brain.core.config_file import agent_settings
from brain.core.errors import ConfigError, ModelMissing
from brain.core.home import Home
from brain.core.ports import OnProgress
from brain.core.tasks import in_daemon_thread
from brain.models.chat import Provider
from brain.models.encoder import Encoder, OnnxEncoder
from brain.models.hooks import Hooks
from brain.models.language_model import LanguageModel
from brain.models.library import Installed, Library
from brain.models.loading import MAIN, Loader
from brain.models.providers.llama_cpp import LlamaCppProvider
from brain.models.providers.pool import ServerPool
from brain.models.providers.server import ServerProvider, server_urls
from brain.models.reader import OnnxReader, Reader
from brain.models.spacing import WITH_AGENTS_SECONDS, Spacing

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Listing:
    role: str
    provider: str
    model: str
    installed: Installed | None = None
    url: str | None = None  # set for a model that a server holds; with commas between several


class Models:
    def __init__(
        self,
        config: Config,
        home: Home,
        provider: Provider | None = None,
        encoder: Encoder | None = None,
        triage_provider: Provider | None = None,
        reader: Reader | None = None,
    ) -> None:
        self._config = config
        self._library = Library(home.models, config.offline, home.path)
        self.hooks = Hooks()
        self._calls = Counter[str]()  # under way, by endpoint
        self._in_process: list[ModelConfig] = []
        self.spacings: dict[str, Spacing] = {}  # by endpoint
        self._asked_spacing: dict[str, float | None] = {}
        self._has_agents = False
        self._of_agents: dict[ModelConfig, LanguageModel] = {}
        self._at_work: dict[ModelConfig, str] = {}  # those of them that an agent has now, with its name
        self.main = self._built(config.models.main, provider, MAIN)
        self.encoder = encoder or OnnxEncoder(config.models.encoder, self._library)
        self.reader = reader
        self._may_read = config.models.reader.enabled and not encoder
        self._add_reader()
        self.triage = (
            self._built(config.models.triage, triage_provider, "models.triage") if config.models.triage else None
        )
        in_file = []
        for table in config.agents:
            with suppress(ConfigError):  # the roster reports it
                in_file.append(agent_settings(table, config.models.main))
        self.staff(in_file)

    def staff(self, agents: Iterable[AgentConfig]) -> None:
        """Agents with the same settings share one model, and none is loaded before it is needed."""
        agents = list(agents)
        self._has_agents = bool(agents)
        self._at_work = {a.model: a.name for a in reversed(agents) if a.model and a.model != self.main.config}
        for agent in agents:
            self.of(agent)
        self._space()

    def of(self, agent: AgentConfig) -> LanguageModel:
        if agent.model is None or agent.model == self.main.config:
            return self.main
        if agent.model not in self._of_agents:
            self._of_agents[agent.model] = model = self._model(agent.model)
            model.serve_under(self.hooks, "agents.model")
        model = self._of_agents[agent.model]
        model.on_use, model.before_call = self.main.on_use, self.main.before_call
        return model

    @property
    def loaders(self) -> list[Loader]:
        """In the order of `listings`."""
        models = (self.main, self.encoder, self.triage, self.reader, *(self._of_agents[c] for c in self._at_work))
        return [model.loader for model in (*models, *(each.fallback for each in self._roles.values())) if model]

    def report_to(self, on_progress: OnProgress) -> None:
        for loader in self.loaders:
            loader.on_progress = on_progress

    def candidate(self, config: ModelConfig) -> LanguageModel:
        """Not yet loaded, and not in use: it is for trials, and comes under the hooks only with `make_main`."""
        if config.provider == "llama-cpp":
            self._library.check_available(config)
        return self._model(config)

    def make_main(self, model: LanguageModel) -> None:
        if self.main.config in self._in_process:
            self._in_process.remove(self.main.config)
        if model.config.provider == "llama-cpp":
            self._in_process.append(model.config)
        self.main.take_over(model)
        self._add_reader()

    def start_with(self, config: ModelConfig) -> None:
        """In place of the file's main model, before that is loaded."""
        self.make_main(self._model(config))

    def check_available(self) -> None:
        standing_by = (model.config.fallback for model in (self.main, self.triage) if model)
        for config in (*self._in_process, *(each for each in standing_by if each and each.provider == "llama-cpp")):
            self._library.check_available(config)
        if isinstance(self.encoder, OnnxEncoder):
            self._library.check_available(self._config.models.encoder)

    @property
    def server_faults(self) -> list[str]:
        """The servers that are out of use, and the fallbacks that are in use."""
        return [fault for model in self._roles.values() for fault in model.server_faults]

    def listings(self) -> list[Listing]:
        encoder, reader = self._config.models.encoder, self._config.models.reader
        return [
            self._listing("main", self.main.config),
            Listing("encoder", "onnx", encoder.model, self._library.find_encoder(encoder)),
            *([self._listing("triage", self.triage.config)] if self.triage else []),
            *([Listing("reader", "onnx", reader.model, self._library.find_encoder(reader))] if self.reader else []),
            *(self._listing(name, config) for config, name in self._at_work.items()),
            *(self._listing(role, config) for role, config in self._fallbacks.items()),
        ]

    async def pull(self, on_progress: OnProgress) -> None:
        """Checks what is here, fetches what is missing or damaged, and asks again for a refused default."""
        await in_daemon_thread(lambda: self._pull_files(on_progress))
        for config in filter(
            None, (self.main.config, self._config.models.triage, *self._at_work, *self._fallbacks.values())
        ):
            if config.provider == "ollama" and not self._config.offline:
                from brain.models.providers.ollama import pull

                await pull(config, on_progress)

    async def close(self) -> None:
        for model in (self.main, self.triage, self.encoder, self.reader, *self._of_agents.values()):
            if model:
                await model.close()

    @property
    def _on_this_box(self) -> list[ModelConfig]:
        on_demand = (*self._at_work, *self._fallbacks.values())
        return [*self._in_process, *(config for config in on_demand if config.provider == "llama-cpp")]

    @property
    def _roles(self) -> dict[str, LanguageModel]:
        """By what its fallback is listed as."""
        of_agents = {f"{name}'s fallback": self._of_agents[config] for config, name in self._at_work.items()}
        return {"fallback": self.main, **({"triage fallback": self.triage} if self.triage else {}), **of_agents}

    @property
    def _fallbacks(self) -> dict[str, ModelConfig]:
        return {role: model.fallback.config for role, model in self._roles.items() if model.fallback}

    def _add_reader(self) -> None:
        if self.reader is None and self._may_read and self.main.config.is_small:
            self.reader = OnnxReader(self._config.models.reader, self._library)

    def _built(self, config: ModelConfig, provider: Provider | None, table: str) -> LanguageModel:
        if provider is None and config.provider == "llama-cpp":
            self._in_process.append(config)
        model = self._model(config, provider)
        model.serve_under(self.hooks, table)
        return model

    def _model(self, config: ModelConfig, provider: Provider | None = None) -> LanguageModel:
        fallback = LanguageModel(config.fallback, self._provider(config.fallback)) if config.fallback else None
        return LanguageModel(config, provider or self._provider(config), fallback)

    def _listing(self, role: str, config: ModelConfig) -> Listing:
        found = self._library.find_model(config) if config in self._on_this_box else None
        url = ", ".join(server_urls(config)) or None
        return Listing(role, config.provider, found.name if found else config.model, found, url)

    def _pull_files(self, on_progress: OnProgress) -> None:
        from brain.models.hub import HubRefused

        for listing in self.listings():
            if listing.installed:
                self._library.discard_damaged(listing.installed, on_progress)
        self._library.encoder(self._config.models.encoder, on_progress)
        for config in self._on_this_box:
            self._library.model(config, on_progress, retry_default=True)
        if self.reader:
            try:
                self._library.encoder(self._config.models.reader, on_progress)
            except (HubRefused, ModelMissing) as error:
                log.warning("%s Brain works without its reader, but misses more unprompted answers.", error)

    def _provider(self, config: ModelConfig) -> Provider:
        if config.provider == "llama-cpp":
            return LlamaCppProvider(config, self._library)
        for url in (urls := server_urls(config)):
            self._asked_spacing[url] = (
                config.spacing_seconds if config.spacing_seconds is not None else self._asked_spacing.get(url)
            )
            self.spacings.setdefault(url, Spacing())
        self._space()
        if urls[1:] or config.fallback:  # with somewhere else to go, a server's health is worth watching
            return ServerPool(config, self.spacings, self._calls)
        return ServerProvider(config, self.spacings[urls[0]])

    def _space(self) -> None:
        for url, spacing in self.spacings.items():
            asked = self._asked_spacing[url]
            spacing.least = WITH_AGENTS_SECONDS * self._has_agents if asked is None else asked
