"""Who is in which of the chat's channels, and who may change that."""

from brain.core.errors import BrainError
from brain.core.rights import is_colleague
from brain.core.values import CHAT, MessageKey, Person, Room, RoomKind, Standing
from brain.store.journal import Kind
from brain.store.store import Store
from brain.surfaces.chat.surface import channel_name


class Membership:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._directory = store.directory

    async def public(self, person: Person) -> list[Room]:
        require_member(person, "look for channels")
        return [room for room in await self._directory.rooms() if room.surface == CHAT and room.kind is RoomKind.PUBLIC]

    async def people_in(self, room: Room) -> list[Person]:
        people = await self._directory.people(await self._directory.members(room.id) or ())
        return sorted((each for each in people.values() if not each.deactivated), key=lambda each: each.name.casefold())

    async def join(self, person: Person, wanted: str) -> Room:
        require_member(person, "join a channel uninvited")
        name = channel_name(wanted)
        room = next((room for room in await self.public(person) if name in (room.name, room.id)), None)
        if room is None:
            raise BrainError(f"There is no public channel #{name}; a private one takes an invitation.")
        await self._add(room, person, f"{person.name} joined.")
        return room

    async def invite(self, person: Person, room: Room, invited: Person) -> bool:
        """False if they were in it already."""
        if invited.standing is Standing.GUEST and room.kind is RoomKind.PUBLIC and is_colleague(person.id):
            raise BrainError(f"{invited.name} is a guest, and only the operator can invite one to a public channel.")
        return await self._add(room, invited, f"{person.name} invited {invited.name}.")

    async def leave(self, person: Person, room: Room) -> None:
        if room.kind is RoomKind.DM:
            raise BrainError("A DM cannot be left; say “forget everything I said” to empty it.")
        if room.kind is RoomKind.PUBLIC and not is_colleague(person.id):
            raise BrainError("The operator is in every public channel, and can leave only a private one.")
        await self._remove(room, person, f"{person.name} left.")

    async def remove(self, person: Person, room: Room, name: str) -> Person:
        if is_colleague(person.id):
            raise BrainError("Only the operator can remove someone from a channel.")
        found = next((each for each in await self.people_in(room) if each.name == name and is_colleague(each.id)), None)
        if found is None:
            raise BrainError(f"No colleague of that name is in {room.label}; /who lists them.")
        await self._remove(room, found, f"{person.name} removed {found.name}.")
        return found

    async def _add(self, room: Room, person: Person, reason: str) -> bool:
        async with self._store.transaction():
            if person.id in (await self._directory.members(room.id) or ()):
                return False
            await self._directory.add_member(room.id, person.id)
            await self._store.journal.record(Kind.SYSTEM, reason, MessageKey(room.id, ""), user=person.id)
        return True

    async def _remove(self, room: Room, person: Person, reason: str) -> None:
        async with self._store.transaction():
            await self._directory.remove_member(room.id, person.id)
            await self._store.journal.record(Kind.SYSTEM, reason, MessageKey(room.id, ""), user=person.id)


def require_member(person: Person, to: str) -> None:
    if person.standing is not Standing.MEMBER:
        raise BrainError(f"A guest cannot {to}; ask a member or the operator.")
