"""The operator's pause. Brain goes on reading; the courier, the gate and whatever starts a turn each look at it."""

from brain.engine.courier import Courier
from brain.engine.unprompted.investigator import Investigator
from brain.store.journal import Kind
from brain.store.store import Store


class Pausing:
    def __init__(self, store: Store, courier: Courier, investigator: Investigator) -> None:
        self._store, self._courier, self._investigator = store, courier, investigator

    async def pause(self, through: str) -> None:
        async with self._store.transaction():
            if not await self._store.pause.holds():
                await self._store.pause.begin()
                await self._store.journal.record(Kind.AUDIT, f"Paused through {through}.", paused=True)

    async def resume(self, through: str) -> int:
        """Returns how many unprompted posts and reactions were dropped as stale."""
        store = self._store
        if not await store.pause.holds():
            return 0
        dropped = await self._courier.drop_stale() + await self._investigator.drop_overtaken()
        async with store.transaction():
            await store.pause.end()
            await store.journal.record(Kind.AUDIT, f"Resumed through {through}.", paused=False, dropped=dropped)
        for waiting in (store.outbox, store.turns, store.investigations, store.jobs):
            waiting.changed.ring()
        return dropped
