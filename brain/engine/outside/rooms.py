"""An outside agent's view of rooms and threads. What it has seen of a thread is what its reply is checked against."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial

from brain.core.audience import Audience, only
from brain.core.citations import without_sources
from brain.core.text import shorten
from brain.core.values import LOCAL, Message, MessageKey, Room, key_in_link
from brain.engine.work.recalling import BuiltIn
from brain.engine.work.rooms import UNREADABLE, repeatable
from brain.memory.scopes import rooms_called
from brain.store.store import Store
from brain.store.talk import Saying
from brain.tools.action import Action, Arguments, Result, Risk, ToolError, Workbench, object_of, words

READ_ROOM = "read_room"
ROOM, THREAD = words("Its name, as in #general, or its id"), words("A thread's ts, or a link to one of its messages")

_LATEST, _MOST_MESSAGES, _MOST_ROOMS = 30, 100, 500
_MESSAGE_CHARS = 4000
_POSTING_SECONDS = 2.0


def rooms_group(store: Store) -> BuiltIn:
    async def list_rooms(bench: Workbench, arguments: Arguments) -> Result:
        async def read(audience: Audience) -> tuple[list[Room], set[str]]:
            return [r for r in await _readable(store, audience) if r.surface != LOCAL and not r.archived], set()

        rooms = await bench.read(read)
        lines = [f"- {room.label} (id {room.id})" for room in rooms[:_MOST_ROOMS]]
        more = [f"…and {len(rooms) - _MOST_ROOMS} more."] if rooms[_MOST_ROOMS:] else []
        return Result("\n".join([*lines, *more]) or "There are no rooms that you can read.")

    async def read_room(bench: Workbench, arguments: Arguments) -> Result:
        room, root = await bench.read(partial(meant, store, arguments, bench.caller.room))
        seq = await heard_to(store, root) if root else 0
        limit = arguments.get("limit", _MOST_MESSAGES if root else _LATEST)

        async def read(audience: Audience) -> tuple[list[Message], set[str]]:
            if root:
                return await repeatable(store, audience, await store.messages.thread(audience, root, limit=int(limit)))
            return await repeatable(
                store, audience, await store.messages.last_said(audience, room.id, limit=int(limit))
            )

        messages = await bench.read(read)
        text = f"{room.label}, oldest first:\n{transcript(messages)}" if messages else "Nothing has been said there."
        return Result(text, read=tuple(messages), data={"thread": root, "seq": seq} if root else {})

    limit = {"type": "integer", "minimum": 1, "maximum": _MOST_MESSAGES, "description": "How many of the latest"}
    about = "Read a room's latest messages, or one of its threads."
    tools = (
        Action("list_rooms", "List the rooms that you can read.", object_of({}), list_rooms, Risk.READS),
        Action(
            READ_ROOM, about, object_of({}, {"room": ROOM, "thread": THREAD, "limit": limit}), read_room, Risk.READS
        ),
    )
    return BuiltIn("rooms", "list and read rooms", tools)


async def meant(
    store: Store, arguments: Arguments, here: Room | None, audience: Audience
) -> tuple[tuple[Room, MessageKey | None], set[str]]:
    """The room and the thread that a call's arguments name."""
    thread = arguments.get("thread", "").strip()
    link = key_in_link(thread)
    name = link.channel if link else arguments.get("room", "").strip()
    if not name and (here is None or here.surface == LOCAL):
        raise ToolError("Say which room; `list_rooms` has their names.")
    if not (found := rooms_called(name or (here.id if here else ""), await _readable(store, audience))):
        raise ToolError(UNREADABLE)
    room = found[0]
    if not thread:
        return (room, None), {room.id}
    message = await store.messages.get(audience, key := link or MessageKey(room.id, thread))
    root = MessageKey(room.id, message.root_ts) if message else key
    if not await store.messages.thread(audience, root, limit=1):
        raise ToolError(UNREADABLE)
    return (room, root), {room.id}


async def heard_to(store: Store, root: MessageKey) -> int:
    """Asked before a thread is read, so that it claims no more than was seen. From now on its order is kept."""
    if not await store.talk.of(root, 1):
        async with store.transaction():
            said = await store.messages.thread(only(root.channel), root, limit=1)
            if said and not await store.talk.of(root, 1):
                await store.talk.heard(root, Saying.APP if said[-1].from_bot else Saying.WORD, said[-1].ts, said[-1].at)
    with suppress(TimeoutError):
        async with asyncio.timeout(_POSTING_SECONDS):
            while any(said.on_its_way for said in await store.talk.of(root)):
                await asyncio.sleep(_POSTING_SECONDS / 40)
    seq = 0
    for each in await store.talk.of(root):
        if each.on_its_way:
            break
        seq = each.seq
    return seq


def transcript(messages: Sequence[Message]) -> str:
    """A message's further lines are indented, so that none can pass for another's words, or for Brain's own."""
    lines = []
    for message in messages:
        text = shorten(without_sources(message.text) if message.own else message.text, _MESSAGE_CHARS)
        when = f"{datetime.fromtimestamp(message.at).astimezone():%Y-%m-%d %H:%M}"
        lines.append(f"- {message.author}, {when}, thread {message.root_ts}: {indented(text)}")
    return "\n".join(lines)


def indented(text: str) -> str:
    return "\n    ".join(text.splitlines())


async def _readable(store: Store, audience: Audience) -> list[Room]:
    return [room for room in await store.directory.rooms() if audience.may_read(room.id)]
