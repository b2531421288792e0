"""Takes events from the inbox: stores what may be kept, and hands each message on."""

import asyncio
import itertools
import logging
import time

from brain.core.clock import DAY, Clock
from brain.core.config import Config
from brain.core.errors import StoreError
from brain.core.events import (
    Arrival,
    Clicked,
    Consent,
    Event,
    FileChanged,
    FileRemoved,
    Ignored,
    Invited,
    MessageDeleted,
    MessageSeen,
    Reacted,
)
from brain.core.values import MessageClass, MessageKey
from brain.engine.introduction import introduction
from brain.engine.routing import Router
from brain.engine.surfaces import Surfaces
from brain.engine.unprompted.feedback import Feedback
from brain.engine.unprompted.restraint import Restraint
from brain.engine.work.approvals import Approvals
from brain.engine.work.joining import Takes
from brain.memory.retention import Retention
from brain.store.inbox import Delivery
from brain.store.journal import Kind
from brain.store.messages import Saved
from brain.store.store import Store

log = logging.getLogger(__name__)

_POLL_SECONDS = 1.0  # a surface may have become ready
_RUN_EVENTS, _RUN_SECONDS = 100, 0.3  # acknowledgements wait for the writer meanwhile
_EVENTS_A_BREATH = 4


class Intake:
    def __init__(
        self,
        store: Store,
        surfaces: Surfaces,
        clock: Clock,
        name: str,
        config: Config | None = None,
        restraint: Restraint | None = None,
        approvals: Approvals | None = None,
        by_hand: Takes | None = None,
    ) -> None:
        self._store = store
        self._surfaces = surfaces
        self._clock = clock
        self._config = config or Config()
        self._retention = Retention(store, self._config.memory, clock)
        self._restraint = restraint or Restraint(store, self._config.triage, clock)
        self._router = Router(store, self._config, clock, name, surfaces, by_hand)
        self._approvals = approvals or Approvals(self._config, store, surfaces, clock)
        self._feedback = Feedback(store, self._config, self._restraint)
        self._singly_to = 0

    async def run(self) -> None:
        await self._store.inbox.retry_set_aside()
        while True:
            if (delivery := await self._store.inbox.next(self._surfaces.ready)) is None:
                await self._store.inbox.filled.wait(_POLL_SECONDS)
            elif not await self._take_run(delivery):
                await self._take(delivery)

    async def _is_routine(self, delivery: Delivery) -> bool:
        is_routine = getattr(self._surfaces[delivery.surface], "is_routine", None)  # see `Surface.interpret`
        return bool(is_routine and delivery.id > self._singly_to and await is_routine(delivery.payload))

    async def _take_run(self, first: Delivery) -> bool:
        """Routine events that wait together share a commit. False if none was taken, as when one of them fails."""
        inbox, delivery, ends_at = self._store.inbox, first, time.monotonic() + _RUN_SECONDS
        try:
            if not await self._is_routine(first):
                return False
            async with self._store.transaction():
                for count in itertools.count(1):
                    await self._act_on(delivery)
                    is_over = count == _RUN_EVENTS or time.monotonic() > ends_at
                    following = None if is_over else await inbox.next(self._surfaces.ready)
                    if following is None or not await self._is_routine(following):
                        break
                    delivery = following
                    if count % _EVENTS_A_BREATH == 0:
                        await asyncio.sleep(0)
        except StoreError:
            raise
        except Exception:
            self._singly_to = delivery.id  # which finds the one at fault, and reports it
            return False
        return True

    async def _take(self, delivery: Delivery) -> None:
        try:
            await self._act_on(delivery)
        except StoreError:
            raise
        except Exception:
            log.exception("Could not act on inbox row %d; it is kept, and tried again at the next start.", delivery.id)
            await self._store.inbox.failed(delivery)

    async def _act_on(self, delivery: Delivery) -> None:
        events = await self._surfaces[delivery.surface].interpret(delivery.payload)
        async with self._store.transaction():
            for event in events:
                await self.apply(delivery.surface, event)
            await self._store.inbox.done(delivery)

    async def apply(self, surface: str, event: Event) -> None:
        journal = self._store.journal
        match event:
            case Ignored(reason, channel, ts):
                await journal.record(Kind.MESSAGE, reason, MessageKey(channel, ts), verdict=MessageClass.IGNORED)
            case MessageDeleted(key, inferred):
                if await self._store.messages.delete(key, inferred=inferred):
                    await journal.record(Kind.MESSAGE, "deleted", key, verdict=MessageClass.IGNORED)
                    self._store.db.on_commit(self._store.turns.changed.ring)
                    self._store.db.on_commit(self._store.keeping.changed.ring)
            case Reacted():
                await self._feedback.take(event)
                await self._router.listening.glanced(event)
            case Clicked():
                await self._approvals.clicked(surface, event)
            case FileChanged(id_):
                await self._store.documents.read_again(surface, id_)
            case FileRemoved(id_, channel):
                await self._store.documents.remove_shared(surface, id_, channel)
                await journal.record(Kind.SYSTEM, "A shared file was removed.", file=id_)
                self._store.db.on_commit(self._store.keeping.changed.ring)
            case Consent(user, given):
                keeping = self._store.keeping
                await (keeping.opt_in(user, self._clock.now()) if given else keeping.opt_out(user))
                await journal.record(Kind.AUDIT, f"Someone opted {'in' if given else 'out'}.", user=user)
            case Invited():
                await self._introduce(surface, event)
            case MessageSeen():
                await self._see(surface, event)

    async def _introduce(self, surface: str, invited: Invited) -> None:
        room, about = await self._store.directory.room(invited.channel), MessageKey(invited.channel, "")
        if await self._restraint.is_off(room):
            return
        if room.joined and self._clock.now() - invited.at < DAY and await self._store.directory.introduce(room.id):
            days = (await self._retention.of(room.id)).days
            for body in self._surfaces[surface].render(introduction(self._config, room, days)):
                await self._store.outbox.add_notice(surface, room.id, body)
            await self._store.journal.record(Kind.SYSTEM, "Brain was invited, and says what it keeps.", about)

    async def _see(self, surface: str, seen: MessageSeen) -> None:
        store, message = self._store, seen.message
        if seen.arrival is Arrival.RECOVERED:
            await store.messages.undo_inferred_deletion(message.key)
        if seen.mail:
            await store.directory.save_rooms([await store.directory.room(message.channel)])
        await self._retention.cover(message.channel)
        off = await self._restraint.is_off(await store.directory.room(message.channel))
        if off and not await store.messages.is_known(message.key):
            return await self._pass_over(seen, "a muted room: its mode is off, so nothing is kept or said")
        kept = await store.keeping.may_keep(message)
        if not kept and (await self._router.classify(seen)).kind is not MessageClass.EXPLICIT:
            return await self._pass_over(seen, "not kept, as its author has opted out")
        saved = await store.messages.save(message, transient=not kept)
        if saved is Saved.DELETED and seen.arrival is Arrival.LIVE and await store.restraints.was_off(message):
            # By the box's clock, which may be ahead of Slack's.
            if (await self._router.classify(seen)).kind is not MessageClass.EXPLICIT:
                return await self._pass_over(seen, "not kept, as the room was off when it was said")
            kept, saved = False, await store.messages.save(message, transient=True)
        if saved in (Saved.EDITED, Saved.DELETED) or (message.own and seen.arrival is Arrival.RECOVERED):
            store.db.on_commit(store.keeping.changed.ring)  # words that are not kept have passed through the log
        if off:  # what was kept before still follows its edits
            return None
        if self._config.documents.shared_files and not message.own and (seen.files or saved is Saved.EDITED):
            await store.documents.note_shared(surface, message.key, seen.files, only=saved is Saved.EDITED)
        if saved is Saved.DELETED or (saved is Saved.SAME and seen.arrival is Arrival.EDIT):
            return None
        if seen.arrival is Arrival.RECOVERED:
            for reaction in seen.reactions:
                await self._feedback.take(Reacted(reaction, added=True))
        await self._router.route(surface, seen, saved)
        return None if kept else await store.keeping.drop_answered()

    async def _pass_over(self, seen: MessageSeen, reason: str) -> None:
        self._store.db.on_commit(self._store.keeping.changed.ring)
        if seen.arrival is Arrival.LIVE:
            await self._store.journal.record(Kind.MESSAGE, reason, seen.message.key, verdict=MessageClass.IGNORED)
