"""Fires the jobs that are due. A firing and the job's next time commit together, so each happens once."""

from brain.core.audience import only
from brain.core.clock import Clock
from brain.core.ports import Action
from brain.core.text import literal
from brain.core.values import Message, Reply, RoomKind
from brain.engine.jobs.firing import LATE_SECONDS as LATE_SECONDS
from brain.engine.jobs.firing import bar_to_firing, is_late, late_remark
from brain.engine.scheduler import Timers
from brain.engine.surfaces import Surfaces, as_read
from brain.engine.unprompted.restraint import Restraint
from brain.store.jobs import Job, JobKind, Outcome
from brain.store.journal import Kind
from brain.store.outbox import Purpose
from brain.store.store import Store
from brain.store.turns import Order, TurnState
from brain.tools.schedules.schedule import Schedule

_LOOK_SECONDS = 20.0  # the box's clock may have been set
_RETRY_SECONDS = 1.0
_EDITED = "You edited the message that set {}, so I have cancelled it. Please ask again."


class Dispatcher:
    def __init__(self, store: Store, surfaces: Surfaces, restraint: Restraint, clock: Clock) -> None:
        self._store, self._jobs = store, store.jobs
        self._surfaces, self._restraint, self._clock = surfaces, restraint, clock

    async def run(self, timers: Timers) -> None:
        while True:
            held_up = await self.fire_due()
            if due := await self._jobs.next_time():
                timers.once("next job", due - self._clock.now(), self._wake)
            await self._jobs.changed.wait(_RETRY_SECONDS if held_up else _LOOK_SECONDS)

    async def fire_due(self) -> bool:
        """Says whether some job has to wait for its surface."""
        await self._report_lost()
        held_up = False
        for job in [] if await self._store.pause.holds() else await self._jobs.due():
            channel = job.request.channel
            if job.surface not in self._surfaces.ready:
                held_up = True
                continue
            await self._surfaces.unverified([channel], [channel])
            async with self._store.transaction():
                if await self._jobs.get(job.id) == job:
                    await self._fire(job)
        return held_up

    async def _wake(self) -> None:
        self._jobs.changed.ring()

    async def _fire(self, job: Job) -> None:
        """After an outage, all that was missed comes to one late run."""
        store, now, schedule = self._store, self._clock.now(), Schedule(**job.rule)
        await self._jobs.move_on(job.id, schedule.next_after(now) if job.next_at <= now else job.next_at)
        run = await self._jobs.begin_run(job.id)
        if obstacle := await self._obstacle(job):
            return await store.journal.record(
                Kind.SYSTEM, f"Skipped {job.label}, as {obstacle}.", job.request, job=job.id
            )
        late = late_remark(schedule.local(job.next_at)) if is_late(job.next_at, now) else ""
        in_dm = (await store.directory.room(job.request.channel)).kind is RoomKind.DM
        thread_ts = job.thread_ts if job.kind is JobKind.REMINDER and not in_dm else None
        text = job.text if job.kind is JobKind.TASK else ""
        # One digit more than any message's ts has.
        message = Message(job.request.channel, f"{now:.0f}.000000{run}", job.owner, job.owner_name, text, thread_ts)
        lead = f"_For {literal(job.owner_name)} ({job.label}):_{late}"
        turn = await store.turns.order(job.surface, Order(str(job.id), message, lead))
        request = await store.messages.get(only(job.request.channel), job.request)
        assert turn
        assert request
        await self._jobs.give_turn(run, turn.id)
        await store.journal.record(Kind.SYSTEM, f"Ran {job.label}{', late' * bool(late)}.", job.request, job=job.id)
        await store.provenance.record(turn.id, [job.request], ())
        if job.kind is JobKind.REMINDER:
            await store.turns.finish(turn, TurnState.ANSWERED, [as_read(request)])
            for body in self._surfaces[job.surface].render(
                Reply(f"Reminder: {literal(job.text)}{late}", mention=job.owner)
            ):
                await store.outbox.add(turn, Purpose.REPLY, Action.POST, body)
        return None

    async def _obstacle(self, job: Job) -> str:
        if bar := await bar_to_firing(self._store, self._restraint, job.owner, job.request.channel):
            return bar
        return "its last run has not ended" if job.kind is JobKind.TASK and job.last_outcome is Outcome.RUNNING else ""

    async def _report_lost(self) -> None:
        for lost in await self._jobs.lost():
            async with self._store.transaction():
                await self._jobs.remove(lost.id)
                reason = f"Job {lost.id} has ended, as its request was {'edited' if lost.edited else 'deleted'}."
                await self._store.journal.record(Kind.SYSTEM, reason, job=lost.id)
                if (job := lost.edited) and job.surface in self._surfaces.ready:
                    turn = await self._store.turns.of_question(job.request)
                    if turn:
                        await self._surfaces.whisper(turn, job.owner, _EDITED.format(job.label))
