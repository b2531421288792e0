"""Sets, lists and cancels jobs for a person. Who may do which is settled here, in code."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from brain.core.audience import Audience
from brain.core.clock import Clock
from brain.core.config import Config
from brain.core.rights import is_operator
from brain.core.text import literal, one_line, plural, shorten
from brain.core.values import Message, Standing
from brain.engine.surfaces import Surfaces
from brain.memory.terms import words
from brain.store.jobs import Job, JobKind
from brain.store.journal import Kind
from brain.store.store import Store
from brain.tools.action import ToolError
from brain.tools.schedules.schedule import Schedule
from brain.tools.schedules.when import UnclearTime, schedule_of

_LISTED_CHARS = 200


@dataclass(frozen=True)
class Change:
    told: str
    effect: Callable[[], Awaitable[object]]


class Planner:
    """Its refusals are `ToolError`s, in words for the asker."""

    def __init__(self, config: Config, store: Store, surfaces: Surfaces, clock: Clock) -> None:
        self._config, self._limits = config, config.schedules
        self._store, self._surfaces, self._clock = store, surfaces, clock

    async def schedule_for(self, asked: Message, text: str, when: str) -> Schedule:
        now = self._clock.now()
        person = await self._store.directory.person(asked.user)
        if person is None or person.standing is not Standing.MEMBER:
            raise ToolError("Only full members of the workspace can set reminders and jobs.")
        if not await self._store.jobs.can_rest_on(asked.key):
            raise ToolError("You have opted out, so I keep nothing that you say, and cannot keep that for later.")
        if not 0 < len(text.strip()) <= self._limits.text_chars:
            raise ToolError(
                f"The text of a reminder or a job is from 1 to {self._limits.text_chars:,} characters long."
            )
        try:
            schedule = schedule_of(when, now, await self._zone(asked))
        except UnclearTime as error:
            raise ToolError(str(error)) from error
        if schedule.shortest_gap(now) < timedelta(minutes=self._limits.shortest_minutes):
            raise ToolError(f"I can repeat something at most every {plural(self._limits.shortest_minutes, 'minute')}.")
        return schedule

    async def add(self, asked: Message, kind: JobKind, text: str, when: str) -> Change:
        now, schedule, jobs = self._clock.now(), await self.schedule_for(asked, text, when), self._store.jobs
        if (number := await jobs.take_number(asked.user, self._limits.jobs_a_person)) is None:
            raise ToolError(f"One person can have {self._limits.jobs_a_person} reminders and jobs; cancel one first.")
        due, label = schedule.next_after(now) or now, f"{kind} {number}"

        async def keep() -> None:
            await jobs.add(number, asked.key, kind, text.strip(), schedule.rule, due)
            await self._store.journal.record(Kind.SYSTEM, f"Set {label}: {schedule.words}.", asked.key, job=number)

        what = "I'll remind you" if kind is JobKind.REMINDER else "I'll do that"
        first = f", first on {schedule.local(due)}" if schedule.recurs else ""
        quiet = " If there is nothing to say, I'll stay quiet." if kind is JobKind.TASK else ""
        return Change(
            f"{what} {schedule.words} ({schedule.zone}){first}.{quiet} To call it off: “cancel {label}”.", keep
        )

    async def check_wording(self, asked: Message, turn_id: int, text: str) -> None:
        """A job rests on its request alone, so what a model wrote into it from another room would lose its mark."""
        read = await self._store.provenance.rooms_of_turn(turn_id)
        marked = await self._surfaces.local_only.among({asked.channel, *read})
        if marked and asked.channel not in marked and not set(words(text)) <= set(words(asked.text)):
            raise ToolError("This turn has read a local-only room, so its text may use only the asker's own words.")

    async def listed(self, user: str, audience: Audience) -> tuple[str, list[Message]]:
        """With the requests that it shows the words of."""
        lines, shown, jobs = [], [], await self._store.jobs.pending(user)
        for job in jobs:
            if request := await self._store.messages.get(audience, job.request):
                shown.append(request)
                lines.append(f"- {job.label}, {described(job)}: {literal(shorten(one_line(job.text), _LISTED_CHARS))}")
        if hidden := len(jobs) - len(shown):
            lines.append(f"- {hidden} set elsewhere, which I can list in a DM")
        return "\n".join(["Your reminders and jobs:", "", *lines]) if jobs else "You have no reminders or jobs.", shown

    async def theirs(self, asked: Message, number: int) -> Job:
        job, room = await self._store.jobs.get(number), await self._store.directory.room(asked.channel)
        if job is None or not (job.owner == asked.user or is_operator(self._config, asked.user, room.surface)):
            raise ToolError(f"You have no reminder or job {number}. Say “list my reminders” to see yours.")
        return job

    def cancelling(self, jobs: list[Job], by: str) -> Change:
        return Change(f"Cancelled {', '.join(job.label for job in jobs)}.", partial(self.cancel, jobs, by))

    async def cancel(self, jobs: list[Job], by: str) -> None:
        async with self._store.transaction():
            for job in jobs:
                await self._store.turns.call_off_orders(str(job.id))
                await self._store.jobs.remove(job.id)
                await self._store.journal.record(
                    Kind.AUDIT, f"Cancelled {job.label}.", job.request, user=by, job=job.id
                )

    async def set_paused(self, job: Job, paused: bool) -> None:
        """What a recurring job missed meanwhile is not made up. One that runs once does so late."""
        schedule, now = Schedule(**job.rule), self._clock.now()
        missed = job.paused and not paused and schedule.recurs and job.next_at <= now
        async with self._store.transaction():
            await self._store.jobs.set_paused(job.id, paused, (missed and schedule.next_after(now)) or job.next_at)
            reason = f"The operator {'paused' if paused else 'resumed'} {job.label}."
            await self._store.journal.record(Kind.AUDIT, reason, job.request, job=job.id)

    async def _zone(self, asked: Message) -> str:
        return await self._surfaces.zone_of((await self._store.directory.room(asked.channel)).surface, asked.user)


def described(job: Job) -> str:
    schedule = Schedule(**job.rule)
    if job.paused:
        return f"{job.when}, paused by the operator"
    return job.when + (f", next on {schedule.local(job.next_at)}" if schedule.recurs else "")
