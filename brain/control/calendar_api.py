"""The part of `Control` that shows the calendar."""

from typing import Protocol, TypedDict


class OccurrenceView(TypedDict):
    id: int
    uid: str
    title: str
    start: str  # ISO 8601; a date if it is all day
    end: str  # for an all-day event, the day after its last
    all_day: bool
    when: str  # in words
    zone: str  # the event's own; empty if it floats
    repeat: str  # in words; empty if it does not
    rule: str
    place: str
    notes: str
    agent: str
    brief: str
    wakes: bool
    author: str
    channel: str
    room: str


class AgendaView(TypedDict):
    first: str  # a date
    days: int
    today: str
    zone: str
    occurrences: list[OccurrenceView]
    more: bool


class CalendarControl(Protocol):
    async def agenda(
        self,
        *,
        when: str = "",
        days: int | None = None,
        zone: str = "",
        channel: str | None = None,
        user: str | None = None,
        limit: int = 1000,
        reveal: bool = False,
        refreshing: bool = False,
    ) -> AgendaView:
        """`when` is its first day, or a period such as "next week". With a channel or a user, as they would see it."""

    async def calendar_event(self, *, id: int, zone: str = "", reveal: bool = False) -> OccurrenceView:
        """At its next occurrence, or else its first."""
