"""An outside agent's desk and gate: the usual ones, bound to its credential."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from brain.core.audience import Audience
from brain.core.clock import Clock
from brain.core.metering import Cause
from brain.core.values import CHAT, SHELF, Message, MessageKey, Person, Room, RoomKind
from brain.engine.context import Question
from brain.engine.outside.reach import Reach, has_room
from brain.engine.team.part import AgentPart
from brain.engine.team.roster import Member, Roster
from brain.engine.team.team import Team
from brain.engine.work.approvals import Approvals
from brain.engine.work.checkpoint import Entry
from brain.engine.work.desk import Desk
from brain.engine.work.gate import Gate, Interrupted
from brain.engine.work.workshop import Workshop
from brain.memory.scopes import ORGANISATION
from brain.store.approvals import Proposal
from brain.store.credentials import Credential
from brain.store.outbox import Purpose
from brain.store.store import Store
from brain.store.turns import Turn
from brain.store.wakes import Wake
from brain.tools.action import Action, Arguments, Caller, Group, Preview, Risk, ToolError, Workbench
from brain.tools.workplace import SharedGroup

T = TypeVar("T")

MOST_WAITING = 10

_MEMORY = "memory"


def person_of(agent: str) -> Person:
    """Whom it works for when nobody has asked it in a room: a member, and no more."""
    return Person(f"agent:{agent.casefold()}", agent, is_bot=True)


def _is_open_chat(room: Room) -> bool:
    return room.surface == CHAT and room.kind is RoomKind.PUBLIC


class OutsideDesk(Desk):
    def __init__(
        self, place: "Premises", credential: Credential, turn: Turn, asked: Message | None, part: AgentPart | None
    ) -> None:
        self.shop, self.credential, self.agent_part = place.shop_for(credential), credential, part
        self.making: Entry | None = None  # the call that has waited for approval
        self._place, self._drawn_from = place, set[str]()
        text, author = (asked.text, asked.author) if asked else ("", credential.agent)
        question = Question(text, self._bound_audience, author, turn.question.channel, asked)
        super().__init__(self.shop, turn, question, part=part)
        self._agent = turn.agent or credential.agent

    @property
    def own_words(self) -> set[MessageKey]:
        """A call's arguments cannot carry what was read after it was made, so that does not void its approval."""
        later = self.point.reads[self.making.read_to :] if self.making else ()
        return super().own_words | {read.key for read in later}

    async def load(self) -> None:
        self.scheduled = self.asked.message is not None and await self._store.turns.is_ordered(self.turn)
        await super().load()
        self._furnish()

    async def start_over(self) -> None:
        await super().start_over()
        self._furnish()

    async def verify(self) -> Caller:
        """From here on the turn rests on all that the client has ever been shown."""
        await self._check()
        memory = await self._store.credentials.memory(self.credential)
        if self.turn.question.channel == ORGANISATION.id:
            # Only without Slack does it read the built-in chat, and then nobody else reads this shelf either.
            memory = [m for m in memory if not _is_open_chat(await self._store.directory.room(m.channel))]
        await self.rest_on([*self.request, *memory])
        return await super().verify()

    async def has_unread_updates(self) -> bool:
        await self._check()
        return await super().has_unread_updates()

    async def reachable(self, caller: Caller) -> Sequence[Action]:
        actions = [action for action in await super().reachable(caller) if self.group_of(action.name)]
        return [
            each if each.risk is Risk.READS else replace(each, preview=partial(self._preview, each)) for each in actions
        ]

    async def read(self, read: Callable[[Audience], Awaitable[tuple[T, set[str]]]]) -> T:
        async def noting(audience: Audience) -> tuple[tuple[T, set[str]], set[str]]:
            found, rooms = await read(audience)
            return (found, rooms | ({ORGANISATION.id} & audience.rooms)), rooms

        found, rooms = await super().read(noting)
        self._drawn_from |= rooms
        return found

    async def remember(self) -> None:
        """Before anything that was read here is shown to the client."""
        rooms = self._drawn_from | await self._store.provenance.rooms_of_turn(self.turn.id)
        await self._store.credentials.learn(self.credential, rooms)

    def _furnish(self) -> None:
        self.point.is_remote = True
        self.point.groups = dict.fromkeys((group.name for group in self.shop.toolbox.groups), "")
        self.point.entries = self.point.entries or [Entry()]  # it has begun, so what comes later is an update

    async def _check(self) -> None:
        """Asked again in the transaction of each write."""
        store, member = self._store, self._place.member(self.credential)
        if member is None or member.paused or await store.credentials.get(self.credential.id) is None:
            raise Interrupted
        if self.turn.agent:
            handout = await store.credentials.handouts.of(self.turn)
            if handout is None or handout.credential != self.credential.id:
                raise Interrupted

    async def _bound_audience(self) -> Audience:
        if self.asked.message is None:
            return await self._place.reach.audience(self.credential)
        here = await self._shop.surfaces.audience(self.turn.question.channel, self.turn.user)
        return here.without(here.rooms - (await self._place.reach.audience(self.credential)).rooms)

    async def _preview(self, action: Action, bench: Workbench, arguments: Arguments) -> Preview:
        preview, caller = await action.preview(bench, arguments) if action.preview else Preview(), bench.caller
        if preview.insists or not has_room(self.credential) or caller.room is None:
            return preview
        if preview.destination != caller.room.id:
            return replace(preview, insists=f"it goes beyond {caller.room.label}, to which its credential is bound")
        if self.asked.message is None and not caller.members_only:
            return replace(preview, insists=f"a guest or an outsider in {caller.room.label} may have prompted it")
        return preview


