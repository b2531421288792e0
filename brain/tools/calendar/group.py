"""The calendar's actions."""

import re
from collections.abc import Sequence

from brain.core.values import Message
from brain.models.chat import Schema
from brain.tools.action import Action, Arguments, Caller, Risk, object_of, words
from brain.tools.calendar.booking import Booking
from brain.tools.calendar.dictation import call_in
from brain.tools.calendar.exchange import Exchange
from brain.tools.calendar.finding import Finder
from brain.tools.workplace import SCOPE, SharedGroup, Workplace

_EVENT: Schema = {"type": ["integer", "string"], "description": "Its number or title"}
_WHEN = words('As the asker said it, like "Friday at 15:00" or "every Monday at 9"; or ISO')
_ON = words("The date of one occurrence. Leave out for all")
_DETAILS = {
    "end": words("An end or a length"),
    "repeat": words(),
    "zone": words(),
    "place": words(),
    "notes": words(),
    "agent": words(),
    "brief": words("Only if an agent is to do something then"),
}


class CalendarGroup(SharedGroup):
    name, summary = "calendar", "events and meetings; waking an agent at a set time"
    cue = re.compile(
        r"\b(?:(?:to|on|in|from|off) (?:the|my|our) (?:team |shared )?calendar\b(?! (?:app|service|api|server|page))"
        r"|calendar (?:event|entry|invite)|(?:check|look at) (?:the|my|our) calendar|event #?\d"
        r"|(?<!how do i )(?<!how to )(?:book|reschedule|(?:add|create) an?) (?:[\w-]+ ){0,3}"
        r"(?:meeting(?! room)|follow-up|call|appointment|event(?! \w+er)))",
        re.IGNORECASE,
    )

    def __init__(self, place: Workplace) -> None:
        super().__init__(place)
        finder = Finder(place)
        booking = Booking(place, finder)
        period = {"event": _EVENT, "when": words("A day or a period, only if one was named")}
        adding = object_of({"title": words(), "when": _WHEN}, _DETAILS | {"scope": SCOPE})
        changing = object_of(
            {"event": _EVENT}, {"on": _ON, "title": words(), "when": words()} | dict.fromkeys(_DETAILS, words())
        )
        cancelling = object_of({"event": _EVENT}, {"on": _ON})
        self._listing = Action(
            "list_events",
            "Show what is on the calendar, or find when an event is.",
            object_of({}, period),
            finder.listing,
            Risk.READS,
        )
        self._writes = [
            Action(name, about, schema, run, atomic=True, preview=preview)
            for name, about, schema, run, preview in (
                (
                    "add_event",
                    "Book a new event or meeting in the calendar.",
                    adding,
                    booking.add,
                    booking.preview_adding,
                ),
                ("change_event", "Move or change an event.", changing, booking.change, booking.preview_changing),
                ("cancel_event", "Cancel an event.", cancelling, booking.cancel, booking.preview_cancelling),
            )
        ]
        self._files = Exchange(place, finder).actions

    async def actions(self, caller: Caller) -> Sequence[Action]:
        return [self._listing, *self._writes * caller.is_member, *self._files * caller.at_terminal]

    async def dictated(self, request: str, message: Message) -> tuple[str, Arguments] | None:
        """Where there are no events, an agenda is something that memory may know of."""
        call, store = call_in(request, in_thread=message.thread_ts is not None), self.place.store
        if call and call[0] == "list_events" and not re.search("calendar|event", request, re.IGNORECASE):
            audience = await store.directory.audience(message.channel, message.user)
            return call if await store.calendar.has_any(audience) else None
        return call
