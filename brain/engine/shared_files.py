"""Fetches and reads the files that people share."""

from brain.core.clock import Clock
from brain.core.errors import OutcomeUnknown, Refused, TryLater
from brain.core.values import MessageKey, SharedFile
from brain.engine.surfaces import Surfaces
from brain.memory.folders import passages_of
from brain.memory.reading.passages import OTHER_KIND, Unreadable, is_readable_kind
from brain.store.documents import Document
from brain.store.journal import Kind
from brain.store.store import Store

_POLL_SECONDS = 2.0
_TRIES = 8


class SharedFiles:
    def __init__(self, store: Store, surfaces: Surfaces, max_bytes: int, clock: Clock) -> None:
        self._store = store
        self._documents = store.documents
        self._surfaces = surfaces
        self._max_bytes = max_bytes
        self._clock = clock

    async def run(self) -> None:
        while True:
            if document := await self._documents.next_shared(self._surfaces.ready, self._clock.now()):
                await self._read(document)
            else:
                await self._documents.shared.wait(_POLL_SECONDS)

    async def _read(self, document: Document) -> None:
        passages, cause = [], ""
        try:
            if not is_readable_kind(document.name):
                raise Unreadable(OTHER_KIND)
            file = SharedFile(document.locator, document.name, document.url)
            data = await self._surfaces[document.origin].fetch(file, self._max_bytes)
            passages = await passages_of(document.name, data)
        except (Refused, Unreadable) as refusal:
            cause = str(refusal)
        except (TryLater, OutcomeUnknown) as fault:
            cause = str(fault)
            if document.attempts + 1 < _TRIES:
                pause = max(4.0**document.attempts, fault.seconds if isinstance(fault, TryLater) else 0)
                return await self._documents.put_off(document, self._clock.now() + pause, cause)
        await self._documents.save(document, passages, version=document.version, cause=cause)
        outcome = f"A shared file was not read, as {cause}." if cause else "A shared file was read."
        return await self._store.journal.record(Kind.SYSTEM, outcome, MessageKey(document.channel, ""))