class _Asking(Approvals):
    def __init__(self, shop: Workshop, clock: Clock) -> None:
        super().__init__(shop.config, shop.store, shop.surfaces, clock)

    async def request(self, turn: Turn, proposal: Proposal, reason: str) -> None:
        """What was not asked for in a room puts no card in one: the operator decides it."""
        store, handouts = self._store, self._store.credentials.handouts
        async with store.transaction():
            if (handout := await handouts.of(turn)) is None or handout.credential is None:
                raise Interrupted
            waiting = [each for each in await handouts.outcomes_for(handout.credential) if each.state is None]
            waiting = [each for each in waiting if (each.turn_id, each.place) != (turn.id, proposal.place)]
            if same := [each for each in waiting if each.fingerprint == proposal.fingerprint]:
                raise ToolError(f"Not asked again: this very call waits for approval already ({same[0].approval}).")
            if len(waiting) >= MOST_WAITING:
                raise ToolError(f"Not run: {MOST_WAITING} of your calls wait for approval already; wait for those.")
            await super().request(turn, proposal, reason)
            await handouts.expect((await store.approvals.unspent(turn))[-1], handout.credential)
            if turn.surface == SHELF:
                await store.outbox.drop_pending(turn.id, Purpose.CARD)


@dataclass(frozen=True)
class Premises:
    """What the door and the service's side of it share."""

    shop: Workshop
    team: Team
    roster: Roster
    reach: Reach
    clock: Clock
    rooms: Group

    @property
    def store(self) -> Store:
        return self.shop.store

    def member(self, credential: Credential) -> Member | None:
        member = self.roster.get(credential.agent)
        return member if member and member.agent.outside else None

    async def works_in(self, credential: Credential, room: Room) -> bool:
        member = self.member(credential)
        return member is not None and member.works_in(room) and await self.reach.covers(credential, room)

    def shop_for(self, credential: Credential | None) -> Workshop:
        """With memory, rooms and shared work: no apps, and no sandbox."""
        shop, member = self.shop, self.member(credential) if credential else None
        allowed = None if member is None or member.agent.tools is None else set(map(str.casefold, member.agent.tools))
        shared = [g.name for g in shop.toolbox.groups if isinstance(g, SharedGroup)]
        shop = shop.fitted(shop.model, [_MEMORY, *(g for g in shared if allowed is None or g in allowed)], None)
        shop.toolbox.groups = [self.rooms, *shop.toolbox.groups]
        shop.gate = Gate(shop.config, shop.store, shop.surfaces, _Asking(shop, self.clock), shop.tracer)
        return shop

    async def desk_for(self, credential: Credential, turn: Turn) -> OutsideDesk:
        """For work that it has been given."""
        asked, member = await self.shop.question_of(turn), self.member(credential)
        room = await self.store.directory.room(turn.question.channel)
        if asked is None or member is None or not await self.works_in(credential, room):
            raise Interrupted
        wake = await self.store.wakes.of(turn) or Wake(Cause.ASKED)
        desk = OutsideDesk(self, credential, turn, asked, self.team.part_of(member.agent, turn, wake, asked.text))
        await desk.load()
        return desk

    async def own_desk(self, credential: Credential, turn: Turn) -> OutsideDesk:
        """For a call that is for no work in hand."""
        desk = OutsideDesk(self, credential, turn, None, None)
        await desk.load()
        return desk
