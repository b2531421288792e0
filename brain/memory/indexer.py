"""Gives each stored message its vector. Keywords are indexed by the store as a message is saved."""

import asyncio
import logging
import time
from collections.abc import Callable

from brain.core.errors import BrainError
from brain.memory.pages import index_waiting
from brain.models.encoder import Encoder
from brain.store.journal import Kind
from brain.store.store import Store

log = logging.getLogger(__name__)

_LIVE_BATCH = 192  # among so many, those of like length pad each other little
_BULK_BATCH = 1024
_WARMING_SECONDS = 3
_GATHER_SECONDS = 0.1  # in a busy hour, messages then share a commit
_POLL_SECONDS = 5  # for what another process left unfinished


class Indexer:
    def __init__(self, store: Store, encoder: Encoder) -> None:
        self._store = store
        self._encoder = encoder

    async def run(self) -> None:
        await self.prepare()
        warm_at = 0.0
        while True:
            done = await self._step(_LIVE_BATCH)
            if time.monotonic() >= warm_at:
                await self._store.index.warm()
                warm_at = time.monotonic() + _WARMING_SECONDS
            if not done:
                await self._store.messages.changed.wait(_POLL_SECONDS)
            elif done < _LIVE_BATCH:
                await asyncio.sleep(_GATHER_SECONDS)

    async def prepare(self) -> None:
        await self._encoder.loader.ready()
        if await self._store.index.space() == self._encoder.space:
            return
        dimensions = (await self._encoder.encode(["size"])).shape[1]
        if await self._store.index.use_space(self._encoder.space, dimensions):
            notice = f"The encoder is now {self._encoder.space}; vectors are being rebuilt, and keywords still work."
            log.warning("%s", notice)
            await self._store.journal.record(Kind.SYSTEM, notice)

    async def rebuilding(self) -> bool:
        return await self._store.index.rebuilding()

    async def drain(self, on_done: Callable[[int], None] = lambda _: None) -> None:
        await self.prepare()
        while done := await self._step(_BULK_BATCH):
            on_done(done)

    async def _step(self, size: int) -> int:
        await index_waiting(self._store)
        batch = await self._store.index.backlog(size)
        if not batch:
            return 0
        present = {item.message_id: item.text for item in batch if item.text}
        vectors = await self._encoder.encode(list(present.values()))
        encoded = {id_: vector.tobytes() for id_, vector in zip(present, vectors, strict=True)}
        if not await self._store.index.save_vectors(self._encoder.space, batch, encoded):
            raise BrainError("Another Brain process on this home uses a different encoder; restart the older one.")
        return len(batch)
