"""Whose view a command takes, from the names that an operator types; and the record of what they read."""

import re
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial

from brain.control.parts import Parts
from brain.core.audience import OPERATOR, Audience
from brain.core.errors import BrainError
from brain.core.mail import address_in, correspondent
from brain.core.text import MAX_MESSAGE_CHARS, clean
from brain.core.values import LOCAL, Message, MessageKey, Person, Room, RoomKind, Standing, key_in_link
from brain.memory.scopes import rooms_called
from brain.store.journal import Kind


@dataclass(frozen=True)
class Standpoint:
    audience: Callable[[], Awaitable[Audience]]
    channel: str | None = None
    person: Person | None = None


async def standpoint(parts: Parts, channel: str | None, user: str | None) -> Standpoint:
    person = None if user is None else await person_called(parts, user)
    if channel is not None:
        room = await room_called(parts, channel)
        audience = partial(parts.engine.surfaces.audience, room.id, person.id if person else None)
        return Standpoint(audience, room.id, person)
    if person:
        return Standpoint(partial(parts.store.directory.audience_of_dm, person), person=person)

    async def everything() -> Audience:
        return OPERATOR

    return Standpoint(everything)


async def room_called(parts: Parts, wanted: str) -> Room:
    rooms = await parts.store.directory.rooms()
    found = rooms_called(wanted, rooms)
    if len(found) > 1:
        raise BrainError(f"Several rooms are called {wanted}; give one of the ids {', '.join(r.id for r in found)}.")
    if not found:
        names = [room.name for room in rooms if room.surface != LOCAL]
        close = get_close_matches(wanted.strip().removeprefix("#").casefold(), names, n=1)
        raise BrainError(
            f"There is no channel {clean(wanted)}; "
            + (f"did you mean {close[0]}?" if close else "see `brain channels list`.")
        )
    return found[0]


async def message_called(parts: Parts, wanted: str) -> MessageKey | None:
    """By its link, or by its channel and ts."""
    if pair := re.fullmatch(r"(\S+?)[\s/:]+(\d+\.\d+)", wanted):
        known = await parts.store.directory.known_room(pair[1])
        return MessageKey((known or await room_called(parts, pair[1])).id, pair[2])
    return key_in_link(wanted)


async def key_of(parts: Parts, target: str) -> MessageKey:
    if key := await message_called(parts, bounded(target)):
        return key
    raise BrainError("That does not name a message; give its link, or its channel and ts.")


async def person_called(parts: Parts, wanted: str) -> Person:
    found = await parts.store.directory.people_called(clean(wanted).strip().removeprefix("@"))
    address = address_in(wanted)
    by_mail = correspondent(address) if address else Person(clean(wanted), "a correspondent", Standing.OUTSIDER)
    if not found and await parts.store.mail.is_known(by_mail.id):
        return by_mail
    if len(found) > 1:
        raise BrainError(f"Several people are called {wanted}; give one of the ids {', '.join(p.id for p in found)}.")
    if not found:
        raise BrainError(f"There is nobody called {clean(wanted)}; give their Slack id, or their display name.")
    return found[0]


async def audit(parts: Parts, command: str, messages: Iterable[Message]) -> dict[str, Room]:
    """Records that the operator has read private text, and returns the messages' rooms."""
    keys = [message.key for message in messages]
    rooms = {channel: await parts.store.directory.room(channel) for channel in {key.channel for key in keys}}
    await audit_keys(parts, command, [key for key in keys if rooms[key.channel].kind is not RoomKind.PUBLIC])
    return rooms


async def audit_keys(parts: Parts, command: str, private: list[MessageKey]) -> None:
    if private:
        await parts.store.journal.record(Kind.AUDIT, f"The operator read private text through {command}.", read=private)


def bounded(text: str) -> str:
    if len(text) > MAX_MESSAGE_CHARS:
        raise BrainError(f"That is over the limit of {MAX_MESSAGE_CHARS:,} characters; send a shorter part.")
    return clean(text).strip()
