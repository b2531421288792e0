"""One turn's state, and its standing: whom it works for, what it has read, and whether it may still use that."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from brain.core.audience import Audience
from brain.core.values import LOCAL, OPERATOR_ID, Message, MessageKey, Person, Standing
from brain.engine.context import Question
from brain.engine.surfaces import as_read
from brain.engine.work.checkpoint import Checkpoint, Entry
from brain.engine.work.gate import Interrupted
from brain.engine.work.helpers import open_tools, read_more
from brain.engine.work.part import Part
from brain.engine.work.toolbox import AT_TERMINAL
from brain.engine.work.workshop import Workshop
from brain.store.calls import Call, CallState
from brain.store.traces import StepKind
from brain.store.turns import Turn
from brain.store.updates import Steer
from brain.tools.action import Action, Caller

T = TypeVar("T")


class Outdated(Interrupted):
    """Something that the turn read has been changed, or may no longer be used where it answers."""


class Desk:
    def __init__(
        self,
        shop: Workshop,
        turn: Turn,
        question: Question,
        *,
        scheduled: bool = False,
        part: Part | None = None,
        by_hand: bool = False,
    ) -> None:
        self.turn, self.scheduled, self.part, self._by_hand = turn, scheduled, part, by_hand
        self.may_keep_quiet = False
        self.asked, self._whole_audience = replace(question, audience=self._audience), question.audience
        self._agent = part.name if part else ""
        self.point = Checkpoint()
        self.updates: dict[str, Message] = {}
        self._shop, self._store = shop, shop.store
        self._groups: dict[str, str] = {}  # by tool

    @property
    def question(self) -> Question:
        """With the updates that came before any step. The later ones are in its steps, and so kept out of recall."""
        folded = self.asked.with_updates([self.updates[ts] for ts in self.point.folded if ts in self.updates])
        later = tuple(message for ts, message in self.updates.items() if ts not in self.point.folded)
        text = "\n".join([folded.text, *self.point.directed])
        return replace(folded, text=text, additions=(*folded.additions, *later))

    @property
    def request(self) -> list[Message]:
        """The stored messages that it is made of."""
        return [*([self.asked.message] if self.asked.message and not self.scheduled else []), *self.updates.values()]

    @property
    def own_words(self) -> set[MessageKey]:
        return {self.turn.question, *(m.key for m in self.updates.values() if m.user == self.turn.user)}

    async def load(self) -> None:
        self.point = await checkpoint_of(self._shop, self.turn)
        if self.point.entries and self.point.agent != self._agent:
            self.point.steps = 0
            await self.start_over()
        self.point.agent = self._agent
        order = await self._store.turns.order_of(self.turn) if self.scheduled else None
        self.may_keep_quiet = order is not None and not order.is_owed
        updates = await self._store.updates.of(self.turn)
        self.updates = {u.message.ts: u.message for u in updates if u.message.ts in self.point.taken}

    async def save(self) -> None:
        async with self._store.transaction():
            if await self._store.turns.is_stale(self.turn):
                raise Outdated
            await self._store.calls.save_checkpoint(self.turn.id, self.point.model_dump_json())

    async def start_over(self) -> None:
        """The budgets go on, so that a turn that is always outdated still ends."""
        store = self._store
        self.point = Checkpoint(agent=self._agent, **self.point.model_dump(include={"steps", "seconds", "is_remote"}))
        self.updates = {}
        await self._shop.clear_scratch(self.turn)
        async with store.transaction():
            await self._shop.approvals.withdraw(self.turn)
            await store.calls.put_away(self.turn.id)
            await store.turns.forget_reads(self.turn)
            await self.save()

    async def was_edited(self) -> bool:
        if self.asked.message is None or self.scheduled:
            return False
        return not await self._shop.surfaces.unchanged([as_read(self.asked.message)])

    async def verify(self) -> Caller:
        """Raises `Outdated` unless all that it has read may still be said where it answers."""
        store, turn, caller = self._store, self.turn, await self.caller()
        if self.part:
            await self.part.check()
        if await store.turns.is_stale(turn):
            raise Outdated
        if not self.point.entries:
            return caller
        rooms = await store.provenance.rooms_of_turn(turn.id) - {turn.question.channel}

        async def readable(audience: Audience) -> tuple[bool, set[str]]:
            return all(map(audience.may_read, rooms)), rooms

        if rooms and not await self.read(readable):
            raise Outdated
        if not caller.members_only and await store.turns.is_for_members(turn):
            raise Outdated
        return caller

    async def take_updates(self) -> bool:
        """Says whether the request itself has grown."""
        updates = await self._shop.steering.read(self.turn)
        if any(update.steer in (Steer.STOP, Steer.REPLACE) for update in updates):
            raise Interrupted
        new = [update.message for update in updates if update.message.ts not in self.point.taken]
        directions = await self._unread_directions()
        self.updates |= {message.ts: message for message in new}
        for message in new:
            self._shop.tracer.note(self.turn, StepKind.UPDATE, keys=[message.key])
        if not self.point.entries:
            self.point.folded += [message.ts for message in new]
            self.point.directed += directions
            return bool(new or directions)
        self.point.entries += [Entry(update=message.ts) for message in new]
        self.point.entries += [Entry(direction=text) for text in directions]
        return False

    async def has_unread_updates(self) -> bool:
        if self.part:
            await self.part.check()
        if self.scheduled and await self._store.turns.order_of(self.turn) is None:
            raise Interrupted  # it was called off, as when its card went to another
        updates = await self._store.updates.of(self.turn)
        if any(update.steer in (Steer.STOP, Steer.REPLACE) for update in updates):
            raise Interrupted
        if await self._store.turns.is_stale(self.turn):
            raise Outdated
        directions = await self._unread_directions()
        unread = bool(directions) or any(update.message.ts not in self.point.taken for update in updates)
        return unread and not self._by_hand  # no model is there to read them

    async def _unread_directions(self) -> list[str]:
        given = await self._store.directions.of(self.turn)
        if None in given:
            raise Interrupted
        return [text for text in given[len(self.point.directions) :] if text]

    async def caller(self) -> Caller:
        directory, turn, channel = self._store.directory, self.turn, self.asked.channel
        known = await directory.person(turn.user)
        at_terminal = turn.user == OPERATOR_ID or (turn.surface == LOCAL and not turn.user)
        person = AT_TERMINAL if at_terminal else known or Person(turn.user, self.asked.asker, Standing.OUTSIDER)
        if channel is None:
            members_only = person.standing is Standing.MEMBER
        else:
            checked = not await self._shop.surfaces.unverified([channel], [channel])
            members_only = checked and await directory.holds_only_members(channel, turn.user)
        room = await directory.room(channel) if channel else None
        is_operator = at_terminal or turn.user in self._shop.config.operators
        how = (self.scheduled, self._agent, self._by_hand)
        return Caller(person, room, self.asked.message, turn.id, is_operator, members_only, *how)

    async def reachable(self, caller: Caller) -> Sequence[Action]:
        by_group = await self._shop.toolbox.reachable(caller, list(self.point.groups))
        self._groups = {action.name: group for group, actions in by_group.items() for action in actions}
        helpers = [open_tools(self._shop.toolbox, ""), read_more(self._shop)]
        return [*helpers, *(action for actions in by_group.values() for action in actions)]

    def group_of(self, tool: str) -> str:
        return self._groups.get(tool, "")

    async def read(self, read: Callable[[Audience], Awaitable[tuple[T, set[str]]]]) -> T:
        return (await self._shop.surfaces.read_checked(self.asked.audience, self.asked.channel, read))[0]

    async def has_left_rooms_out(self) -> bool:
        if not self.point.is_remote:
            return False
        whole = await self._whole_audience()
        rooms = [room.id for room in await self._store.directory.rooms() if whole.may_read(room.id)]
        return bool(await self._shop.surfaces.local_only.among(rooms))

    async def _audience(self) -> Audience:
        audience = await self._whole_audience()
        return await self._shop.surfaces.local_only.left_out_of(audience) if self.point.is_remote else audience

    def is_barred(self, tool: str, calls: Sequence[Call]) -> bool:
        """After a denial a tool is not asked about again, with any arguments, until a person has spoken."""
        earlier = self.point.places_since_update - {str(self.point.steps)}
        return any(c.tool == tool and c.state is CallState.DENIED and c.step in earlier for c in calls)

    async def rest_on(self, messages: Sequence[Message]) -> None:
        """From here on, an edit or a deletion of any of them marks the turn as stale."""
        known = set(self.point.reads)
        new = [read for read in dict.fromkeys(map(as_read, messages)) if read not in known]
        if not new:
            return
        self.point.reads += new
        async with self._store.transaction():
            await self._store.provenance.record(self.turn.id, [read.key for read in new], ())
            if not await self._shop.surfaces.unchanged(new):
                await self._store.turns.set_stale(self.turn, True)
            elif not await self._store.turns.is_stale(self.turn):
                await self.save()


async def checkpoint_of(shop: Workshop, turn: Turn) -> Checkpoint:
    return Checkpoint.model_validate_json(await shop.store.calls.checkpoint(turn.id) or "{}")
