"""Who may use an app, and where."""

import re

from brain.core.tool_settings.apps import MEMBERS, AppConfig
from brain.core.values import Room, RoomKind
from brain.tools.action import Caller

_ROOM_ID = re.compile(r"[CGD][A-Z0-9]+")


def is_open(config: AppConfig) -> bool:
    """To anybody at all."""
    if config.people == () or config.rooms == ():
        return False
    return not config.preset or bool(config.people or config.rooms)


def is_confidential(config: AppConfig) -> bool:
    return bool(config.preset) or config.rooms is not None or not _is_for_all_members(config)


def may_use(config: AppConfig, caller: Caller) -> bool:
    if not is_open(config) or not caller.is_member or caller.person.is_bot:
        return False
    named = caller.person.id.lower() in (person.lower().removeprefix("@") for person in config.people or ())
    if not (named or caller.is_operator or _is_for_all_members(config)):
        return False
    if caller.room is None:
        return caller.is_operator or config.rooms is None
    if not (caller.members_only or config.guest_rooms):
        return False
    return config.rooms is None or any(_names(entry, caller.room) for entry in config.rooms)


def _is_for_all_members(config: AppConfig) -> bool:
    return config.people is None or MEMBERS in (person.lower() for person in config.people)


def _names(entry: str, room: Room) -> bool:
    if entry.lower() == room.id.lower():
        return True
    # Anyone can name a channel after another's id, and a DM bears a person's name.
    if _ROOM_ID.fullmatch(entry) or room.kind not in (RoomKind.PUBLIC, RoomKind.PRIVATE):
        return False
    return entry.removeprefix("#").casefold() == room.name.casefold()
