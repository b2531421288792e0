"""The rooms that are marked local only, and whether a model call would carry their words."""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from brain.core.agents import DMS
from brain.core.audience import Audience
from brain.core.clock import DAY
from brain.core.errors import StoreError
from brain.core.mail import as_mail_room
from brain.core.metering import account
from brain.core.text import clean, one_line, shorten
from brain.core.values import LOCAL, Room, RoomKind
from brain.memory.scopes import is_personal, personal_room
from brain.models import errand
from brain.store.state import value_in
from brain.store.store import Store

_PINS = "models.local_only"  # by mark: the ids of all the rooms, or people, that it has ever matched
_NUMBERS = "models.local_only.numbers"  # by such a room's id: its number, which outlives a change of id
_LOOK_SECONDS = 1.0


class LocalRooms:
    def __init__(self, store: Store, marks: Collection[str] = ()) -> None:
        self._store, self._directory = store, store.directory
        self._marks = list(dict.fromkeys(mark.strip().casefold() for mark in marks))
        self._pins: dict[str, list[str]] = {}
        self._stamp: int | None = None

    async def run(self) -> None:
        """A name has to be pinned to its room before that is renamed."""
        while True:
            await self.pin()
            await asyncio.sleep(_LOOK_SECONDS if self._marks else DAY)

    async def among(self, channels: Collection[str]) -> set[str]:
        """A room that Brain knows too little of to tell counts as marked."""
        if not self._marks:
            return set()
        marked, rooms = await self._marked(), {room.id: room for room in await self._directory.rooms()}
        doubtful = {each for each in channels if not as_mail_room(each) and await self._is_in_doubt(rooms.get(each))}
        mail = {each for each in channels if as_mail_room(each) and DMS in self._marks}
        return marked.intersection(channels) | doubtful | mail

    async def left_out_of(self, audience: Audience) -> Audience:
        """What a remote model may be shown of it."""
        if not self._marks:
            return audience
        if audience.unrestricted:
            every = frozenset(room.id for room in await self._directory.rooms())
            audience = replace(audience, rooms=every, unrestricted=False, is_operators=True)
        return audience.without(await self.among(audience.rooms))

    async def bar(self) -> str | None:
        """Why the current errand's prompts may reach no remote model."""
        if not self._marks:
            return None
        work, whose, provenance = errand.current.get() or errand.undeclared(), account.get(), self._store.provenance
        rooms = {*work.rooms, *(message.channel for message in work.read), whose.channel if whose else ""} - {""}
        if not (rooms or work.is_declared):
            return "nothing says whose words the prompt has"
        if work.turn is not None:
            rooms |= await provenance.rooms_of_turn(work.turn)
        if posts := [message.key for message in work.read if message.own]:
            rooms = rooms.union(*(await provenance.rooms_of_posts(posts)).values())
        return "the prompt has words of a local-only room" if await self.among(rooms) else None

    async def faults(self) -> list[str]:
        pins = await self.pin()
        return [
            f"In models.local_only, {'nobody' if mark.startswith('@') else 'no room'} is called {_shown(mark)}, "
            "so that marks nothing yet; correct it, or give the id."
            for mark in self._marks
            if mark != DMS and not pins.get(mark)
        ]

    async def notes(self) -> list[str]:
        pins, rooms = await self.pin(), {room.id: room for room in await self._directory.rooms()}
        return [
            f"{rooms[id_].label} is local only, as it was once {_shown(mark)}."
            for mark, ids in pins.items()
            for id_ in ids
            if id_ in rooms and not _matches(mark, rooms[id_])
        ]

    async def pin(self) -> dict[str, list[str]]:
        """A mark stays on all that it has matched, for as long as it is in the file."""
        stamp, pins = await self._directory.rooms_stamp(), dict(self._pins)
        if stamp != self._stamp:
            stored, rooms = await self._store.state.get(_PINS) or {}, await self._directory.rooms()
            numbers = await self._store.state.get(_NUMBERS) or {}
            for mark in self._marks:
                ids = {*stored.get(mark, ()), *pins.get(mark, ()), *(r.id for r in rooms if _matches(mark, r))}
                moved = [await self._directory.numbered(numbers[id_]) for id_ in ids if id_ in numbers]
                pins[mark] = sorted(ids.union(filter(None, moved)))
        for mark in (mark for mark in self._marks if mark.startswith("@")):
            people = await self._directory.people_called(mark[1:].strip())
            pins[mark] = sorted({*pins.get(mark, ()), *(person.id for person in people)})
        if stamp != self._stamp or pins != self._pins:
            self._pins = pins
            with suppress(StoreError):  # they hold meanwhile, and the next look tries again
                self._stamp = None
                await self._keep(pins)
                self._stamp = stamp
        return pins

    async def _keep(self, pins: dict[str, list[str]]) -> None:
        state = self._store.state
        if pins != (await state.get(_PINS) or {}):
            numbers = {id_: await self._directory.number_of(id_) for ids in pins.values() for id_ in ids}
            async with self._store.transaction():
                await state.set(_PINS, pins)
                await state.set(_NUMBERS, {id_: number for id_, number in numbers.items() if number is not None})

    async def _marked(self) -> set[str]:
        pins, rooms, marked = await self.pin(), await self._directory.rooms(), set[str]()
        for mark, ids in pins.items():
            if mark.startswith("@"):
                theirs = set[str]().union(*[await self._directory.rooms_of(person) for person in ids])
                marked |= {room.id for room in rooms if room.kind is RoomKind.DM and room.id in theirs}
                marked |= set(map(personal_room, ids))
            else:
                marked |= set(ids)
        if DMS in self._marks:
            marked |= {r.id for r in rooms if r.kind in (RoomKind.DM, RoomKind.GROUP_DM) or is_personal(r)}
        return marked

    async def _is_in_doubt(self, room: Room | None) -> bool:
        if room is None or (room.kind is RoomKind.UNKNOWN and room.surface != LOCAL):
            return True
        by_person = room.kind is RoomKind.DM and any(mark.startswith("@") for mark in self._marks)
        return by_person and not await self._directory.members(room.id)


def marks_as_pinned(marks: Collection[str], database: Path) -> tuple[str, ...]:
    """With the ids that they have come to stand for, for a replay, which has a store of its own."""
    pins, wanted = value_in(database, _PINS) or {}, {mark.strip().casefold() for mark in marks}
    ids = ["@" * mark.startswith("@") + id_ for mark in wanted for id_ in pins.get(mark, ())]
    return (*marks, *ids)


def _matches(mark: str, room: Room) -> bool:
    """On any surface, since marking too much is the lesser harm."""
    if mark == DMS or mark.startswith("@"):
        return False
    name = mark.removeprefix("#").strip()
    is_shelf = room.surface == LOCAL and room.id == f"local-{mark.replace('organization', 'organisation')}"
    return is_shelf or name == room.id.casefold() or (room.kind is not RoomKind.DM and name == room.name.casefold())


def _shown(mark: str) -> str:
    return shorten(one_line(clean(mark)), 80)
