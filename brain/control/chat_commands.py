"""The chat's commands, each with the rights of the person who typed it."""

import re
from collections.abc import Awaitable, Callable

from brain.control.chat_api import COMMANDS, OPERATOR_COMMANDS
from brain.control.parts import Parts
from brain.core.config import Config
from brain.core.errors import BrainError
from brain.core.events import Clicked
from brain.core.ports import Command
from brain.core.rights import is_colleague
from brain.core.text import clean, one_line
from brain.core.tool_settings.guidance import channel_key
from brain.core.values import CHAT, Person, Room, RoomKind, Standing
from brain.engine.work.policy import bar_to_deciding
from brain.store.approvals import ApprovalState
from brain.store.journal import Kind
from brain.surfaces.chat.membership import Membership, require_member
from brain.surfaces.chat.seats import Seats
from brain.surfaces.chat.surface import channel_name

MAX_CHANNELS = 2000

_COMMAND_CHARS = 500


class ChatCommands:
    def __init__(self, parts: Parts, person: Person, room: Room) -> None:
        self._parts, self._person, self._room = parts, person, room
        self._membership = Membership(parts.store)
        self._seats = Seats(parts.config.chat, parts.store, parts.chat)

    async def answer(self, text: str) -> str:
        verb, _, rest = one_line(clean(text[:_COMMAND_CHARS])).partition(" ")
        plain: dict[str, Callable[[], Awaitable[str]]] = {
            "channels": self._channels,
            "who": self._who,
            "leave": self._leave,
            "stop": self._stop,
        }
        naming: dict[str, Callable[[str], Awaitable[str]]] = {
            "join": self._join,
            "new": self._new,
            "invite": self._invite,
            "remove": self._remove,
            "retire": self._retire,
            "approve": lambda id_: self._decide(id_, approves=True),
            "deny": lambda id_: self._decide(id_, approves=False),
        }
        if (verb := verb.lower()) in plain:
            if rest:
                raise BrainError(f"/{verb} takes nothing after it; /help lists the commands.")
            return await plain[verb]()
        if verb in naming:
            if not rest:
                raise BrainError(f"/{verb} needs a name or an id after it; /help lists the commands.")
            return await naming[verb](rest)
        return await self._parts.engine.slash.answer(Command(text, self._person.id, self._room.id)) or self._help()

    def _help(self) -> str:
        offered = COMMANDS if is_colleague(self._person.id) else COMMANDS | OPERATOR_COMMANDS
        return "\n".join(f"{usage}: {does}." for usage, does in offered.items())

    async def _channels(self) -> str:
        theirs = await self._parts.chat.rooms(self._person)
        public = await self._membership.public(self._person)
        return "\n".join(room.label + (" (you are in it)" if room in theirs else "") for room in public)

    async def _who(self) -> str:
        people, operator = await self._membership.people_in(self._room), await self._parts.chat.user()
        if self._room.kind is RoomKind.PUBLIC and operator not in people:
            people.append(operator)
        return "\n".join(each.name + (" (guest)" if each.standing is Standing.GUEST else "") for each in people)

    async def _join(self, name: str) -> str:
        return f"You are in {(await self._membership.join(self._person, name)).label}."

    async def _leave(self) -> str:
        await self._membership.leave(self._person, self._room)
        return f"You have left {self._room.label}."

    async def _new(self, words: str) -> str:
        name, private = re.subn(r"\s(?:--)?private$", "", words, flags=re.IGNORECASE)
        room = await make_channel(self._parts, self._person, name, private=bool(private))
        return f"Made {room.label}{', which is private' if private else ''}."

    async def _invite(self, name: str) -> str:
        require_member(self._person, "invite anyone")
        if self._room.kind is RoomKind.DM:
            raise BrainError("A DM is for one person and Brain; make a room for more with /new NAME private.")
        name, operator = name.removeprefix("@"), await self._parts.chat.user()
        invited = operator if name == operator.name else await self._seats.admit(name)
        if not await self._membership.invite(self._person, self._room, invited):
            return f"{invited.name} is in {self._room.label} already."
        narrowed = f" With a guest here, {self._parts.config.name} draws on this room alone."
        return f"{invited.name} is now in {self._room.label}.{narrowed if invited.standing is Standing.GUEST else ''}"

    async def _remove(self, name: str) -> str:
        removed = await self._membership.remove(self._person, self._room, name.removeprefix("@"))
        return f"{removed.name} is no longer in {self._room.label}."

    async def _retire(self, name: str) -> str:
        if is_colleague(self._person.id):
            raise BrainError("Only the operator can retire an account.")
        if not await self._seats.retire(name := name.removeprefix("@")):
            raise BrainError(f"The account {name} has no place in the chat; give the name that it logs in with.")
        return f"Retired {name}. Whoever uses that account from now on starts with an empty DM."

    async def _stop(self) -> str:
        """As a message, so that the room sees why the turn ended."""
        if all(turn.user != self._person.id for turn in await self._parts.store.turns.unfinished_in(self._room.id)):
            raise BrainError("No request of yours is running in this room.")
        await self._parts.chat.send(self._person, self._room.id, f"@{self._parts.config.name} stop")
        return "Stopping."

    async def _decide(self, id_: str, *, approves: bool) -> str:
        store, approvals, person = self._parts.store, self._parts.engine.approvals, self._person
        await approvals.expire()
        approval = await store.approvals.get(id_.lower())
        if approval is None or approval.turn.question.channel != self._room.id:
            raise BrainError("This room has no request with that id; copy it from the card.")
        if approval.state is not ApprovalState.WAITING:
            raise BrainError(f"That is settled already. {(await approvals.card(approval)).outcome}")
        if not is_colleague(person.id):
            await approvals.decide_as_operator(approval.id, approves)
        elif bar := bar_to_deciding(person, approval, self._parts.config, approves=approves):
            reason = f"Someone who may not decide tried to, for {approval.proposal.tool}."
            await store.journal.record(Kind.AUDIT, reason, approval.turn.question, user=person.id)
            raise BrainError(f"{bar} The request stays open.")
        else:
            await approvals.clicked(CHAT, Clicked(approval.id, approves, person.id, self._room.id))
        return (await approvals.card(await store.approvals.get(approval.id) or approval)).outcome


