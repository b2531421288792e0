"""Adds, changes and cancels events. Who may do which is settled here, in code."""

import asyncio
from dataclasses import dataclass, replace

from brain.core.audience import OPERATOR, only
from brain.core.text import literal, shorten, unescaped
from brain.core.values import SLACK, MessageKey, Room
from brain.store.calendar import CalendarEvent, Entry, Waking
from brain.tools.action import Arguments, Caller, Preview, Result, ToolError, Workbench
from brain.tools.calendar import editing
from brain.tools.calendar.finding import Finder, described
from brain.tools.calendar.occurrences import DUSK, Occurrence, bounds_of, next_after, occurrences, with_words_of
from brain.tools.calendar.planning import occurrence_on
from brain.tools.calendar.wording import moment_named, told, when_named
from brain.tools.workplace import Workplace

_NO_PERSON = "it would wake an agent later, and no person asked for that"


@dataclass(frozen=True)
class Plan:
    room: Room
    zone: str
    asked_at: float
    entry: Entry
    waking: Waking
    old: CalendarEvent | None = None
    which: Occurrence | None = None  # None for the whole event


class Booking:
    def __init__(self, place: Workplace, finder: Finder) -> None:
        self._place, self._finder = place, finder
        self._store, self._events = place.store, place.store.calendar

    async def preview_adding(self, bench: Workbench, arguments: Arguments) -> Preview:
        plan = await self._adding(bench, arguments)
        return await self._preview(
            bench.caller, plan, f"Add to the calendar of {plan.room.label}: {await self._told(plan)}"
        )

    async def preview_changing(self, bench: Workbench, arguments: Arguments) -> Preview:
        plan, old = await self._changing(bench, arguments)
        return await self._preview(bench.caller, plan, f"Change {old.label}{_on(plan)}: {await self._told(plan)}")

    async def preview_cancelling(self, bench: Workbench, arguments: Arguments) -> Preview:
        plan, old = await self._cancelling(bench, arguments)
        return Preview(f"Cancel {old.label}{_on(plan)}: {old.entry.title}", plan.room.id)

    async def add(self, bench: Workbench, arguments: Arguments) -> Result:
        caller, plan = bench.caller, await self._adding(bench, arguments)
        channel, entry, bounds = plan.room.id, plan.entry, bounds_of(plan.entry.timing)

        async def keep() -> Result:
            for twin in await self._events.between(only(channel), bounds[0], bounds[0]):
                if (replace(twin.entry, uid=entry.uid), twin.waking.brief) == (entry, plan.waking.brief):
                    return await self._result(twin.id, plan, f"That is {twin.label} already", is_new=False)
            request = await self._copied_from(caller)
            number = await self._events.add(
                channel, entry, bounds, caller.person.id, self._place.author(caller), request
            )
            await self._set_waking(number, plan.waking)
            await self._place.audit(caller, f"added event {number}", channel)
            where = "" if caller.room and caller.room.id == channel else f" to {literal(plan.room.label)}"
            return await self._result(number, plan, f"Added event {number}{where}", is_new=True)

        return Result("", effect=keep)

    async def change(self, bench: Workbench, arguments: Arguments) -> Result:
        caller, (plan, old) = bench.caller, await self._changing(bench, arguments)
        gives_words = any(arguments.get(name) for name in ("title", "place", "notes"))

        async def keep() -> Result:
            await self._rewrite(plan, old, caller.person.id if gives_words else "")
            if (plan.waking.brief, plan.waking.agent) != (old.waking.brief, old.waking.agent):
                await self._store.turns.call_off_orders(old.label)
            await self._finder.audit_reading(caller, [old])
            await self._place.audit(caller, f"changed {old.label}", plan.room.id)
            return await self._result(old.id, plan, f"Changed {old.label}{_on(plan)}")

        return Result("", effect=keep)

    async def cancel(self, bench: Workbench, arguments: Arguments) -> Result:
        caller, (plan, old) = bench.caller, await self._cancelling(bench, arguments)

        async def keep() -> None:
            if plan.which:
                await self._rewrite(plan, old)
            else:
                await self._as_it_was(old)
                await self._events.cancel(old.id)
            await self._finder.audit_reading(caller, [old])
            if not plan.which or plan.which.start <= self._place.clock.now():
                await self._store.turns.call_off_orders(old.label)
            await self._place.audit(
                caller, f"cancelled {'one occurrence of ' * bool(plan.which)}{old.label}", plan.room.id
            )

        rest = " The others stay." if plan.which else " That is all of its occurrences." * old.entry.timing.recurs
        text = f"Cancelled {old.label}, “{literal(old.entry.title)}”{_on(plan)}.{rest}"
        data = {"id": old.id, "cancelled": "occurrence" if plan.which else "event"}
        return Result(text, read=(old.anchor.message,), effect=keep, data=data)

    async def _adding(self, bench: Workbench, arguments: Arguments) -> Plan:
        caller, given = bench.caller, editing.given_in(arguments, by_hand=bench.caller.by_hand)
        zone, now = await self._place.zone_of(caller), self._finder.asked_at(caller)
        entry = await asyncio.to_thread(editing.new_entry, given, now, zone)
        if not caller.by_hand and not await asyncio.to_thread(any, occurrences(entry.timing, now, DUSK, zone)):
            raise ToolError(f"That time has passed: it is {moment_named(now, zone)}.")
        room = await self._store.directory.room(await self._place.scope_for(bench, given.get("scope", "")))
        await self._copied_from(caller)
        return await self._with_waking(caller, Plan(room, zone, now, entry, Waking()), given)

    async def _changing(self, bench: Workbench, arguments: Arguments) -> tuple[Plan, CalendarEvent]:
        caller, given = bench.caller, editing.given_in(arguments, by_hand=bench.caller.by_hand)
        plan, old = await self._existing(bench, given)
        if not given.keys() - {"event", "on"}:
            raise ToolError("Say what to change: its title, time, end, repeat, zone, place, notes, agent or brief.")
        now = plan.asked_at
        if plan.which:
            entry = await asyncio.to_thread(editing.with_one_changed, old.entry, plan.which, given, now, plan.zone)
        else:
            entry = await asyncio.to_thread(editing.changed, old.entry, given, now, plan.zone)
        return await self._with_waking(caller, replace(plan, entry=entry), given), old

    async def _cancelling(self, bench: Workbench, arguments: Arguments) -> tuple[Plan, CalendarEvent]:
        plan, old = await self._existing(bench, editing.given_in(arguments, by_hand=False))
        return replace(plan, entry=editing.with_one_cancelled(old.entry, plan.which)) if plan.which else plan, old

    async def _existing(self, bench: Workbench, given: dict[str, str]) -> tuple[Plan, CalendarEvent]:
        caller, old = bench.caller, await self._finder.event(bench, given.get("event", ""))
        if old.waking.brief and old.waking.owner != caller.person.id and not caller.is_operator:
            raise ToolError(
                f"Event {old.id} wakes an agent, so only whoever gave its brief or an operator may change it."
            )
        zone, now = await self._place.zone_of(caller), self._finder.asked_at(caller)
        timing, which = old.entry.timing, None
        if given.get("on", "all").lower() not in ("all", ""):
            which = await asyncio.to_thread(occurrence_on, timing, given["on"], now, zone)
        room = await self._store.directory.room(old.anchor.channel)
        return Plan(room, zone, now, old.entry, old.waking, old, which if timing.recurs else None), old

    async def _with_waking(self, caller: Caller, plan: Plan, given: dict[str, str]) -> Plan:
        """A brief is worked on with the rights of whoever last wrote it."""
        before, timing = plan.waking, plan.entry.timing
        brief, agent = given.get("brief", before.brief), given.get("agent", before.agent)
        if not brief:
            if given.get("agent"):
                raise ToolError("An agent needs a brief, which says what it is to do then.")
            return replace(plan, waking=Waking())
        if plan.old and not before.brief and plan.old.maker != caller.person.id and not caller.is_operator:
            raise ToolError("Only whoever added an event, or an operator, may have it wake an agent.")
        if timing.all_day or any(change.timing.all_day for change in timing.changes):
            raise ToolError("An event that wakes an agent needs a time of day.")
        if plan.room.archived or (plan.room.surface == SLACK and not plan.room.joined):
            raise ToolError("An agent can be woken only in a room that I am in; invite me, or choose another scope.")
        timing = timing if timing.zone else timing.but(zone=plan.zone)
        coming = await asyncio.to_thread(next_after, timing, plan.asked_at)
        if coming is None and brief != before.brief:
            raise ToolError(f"That time has passed: it is {moment_named(self._place.clock.now(), plan.zone)}.")
        agent = self._agent(agent, plan.room) if agent != before.agent else agent
        waking = Waking(
            agent, brief, caller.person.id if brief != before.brief else before.owner, coming.start if coming else None
        )
        await self._within_limit(plan.old.id if plan.old else 0, waking)
        return replace(plan, entry=replace(plan.entry, timing=timing), waking=waking)

    def _agent(self, name: str, room: Room) -> str:
        staff = self._place.staff
        if name.removeprefix("@").casefold() in (
            "",
            "you",
            "yourself",
            self._place.config.name.casefold(),
        ) and not staff.agent(name):
            return ""
        if (agent := staff.agent(name)) is None or agent not in staff.present(room):
            here = ", ".join(each.name for each in staff.present(room))
            remedy = f"those that do are {here}" if here else "leave the agent out, and I will do it"
            raise ToolError(f"No agent called {literal(shorten(name, 40))} works in that room now; {remedy}.")
        return agent.name

    async def _within_limit(self, number: int, waking: Waking) -> None:
        most = self._place.config.calendar.waking_events_a_person
        if waking.at and await self._events.count_waking(waking.owner, but=number) >= most:
            raise ToolError(f"One person can have {most} events that wake an agent; cancel one first.")

    async def _set_waking(self, number: int, waking: Waking) -> None:
        await self._within_limit(number, waking)
        await self._events.set_waking(number, waking)

    async def _rewrite(self, plan: Plan, old: CalendarEvent, writer: str = "") -> None:
        """An occurrence that has woken its agent does not do so again, and one that is overdue still will."""
        timing, waking, now = plan.entry.timing, plan.waking, self._place.clock.now()
        overdue = (await self._as_it_was(old)).waking.at
        if waking.brief:
            coming = await asyncio.to_thread(next_after, timing, min(overdue - 1, now) if overdue else now)
            if coming and coming.start <= now and coming.start != overdue:
                coming = await asyncio.to_thread(next_after, timing, now)
            waking = replace(waking, at=coming.start if coming else None)
        await self._events.rewrite(old.id, plan.entry, bounds_of(timing), writer)
        await self._set_waking(old.id, waking)

    async def _as_it_was(self, old: CalendarEvent) -> CalendarEvent:
        now = await self._events.get(OPERATOR, old.id)
        if now is None or (now.entry, now.entry.sequence) != (old.entry, old.entry.sequence):
            raise ToolError(f"Event {old.id} was changed just now; look at it again.")
        return now

    async def _copied_from(self, caller: Caller) -> MessageKey | None:
        if not (caller.by_hand and caller.message):
            return None
        if not await self._store.jobs.can_rest_on(caller.message.key):
            raise ToolError("You have opted out, so I keep nothing that you say, and cannot keep that for later.")
        return caller.message.key

    async def _preview(self, caller: Caller, plan: Plan, about: str) -> Preview:
        """So that woken turns cannot keep each other going, whatever the rules allow."""
        asked = None if caller.scheduled else caller.message
        stored = asked and await self._store.messages.get(OPERATOR, asked.key)
        has_person = caller.by_hand or (stored is not None and not stored.from_bot and not stored.own)
        return Preview(about, plan.room.id, insists=_NO_PERSON if plan.waking.brief and not has_person else "")

    async def _told(self, plan: Plan) -> str:
        text = await asyncio.to_thread(told, _shown(plan), plan.waking, self._place.clock.now(), plan.zone)
        return unescaped(text)

    async def _result(self, number: int, plan: Plan, lead: str, **data: bool) -> Result:
        event = await self._events.get(OPERATOR, number)
        assert event
        entry = _shown(replace(plan, entry=event.entry))
        result = await asyncio.to_thread(described, number, entry, event.waking, self._place.clock.now(), plan.zone)
        return Result(f"{lead}: {result.text}", read=(event.anchor.message,), data={**result.data, **data})


def _shown(plan: Plan) -> Entry:
    """The occurrence that was changed, or else the event."""
    change = next(
        (each for each in plan.entry.timing.changes if plan.which and each.original == plan.which.original), None
    )
    return replace(with_words_of(change, plan.entry), timing=change.timing) if change else plan.entry


def _on(plan: Plan) -> str:
    return f" on {when_named(plan.which, plan.zone)}" if plan.which else ""
