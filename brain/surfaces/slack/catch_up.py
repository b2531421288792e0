"""Decides when Slack's listings and history are read again, and keeps at it until they have been."""

import logging
import time
from enum import IntEnum, auto
from typing import NamedTuple

from brain.core.errors import OutcomeUnknown, Refused, TryLater
from brain.core.tasks import Bell
from brain.core.values import SLACK, MessageKey, RoomKind
from brain.store.store import Store
from brain.surfaces.slack.history import History
from brain.surfaces.slack.roster import Roster

log = logging.getLogger(__name__)

_LONGEST_PAUSE_SECONDS = 60
_NAMES_SECONDS = 10  # history waits this long for people's names, and then looks them up one by one


class Job(IntEnum):
    """In order of urgency: missed questions come before the search for missed edits."""

    PEOPLE = auto()
    ROOMS = auto()
    HISTORY = auto()
    MEMBERS = auto()
    THREAD = auto()
    EMOJI = auto()


class Step(NamedTuple):
    job: Job
    channel: str = ""
    ts: str = ""


class CatchUp:
    def __init__(self, store: Store, roster: Roster, history: History) -> None:
        self.faults: dict[Step, str] = {}
        self._store = store
        self._roster = roster
        self._history = history
        self._due: dict[Job, dict[Step, None]] = {job: {} for job in Job}  # each in order of arrival
        self._put_off: dict[Step, float] = {}
        self._unchanged: dict[str, str] = {}  # by room, its threads still to read, as words: there can be 100,000
        self._running: set[Step] = set()
        self._failures: dict[Step, int] = {}
        self._bells = {True: Bell(), False: Bell()}
        self._gap = False

    @property
    def busy(self) -> bool:
        return bool(any(self._due.values()) or self._put_off or self._running)

    def after_gap(self) -> None:
        self._roster.distrust_all()
        self._gap = True
        self.refresh()

    def refresh(self) -> None:
        self._add(Step(Job.PEOPLE))
        self._add(Step(Job.ROOMS))
        self.read_emoji()

    def read_emoji(self) -> None:
        self._add(Step(Job.EMOJI))

    def read_room(self, channel: str) -> None:
        self._add(Step(Job.HISTORY, channel))

    async def run(self, *, people: bool) -> None:
        """People are listed by a worker of their own, since in a large workspace that takes minutes."""
        jobs = [job for job in Job if (job is Job.PEOPLE) == people]
        while True:
            for step in [step for step, at in self._put_off.items() if at <= time.monotonic()]:
                self._add(step)
            if first := next((step for job in jobs for step in self._due[job]), None):
                await self._attempt(first)
            else:
                soonest = min(self._put_off.values(), default=None)
                await self._bells[people].wait(None if soonest is None else soonest - time.monotonic())

    def _add(self, step: Step, after: float = 0) -> None:
        if after:
            self._due[step.job].pop(step, None)
            self._put_off[step] = time.monotonic() + after
        else:
            self._put_off.pop(step, None)
            self._due[step.job][step] = None
        self._bells[step.job is Job.PEOPLE].ring()

    async def _attempt(self, step: Step) -> None:
        """A step that fails waits its turn again, and holds up no other."""
        del self._due[step.job][step]
        self._running.add(step)
        try:
            await self._do(step)
            self.faults.pop(step, None)
            self._failures.pop(step, None)
        except Refused as refusal:
            if refusal.code not in ("not_in_channel", "channel_not_found"):
                self._report(step, refusal)
        except Exception as error:
            failures = self._failures[step] = self._failures.get(step, 0) + 1
            self._add(step, min(2 ** min(failures, 10) / 2, _LONGEST_PAUSE_SECONDS))
            if not isinstance(error, TryLater | OutcomeUnknown):
                raise
            self._report(step, error)
        finally:
            self._running.discard(step)

    async def _do(self, step: Step) -> None:
        roster = self._roster
        match step.job:
            case Job.PEOPLE:
                await roster.list_people()
            case Job.ROOMS:
                await self._list_rooms()
            case Job.HISTORY:
                self._unchanged[step.channel] = " ".join(await self._history.read_room(step.channel, roster.identity))
                self._add(Step(Job.THREAD, step.channel))
            case Job.MEMBERS:
                await roster.list_members(step.channel)
            case Job.EMOJI:
                await roster.list_emoji()
            case Job.THREAD:
                await self._read_thread(step)

    async def _read_thread(self, step: Step) -> None:
        """With no `ts`, it makes a step of the room's next thread."""
        if step.ts:
            return await self._history.read_thread(MessageKey(step.channel, step.ts), self._roster.identity)
        ts, _, rest = self._unchanged.pop(step.channel, "").partition(" ")
        if ts:
            self._add(Step(Job.THREAD, step.channel, ts))
        if rest:
            self._unchanged[step.channel] = rest
            self._add(step)
        return None

    async def _list_rooms(self) -> None:
        """If Slack will not list them, the rooms that Brain already knows are still read."""
        try:
            await self._roster.list_rooms()
        except (Refused, TryLater, OutcomeUnknown):
            await self._plan_rooms()
            raise
        await self._plan_rooms()

    async def _plan_rooms(self) -> None:
        await self._roster.wait_for_people(_NAMES_SECONDS)
        directory, gap, self._gap = self._store.directory, self._gap, False
        for room in sorted(await directory.rooms(), key=lambda room: room.kind is not RoomKind.DM):
            if room.surface == SLACK and room.joined:
                unread = await directory.read_to(room.id) is None
                if unread or (gap and not room.archived):
                    self.read_room(room.id)
        for channel in await self._roster.rooms_to_count():
            self._add(Step(Job.MEMBERS, channel))

    def _report(self, step: Step, error: Exception) -> None:
        if str(error) not in self.faults.values():
            log.warning("%s", error)
        self.faults[step] = str(error)
