"""Reads events for a call, under its audience."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial

from brain.core.audience import Audience
from brain.core.clock import DAY
from brain.core.text import literal, one_line, shorten
from brain.memory.terms import stems
from brain.store.calendar import CalendarEvent, Entry, Waking
from brain.tools.action import Arguments, Caller, Result, ToolError, Workbench
from brain.tools.calendar.occurrences import DUSK, Booked, agenda, nearest
from brain.tools.calendar.times import MOST_DAYS, period_of, span_of
from brain.tools.calendar.wording import listed, next_up, told, values_of
from brain.tools.workplace import Workplace

MOST_LISTED = 40

_MOST_OFFERED, _NOTES_CHARS = 5, 2000
_STALE_SECONDS = 2 * DAY


class Finder:
    def __init__(self, place: Workplace) -> None:
        self._place, self._events = place, place.store.calendar

    def asked_at(self, caller: Caller) -> float:
        """When "tomorrow" was said, so that it means the same after a wait for approval."""
        now = self._place.clock.now()
        return caller.message.at if caller.message and 0 < now - caller.message.at < _STALE_SECONDS else now

    async def event(self, bench: Workbench, named: int | str) -> CalendarEvent:
        """By its number, or by the title of one that is not over."""
        words = one_line(str(named)[:200])
        number = words.lower().removeprefix("event").strip(" #")

        async def read(audience: Audience) -> tuple[list[CalendarEvent], set[str]]:
            if number.isascii() and number.isdigit():
                found = list(filter(None, [await self._events.get(audience, int(number))]))
            else:
                coming = await self._events.between(audience, self._place.clock.now(), DUSK)
                found = await asyncio.to_thread(_called, words, coming)
            return found, {event.anchor.channel for event in found}

        if not (found := await bench.read(read)):
            which = shorten(number, 20) if number.isdigit() else f"called “{literal(shorten(words, 60))}”"
            raise ToolError(f"There is no event {which} on the calendar.")
        # A model's choice is seen on its card first, where plain words are carried out at once.
        is_a_guess = bench.caller.by_hand and not number.isdigit() and not _is_called(found[0], words)
        if found[1:] or is_a_guess:
            like = ", ".join(event.label for event in found[:_MOST_OFFERED])
            raise ToolError(f"That title is like that of {like}; give the number of the one that you mean.")
        return found[0]

    async def listing(self, bench: Workbench, arguments: Arguments) -> Result:
        zone, now = await self._place.zone_of(bench.caller), self._place.clock.now()
        when, about = arguments.get("when", "").strip(), str(arguments.get("event", "")).strip()
        if about.isdigit():
            event = await self.event(bench, about)
            return replace(await self._show(event, now, zone), effect=self._audit(bench.caller, [event]))
        days = MOST_DAYS if about and not when else None
        first, days = await asyncio.to_thread(period_of, when, self.asked_at(bench.caller), zone, days)
        since, until = span_of(first, days, zone)
        booked = await self._booked(bench, about, since, until, zone, MOST_LISTED + 1)
        shown, has_more = booked[:MOST_LISTED], len(booked) > MOST_LISTED
        text = listed(shown, first, days, zone, has_more=has_more, is_search=bool(about))
        if not booked:  # a small model would otherwise try one period after another
            after = max(until, now)
            booked = await self._booked(bench, about, after, after + MOST_DAYS * DAY, zone, 1)
            text += "".join(f" {next_up(each, zone)}" for each in booked)
        return Result(
            text,
            read=tuple(dict.fromkeys(event.anchor.message for event, _ in booked)),
            effect=self._audit(bench.caller, [event for event, _ in booked]),
            data={"events": [values_of(e.id, e.entry, e.waking, each, zone) for e, each in shown], "more": has_more},
        )

    async def audit_reading(self, caller: Caller, events: Sequence[CalendarEvent]) -> None:
        """For an effect whose result shows their words."""
        reason = "The operator read private text through the calendar."
        await self._place.audit_reading(caller, (event.anchor for event in events), reason)

    async def _booked(
        self, bench: Workbench, about: str, since: float, until: float, zone: str, most: int
    ) -> list[Booked]:
        async def read(audience: Audience) -> tuple[list[Booked], set[str]]:
            events = await self._events.between(audience, since, until)
            events = await asyncio.to_thread(_about, about, events) if about else events
            booked = await asyncio.to_thread(agenda, events, since, until, zone, most)
            return booked, {event.anchor.channel for event, _ in booked}

        return await bench.read(read)

    def _audit(self, caller: Caller, events: Sequence[CalendarEvent]) -> Callable[[], Awaitable[None]] | None:
        return partial(self.audit_reading, caller, events) if caller.at_terminal else None

    async def _show(self, event: CalendarEvent, now: float, zone: str) -> Result:
        result = await asyncio.to_thread(described, event.id, event.entry, event.waking, now, zone)
        notes = f"\n\n{literal(shorten(event.entry.notes, _NOTES_CHARS))}" * bool(event.entry.notes)
        return replace(result, text=f"Event {event.id}: {result.text}{notes}", read=(event.anchor.message,))


def described(number: int, entry: Entry, waking: Waking, now: float, zone: str) -> Result:
    data = values_of(number, entry, waking, nearest(entry.timing, now, zone), zone)
    return Result(told(entry, waking, now, zone), data=data)


def _called(title: str, events: list[CalendarEvent]) -> list[CalendarEvent]:
    return [event for event in events if _is_called(event, title)] or _about(title, events)


def _is_called(event: CalendarEvent, title: str) -> bool:
    return event.entry.title.casefold().removeprefix("the ") == title.casefold().removeprefix("the ")


def _about(words: str, events: list[CalendarEvent]) -> list[CalendarEvent]:
    wanted = stems(words[:200])
    return [event for event in events if wanted and wanted <= stems(event.entry.title)]
