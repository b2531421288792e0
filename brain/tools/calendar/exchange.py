"""Imports and exports .ics files, for the operator."""

import asyncio
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial

from brain.core.audience import OPERATOR, Audience
from brain.core.config import OPERATOR_SCOPE
from brain.core.errors import BrainError
from brain.core.ics_file import unpacked
from brain.core.text import literal, plural
from brain.core.values import Room, RoomKind
from brain.memory.scopes import OPERATORS, is_personal, scope_of
from brain.store.calendar import CalendarEvent, Entry
from brain.tools.action import Action, Arguments, Result, Risk, ToolError, Workbench, object_of, words
from brain.tools.calendar.finding import Finder
from brain.tools.calendar.occurrences import bounds_of
from brain.tools.workplace import Workplace

_OUTCOMES = ("added", "updated", "unchanged", "cancelled")
_PROBLEMS_TOLD = 20
_WRITES_AT_ONCE = 10


@dataclass(frozen=True)
class _Step:
    outcome: str
    entry: Entry | None = None
    old: CalendarEvent | None = None
    is_private: bool = False
    bounds: tuple[float, float] = (0, 0)


class Exchange:
    def __init__(self, place: Workplace, finder: Finder) -> None:
        self._finder = finder
        self._place, self._store, self._events = place, place.store, place.store.calendar
        importing = object_of({"packed": words("The file, compressed by zlib, in base 64")}, {"scope": words()})
        exporting = object_of({}, {"scope": words(), "audience": words()})
        self.actions = [
            Action("import_events", "Import an .ics file.", importing, self._import, atomic=True),
            Action("export_events", "Export an .ics file.", exporting, self._export, Risk.READS),
        ]

    async def _import(self, bench: Workbench, arguments: Arguments) -> Result:
        """With no scope named, an event that is here already is updated where it is."""
        caller, named = bench.caller, arguments.get("scope", "").strip()
        room = await self._store.directory.room(await self._place.scope_for(bench, named))
        known = await self._events.every(OPERATOR)
        rooms = {each.id: each for each in await self._store.directory.rooms()}
        try:
            steps, problems = await asyncio.to_thread(_planned, arguments["packed"], known, rooms, room, bool(named))
        except BrainError as error:
            raise ToolError(str(error)) from error
        if problems and not steps:
            raise ToolError(f"Nothing was imported. {_told(problems)}")
        hidden = [step for step in steps if step.is_private and step.entry and step.outcome != "unchanged"]
        shelf = await self._place.scope_for(bench, OPERATOR_SCOPE) if hidden else ""
        counts = dict.fromkeys(_OUTCOMES, 0) | Counter(step.outcome for step in steps)

        async def keep() -> None:
            if await self._events.versions() != {event.id: event.changed_at for event in known}:
                raise ToolError("The calendar was changed meanwhile, so nothing was imported; try again.")
            for done, step in enumerate(each for each in steps if each.outcome != "unchanged"):
                await self._take(step, shelf if step.is_private else room.id, caller.person.id, caller.person.name)
                if done % _WRITES_AT_ONCE == 0:
                    await asyncio.sleep(0)  # these writes run on the event loop
            await self._place.audit(caller, f"imported a calendar of {plural(len(steps), 'event')}", room.id)

        done = ", ".join(f"{count:,} {outcome}" for outcome, count in counts.items() if count) or "it has no events"
        text = f"Imported to {literal(room.label)}: {done}."
        text += f" Marked private, and so kept for the operator alone: {len(hidden):,}." * bool(hidden)
        text += f"\n\n{_told(problems)}" if problems else ""
        return Result(text, effect=keep, data={**counts, "private": len(hidden), "problems": problems})

    async def _take(self, step: _Step, channel: str, maker: str, author: str) -> None:
        old, entry = step.old, step.entry
        if old and entry and step.is_private:  # a scope never changes, and what was said from it goes with it
            await self._store.anchors.remove(old.anchor)
        elif old:
            await (self._events.rewrite(old.id, entry, step.bounds) if entry else self._events.cancel(old.id))
        if entry and (step.is_private or not old):
            await self._events.add(channel, entry, step.bounds, maker, author)

    async def _export(self, bench: Workbench, arguments: Arguments) -> Result:
        scope, readers = (arguments.get(name, "").strip() for name in ("scope", "audience"))
        events = await self._events.every(await self._audience(bench, readers) if readers else OPERATOR)
        if scope:
            channel = await self._place.scope_for(bench, scope)
            events = [event for event in events if event.anchor.channel == channel]
        # One file may have been imported into two scopes, and a UID stands in a file once.
        newest = {each.entry.uid: each for each in sorted(events, key=lambda each: each.changed_at)}
        events = [each for each in events if newest[each.entry.uid] is each]
        private = {room.id for room in await self._store.directory.rooms() if not _is_open(room)}
        text = await asyncio.to_thread(_written, events, private, self._place.clock.now())
        hidden = [event for event in events if event.anchor.channel in private]
        audit = partial(self._finder.audit_reading, bench.caller, hidden)
        told = f"Exported {plural(len(events), 'event')}" + f", {len(hidden):,} of them private" * bool(hidden)
        return Result(f"{told}.", effect=audit, data={"events": len(events), "private": len(hidden), "ics": text})

    async def _audience(self, bench: Workbench, named: str) -> Audience:
        """What could be said in that room, or to that person in a DM."""
        directory = self._store.directory
        room = await directory.room(await self._place.scope_for(bench, named))
        if is_personal(room):
            (person,) = await directory.people_called(named[1:].strip())
            return await directory.audience_of_dm(person)
        return OPERATOR if room.id == OPERATORS.id else await directory.audience(room.id)


