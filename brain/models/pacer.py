"""The queue in front of a model: people first and in turn, then unprompted work, then background work."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import count

from brain.core.clock import Clock
from brain.core.errors import ModelError, QueueFull

UNPROMPTED_PATIENCE_SECONDS = 600
MOST_OVERTAKERS = 10


class Priority(IntEnum):
    PERSON = 0
    UNPROMPTED = 1
    BACKGROUND = 2


class Dropped(ModelError):
    """Work that nobody was waiting for went stale, or gave way."""


@dataclass(eq=False)
class Ticket:
    priority: Priority
    owner: str
    place: tuple[int, int, int]
    since: float
    called: asyncio.Future[None] = field(default_factory=lambda: asyncio.get_running_loop().create_future())
    give_way: asyncio.Timeout | None = None


class Pacer:
    def __init__(self, clock: Clock, slots: int = 1, limit: int = 200) -> None:
        self._clock = clock
        self._slots = slots
        self._limit = limit
        self._waiting: list[Ticket] = []
        self._running: list[Ticket] = []
        self._round = 0
        self._overtakers = 0
        self._arrivals = count()

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    @property
    def depth(self) -> int:
        return len(self._waiting) + len(self._running)

    def resize(self, slots: int) -> None:
        self._slots = slots
        self._advance()

    @asynccontextmanager
    async def slot(self, priority: Priority, owner: str = "") -> AsyncIterator[None]:
        ticket = self._enqueue(priority, owner)
        try:
            self._advance()
            await ticket.called
            try:
                async with asyncio.timeout(None) as ticket.give_way:
                    self._advance()
                    yield
            except TimeoutError:
                if ticket.give_way and ticket.give_way.expired():
                    raise Dropped("Background work gave way to other work.") from None
                raise
        finally:
            for line in (self._waiting, self._running):
                if ticket in line:
                    line.remove(ticket)
            self._advance()

    def _enqueue(self, priority: Priority, owner: str) -> Ticket:
        if len(self._waiting) >= self._limit:
            last = max(self._waiting, key=lambda ticket: ticket.place)
            if last.priority <= priority:
                raise QueueFull(f"{self._limit:,} requests are already waiting for the model; try again later.")
            self._drop(last, "The queue was full, and a person's request came first.")
        # Someone's second request joins the next round, behind everyone else's first.
        theirs = [t.place[1] for t in self._waiting + self._running if (t.priority, t.owner) == (priority, owner)]
        turn = max([self._round, *(earlier + 1 for earlier in theirs)])
        ticket = Ticket(priority, owner, (priority, turn, next(self._arrivals)), self._clock.now())
        self._waiting.append(ticket)
        return ticket

    def _advance(self) -> None:
        stale_before = self._clock.now() - UNPROMPTED_PATIENCE_SECONDS
        for ticket in [t for t in self._waiting if t.priority is Priority.UNPROMPTED and t.since < stale_before]:
            self._drop(ticket, "Unprompted work waited for over ten minutes.")
        self._waiting.sort(key=lambda ticket: ticket.place)
        while self._waiting and len(self._running) < self._slots:
            ticket = self._waiting.pop(0)
            if not ticket.called.done():
                self._running.append(ticket)
                if ticket.priority is Priority.PERSON:
                    self._count_round(ticket)
                ticket.called.set_result(None)
        if self._waiting and self._waiting[0].priority is not Priority.BACKGROUND:
            for ticket in self._running:
                if ticket.priority is Priority.BACKGROUND and ticket.give_way and ticket.give_way.when() is None:
                    ticket.give_way.reschedule(0)

    def _count_round(self, called: Ticket) -> None:
        """Newcomers join the present round, so in a steady stream of them it has to be closed, or it never ends."""
        _, its_round, arrival = called.place
        if its_round > self._round:
            self._round, self._overtakers = its_round, 0
        elif its_round == self._round:
            self._overtakers += any(t.priority is Priority.PERSON and t.place[2] < arrival for t in self._waiting)
            if self._overtakers >= MOST_OVERTAKERS:
                self._round, self._overtakers = self._round + 1, 0

    def _drop(self, ticket: Ticket, reason: str) -> None:
        self._waiting.remove(ticket)
        if not ticket.called.done():
            ticket.called.set_exception(Dropped(reason))
