"""Puts the figures of every model call on record, a moment after it, so that no call waits for the store."""

import asyncio
from collections import deque

from brain.core.clock import Clock
from brain.core.metering import Account, Use, account
from brain.core.tasks import Bell
from brain.core.values import MessageKey
from brain.models.catalogue import Models
from brain.store.journal import NOWHERE, Kind
from brain.store.store import Store

_UNWRITTEN_AT_MOST = 10_000
_GATHER_SECONDS = 1.0


class Meter:
    def __init__(self, store: Store, models: Models, clock: Clock) -> None:
        self.calls = 0
        self._store, self._clock = store, clock
        self._unwritten: deque[tuple[float, Use, Account]] = deque(maxlen=_UNWRITTEN_AT_MOST)
        self._reasons: deque[tuple[str, MessageKey]] = deque(maxlen=_UNWRITTEN_AT_MOST)  # of failovers and fallbacks
        self._used = Bell()
        models.hooks.record = self._note_reason
        for model in filter(None, (models.main, models.triage)):
            model.on_use = self._note

    async def run(self) -> None:
        while True:
            await self._used.wait()
            await asyncio.sleep(_GATHER_SECONDS)
            await self.flush()

    async def flush(self) -> None:
        if self._unwritten or self._reasons:
            async with self._store.transaction():
                while self._reasons:
                    await self._store.journal.record(Kind.SYSTEM, *self._reasons.popleft())
                uses = list(self._unwritten)
                self._unwritten.clear()
                await self._store.model_calls.add(
                    [use[:2] for use in uses], self._clock.now(), [use[2] for use in uses]
                )

    def _note_reason(self, sentence: str, about: MessageKey | None) -> None:
        self._reasons.append((sentence, about or NOWHERE))
        self._used.ring()

    def _note(self, use: Use) -> None:
        self._unwritten.append((self._clock.now(), use, account.get() or Account()))
        self.calls += 1
        self._used.ring()
