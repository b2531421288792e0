"""The journal's stream, with the text that its entries only name. Private text stays hidden."""

from collections.abc import AsyncGenerator
from typing import cast

from brain.control.api import EventView, MessageView
from brain.control.parts import Parts
from brain.control.views import message_view
from brain.core.audience import only
from brain.core.text import shorten
from brain.core.values import MessageKey, Room, RoomKind
from brain.store.journal import Entry

HIDDEN = "(private)"

_PASSED_ON = (
    "verdict",
    "act",
    "emoji",
    "scores",
    "unprompted",
    "phase",
    "tool",
    "state",
    "approval",
    "model_calls",
    "prompt_tokens",
    "completion_tokens",
    "seconds",
)
_TEXT_CHARS = 600
_NOTHING: MessageView = {"channel": "", "ts": "", "room": "", "author": "", "text": "", "file": None, "place": None}


class Feed:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._store = parts.store

    async def events(self, recent: int) -> AsyncGenerator[EventView, None]:
        user = await self._parts.chat.user()
        with self._store.journal.listening() as live:
            past = await self._store.journal.recent(recent)
            for entry in past:
                yield await self._view(entry, user.id)
            while True:
                yield await self._view(await live.get(), user.id)

    async def _view(self, entry: Entry, user: str) -> EventView:
        about = await self._message(entry.about, user)
        passed_on = {key: entry.data[key] for key in _PASSED_ON if key in entry.data}
        view = cast(EventView, {"at": entry.at, "kind": entry.kind, "reason": entry.reason, **about, **passed_on})
        if "text" in entry.data:
            room = await self._store.directory.room(entry.about.channel)
            view["draft"] = entry.data["text"] if await self._is_shown(room, user) else HIDDEN
        if "evidence" in entry.data:
            view["evidence"] = [await self._message(MessageKey(*key), user) for key in entry.data["evidence"]]
        if "sources" in entry.data:
            view["sources"] = [await self._message(MessageKey(*key), user) for key in entry.data["sources"]]
        return view

    async def _message(self, key: MessageKey, user: str) -> MessageView:
        if not key.channel:
            return _NOTHING
        room = await self._store.directory.room(key.channel)
        message = await self._store.messages.get(only(room.id), key)
        if message is None:
            return {**_NOTHING, "channel": key.channel, "ts": key.ts, "room": room.label}
        view = message_view(message, room)
        if await self._is_shown(room, user):
            return {**view, "text": shorten(message.text, _TEXT_CHARS)}
        return {
            **view,
            "text": HIDDEN,
            "author": "" if message.in_file else message.author,
            "file": None,
            "place": None,
        }

    async def _is_shown(self, room: Room, user: str) -> bool:
        """Public rooms, and the built-in rooms that the person at the keyboard is in."""
        return room.kind is RoomKind.PUBLIC or room.id in await self._store.directory.rooms_of(user)
