"""Loads a model once, in the background, and knows how that is going."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum

from brain.core.errors import ModelError, PromptTooLong
from brain.core.ports import OnProgress, Progress, no_progress
from brain.core.tasks import cancel_and_wait
from brain.core.text import one_line

log = logging.getLogger(__name__)

MAIN = "models.main"


class LoadState(StrEnum):
    IDLE = "not loaded"
    LOADING = "loading"
    READY = "ready"
    FAILED = "failed"


class Loader:
    def __init__(self, load: Callable[[OnProgress], Awaitable[None]]) -> None:
        self.state = LoadState.IDLE
        self.table = MAIN
        self.fault: str | None = None
        self.progress: Progress | None = None
        self.on_progress: OnProgress = no_progress  # may be called from any thread
        self._load = load
        self._task: asyncio.Task[None] | None = None

    async def ready(self) -> None:
        """Callers share one load, and one that gives up does not stop it. After a failure the next tries again."""
        if self.state is LoadState.READY:
            return
        if self._task is None or self._task.done():
            self.state = LoadState.LOADING
            self._task = asyncio.create_task(self._attempt())
        await asyncio.wait([self._task])
        if self.fault:
            raise ModelError(self.fault)
        if self.state is LoadState.LOADING:
            raise ModelError("The model was closed while it was loading.")

    def adopt(self, other: "Loader") -> None:
        """Another model has taken this one's place. Whoever waits goes on with that, or learns of its fault."""
        if self._task:
            self._task.cancel()
        self.state, self.fault, self.progress = other.state, other.fault, None

    @contextmanager
    def watching(self) -> Iterator[None]:
        """A failed call stands as the model's fault until one succeeds."""
        try:
            yield
        except PromptTooLong:
            raise
        except ModelError as error:
            self.state, self.fault = LoadState.FAILED, self.worded(error)
            raise type(error)(self.fault) from error

    def mended(self) -> None:
        """For a model that has been found to work again, with no call made."""
        if self.state is LoadState.FAILED:
            self.state, self.fault = LoadState.READY, None

    def worded(self, fault: ModelError | str) -> str:
        """A provider does not know which of the config's tables it was built from."""
        return str(fault).replace(f"{MAIN}.", f"{self.table}.")

    async def stop(self) -> None:
        if self._task:
            await cancel_and_wait(self._task)

    async def _attempt(self) -> None:
        try:
            await self._load(self._report)
        except ModelError as error:
            self.state, self.fault = LoadState.FAILED, self.worded(error)
        except Exception as error:  # native libraries and their bindings raise all sorts
            log.debug("A model failed to load.", exc_info=True)
            self.state = LoadState.FAILED
            self.fault = f"Could not load a model ({one_line(repr(error))}); check config.toml and BRAIN_MODELS."
        else:
            self.state, self.fault = LoadState.READY, None
        finally:
            self.progress = None
            self.on_progress(Progress(""))

    def _report(self, progress: Progress) -> None:
        if self.state is LoadState.LOADING:  # a download that was given up goes on in its thread
            self.progress = progress
            self.on_progress(progress)
