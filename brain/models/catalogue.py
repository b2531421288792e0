"""The models that a config asks for: built, listed and pulled."""

from dataclasses import dataclass

from brain.core.config import Config, ModelConfig
from brain.core.home import Home
from brain.core.ports import OnProgress
from brain.core.tasks import in_daemon_thread
from brain.models.chat import Provider
from brain.models.encoder import Encoder, OnnxEncoder
from brain.models.language_model import LanguageModel
from brain.models.library import Installed, Library
from brain.models.providers.llama_cpp import LlamaCppProvider
from brain.models.providers.server import ServerProvider, server_url


@dataclass(frozen=True)
class Listing:
    role: str
    provider: str
    model: str
    installed: Installed | None = None
    url: str | None = None  # set for a model that a server holds


class Models:
    def __init__(
        self, config: Config, home: Home, provider: Provider | None = None, encoder: Encoder | None = None
    ) -> None:
        self._config = config
        self._library = Library(home.models, config.offline, home.path)
        self._in_process = provider is None and config.models.main.provider == "llama-cpp"
        self.main = LanguageModel(config.models.main, provider or _provider(config.models.main, self._library))
        self.encoder = encoder or OnnxEncoder(config.models.encoder, self._library)

    def report_to(self, on_progress: OnProgress) -> None:
        self.main.loader.on_progress = self.encoder.loader.on_progress = on_progress

    def check_available(self) -> None:
        if self._in_process:
            self._library.check_available(self._config.models.main)
        if isinstance(self.encoder, OnnxEncoder):
            self._library.check_available(self._config.models.encoder)

    def listings(self) -> list[Listing]:
        main, encoder = self._config.models.main, self._config.models.encoder
        found = self._library.find_model(main) if self._in_process else None
        return [
            Listing("main", main.provider, found.name if found else main.model, found, server_url(main)),
            Listing("encoder", "onnx", encoder.model, self._library.find_encoder(encoder)),
        ]

    async def pull(self, on_progress: OnProgress) -> None:
        """Checks what is here, fetches what is missing or damaged, and asks again for a refused default."""
        main = self._config.models.main
        await in_daemon_thread(lambda: self._pull_files(on_progress))
        if main.provider == "ollama" and not self._config.offline:
            from brain.models.providers.ollama import pull

            await pull(main, on_progress)

    async def close(self) -> None:
        await self.main.close()
        await self.encoder.close()

    def _pull_files(self, on_progress: OnProgress) -> None:
        for listing in self.listings():
            if listing.installed:
                self._library.discard_damaged(listing.installed, on_progress)
        self._library.encoder(self._config.models.encoder, on_progress)
        if self._in_process:
            self._library.model(self._config.models.main, on_progress, retry_default=True)


def _provider(config: ModelConfig, library: Library) -> Provider:
    return LlamaCppProvider(config, library) if config.provider == "llama-cpp" else ServerProvider(config)