def _planned(
    packed: str, known: list[CalendarEvent], rooms: dict[str, Room], room: Room, is_named: bool
) -> tuple[list[_Step], list[str]]:
    from brain.tools.calendar.ics_reading import series_in

    by_uid: dict[str, list[CalendarEvent]] = {}
    for event in known:
        by_uid.setdefault(event.entry.uid, []).append(event)
    steps, problems = [], []
    for series in series_in(unpacked(packed)):
        places = (room.id, *[OPERATORS.id] * series.is_private)
        likes = [each for each in by_uid.get(series.uid, ()) if not is_named or each.anchor.channel in places]
        old = min(likes, key=lambda each: each.anchor.channel != room.id, default=None)
        try:
            if series.fault:
                raise ToolError(series.fault)
            step = _step(series.entry(old.entry if old else None), old)
        except ToolError as fault:
            problems.append(f"{series.name}: {fault}")
        else:
            is_exposed = _is_open(rooms[old.anchor.channel]) if old else not _is_one_persons(room)
            is_private = series.is_private and is_exposed and not (old and old.waking.brief)
            steps.append(
                replace(
                    step,
                    is_private=is_private,
                    outcome="updated" if old and is_private and step.entry else step.outcome,
                )
            )
    return steps, problems


def _step(entry: Entry | None, old: CalendarEvent | None) -> _Step:
    if entry is None and old is None:
        return _Step("unchanged")
    if old and entry and (entry == old.entry or entry.sequence < old.entry.sequence):
        return _Step("unchanged", old.entry, old, bounds=bounds_of(old.entry.timing))
    if old and old.waking.brief:
        raise ToolError(f"It is {old.label}, which wakes an agent, so no file changes it; use `brain calendar edit`.")
    if entry is None:
        return _Step("cancelled", old=old)
    return _Step("updated" if old else "added", entry, old, bounds=bounds_of(entry.timing))


def _written(events: list[CalendarEvent], private: set[str], now: float) -> str:
    from brain.tools.calendar.ics_writing import written

    return written(events, private, now)


def _is_open(room: Room) -> bool:
    return room.kind is RoomKind.PUBLIC


def _is_one_persons(room: Room) -> bool:
    return scope_of(room) in ("person", "operator")


def _told(problems: list[str]) -> str:
    more = [f"- and {len(problems) - _PROBLEMS_TOLD:,} more"] * (len(problems) > _PROBLEMS_TOLD)
    named = (f"- {literal(problem)}" for problem in problems[:_PROBLEMS_TOLD])
    return "\n".join([f"{plural(len(problems), 'event')} left out:", *named, *more])
