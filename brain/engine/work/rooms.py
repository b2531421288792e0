"""The Slack group: read a thread, search a channel, post elsewhere."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from brain.core.audience import Audience
from brain.core.citations import without_sources
from brain.core.values import Message, MessageKey, Reply, Room, RoomKind, key_in_link
from brain.engine.surfaces import Surfaces
from brain.engine.unprompted.restraint import Restraint
from brain.engine.work.recalling import QUERY_CHARS, BuiltIn, quoted
from brain.memory.recall import Recall
from brain.memory.scopes import rooms_called
from brain.store.store import Store
from brain.tools.action import Action, Arguments, Caller, Preview, Result, Risk, ToolError, Workbench, object_of, words

MAX_POST_CHARS = 3000

_HITS, _LATEST = 10, 30
UNREADABLE = "There is no such channel or thread that can be read from here."  # the same whether or not it exists


async def repeatable(store: Store, audience: Audience, found: Sequence[Message]) -> tuple[list[Message], set[str]]:
    """With their rooms. Brain's own replies count only where their sources do, and its cards and notices not at all."""
    found = [message for message in found if message.text]
    drawn_from = await store.provenance.rooms_of_posts([m.key for m in found if m.own])
    passing = await store.outbox.notices_among([m.key for m in found if m.own])
    traced = [m for m in found if not m.own or drawn_from[m.key] or without_sources(m.text) == m.text]
    kept = [m for m in traced if m.key not in passing and all(map(audience.may_read, drawn_from.get(m.key, ())))]
    return kept, {m.channel for m in kept}.union(*(drawn_from.get(m.key, ()) for m in kept))


class Rooms:
    def __init__(self, store: Store, surfaces: Surfaces, recall: Recall, restraint: Restraint) -> None:
        self._store, self._surfaces, self._recall, self._restraint = store, surfaces, recall, restraint

    @property
    def group(self) -> BuiltIn:
        channel = {"channel": words("Its name, as in #general")}
        thread = object_of({"thread": words("A link to a message, or its ts")}, channel)
        search = object_of(channel, {"query": words("Leave out for its latest messages")})
        post, about = object_of(channel | {"text": words()}), "Post a message in another channel."
        tools = (
            Action("read_thread", "Read a thread.", thread, self._read_thread, Risk.READS),
            Action("search_channel", "Search one channel.", search, self._search, Risk.READS),
            Action("post_message", about, post, self._post, atomic=True, preview=self._preview),
        )
        return BuiltIn("slack", "read a thread, search a channel, post elsewhere", tools)

    async def _read_thread(self, bench: Workbench, arguments: Arguments) -> Result:
        messages, here = self._store.messages, bench.caller.room

        async def find(audience: Audience) -> Sequence[Message]:
            key = key_in_link(arguments["thread"])
            if key is None:
                room = await self._readable(arguments.get("channel") or (here.id if here else ""), audience)
                key = MessageKey(room.id, arguments["thread"].strip())
            first = await messages.get(audience, key)
            if thread := await messages.thread(audience, MessageKey(key.channel, first.root_ts if first else key.ts)):
                return thread
            raise ToolError(UNREADABLE)

        return await self._listed(bench, find)

    async def _search(self, bench: Workbench, arguments: Arguments) -> Result:
        query = arguments.get("query", "").strip()[:QUERY_CHARS]

        async def find(audience: Audience) -> Sequence[Message]:
            room = await self._readable(arguments["channel"], audience)
            if not query:
                return await self._store.messages.last_said(audience, room.id, limit=_LATEST)
            there = replace(audience, rooms=frozenset({room.id}), unrestricted=False)
            return [hit.message for hit in await self._recall.search(there, query, _HITS)]

        return await self._listed(bench, find)

    async def _listed(self, bench: Workbench, find: Callable[[Audience], Awaitable[Sequence[Message]]]) -> Result:
        async def read(audience: Audience) -> tuple[list[Message], set[str]]:
            return await repeatable(self._store, audience, await find(audience))

        messages = await bench.read(read)
        lines = [await quoted(self._store, m, without_sources(m.text) if m.own else m.text) for m in messages]
        return Result("\n".join(lines) or "Nothing found.", read=tuple(messages))

    async def _readable(self, name: str, audience: Audience) -> Room:
        rooms = [room for room in await self._store.directory.rooms() if audience.may_read(room.id)]
        if found := rooms_called(name, rooms):
            return found[0]
        raise ToolError(UNREADABLE)

    async def _preview(self, bench: Workbench, arguments: Arguments) -> Preview:
        if not 0 < len(arguments["text"].strip()) <= MAX_POST_CHARS:
            raise ToolError(f"a post is from 1 to {MAX_POST_CHARS:,} characters long.")
        room = await self._destination(bench.caller, arguments["channel"])
        return Preview(f"Post in {room.label}", room.id)

    async def _post(self, bench: Workbench, arguments: Arguments) -> Result:
        """The outbox checks again, as it sends, that the destination may read what it may now."""
        store, caller = self._store, bench.caller
        room, turn = await self._destination(caller, arguments["channel"]), await store.turns.get(caller.turn_id or 0)
        audience = await store.directory.audience(room.id)
        cleared = {
            "readable": sorted(filter(audience.may_read, await store.provenance.rooms_of_turn(turn.id))),
            "members_only": await store.directory.holds_only_members(room.id, ""),
        }
        bodies = self._surfaces[room.surface].render(Reply(f"{arguments['text']}\n\n_For {caller.person.name}._"))

        async def send() -> None:
            for body in bodies:
                await store.outbox.add_elsewhere(turn, room.surface, room.id, body | cleared)

        return Result(f"Posted in {room.label}.", effect=send)

    async def _destination(self, caller: Caller, name: str) -> Room:
        """A channel where the asker could post too."""
        directory = self._store.directory
        for room in rooms_called(name, await directory.rooms()):
            if not caller.room or room.surface != caller.room.surface or not room.joined or room.archived:
                continue
            if await self._surfaces.unverified([room.id], [room.id]):
                continue
            room = await directory.room(room.id)
            is_in = room.kind is RoomKind.PRIVATE and caller.person.id in (await directory.members(room.id) or ())
            if (room.kind is RoomKind.PUBLIC or is_in) and not await self._restraint.is_off(room):
                return room
        raise ToolError("there is no such channel that both the asker and Brain can post in.")
