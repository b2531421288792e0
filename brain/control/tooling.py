"""Tools, jobs and skills, for the operator."""

from brain.control.base_api import HIDDEN
from brain.control.parts import Parts
from brain.control.veil import Veil
from brain.control.work_api import GroupView, JobView, SkillView
from brain.core.errors import BrainError
from brain.core.text import one_line, shorten
from brain.core.values import OPERATOR_ID
from brain.engine.jobs.planner import described
from brain.store.jobs import Job
from brain.store.journal import Kind


async def groups(parts: Parts) -> list[GroupView]:
    await parts.engine.guidance.shelf.current()
    return [
        {
            "name": listed.group,
            "summary": listed.summary,
            "always": listed.always,
            "fault": listed.fault,
            "tools": [
                {"name": action.name, "description": shorten(one_line(action.description), 200), "ruling": ruling}
                for action, ruling in listed.tools
            ],
        }
        for listed in await parts.engine.shop.toolbox.listing()
    ]


async def skills(parts: Parts) -> list[SkillView]:
    found = await parts.engine.guidance.shelf.current()
    return [{"name": skill.name, "description": skill.description, "folder": str(skill.folder)} for skill in found]


async def jobs(parts: Parts, *, reveal: bool = True) -> list[JobView]:
    return await _views(parts, await parts.store.jobs.pending(), reveal=reveal)


async def pause_job(parts: Parts, number: int, *, paused: bool, reveal: bool) -> JobView:
    async with parts.store.transaction():
        await parts.engine.planner.set_paused(await _job(parts, number), paused)
        return (await _views(parts, [await _job(parts, number)], reveal=reveal))[0]


async def cancel_job(parts: Parts, number: int, *, reveal: bool = True) -> JobView:
    job = await _job(parts, number)
    (view,) = await _views(parts, [job], reveal=reveal)
    await parts.engine.planner.cancel([job], OPERATOR_ID)
    return view


async def run_job(parts: Parts, number: int, *, reveal: bool = True) -> JobView:
    job = await _job(parts, number)
    await parts.store.jobs.ask_for_run(job.id)
    await parts.store.journal.record(Kind.AUDIT, f"The operator asked for a run of {job.label}.", job.request)
    return (await _views(parts, [job], reveal=reveal))[0]


async def _job(parts: Parts, number: int) -> Job:
    if job := await parts.store.jobs.get(number):
        return job
    raise BrainError(f"There is no reminder or job {number}; see `brain jobs list`.")


async def _views(parts: Parts, found: list[Job], *, reveal: bool) -> list[JobView]:
    rooms = {job.id: await parts.store.directory.room(job.request.channel) for job in found}
    veil = Veil(parts, reveal=reveal)
    hidden = {job.id for job in found if await veil.hides(job.request)}
    await veil.audit("jobs")
    return [
        {
            "id": job.id,
            "kind": job.kind,
            "text": HIDDEN if job.id in hidden else job.text,
            "paused": job.paused,
            "when": described(job),
            "next_at": job.next_at,
            "owner": job.owner_name,
            "user": job.owner,
            "channel": job.request.channel,
            "room": rooms[job.id].label,
            "runs": [{"at": run.at, "outcome": run.outcome} for run in await parts.store.jobs.runs(job.id)],
        }
        for job in found
    ]
