"""Wakes agents for the events that are due. A waking and the next time commit together, so each happens once."""

import asyncio
import logging
from dataclasses import replace

from brain.core.audience import OPERATOR
from brain.core.errors import StoreError
from brain.core.text import literal, shorten
from brain.core.values import OPERATOR_ID, MessageKey
from brain.engine.jobs.firing import bar_to_firing, is_late, late_remark
from brain.engine.surfaces import Surfaces
from brain.engine.unprompted.restraint import Restraint
from brain.engine.work.toolbox import AT_TERMINAL
from brain.store.calendar import CalendarEvent
from brain.store.journal import Kind
from brain.tools.calendar.occurrences import next_after, with_words_of
from brain.tools.calendar.wording import moment_named
from brain.tools.calendar.zones import named_zone
from brain.tools.workplace import Summons, Workplace, surface_of

log = logging.getLogger(__name__)

_LOOK_SECONDS = 20.0  # the box's clock may have been set, or another process may have added an event
_RETRY_SECONDS = 2.0
_LEAD_CHARS = 80


class Waker:
    def __init__(self, place: Workplace, surfaces: Surfaces, restraint: Restraint) -> None:
        self._place, self._store, self._events = place, place.store, place.store.calendar
        self._surfaces, self._restraint = surfaces, restraint

    async def run(self) -> None:
        while True:
            coming = await self._events.next_wake()
            rest = _RETRY_SECONDS if await self.wake_due() else _LOOK_SECONDS
            await self._events.changed.wait(min(rest, max(coming - self._place.clock.now(), 0)) if coming else rest)

    async def wake_due(self) -> bool:
        """Says whether some event has to wait: for the end of a pause, for its surface, or for its owner's quota."""
        held_up = False
        for event in await self._events.due():
            channel = event.anchor.channel
            if await self._must_wait(event):
                held_up = True
                continue
            await self._surfaces.unverified([channel], [channel])
            try:
                async with self._store.transaction():
                    if await self._must_wait(event):
                        held_up = True
                    elif await self._events.get(OPERATOR, event.id) == event:
                        await self._wake(event)
            except StoreError:
                raise
            except Exception as error:  # such as a time zone that this box lacks; it would hold up all later events
                await self._give_up(event, error)
        return held_up

    async def _give_up(self, event: CalendarEvent, error: Exception) -> None:
        reason = f"Could not wake for {event.label} ({type(error).__name__}), and will not again; add it anew."
        log.error("%s", reason)
        async with self._store.transaction():
            if await self._events.get(OPERATOR, event.id) == event:
                await self._events.set_waking(event.id, replace(event.waking, at=None))
                about = MessageKey(event.anchor.channel, "")
                await self._store.journal.record(Kind.SYSTEM, reason, about, event=event.id)

    async def _must_wait(self, event: CalendarEvent) -> bool:
        return (
            await self._store.pause.holds()
            or surface_of(await self._store.directory.room(event.anchor.channel)) not in self._surfaces.ready
            or await self._events.wakes_this_hour(event.waking.owner) >= self._place.config.calendar.wakes_an_hour
        )

    async def _wake(self, event: CalendarEvent) -> None:
        """After an outage, all that was missed comes to one late waking."""
        store, now, waking, timing = self._store, self._place.clock.now(), event.waking, event.entry.timing
        due = waking.at or now
        this, coming = await asyncio.to_thread(lambda: (next_after(timing, due - 1), next_after(timing, now)))
        await self._events.set_waking(event.id, replace(waking, at=coming.start if coming else None))
        about = MessageKey(event.anchor.channel, "")
        if obstacle := await self._obstacle(event):
            return await store.journal.record(
                Kind.SYSTEM, f"Skipped {event.label}, as {obstacle}.", about, event=event.id
            )
        late = late_remark(moment_named(due, named_zone(timing, "UTC"))) * is_late(due, now)
        owner = (
            AT_TERMINAL if waking.owner == OPERATOR_ID else (await store.directory.people([waking.owner]))[waking.owner]
        )
        title = shorten(with_words_of(this.change if this else None, event.entry).title, _LEAD_CHARS)
        lead = f"_For {literal(owner.name)} ({event.label}):_ {literal(title)}{late}"
        await self._place.summon(
            Summons(event.label, event.anchor, None, waking.agent, owner.id, owner.name, waking.brief, lead)
        )
        reason = f"Woke {waking.agent or self._place.config.name} for {event.label}{', late' * bool(late)}."
        return await store.journal.record(Kind.SYSTEM, reason, about, event=event.id)

    async def _obstacle(self, event: CalendarEvent) -> str:
        if bar := await bar_to_firing(self._store, self._restraint, event.waking.owner, event.anchor.channel):
            return bar
        return "the work on its last occurrence has not ended" if await self._events.is_being_worked_on(event) else ""
