"""Decides when Slack's listings and history are read again, and keeps at it until they have been."""

import logging
from collections.abc import Awaitable, Callable

from brain.core.errors import OutcomeUnknown, Refused, TryLater
from brain.core.tasks import Bell
from brain.core.values import SLACK, MessageKey, RoomKind
from brain.store.store import Store
from brain.surfaces.slack.history import History
from brain.surfaces.slack.roster import Roster

log = logging.getLogger(__name__)

_LONGEST_PAUSE_SECONDS = 60


class CatchUp:
    def __init__(self, store: Store, roster: Roster, history: History) -> None:
        self.faults: dict[str, str] = {}
        self._store = store
        self._roster = roster
        self._history = history
        self._bell = Bell()
        self._listings_due = False
        self._all_rooms_due = False
        self._uncounted: list[str] = []
        self._rooms: dict[str, None] = {}
        self._threads: set[MessageKey] = set()
        self._working = False

    @property
    def busy(self) -> bool:
        return self._working or self._next_step() is not None

    def after_gap(self) -> None:
        self._roster.distrust()
        self._all_rooms_due = True
        self.refresh()

    def refresh(self) -> None:
        self._listings_due = True
        self._bell.ring()

    def read_room(self, channel: str) -> None:
        self._rooms = {channel: None} | self._rooms
        self._bell.ring()

    async def run(self) -> None:
        failures = 0
        while True:
            step = self._next_step()
            if step is None:
                await self._bell.wait()
                continue
            self._working = True
            try:
                await step()
                failures = 0
            except (TryLater, OutcomeUnknown) as error:
                log.warning("%s", error)
                failures += 1
                await self._bell.wait(min(2**failures / 2, _LONGEST_PAUSE_SECONDS))
            finally:
                self._working = False

    def _next_step(self) -> Callable[[], Awaitable[None]] | None:
        """Missed questions come first; the search for missed edits comes last."""
        if self._listings_due:
            return self._read_listings
        if self._rooms:
            return self._read_next_room
        if self._uncounted:
            return self._read_members
        return self._read_next_thread if self._threads else None

    async def _read_listings(self) -> None:
        self._listings_due = False
        try:
            await self._unless_refused("rooms", self._roster.list_rooms())
            await self._unless_refused("people", self._roster.list_people())
        except BaseException:
            self._listings_due = True
            raise
        everything, self._all_rooms_due = self._all_rooms_due, False
        self._uncounted = await self._roster.rooms_to_count()
        directory = self._store.directory
        for room in sorted(await directory.rooms(), key=lambda room: room.kind is not RoomKind.DM):
            if room.surface == SLACK and room.joined:
                unread = await directory.read_to(room.id) is None
                if unread or (everything and not room.archived):
                    self._rooms[room.id] = None

    async def _read_next_room(self) -> None:
        channel = next(iter(self._rooms))
        del self._rooms[channel]

        async def read() -> None:
            unchanged = await self._history.read_room(channel, self._roster.identity)
            self._threads.update(MessageKey(channel, ts) for ts in unchanged)

        try:
            await self._unless_refused(channel, read())
        except BaseException:
            self._rooms[channel] = None  # to the back, so that one bad room holds up no other
            raise

    async def _read_members(self) -> None:
        channel = self._uncounted.pop(0)
        await self._unless_refused(f"members of {channel}", self._roster.list_members(channel))

    async def _read_next_thread(self) -> None:
        root = self._threads.pop()
        await self._unless_refused(root.channel, self._history.read_thread(root, self._roster.identity))

    async def _unless_refused(self, subject: str, work: Awaitable[object]) -> None:
        try:
            await work
            self.faults.pop(subject, None)
        except Refused as refusal:
            if refusal.code in ("not_in_channel", "channel_not_found"):
                return
            if str(refusal) not in self.faults.values():
                log.warning("%s", refusal)
            self.faults[subject] = str(refusal)
