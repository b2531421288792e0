"""Carries out a request about reminders and jobs that is plain enough to need no model."""

from functools import partial

from brain.core.audience import Audience
from brain.core.values import Message, Reply
from brain.engine.answering import Answer
from brain.engine.context import Question
from brain.engine.jobs.planner import Change, Planner
from brain.engine.jobs.wording import CancelJobs, Errand, ListJobs, NewJob, RunJob, errand_in
from brain.engine.surfaces import Surfaces
from brain.engine.wording import without_address
from brain.memory.terms import stems
from brain.store.store import Store
from brain.store.turns import Turn
from brain.tools.action import ToolError


class Errands:
    def __init__(self, name: str, store: Store, surfaces: Surfaces, planner: Planner) -> None:
        self._name, self._store, self._surfaces, self._planner = name, store, surfaces, planner

    async def takes(self, message: Message) -> bool:
        """ "Cancel job 4711" may be about a build, so a job is taken for Brain's only if it has one like it."""
        errand = errand_in(without_address(message.text, self._name, self._store.agents.names))
        if isinstance(errand, RunJob) or (isinstance(errand, CancelJobs) and "remind" not in message.text.lower()):
            return bool(
                await self._store.jobs.get(errand.id) if errand.id else await self._store.jobs.count(message.user)
            )
        return errand is not None

    async def answer(self, turn: Turn, question: Question) -> Answer | None:
        assert question.message
        asked, errand = (
            question.message,
            errand_in(without_address(question.text, self._name, self._store.agents.names)),
        )
        if errand is None:
            return None
        if isinstance(errand, ListJobs):
            return await self._list(question, asked)
        try:
            change = await self._change(asked, errand)
        except ToolError as refusal:
            return Answer(Reply(str(refusal)), "a request about jobs was refused")
        return Answer(Reply(change.told), "a request about jobs was carried out", effect=change.effect)

    async def _list(self, question: Question, asked: Message) -> Answer:
        async def read(audience: Audience) -> tuple[tuple[str, list[Message]], set[str]]:
            text, shown = await self._planner.listed(asked.user, audience)
            return (text, shown), {message.channel for message in shown}

        (text, shown), _ = await self._surfaces.read_checked(question.audience, question.channel, read)
        return Answer(Reply(text), "listed the asker's jobs", shown)

    async def _change(self, asked: Message, errand: Errand) -> Change:
        planner = self._planner
        if isinstance(errand, NewJob):
            return await planner.add(asked, errand.kind, errand.text, errand.when)
        if isinstance(errand, RunJob):
            job = await planner.theirs(asked, errand.id)
            told = f"I'll run {job.label} once now, where it was set. Its schedule stays as it is."
            return Change(told, partial(self._store.jobs.ask_for_run, job.id))
        assert isinstance(errand, CancelJobs)
        if errand.id is not None:
            return planner.cancelling([await planner.theirs(asked, errand.id)], asked.user)
        jobs = [job for job in await self._store.jobs.pending(asked.user) if stems(errand.subject) <= stems(job.text)]
        jobs = [job for job in jobs if errand.kind in (None, job.kind)]
        if not errand.every:
            jobs = [
                job for job in jobs if (job.request.channel, job.thread_ts) == (asked.channel, asked.root_ts)
            ] or jobs
        if not jobs or (jobs[1:] and not errand.every):
            which = "Which one?" if jobs else "You have none like that."
            raise ToolError(f"{which} Say “list my reminders”, and then cancel it by its number.")
        return planner.cancelling(jobs, asked.user)
