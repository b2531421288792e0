"""Looks at the room again: while people have their chance, when a draft is ready, and just before it is posted."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from brain.core.audience import only
from brain.core.citations import without_sources
from brain.core.clock import Clock
from brain.core.ports import Action
from brain.core.restraint import Mode
from brain.core.values import Message, MessageKey
from brain.engine.stalled.matters import Open
from brain.engine.surfaces import Surfaces
from brain.engine.unprompted.allowance import STALE_SECONDS, bar_to_speaking
from brain.engine.unprompted.answered import overtaken
from brain.engine.unprompted.restraint import Restraint
from brain.store.investigations import Investigation, Spent
from brain.store.outbox import Queued
from brain.store.store import Store
from brain.store.turns import Turn

_SINCE = 60
_INBOX_SECONDS = 2.0


async def said_since(store: Store, question: Message) -> list[Message]:
    here, after = only(question.channel), store.messages.after
    later = await after(here, question, limit=_SINCE, in_thread=True)
    later += await after(here, question, limit=_SINCE, in_thread=False)
    return sorted(later, key=lambda message: message.at)


class Lookout:
    def __init__(self, store: Store, surfaces: Surfaces, restraint: Restraint, clock: Clock) -> None:
        self._store = store
        self._surfaces = surfaces
        self._restraint = restraint
        self._clock = clock

    async def obstacle(self, case: Investigation, draft: str = "", unheard: Sequence[Message] = ()) -> str | None:
        """Why Brain should now keep quiet, if it should."""
        store, turn, now = self._store, case.turn, self._clock.now()
        question = await store.messages.get(only(turn.question.channel), turn.question)
        if question is None:
            return "the question was deleted"
        if now - case.due_at > STALE_SECONDS:
            return "the moment has passed"
        room = await store.directory.room(question.channel)
        rules = await self._restraint.rules(room)
        if rules.mode is Mode.SHADOW and not case.shadow:
            return "the room is in shadow mode now"
        spending = await store.investigations.spending(room.id, shadow=case.shadow, but_for=turn)
        muted = await store.restraints.is_muted(MessageKey(room.id, turn.thread_ts))
        since = {message.ts: message for message in (*unheard, *await said_since(store, question))}
        later = sorted(since.values(), key=lambda message: message.at)
        moved = (
            await self._has_stirred(turn, question, later, draft) if turn.further else overtaken(question, later, draft)
        )
        return moved or bar_to_speaking(room, rules, spending, now, muted=muted)

    async def _has_stirred(self, turn: Turn, question: Message, later: Sequence[Message], draft: str) -> str | None:
        """A nudge is for one state of its thread."""
        nudge, stall = await self._store.stalls.nudge_of(turn), await self._store.stalls.get(turn.root)
        said = [message for message in later if not (message.own or message.from_bot)]
        kept = await self._store.messages.with_text([message.key for message in said])
        new = [message for message in said if message.key not in kept or (nudge and message.at > nudge.last_at)]
        if not (nudge and stall) or stall.last_at != nudge.last_at or any(m.root_ts == turn.thread_ts for m in new):
            return "the thread is no longer quiet"
        return overtaken(question, new, draft) if nudge.matter == Open.QUESTION else None

    async def last_look(self, turn: Turn, post: str) -> str | None:
        """Asks the surface too, which shows what is still on its way here and what Brain may not keep."""
        store = self._store
        question = await store.messages.get(only(turn.question.channel), turn.question)
        unheard = await self._surfaces[turn.surface].said_since(question) if question else ()
        with suppress(TimeoutError):
            async with asyncio.timeout(_INBOX_SECONDS):
                while await store.inbox.holds_live_events():
                    await asyncio.sleep(_INBOX_SECONDS / 50)
        async with store.transaction():
            if (case := await store.investigations.of(turn.id)) is None:
                return None
            if obstacle := await self.obstacle(case, without_sources(post), unheard):
                return obstacle
            await store.investigations.spend(turn.question.channel, Spent.POST, turn=turn)  # spacing runs from now
        return None

    async def forbids(self, queued: Queued) -> str | None:
        """For any row of the outbox: the room may have been quieted since it was written."""
        outgoing, store = queued.outgoing, self._store
        rules = await self._restraint.rules(await store.directory.room(outgoing.channel))
        if rules.mode is Mode.OFF:
            return "the room's mode is off"
        if outgoing.action is not Action.REACT or not outgoing.body.get("unprompted"):
            return None
        now, muted = (
            self._clock.now(),
            await store.restraints.is_muted(MessageKey(outgoing.channel, outgoing.thread_ts)),
        )
        if now - outgoing.created_at > STALE_SECONDS:
            return "the moment has passed"
        return (
            "the room is muted"
            if muted or rules.mode not in (Mode.RESERVED, Mode.EAGER) or rules.is_quiet(now)
            else None
        )
