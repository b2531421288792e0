"""What keeps memory true without anyone asking: retention, watched folders, and clearing what a deletion leaves."""

import asyncio
from pathlib import Path

from brain.core.clock import Clock
from brain.core.config import Config
from brain.engine.saved_steps import restart_unreadable
from brain.memory.facts import FactIndex
from brain.memory.folders import Folders
from brain.memory.retention import Retention
from brain.models.encoder import Encoder
from brain.models.loading import LoadState
from brain.store.store import Store

_RETENTION_SECONDS = 3600
_POLL_SECONDS = 30
_GATHER_SECONDS = 2.0  # deletions come in bursts, and emptying the log costs a sync


class Upkeep:
    def __init__(self, config: Config, store: Store, encoder: Encoder, home: Path, clock: Clock) -> None:
        self.retention = Retention(store, config.memory, clock)
        self.folders = Folders(store, config.documents, home, clock)
        self._config = config
        self._store = store
        self._encoder = encoder
        self._facts = FactIndex(store, encoder)
        self._clock = clock

    @property
    def faults(self) -> list[str]:
        return [*self.retention.faults, *self.folders.faults, *self._store.erasures.faults]

    async def apply_settings(self) -> None:
        """Before anything is read: a folder's scope may have narrowed, and messages may have expired."""
        await self.folders.apply_scopes()
        await self.retention.enforce()
        await restart_unreadable(self._store)

    async def watch_folders(self) -> None:
        while True:
            await self.folders.scan()
            await asyncio.sleep(self._config.documents.scan_seconds)

    async def run(self) -> None:
        keeping, enforced_at, lingering = self._store.keeping, self._clock.now(), False
        while True:
            if abs(self._clock.now() - enforced_at) >= _RETENTION_SECONDS:
                enforced_at = self._clock.now()
                lingering |= bool(await self.retention.enforce())
            await self._store.erasures.write_down()
            await keeping.purge(expired=False)
            if self._encoder.loader.state is LoadState.READY:
                await self._facts.embed()
            if lingering:
                await asyncio.sleep(_GATHER_SECONDS)
                lingering = not await self._store.db.empty_log()
            lingering |= await keeping.changed.wait(0 if lingering else _POLL_SECONDS)
