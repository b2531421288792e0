"""Takes events from the inbox: stores them, classes them, and opens a turn for each question."""

import logging

from brain.core.audience import only
from brain.core.clock import Clock
from brain.core.errors import StoreError
from brain.core.events import Arrival, Event, Ignored, MessageDeleted, MessageSeen
from brain.core.ports import Action
from brain.core.values import MessageClass, MessageKey
from brain.engine.classify import Situation, Verdict, classify
from brain.engine.surfaces import Surfaces
from brain.engine.triage import Act, decide
from brain.store.inbox import Delivery
from brain.store.journal import Kind
from brain.store.messages import Saved
from brain.store.outbox import Purpose
from brain.store.store import Store
from brain.store.turns import TurnState

log = logging.getLogger(__name__)

_POLL_SECONDS = 1.0  # a surface may have become ready
_THREAD_MESSAGES = 30


class Intake:
    def __init__(self, store: Store, surfaces: Surfaces, clock: Clock, name: str) -> None:
        self._store = store
        self._surfaces = surfaces
        self._clock = clock
        self._name = name

    async def run(self) -> None:
        await self._store.inbox.retry_set_aside()
        while True:
            if delivery := await self._store.inbox.next(self._surfaces.ready):
                await self._take(delivery)
            else:
                await self._store.inbox.filled.wait(_POLL_SECONDS)

    async def _take(self, delivery: Delivery) -> None:
        try:
            events = await self._surfaces[delivery.surface].interpret(delivery.payload)
            async with self._store.transaction():
                for event in events:
                    await self._apply(delivery.surface, event)
                await self._store.inbox.done(delivery)
        except StoreError:
            raise
        except Exception:
            log.exception("Could not act on inbox row %d; it is kept, and tried again at the next start.", delivery.id)
            await self._store.inbox.failed(delivery)

    async def _apply(self, surface: str, event: Event) -> None:
        journal = self._store.journal
        match event:
            case Ignored(reason, channel):
                await journal.record(Kind.MESSAGE, reason, MessageKey(channel, ""), verdict=MessageClass.IGNORED)
            case MessageDeleted(key, inferred):
                if await self._store.messages.delete(key, inferred=inferred):
                    await journal.record(Kind.MESSAGE, "deleted", key, verdict=MessageClass.IGNORED)
                    self._store.db.on_commit(self._store.turns.changed.ring)
            case MessageSeen():
                await self._see(surface, event)

    async def _see(self, surface: str, seen: MessageSeen) -> None:
        store, message = self._store, seen.message
        if seen.arrival is Arrival.RECOVERED:
            await store.messages.undo_inferred_deletion(message.key)
        saved = await store.messages.save(message)
        if saved is Saved.DELETED or (saved is Saved.SAME and seen.arrival is Arrival.EDIT):
            return
        verdict = await self._classify(seen)
        if verdict.inferred and saved is not Saved.NEW:
            verdict = Verdict(MessageClass.PASSIVE, "judged when it first came")
        joined_at = await store.directory.joined_at(message.channel)
        decision = decide(verdict, seen, now=self._clock.now(), joined_at=joined_at)

        turn = None
        if decision.act is Act.ANSWER:
            turn = await store.turns.create(surface, message, optional=verdict.inferred)
        elif seen.answered and verdict.kind is MessageClass.EXPLICIT:
            await store.turns.create(surface, message, state=TurnState.SKIPPED)  # a late retry must find it taken
        if turn:
            await store.outbox.add(turn, Purpose.SIGNAL, Action.SHOW_WORKING, {"ts": message.ts})
        if turn or saved is not Saved.SAME:
            reason = f"edited; {decision.reason}" if saved is Saved.EDITED else decision.reason
            act = Act.ANSWER if turn else Act.PASS
            await store.journal.record(Kind.MESSAGE, reason, message.key, verdict=verdict.kind, act=act)

    async def _classify(self, seen: MessageSeen) -> Verdict:
        message = seen.message
        room = await self._store.directory.room(message.channel)
        earlier = []
        if message.thread_ts and not message.from_bot:
            root = MessageKey(message.channel, message.thread_ts)
            earlier = await self._store.messages.thread(only(room.id), root, before=message.at, limit=_THREAD_MESSAGES)
        return classify(Situation(message, seen.address, room.kind, earlier, self._name))
