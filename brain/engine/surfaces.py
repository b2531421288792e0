"""The surfaces that are switched on, and the audience checks that go through them."""

import zlib
from collections.abc import Collection, Iterable

from brain.core.audience import UNCHECKED, Audience, only
from brain.core.ports import Surface
from brain.core.values import Message
from brain.store.store import Store
from brain.store.turns import Read


class Surfaces:
    def __init__(self, store: Store, surfaces: Iterable[Surface]) -> None:
        self._store = store
        self._by_name = {surface.name: surface for surface in surfaces}

    def __getitem__(self, name: str) -> Surface:
        return self._by_name[name]

    @property
    def ready(self) -> list[str]:
        return [name for name, surface in self._by_name.items() if surface.ready]

    async def unverified(self, channels: Collection[str], with_members: Collection[str]) -> set[str]:
        """Refreshes these rooms, and returns those that failed. Where a surface is off, the store's word stands."""
        rooms = [await self._store.directory.room(channel) for channel in channels]
        failed: set[str] = set()
        for name, surface in self._by_name.items():
            if theirs := [room.id for room in rooms if room.surface == name]:
                failed |= set(theirs) - (await surface.verify(theirs, with_members) if surface.ready else set())
        return failed

    async def audience(self, channel: str, asker: str | None) -> Audience:
        if await self.unverified([channel], [channel]):
            return only(channel, UNCHECKED)
        return await self._store.directory.audience(channel, asker)

    async def still_readable(self, reads: Collection[Read], audience: Audience, *, unedited: bool) -> bool:
        """False once any of them has been deleted or put beyond the audience; or edited, if that is to count."""
        for read in reads:
            message = await self._store.messages.get(audience, read.key)
            if message is None or (unedited and as_read(message) != read):
                return False
        return True


def as_read(message: Message) -> Read:
    return Read(message.key, zlib.crc32(message.text.encode()))
