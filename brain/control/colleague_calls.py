"""What one colleague can call. Every call is made as that person, and none takes a name."""

import asyncio
import base64
from collections.abc import AsyncGenerator
from pathlib import Path

from brain.control import chatting
from brain.control.api import ChatMessageView, ChatView, EventView, RoomView
from brain.control.chat_api import MAX_COLLEAGUE_CHARS, FileView
from brain.control.chat_commands import make_channel
from brain.control.parts import Parts
from brain.control.views import room_view
from brain.core.errors import BrainError
from brain.core.ports import Action
from brain.core.values import CHAT, Person, Standing
from brain.store.journal import Entry, Kind
from brain.surfaces.chat.surface import FILES

_SEEN_IN_A_ROOM = (Kind.MESSAGE, Kind.TURN, Kind.OUTBOX, Kind.REACTION, Kind.APPROVAL, Kind.SYSTEM)
_DRAFT_CHARS = 600
_NO_FILE = "There is no file with that id in a room that you are in; copy the command from Brain's message."


class Colleague:
    def __init__(self, parts: Parts, person: Person) -> None:
        self._parts, self._person = parts, person
        self._store = parts.store

    async def chat(self) -> ChatView:
        return await chatting.overview(self._parts, self._person)

    async def chat_messages(self, *, channel: str, thread_ts: str | None = None) -> list[ChatMessageView]:
        await self._parts.chat.room_of(self._person, channel)
        return await chatting.messages(self._parts, channel, thread_ts, self._person)

    async def chat_send(self, *, channel: str, text: str, thread_ts: str | None = None) -> str:
        if not text.strip() or len(text) > MAX_COLLEAGUE_CHARS:
            raise BrainError(f"A message is from 1 to {MAX_COLLEAGUE_CHARS:,} characters long.")
        return (await self._parts.chat.send(self._person, channel, text, thread_ts or None)).ts

    async def chat_react(self, *, channel: str, ts: str, emoji: str) -> None:
        await self._parts.chat.room_of(self._person, channel)
        await chatting.toggle_reaction(self._parts, channel, ts, emoji, self._person)

    async def chat_command(self, *, channel: str, text: str) -> str:
        return await chatting.command(self._parts, channel, text, self._person)

    async def chat_create_channel(self, *, name: str) -> RoomView:
        return room_view(await make_channel(self._parts, self._person, name))

    async def chat_file(self, *, id: str) -> FileView:
        store, row = self._store, await self._store.outbox.get(id)
        if row is None or row.surface != CHAT or row.outgoing.action is not Action.UPLOAD:
            raise BrainError(_NO_FILE)
        if row.outgoing.channel not in await store.directory.rooms_of(self._person.id):
            raise BrainError(_NO_FILE)
        if self._person.standing is not Standing.MEMBER:
            audience = await store.directory.audience_of_dm(self._person)
            if not all(map(audience.may_read, await store.provenance.rooms_of_turn(row.turn_id or 0))):
                raise BrainError("That file drew on a room that you are not in; ask a member for it.")
        return await asyncio.to_thread(_file_in, self._parts.home.path / FILES / row.outgoing.id)

    async def events(self, *, recent: int = 0) -> AsyncGenerator[EventView, None]:
        """Only that a room of theirs has changed, and the answer to their own question as it is written.

        The first event is of no room, and says that the stream has begun. The journal's past is the operator's.
        """
        with self._store.journal.listening() as live:
            yield _event(self._parts.clock.now(), Kind.SYSTEM, "", "")
            while True:
                if event := await self._view(await live.get()):
                    yield event

    async def _view(self, entry: Entry) -> EventView | None:
        channel = entry.about.channel
        if entry.kind not in _SEEN_IN_A_ROOM or not channel.startswith(f"{CHAT}-"):
            return None
        about_them = entry.kind is Kind.SYSTEM and entry.data.get("user") == self._person.id
        if not about_them and self._person.id not in (await self._store.directory.members(channel) or ()):
            return None
        if entry.kind is Kind.TURN and not entry.reason:
            return await self._draft(entry)
        kind = entry.kind if entry.kind in (Kind.SYSTEM, Kind.REACTION) else Kind.MESSAGE
        return _event(entry.at, kind, *entry.about)

    async def _draft(self, entry: Entry) -> EventView | None:
        """Others wait for the post, which is checked against the room as it is then."""
        asked = await self._store.turns.unfinished_in(entry.about.channel)
        if not any(turn.question == entry.about and turn.user == self._person.id for turn in asked):
            return None
        draft, agent = entry.data.get("text", "")[-_DRAFT_CHARS:], entry.data.get("agent", "")
        return {**_event(entry.at, Kind.TURN, *entry.about), "draft": draft, "agent": agent}


def _event(at: float, kind: Kind, channel: str, ts: str) -> EventView:
    return {"at": at, "kind": kind, "reason": "", "channel": channel, "ts": ts, "room": "", "author": "", "text": ""}


def _file_in(folder: Path) -> FileView:
    for path in folder.glob("*"):
        return {"name": path.name, "base64": base64.b64encode(path.read_bytes()).decode()}
    raise BrainError("That file is no longer kept; ask Brain to make it again.")
