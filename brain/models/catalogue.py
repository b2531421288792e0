"""The models that a config asks for: built, listed and pulled."""

import logging
from dataclasses import dataclass

from brain.core.config import Config, ModelConfig
from brain.core.errors import ModelMissing
from brain.core.home import Home
from brain.core.ports import OnProgress
from brain.core.tasks import in_daemon_thread
from brain.models.chat import Provider
from brain.models.encoder import Encoder, OnnxEncoder
from brain.models.language_model import LanguageModel
from brain.models.library import Installed, Library
from brain.models.loading import MAIN, Loader
from brain.models.providers.llama_cpp import LlamaCppProvider
from brain.models.providers.server import ServerProvider, server_url
from brain.models.reader import OnnxReader, Reader

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Listing:
    role: str
    provider: str
    model: str
    installed: Installed | None = None
    url: str | None = None  # set for a model that a server holds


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
        self._in_process: list[ModelConfig] = []
        self.main = self._built(config.models.main, provider, MAIN)
        self.encoder = encoder or OnnxEncoder(config.models.encoder, self._library)
        self.reader = reader
        self._may_read = config.models.reader.enabled and not encoder
        self._add_reader()
        self.triage = (
            self._built(config.models.triage, triage_provider, "models.triage") if config.models.triage else None
        )

    @property
    def loaders(self) -> list[Loader]:
        """In the order of `listings`."""
        return [model.loader for model in (self.main, self.encoder, self.triage, self.reader) if model]

    def report_to(self, on_progress: OnProgress) -> None:
        for loader in self.loaders:
            loader.on_progress = on_progress

    def candidate(self, config: ModelConfig) -> LanguageModel:
        """Not yet loaded, and not in use."""
        if config.provider == "llama-cpp":
            self._library.check_available(config)
        return LanguageModel(config, _provider(config, self._library))

    def make_main(self, model: LanguageModel) -> None:
        if self.main.config in self._in_process:
            self._in_process.remove(self.main.config)
        if model.config.provider == "llama-cpp":
            self._in_process.append(model.config)
        self.main.take_over(model)
        self._add_reader()

    def start_with(self, config: ModelConfig) -> None:
        """In place of the file's main model, before that is loaded."""
        self.make_main(LanguageModel(config, _provider(config, self._library)))

    def check_available(self) -> None:
        for config in self._in_process:
            self._library.check_available(config)
        if isinstance(self.encoder, OnnxEncoder):
            self._library.check_available(self._config.models.encoder)

    def listings(self) -> list[Listing]:
        encoder, reader = self._config.models.encoder, self._config.models.reader
        return [
            self._listing("main", self.main.config),
            Listing("encoder", "onnx", encoder.model, self._library.find_encoder(encoder)),
            *([self._listing("triage", self.triage.config)] if self.triage else []),
            *([Listing("reader", "onnx", reader.model, self._library.find_encoder(reader))] if self.reader else []),
        ]

    async def pull(self, on_progress: OnProgress) -> None:
        """Checks what is here, fetches what is missing or damaged, and asks again for a refused default."""
        await in_daemon_thread(lambda: self._pull_files(on_progress))
        for model in filter(None, (self.main, self.triage)):
            if model.config.provider == "ollama" and not self._config.offline:
                from brain.models.providers.ollama import pull

                await pull(model.config, on_progress)

    async def close(self) -> None:
        for model in (self.main, self.triage, self.encoder, self.reader):
            if model:
                await model.close()

    def _add_reader(self) -> None:
        if self.reader is None and self._may_read and self.main.config.is_small:
            self.reader = OnnxReader(self._config.models.reader, self._library)

    def _built(self, config: ModelConfig, provider: Provider | None, table: str) -> LanguageModel:
        if provider is None and config.provider == "llama-cpp":
            self._in_process.append(config)
        model = LanguageModel(config, provider or _provider(config, self._library))
        model.loader.table = table
        return model

    def _listing(self, role: str, config: ModelConfig) -> Listing:
        found = self._library.find_model(config) if config in self._in_process else None
        return Listing(role, config.provider, found.name if found else config.model, found, server_url(config))

    def _pull_files(self, on_progress: OnProgress) -> None:
        from brain.models.hub import HubRefused

        for listing in self.listings():
            if listing.installed:
                self._library.discard_damaged(listing.installed, on_progress)
        self._library.encoder(self._config.models.encoder, on_progress)
        for config in self._in_process:
            self._library.model(config, on_progress, retry_default=True)
        if self.reader:
            try:
                self._library.encoder(self._config.models.reader, on_progress)
            except (HubRefused, ModelMissing) as error:
                log.warning("%s Brain works without its reader, but misses more unprompted answers.", error)


def _provider(config: ModelConfig, library: Library) -> Provider:
    return LlamaCppProvider(config, library) if config.provider == "llama-cpp" else ServerProvider(config)