async def make_channel(parts: Parts, person: Person, name: str, *, private: bool = False) -> Room:
    """Settings give apps, rules and folders to a room by its name, so a colleague cannot take one that they use."""
    if is_colleague(person.id):
        require_member(person, "make a channel")
        name, rooms = channel_name(name), await parts.store.directory.rooms()
        if name.casefold() in {each.casefold() for room in rooms for each in (room.name, room.id)}:
            raise BrainError(f"There is already a channel called #{name}; choose another name.")
        if name.casefold() in _named_in(parts.config):
            raise BrainError(f"Brain's settings name #{name}, so only the operator can make it; choose another name.")
        if sum(room.surface == CHAT and room.kind is not RoomKind.DM for room in rooms) >= MAX_CHANNELS:
            raise BrainError(f"The chat has reached its limit of {MAX_CHANNELS:,} channels; use one of them.")
    return await parts.chat.open_channel(name, [person.id], private=private)


def _named_in(config: Config) -> set[str]:
    names = [*config.triage.channels, *config.instructions.channels, *config.memory.retention]
    names += [folder.scope for folder in config.documents.folders if folder.scope.startswith("#")]
    names += [name for rule in config.tools.rules for name in rule.rooms]
    for table in (*config.mcp.values(), *config.agents):
        for rooms in (value for key, value in table.items() if key.lower() == "rooms"):
            names += map(str, rooms) if isinstance(rooms, list | tuple) else str(rooms).split(",")
    return {channel_key(name).removeprefix("chat-room-") for name in names}
