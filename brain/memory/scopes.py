"""The room that a scope, as an operator writes it, stands for."""

from collections.abc import Sequence

from brain.core.config import OPERATOR_SCOPE, ORGANISATION_SCOPE
from brain.core.errors import BrainError
from brain.core.values import LOCAL, SLACK, Room, RoomKind
from brain.store.store import Store

ORGANISATION = Room("local-organisation", "the organisation's shelf", RoomKind.PUBLIC, LOCAL)
OPERATORS = Room("local-operator", "the operator's shelf", RoomKind.UNKNOWN, LOCAL)

_PERSONAL = "local-person-"


class UnknownScope(BrainError):
    pass


def personal_room(person: str) -> str:
    return _PERSONAL + person


def is_personal(room: Room) -> bool:
    return room.id.startswith(_PERSONAL)


def scope_of(room: Room) -> str:
    """Who may read what is drawn from this room, as the room is now."""
    if room.kind is RoomKind.PUBLIC and not room.shared:
        return "organisation"
    if room.kind is RoomKind.DM or is_personal(room):
        return "person"
    return "operator" if room.id == OPERATORS.id else "room"


def rooms_called(wanted: str, rooms: Sequence[Room]) -> list[Room]:
    """By id, or else by name. Slack's room beats one of the built-in chat's with the same name."""
    name, rooms = wanted.strip().removeprefix("#").strip().casefold(), [r for r in rooms if r.surface != LOCAL]
    found = [r for r in rooms if r.id.casefold() == name] or [r for r in rooms if name and r.name.casefold() == name]
    return [room for room in found if room.surface == SLACK] or found


class Scopes:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._directory = store.directory

    async def room_for(self, scope: str, *, pinned: bool = True) -> str:
        """A pinned name goes on meaning what it first did, so that nobody gains a folder by taking a name."""
        if scope in (ORGANISATION_SCOPE, OPERATOR_SCOPE):
            return await self._shelf(ORGANISATION if scope == ORGANISATION_SCOPE else OPERATORS)
        key = f"scope.{scope.casefold()}"
        number = await self._store.state.get(key) if pinned else None
        if number is None:
            channel = await (self._personal(scope[1:]) if scope.startswith("@") else self._named(scope))
            if pinned:
                await self._store.state.set(key, await self._directory.number_of(channel))
            return channel
        if found := await self._directory.numbered(number):
            return found
        raise UnknownScope(f"the room that {scope} stood for has gone; name another by its id")

    async def _named(self, scope: str) -> str:
        found = rooms_called(scope, await self._directory.rooms())
        if len(found) != 1:
            raise UnknownScope(f"{'several channels are' if found else 'no channel is'} called {scope}")
        return found[0].id

    async def _personal(self, name: str) -> str:
        found = await self._directory.people_called(name.strip())
        if len(found) != 1:
            raise UnknownScope(f"{'several people are' if found else 'nobody is'} called {name}")
        (person,) = found
        return await self._shelf(
            Room(personal_room(person.id), f"{person.name}'s shelf", RoomKind.PRIVATE, LOCAL), person.id
        )

    async def _shelf(self, room: Room, *members: str) -> str:
        if await self._directory.known_room(room.id) is None:
            async with self._store.transaction():
                await self._directory.save_rooms([room])
                await self._directory.set_members(room.id, members)
        return room.id
