"""The surfaces that are switched on, and the audience checks that go through them."""

import zlib
from collections.abc import Awaitable, Callable, Collection, Iterable
from typing import TypeVar
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from tzlocal import get_localzone_name

from brain.core.audience import OPERATOR, UNCHECKED, Audience, only
from brain.core.ports import Action, Surface
from brain.core.values import OPERATOR_ID, Message, Reply
from brain.engine.local_only import LocalRooms
from brain.store.outbox import Purpose
from brain.store.store import Store
from brain.store.turns import Read, Turn
from brain.tools.action import Caller

T = TypeVar("T")

_RECHECKS = 4


class Surfaces:
    def __init__(self, store: Store, surfaces: Iterable[Surface], local_only: Collection[str] = ()) -> None:
        self.local_only = LocalRooms(store, local_only)
        self._store = store
        self._by_name = {surface.name: surface for surface in surfaces}

    def __getitem__(self, name: str) -> Surface:
        return self._by_name[name]

    def __contains__(self, name: str) -> bool:
        return name in self._by_name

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

    async def read_checked(
        self,
        audience_now: Callable[[], Awaitable[Audience]],
        here: str | None,
        read: Callable[[Audience], Awaitable[tuple[T, set[str]]]],
    ) -> tuple[T, bool]:
        """What `read` gives once every room that it drew on has been checked with its surface.

        Also says whether some room was left out only because it could not be checked.
        """
        checked: set[str] = {here} if here else set()
        doubtful: set[str] = set()
        audience = await audience_now()
        for _ in range(_RECHECKS):
            found, rooms = await read(audience)
            if audience.unrestricted or audience.is_operators:
                return found, False
            doubtful |= await self.unverified(rooms - checked, audience.by_membership)
            checked |= rooms
            before, audience = audience, (await audience_now()).without(doubtful)
            if audience == before:
                return found, bool(doubtful) or audience.reason == UNCHECKED
        return (await read(audience.without(audience.rooms - checked)))[0], True

    async def whisper(self, turn: Turn, user: str, text: str) -> None:
        """To one person alone, in the turn's thread."""
        for body in self[turn.surface].render(Reply(text)):
            await self._store.outbox.add(turn, Purpose.SIGNAL, Action.WHISPER, body | {"to": user})

    async def zone_of(self, surface: str, user: str, rooms_zone: str = "") -> str:
        """Their profile's, or else the room's, or else the box's."""
        try:
            theirs = await self[surface].time_zone(user) if surface else None
            return str(ZoneInfo(theirs or rooms_zone or get_localzone_name() or "UTC"))
        except (ZoneInfoNotFoundError, ValueError):
            return "UTC"

    async def zone_for(self, caller: Caller) -> str:
        is_known = caller.room is not None and caller.room.surface in self.ready and caller.person.id != OPERATOR_ID
        return await self.zone_of(caller.room.surface if caller.room and is_known else "", caller.person.id)

    async def unchanged(self, reads: Collection[Read]) -> bool:
        return await self.still_readable(reads, OPERATOR, unedited=True)

    async def still_readable(self, reads: Collection[Read], audience: Audience, *, unedited: bool) -> bool:
        """False once any of them has been deleted or put beyond the audience; or edited, if that is to count."""
        for read in reads:
            message = await self._store.messages.get(audience, read.key)
            if message is None or (unedited and as_read(message) != read):
                return False
        return True


def as_read(message: Message) -> Read:
    return Read(message.key, zlib.crc32(message.text.encode()))
