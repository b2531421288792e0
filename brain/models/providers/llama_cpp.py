"""A GGUF model in this process. Every use of it, tokenising aside, happens on its one thread."""

import asyncio
from collections.abc import Collection

from brain.core.config import ModelConfig
from brain.core.ports import OnProgress, Progress
from brain.core.tasks import in_daemon_thread, inference_thread, lower_thread_priority
from brain.models.chat import Odds, OnText, Output, Request
from brain.models.library import Library
from brain.models.providers.llama_stop import Stop


class LlamaCppProvider:
    def __init__(self, config: ModelConfig, library: Library) -> None:
        self._config = config
        self._library = library
        self._thread = inference_thread("llama-cpp")
        self._loaded = False
        self.name = config.model

    async def load(self, on_progress: OnProgress) -> None:
        if not self._loaded:
            await in_daemon_thread(lambda: self._open(on_progress))

    async def count_tokens(self, text: str) -> int:
        return await asyncio.to_thread(self._runner.count_tokens, text)

    async def count_step(self, request: Request) -> int:
        return await asyncio.to_thread(self._runner.count_step, request)

    async def generate(self, request: Request, on_text: OnText) -> Output:
        loop, stop = asyncio.get_running_loop(), Stop()

        def forward(piece: str) -> None:
            if not stop.is_set():
                loop.call_soon_threadsafe(on_text, piece)

        try:
            return await loop.run_in_executor(self._thread, self._runner.generate, request, forward, stop)
        finally:
            stop.set()

    async def odds_against(self, request: Request, openings: Collection[str]) -> Odds | None:
        loop, stop = asyncio.get_running_loop(), Stop()
        try:
            return await loop.run_in_executor(self._thread, self._runner.odds_against, request, openings, stop)
        finally:
            stop.set()

    async def close(self) -> None:
        if self._loaded:
            self._loaded = False
            await asyncio.get_running_loop().run_in_executor(self._thread, self._runner.close)
        self._thread.shutdown(wait=False)

    def _open(self, on_progress: OnProgress) -> None:
        lower_thread_priority()
        installed = self._library.model(self._config, on_progress)
        on_progress(Progress(f"Loading {installed.name}"))
        from brain.models.providers.llama_runner import LlamaRunner

        self._runner = LlamaRunner(installed.path, self._config)
        self.name, self._loaded = installed.name, True
