"""The built-in chat as a `Surface`. It works with no network."""

import asyncio
import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from brain.core.cards import Card
from brain.core.errors import BrainError
from brain.core.events import Address, Event, MessageSeen, Reacted
from brain.core.ports import Outgoing, Payload
from brain.core.rights import is_colleague
from brain.core.text import MAX_MESSAGE_CHARS, clean, one_line, shorten
from brain.core.values import CHAT, Attachment, Message, MessageKey, Person, Reaction, Room, RoomKind
from brain.store.journal import Kind
from brain.surfaces.chat.writing import card_text, save_file
from brain.surfaces.stored import BRAIN_USER as BRAIN_USER
from brain.surfaces.stored import StoredSurface

OPERATOR = Person("chat-operator", "Operator")
GENERAL = "general"
FILES = "files"  # in the home

_USER_KEY = "chat.user"
_CHANNEL_NAME = re.compile(r"\w[\w-]{0,79}")


class ChatSurface(StoredSurface):
    name = CHAT

    async def user(self) -> Person:
        """Whom the person at the keyboard types as. Their first visit sets up #general and their DM."""
        id_ = await self._store.state.get(_USER_KEY)
        if id_ is None:
            async with self._store.transaction():
                await self.seat(OPERATOR)
                await self.open_channel(GENERAL, [OPERATOR.id])
            return OPERATOR
        return (await self._directory.people([id_]))[id_]

    async def seat(self, person: Person) -> None:
        await self.open_dm(person)
        await self._store.state.set(_USER_KEY, person.id)

    async def open_dm(self, person: Person) -> None:
        await self._directory.save_people([person])
        await self._open(Room(_dm_of(person.id), "", RoomKind.DM, CHAT, joined=True), [person.id])

    async def open_channel(self, name: str, members: Collection[str], *, private: bool = False) -> Room:
        name = channel_name(name)
        room = Room(channel_id(name), name, RoomKind.PRIVATE if private else RoomKind.PUBLIC, CHAT, joined=True)
        async with self._store.transaction():  # or the later of two makers would take over the earlier's room
            if await self._directory.known_room(room.id):
                raise BrainError(f"There is already a channel called #{name}; choose another name.")
            await self._open(room, members)
        return room

    async def rooms(self, person: Person) -> list[Room]:
        """Those that they are in. The operator counts as being in every public one."""
        theirs, everywhere = await self._directory.rooms_of(person.id), not is_colleague(person.id)
        rooms = (room for room in await self._directory.rooms() if room.surface == CHAT)
        visible = (room for room in rooms if room.id in theirs or (everywhere and room.kind is RoomKind.PUBLIC))
        return sorted(visible, key=lambda room: (room.kind is not RoomKind.DM, room.name))

    async def room_of(self, person: Person, channel: str) -> Room:
        """The error is the same whether or not there is such a room."""
        if room := next((room for room in await self.rooms(person) if room.id == channel), None):
            return room
        called = shorten(one_line(clean(channel[:200])), 100)
        raise BrainError(f"{person.name} is in no room of the built-in chat called {called}.")

    async def send(self, person: Person, channel: str, text: str, thread_ts: str | None = None) -> MessageKey:
        await self.room_of(person, channel)
        if not (text := clean(text).strip()) or len(text) > MAX_MESSAGE_CHARS:
            raise BrainError(f"A message is from 1 to {MAX_MESSAGE_CHARS:,} characters long.")
        if thread_ts and not await self._store.messages.is_known(MessageKey(channel, thread_ts)):
            raise BrainError("There is no such thread in that room.")
        ts = await self._next_ts()
        message = {"channel": channel, "ts": ts, "user": person.id, "author": person.name, "text": text}
        await self._store.inbox.put(CHAT, message | {"thread_ts": thread_ts})
        return MessageKey(channel, ts)

    async def set_reaction(self, person: Person, key: MessageKey, emoji: str, *, added: bool) -> None:
        if key.channel not in {room.id for room in await self.rooms(person)} or not await self._store.messages.is_known(
            key
        ):
            raise BrainError(f"There is no such message in a room that {person.name} is in.")
        await self._store.inbox.put(CHAT, {"key": key, "emoji": emoji, "user": person.id, "added": added})

    async def interpret(self, payload: Payload) -> Sequence[Event]:
        if "emoji" in payload:
            return [Reacted(Reaction(MessageKey(*payload["key"]), payload["emoji"], payload["user"]), payload["added"])]
        text = payload["text"]
        mention = re.compile(rf"(?<![\w.])@{re.escape(self._brain_name)}\b", re.IGNORECASE)
        for_brain, for_others = mention.search(text), re.search(r"(?<![\w.])@\w", mention.sub("", text))
        return [MessageSeen(Message(**payload), Address(text, bool(for_brain), bool(for_others)))]

    def render_card(self, card: Card) -> Payload:
        return {"text": card_text(card)}

    async def upload(self, outgoing: Outgoing, file: Attachment) -> None:
        path = await asyncio.to_thread(save_file, self._store.db.path.parent / FILES / outgoing.id, file)
        shared = any(map(is_colleague, await self._directory.members(outgoing.channel) or ()))
        copy = f" For a copy of your own, run `brain chat save {outgoing.id}`." if shared else ""
        await self._say(replace(outgoing, body={"text": f"Saved as `{path}`.{copy}"}))

    async def whisper(self, outgoing: Outgoing, user: str) -> None:
        """Their DM is the one place that is theirs alone. Someone who has never sat at the keyboard has none."""
        if room := await self._directory.known_room(_dm_of(user)):
            await self._say(replace(outgoing, channel=room.id, thread_ts=""))

    async def _say(self, outgoing: Outgoing) -> None:
        await self._store.messages.save(message := await self.post(outgoing))
        self._store.journal.announce(Kind.OUTBOX, "", message.key)

    async def _open(self, room: Room, members: Collection[str]) -> None:
        async with self._store.transaction():
            await self._directory.save_rooms([room])
            await self._directory.set_members(room.id, members)


def channel_name(typed: str) -> str:
    name = "-".join(typed.strip().removeprefix("#").lower().split())
    if not _CHANNEL_NAME.fullmatch(name):
        raise BrainError("A channel's name is up to 80 letters, digits and hyphens; choose another.")
    return name


def channel_id(name: str) -> str:
    return f"chat-room-{name}"


def _dm_of(user: str) -> str:
    return f"chat-dm-{user}"
