"""The local sentence encoder: text in, unit vectors out."""

import asyncio
import hashlib
import threading
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from brain.core.config import EncoderConfig
from brain.core.ports import OnProgress
from brain.core.tasks import cancel_and_wait, in_daemon_thread, inference_thread, usable_cores
from brain.models.library import Library
from brain.models.loading import Loader
from brain.models.onnx_model import OnnxModel

Vectors = NDArray[np.float32]

MAX_TOKENS = 256
_MAX_CHARS = MAX_TOKENS * 12
_KEPT_VECTORS, _MOST_TEXTS_KEPT_AT_ONCE = 2048, 200  # an import would only push the others out
_TOKENS_A_BATCH = 256  # small enough to stay in cache
_MOST_THREADS = 8


class Encoder(Protocol):
    loader: Loader

    @property
    def space(self) -> str:
        """Names the vector space. Vectors from different spaces are never compared."""

    async def encode(self, texts: Sequence[str]) -> Vectors: ...

    async def close(self) -> None: ...


class OnnxEncoder:
    _model: OnnxModel

    def __init__(self, config: EncoderConfig, library: Library) -> None:
        self.loader = Loader(self._load)
        self._config = config
        self._library = library
        # Each batch has one thread. Threads that share a batch wait for each other, which on a busy box is slow.
        self._cores = min(usable_cores(), _MOST_THREADS)
        self._threads = inference_thread("encoder", self._cores)
        self._tokenising = threading.Lock()
        self._latest: dict[bytes, Vectors] = {}
        self._under_way: dict[bytes, asyncio.Task[dict[bytes, Vectors]]] = {}

    @property
    def space(self) -> str:
        return f"{self._config.model}/{self._config.file}"

    async def encode(self, texts: Sequence[str]) -> Vectors:
        """Triage, recall, the index and the check of evidence each want the same texts, so the latest are kept."""
        if not 0 < len(texts) <= _MOST_TEXTS_KEPT_AT_ONCE:
            return await self._encode(texts)
        keys = list(map(_key, texts))
        found = {key: self._latest.pop(key) for key in keys if key in self._latest}
        self._latest |= found
        missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in found}
        under_way = {self._under_way[key] for key in missing if key in self._under_way}
        if new := {key: text for key, text in missing.items() if key not in self._under_way}:
            under_way.add(task := asyncio.create_task(self._encode_and_keep(new)))
            task.add_done_callback(lambda task: task.cancelled() or task.exception())  # its callers may have left
            self._under_way |= dict.fromkeys(new, task)
        for task in under_way:
            found |= await asyncio.shield(task)
        return np.array([found[key] for key in keys])

    async def _encode_and_keep(self, texts: dict[bytes, str]) -> dict[bytes, Vectors]:
        try:
            vectors = await self._encode(list(texts.values()))
        finally:
            for key in texts:
                del self._under_way[key]
        found = dict(zip(texts, map(np.copy, vectors), strict=True))
        self._latest |= found
        for key in list(islice(self._latest, max(0, len(self._latest) - _KEPT_VECTORS))):
            del self._latest[key]
        return found

    async def _encode(self, texts: Sequence[str]) -> Vectors:
        await self.loader.ready()
        loop = asyncio.get_running_loop()
        if len(texts) == 1:
            return await loop.run_in_executor(self._threads, lambda: self._run(self._tokenise(texts)))
        tokens = await loop.run_in_executor(self._threads, self._tokenise, texts)
        order = sorted(range(len(texts)), key=lambda index: len(tokens[index]))
        lanes = asyncio.Semaphore(self._cores)

        async def run(batch: list[list[int]]) -> Vectors:
            async with lanes:  # so that a question gets its turn between batches
                return await loop.run_in_executor(self._threads, self._run, batch)

        tasks = [asyncio.create_task(run(batch)) for batch in _batches([tokens[index] for index in order])]
        try:
            parts = await asyncio.gather(*tasks)
        finally:
            await cancel_and_wait(*tasks)
        return np.concatenate(parts)[np.argsort(order)] if parts else np.empty((0, 0), np.float32)

    async def close(self) -> None:
        await cancel_and_wait(*set(self._under_way.values()))
        await self.loader.stop()
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def _load(self, on_progress: OnProgress) -> None:
        installed = await in_daemon_thread(lambda: self._library.encoder(self._config, on_progress))
        self._model = await asyncio.get_running_loop().run_in_executor(
            self._threads, OnnxModel, "encoder", installed.path, self._config.file, MAX_TOKENS
        )

    def _tokenise(self, texts: Sequence[str]) -> list[list[int]]:
        with self._tokenising:
            return [self._model.tokenizer.encode(text[:_MAX_CHARS]).ids for text in texts]

    def _run(self, batch: list[list[int]]) -> Vectors:
        hidden = self._model.run(batch)
        pooled = hidden.sum(axis=1) if hidden.ndim == 3 else hidden
        vectors: Vectors = pooled / np.maximum(np.linalg.norm(pooled, axis=1, keepdims=True), 1e-9)
        return vectors.astype(np.float32, copy=False)


def _key(text: str) -> bytes:
    return hashlib.blake2b(text[:_MAX_CHARS].encode(errors="replace"), digest_size=16).digest()


def _batches(shortest_first: list[list[int]]) -> Iterator[list[list[int]]]:
    batch: list[list[int]] = []
    for tokens in shortest_first:
        if batch and (len(batch) + 1) * len(tokens) > _TOKENS_A_BATCH:
            yield batch
            batch = []
        batch.append(tokens)
    if batch:
        yield batch
