"""Keeps private text from the operator's screen until they ask for it, and records it when they do."""

from collections.abc import Iterable, Sequence

from brain.control.base_api import HIDDEN, MessageView
from brain.control.parts import Parts
from brain.control.standpoints import audit, audit_keys
from brain.control.views import message_view
from brain.core.audience import only
from brain.core.values import CHAT, Message, MessageKey, RoomKind
from brain.store.journal import Kind

NOTHING: MessageView = {"channel": "", "ts": "", "room": "", "author": "", "text": "", "file": None, "place": None}

_SAME_LOOK_SECONDS = 60


class Veil:
    """For one call. What is public shows, and so do the built-in rooms of the person at the keyboard."""

    def __init__(self, parts: Parts, *, reveal: bool = False) -> None:
        self._parts, self._reveal = parts, reveal
        self._open: dict[str, bool] = {}
        self._read: list[MessageKey] = []

    async def is_open(self, channel: str) -> bool:
        if channel not in self._open:
            directory = self._parts.store.directory
            room = await directory.room(channel)
            self._open[channel] = room.kind is RoomKind.PUBLIC or (
                room.surface == CHAT and (await self._parts.chat.user()).id in (await directory.members(channel) or ())
            )
        return self._open[channel]

    async def hides(self, about: MessageKey, drawn_from: Iterable[str] = (), *, private: bool = False) -> bool:
        """For text about this message that may repeat what was said in those rooms."""
        if not private and all([await self.is_open(channel) for channel in {about.channel, *drawn_from}]):
            return False
        if self._reveal:
            self._read.append(about)
        return not self._reveal

    async def view(self, message: Message) -> MessageView:
        store = self._parts.store
        view = message_view(message, await store.directory.room(message.channel))
        drawn_from = (await store.provenance.rooms_of_posts([message.key]))[message.key] if message.own else ()
        if not await self.hides(message.key, drawn_from):
            return view
        return {
            **view,
            "text": HIDDEN,
            "author": "" if message.in_file else message.author,
            "file": None,
            "place": None,
        }

    async def view_of(self, key: MessageKey) -> MessageView:
        """With no text if the message is not kept."""
        if not key.channel:
            return NOTHING
        if message := await self._parts.store.messages.get(only(key.channel), key):
            return await self.view(message)
        room = await self._parts.store.directory.room(key.channel)
        return {**NOTHING, "channel": key.channel, "ts": key.ts, "room": room.label}

    async def audit(self, command: str, *, refreshing: bool = False) -> None:
        """A view that keeps `refreshing` what it has revealed is recorded once a minute."""
        read = list(dict.fromkeys(self._read))
        read = _not_lately(self._parts, command, read) if refreshing else read
        await audit_keys(self._parts, command, read)
        _note(self._parts, command, read)


async def audit_matches(parts: Parts, query: str, hidden: Iterable[MessageKey]) -> None:
    """That hidden text matches a search says something of it."""
    if query and (matched := _not_lately(parts, look := f"matching {query}", hidden)):
        reason = "The operator's search matched private text, which stayed hidden."
        await parts.store.journal.record(Kind.AUDIT, reason, matched=matched)
        _note(parts, look, matched)


async def shown(
    parts: Parts, command: str, messages: Sequence[Message], *, reveal: bool
) -> dict[MessageKey, MessageView]:
    if not reveal:
        veil = Veil(parts)
        return {message.key: await veil.view(message) for message in messages}
    rooms = await audit(parts, command, messages)
    return {message.key: message_view(message, rooms[message.channel]) for message in messages}


def _not_lately(parts: Parts, look: str, keys: Iterable[MessageKey]) -> list[MessageKey]:
    since = parts.clock.now() - _SAME_LOOK_SECONDS
    return [key for key in keys if parts.revealed.get((look, key), since) <= since]


def _note(parts: Parts, look: str, keys: Iterable[MessageKey]) -> None:
    now = parts.clock.now()
    recent = {seen: at for seen, at in parts.revealed.items() if abs(now - at) <= _SAME_LOOK_SECONDS}
    parts.revealed = recent | {(look, key): now for key in keys}
