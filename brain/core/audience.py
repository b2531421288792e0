"""The audience rule: Brain uses only what everyone who can read its reply could read."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from brain.core.values import LOCAL, SLACK, Person, Room, RoomKind, Standing

UNCHECKED = "who reads this room could not be checked"

_PRIVATE_KINDS = (RoomKind.PRIVATE, RoomKind.GROUP_DM, RoomKind.DM)


@dataclass(frozen=True)
class Audience:
    """The rooms that a reply may draw on. Every read of history takes one."""

    rooms: frozenset[str]
    reason: str
    by_membership: frozenset[str] = frozenset()  # those of the rooms that are there because the reader is in them
    unrestricted: bool = False
    is_operators: bool = False  # the operator's view, less some rooms: no surface has a say in it

    def may_read(self, channel: str) -> bool:
        return self.unrestricted or channel in self.rooms

    def without(self, channels: Iterable[str]) -> "Audience":
        return replace(self, rooms=self.rooms - frozenset(channels))


OPERATOR = Audience(frozenset(), "the operator sees everything", unrestricted=True)


def only(channel: str, reason: str = "the room itself") -> Audience:
    return Audience(frozenset({channel}), reason)


def audience_of_mail(room: Room, rooms: Sequence[Room], *, has_memory: bool) -> Audience:
    """Anyone can write any address in From, so who a correspondent claims to be has no part in this."""
    if not has_memory:
        return only(room.id, "a mail is an outsider's words: its conversation only")
    public = {r.id for r in rooms if r.kind is RoomKind.PUBLIC and not r.shared}
    return Audience(frozenset({room.id, *public}), "the operator lets this mailbox use public channels")


def audience_of(
    room: Room, readers: Sequence[Person] | None, rooms: Sequence[Room], rooms_of_reader: Collection[str]
) -> Audience:
    """What a reply in `room` may draw on.

    `readers` is None when they could not be listed. `rooms_of_reader` counts only in a DM with one person.
    """
    if room.kind is RoomKind.UNKNOWN or readers is None:
        return only(room.id, UNCHECKED)
    if room.kind is RoomKind.DM and all(reader.deactivated for reader in readers):
        return only(room.id, "its reader has left")
    standings = {reader.standing for reader in readers}
    if room.shared or Standing.OUTSIDER in standings:
        return only(room.id, "someone from another organisation reads this room")

    personal = room.kind is RoomKind.DM and len(readers) == 1
    if Standing.GUEST in standings:
        if not personal:
            return only(room.id, "a guest reads this room")
        theirs = {r.id for r in rooms if r.id in rooms_of_reader and r.kind is not RoomKind.UNKNOWN}
        return Audience(frozenset({room.id, *theirs}), "a guest's DM: the rooms that they are in", frozenset(theirs))

    # Slack's people have no way into the built-in chat, so its channels are not public to them.
    surfaces = (SLACK, LOCAL, room.surface)
    public = {r.id for r in rooms if r.kind is RoomKind.PUBLIC and not r.shared and r.surface in surfaces}
    if not personal:
        return Audience(frozenset({room.id, *public}), "members only: public channels")
    theirs = {r.id for r in rooms if r.kind in _PRIVATE_KINDS and r.id in rooms_of_reader}
    return Audience(
        frozenset({room.id, *public, *theirs}), "a member's DM: public channels and their own", frozenset(theirs)
    )
