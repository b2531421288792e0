"""What the board, the calendar, documents and mail share: scopes, authorship, the audit trail, and waking an agent."""

import re
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol

from brain.core.agents import AgentConfig
from brain.core.audience import Audience
from brain.core.clock import Clock
from brain.core.config import OPERATOR_SCOPE, ORGANISATION_SCOPE, Config
from brain.core.metering import Cause
from brain.core.text import clean, one_line, shorten
from brain.core.values import LOCAL, SHELF, Message, MessageKey, Room, RoomKind
from brain.memory.scopes import Scopes, UnknownScope, rooms_called
from brain.store.anchors import Anchor
from brain.store.journal import Kind
from brain.store.store import Store
from brain.store.turns import Order, Turn
from brain.store.wakes import Wake
from brain.tools.action import Action, Arguments, Caller, ToolError, Workbench, words

SCOPE = words('Who may read it: "organisation" or a #channel. Leave out for this room')


class Staff(Protocol):
    def agent(self, name: str) -> AgentConfig | None:
        """In any letter case, paused or not."""

    def present(self, room: Room) -> list[AgentConfig]: ...


@dataclass(frozen=True)
class Summons:
    subject: str  # as in "card 3" or "event 7". `Turns.call_off_orders` ends its turns by this
    anchor: Anchor  # the turn works in this room, and reads as it
    thread_ts: str | None
    agent: str  # empty for whichever fits, or for Brain itself
    user: str  # for whom, and with whose rights
    author: str  # their name
    brief: str
    lead: str = ""  # Markdown, above the answer
    sources: tuple[MessageKey, ...] = ()  # the messages whose words the brief or the lead repeats


@dataclass(frozen=True)
class Workplace:
    config: Config
    store: Store
    clock: Clock
    staff: Staff
    zone_of: Callable[[Caller], Awaitable[str]]  # their profile's, or else the box's

    def author(self, caller: Caller) -> str:
        """The name that a piece of work goes under."""
        return caller.person.name if caller.by_hand else caller.agent or self.config.name

    async def scope_for(self, bench: Workbench, named: str = "") -> str:
        """The room that something new is kept in. Give it as the preview's `destination`."""
        caller, scopes = bench.caller, Scopes(self.store)
        named = one_line(clean(named[:200]))
        word = named.casefold().replace("organization", ORGANISATION_SCOPE)
        if not named and caller.room:
            return caller.room.id
        if word in ("", ORGANISATION_SCOPE) or (word == OPERATOR_SCOPE and caller.at_terminal):
            return await scopes.room_for(word or ORGANISATION_SCOPE)
        if caller.at_terminal:
            try:
                return await scopes.room_for(named if named[0] in "#@" else f"#{named}", pinned=False)
            except UnknownScope as error:
                raise ToolError(f"{error}; a scope is organisation, #channel, @person or operator.") from error

        async def readable(audience: Audience) -> tuple[list[Room], set[str]]:
            found = rooms_called(named, [r for r in await self.store.directory.rooms() if audience.may_read(r.id)])
            return found, {room.id for room in found}

        if found := await bench.read(readable):
            return found[0].id
        raise ToolError(f"no channel called {shorten(named, 40)} can be read from here.")

    async def audit(self, caller: Caller, deed: str, channel: str) -> None:
        """In the change's own transaction. `deed` is as in "moved card 3", and holds nobody's words."""
        who = "The operator" if caller.at_terminal else "Someone" if caller.by_hand else self.author(caller)
        about = {"user": caller.person.id, "agent": caller.agent, "shared": True}
        await self.store.journal.record(Kind.AUDIT, f"{who} {deed}.", MessageKey(channel, ""), **about)

    async def audit_reading(self, caller: Caller, anchors: Iterable[Anchor], reason: str) -> None:
        """If it is the operator who is shown their words, and any are private."""
        if caller.at_terminal:
            keys = [anchor.message.key for anchor in anchors]
            rooms = {channel: await self.store.directory.room(channel) for channel in {key.channel for key in keys}}
            if read := [key for key in keys if rooms[key.channel].kind is not RoomKind.PUBLIC]:
                await self.store.journal.record(Kind.AUDIT, reason, read=read)

    async def summon(self, summons: Summons) -> Turn:
        """Opens a turn, in the caller's transaction."""
        store, turn, number = self.store, None, summons.anchor.id
        room = await store.directory.room(summons.anchor.channel)
        while turn is None:
            ts = f"{self.clock.now():.6f}0{(number := number + 1)}"  # longer than any message's
            message = Message(room.id, ts, summons.user, summons.author, summons.brief, summons.thread_ts)
            turn = await store.turns.order(surface_of(room), Order(summons.subject, message, summons.lead))
        if summons.agent:
            await store.wakes.save(turn, Wake(Cause.SCHEDULED, tried=(summons.agent,)))
            turn = await store.turns.give_to(turn, summons.agent)
        await store.provenance.record_brief(turn.id, [summons.anchor.message.key, *summons.sources])
        return turn


def surface_of(room: Room) -> str:
    return SHELF if room.surface == LOCAL else room.surface


class SharedGroup:
    """One set of actions, for models, for people in chat, and for the operator."""

    name: str  # an app that has it keeps it, and this one then goes by `brain_NAME`
    summary: ClassVar[str]
    cue: ClassVar[re.Pattern[str]]  # the words of a request that open it for a small model
    always = False
    fault: str | None = None

    def __init__(self, place: Workplace) -> None:
        self.place = place
        # "What's on my calendar?" is for the model where an app goes by that word, as `google_calendar` does.
        self.takes_dictation = not any(self.name in re.findall("[a-z]+", app.lower()) for app in place.config.mcp)
        self.name = f"brain_{self.name}" if self.name in place.config.mcp else self.name

    def is_offered(self, caller: Caller) -> bool:
        return True

    async def actions(self, caller: Caller) -> Sequence[Action]:
        raise NotImplementedError

    async def dictated(self, request: str, message: Message) -> tuple[str, Arguments] | None:
        """The one call that a person's plain words ask for. No model is needed then, and its result is the reply."""
        return None
