"""An outside agent's replies. Each is delivered as a built-in agent's is, or the result says why it was not."""

import asyncio
from collections.abc import Sequence
from functools import partial

from brain.core.audience import only
from brain.core.metering import Cause
from brain.core.ports import Payload
from brain.core.restraint import Mode
from brain.core.values import MessageKey, Reply, Room
from brain.engine.answering import Answer
from brain.engine.outside.briefing import news, thread_of
from brain.engine.outside.desk import OutsideDesk, Premises, person_of
from brain.engine.unprompted.allowance import bar_to_speaking
from brain.engine.unprompted.restraint import Restraint
from brain.engine.work.gate import Paused
from brain.store.investigations import Spent
from brain.store.turns import Turn, TurnState
from brain.store.wakes import Wake
from brain.tools.action import ToolError

_HELD = "Held, and not sent: the thread has moved on. Read this, and then reply anew if that is still wanted."


class Speaker:
    def __init__(self, place: Premises, restraint: Restraint) -> None:
        self._place, self._store, self._restraint = place, place.store, restraint

    async def reply(self, desk: OutsideDesk, text: str) -> str:
        """To the work in hand. Raises `ToolError` unless it was sent."""
        store, turn = self._store, desk.turn
        if await store.credentials.handouts.outcomes_in(turn):
            raise ToolError(
                "Not sent: a call of yours has had to wait for approval, and the asker can see that. "
                "`wait_for_work` gives this work back with the outcome; reply then."
            )
        await desk.verify()
        bodies = await self._place.team.crew.endings.render(turn, Reply(text))
        async with store.transaction():
            if not await desk.has_unread_updates():
                await self._deliver(desk, text, bodies)
            if is_over := await store.credentials.handouts.of(turn) is None:
                await store.credentials.set_hand(desk.credential, None)
        if is_over:
            return _sent(desk)
        added = await news(desk)
        missed = await thread_of(self._place, desk, turn.root, missed=True) if turn.thread_ts else ""
        await desk.remember()
        raise ToolError("\n\n".join(filter(None, [_HELD, missed, "" if missed and added.startswith("New") else added])))

    async def volunteer(self, reader: OutsideDesk, room: Room, root: MessageKey, text: str) -> str:
        """A reply that nobody asked for. `reader` is the desk that shows the client what it has missed."""
        place, store, credential = self._place, self._store, reader.credential
        await place.shop.surfaces.unverified([room.id], [room.id])
        if not await place.works_in(credential, await store.directory.room(room.id)):
            raise ToolError(f"Not sent: with this credential you may not speak in {room.label}.")
        if await store.credentials.seen(credential, root) is None:
            raise ToolError("Not sent: read that thread first, with `read_room`.")
        if not room.joined or room.surface not in place.shop.surfaces.ready:
            raise ToolError("Not sent: Brain is not connected to that room now.")
        bodies = await asyncio.to_thread(place.shop.surfaces[room.surface].render, Reply(text))
        memory = await store.credentials.memory(credential)
        async with store.transaction():
            turn = await self._turn_in(reader, room, root)
            crew = place.team.crew
            if why := await crew.rounds.bar(turn, Cause.CALLED) or await self._bar(room):
                raise ToolError(f"Not sent: {why}.")
            desk = await place.desk_for(credential, turn)
            await desk.rest_on([*await store.messages.thread(only(room.id), root, limit=50), *memory])
            await desk.has_unread_updates()
            await self._deliver(desk, text, bodies)
            if (state := await store.turns.state_of(turn)) is TurnState.ANSWERED:
                await store.investigations.spend(room.id, Spent.POST, turn=turn)
            await crew.endings.end(turn, TurnState.SILENT, f"{credential.agent}'s reply was held")
        if state is not TurnState.OPEN:
            return _sent(desk)
        missed = await thread_of(place, reader, root, missed=True)
        await reader.remember()
        raise ToolError(f"{_HELD}\n\n{missed}".strip())

    async def _deliver(self, desk: OutsideDesk, text: str, bodies: Sequence[Payload]) -> None:
        store, turn, part = self._store, desk.turn, desk.agent_part
        assert part is not None
        if await store.pause.holds():
            raise Paused
        reads, answer = list(desk.point.reads), Answer(Reply(text), "its client replied")
        ending = (turn, TurnState.ANSWERED, answer.reason, answer.reply, reads, None, bodies)
        part.saw(await store.credentials.seen(desk.credential, turn.root) or 0)
        await part.deliver(answer, partial(self._place.team.crew.endings.end, *ending), reads, desk.updates, {})

    async def _turn_in(self, reader: OutsideDesk, room: Room, root: MessageKey) -> Turn:
        """A teammate that it calls on works for it, and so for nobody where a guest reads."""
        store, agent = self._store, reader.credential.agent
        said = await store.messages.thread(only(room.id), root, limit=50)
        if not (last := next((m for m in reversed(said) if not m.own), said[0] if said else None)):
            raise ToolError("Not sent: that thread has gone.")
        user = person_of(agent).id if await store.directory.holds_only_members(room.id, "") else ""
        turn = await store.turns.add_further(Turn(0, room.surface, last.key, root.ts, user, optional=True), agent)
        await store.wakes.save(turn, Wake(Cause.CALLED))
        await store.credentials.handouts.put(turn, reader.credential.id)
        return turn

    async def _bar(self, room: Room) -> str | None:
        rules = await self._restraint.rules(room)
        if rules.mode is Mode.SHADOW:
            return "nobody asked, and the room is in shadow mode"
        spending = await self._restraint.spending(room.id, rules)
        why = bar_to_speaking(room, rules, spending, self._place.clock.now(), muted=False)
        return why and f"nobody asked; {why}"


def _sent(desk: OutsideDesk) -> str:
    if desk.agent_part and (why := desk.agent_part.stepped_aside):
        raise ToolError(f"Not sent, as {why}. Nothing more is wanted of you here.")
    return "Sent."
