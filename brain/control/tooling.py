"""Tools, jobs and skills, for the operator."""

from brain.control.parts import Parts
from brain.control.standpoints import audit_keys
from brain.control.work_api import GroupView, JobView, SkillView
from brain.core.errors import BrainError
from brain.core.text import one_line, shorten
from brain.core.values import RoomKind
from brain.engine.jobs.planner import described
from brain.engine.work.approvals import OPERATOR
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


async def jobs(parts: Parts) -> list[JobView]:
    return await _views(parts, await parts.store.jobs.pending())


async def cancel_job(parts: Parts, number: int) -> JobView:
    job = await _job(parts, number)
    (view,) = await _views(parts, [job])
    await parts.engine.planner.cancel([job], OPERATOR)
    return view


async def run_job(parts: Parts, number: int) -> JobView:
    job = await _job(parts, number)
    await parts.store.jobs.ask_for_run(job.id)
    await parts.store.journal.record(Kind.AUDIT, f"The operator asked for a run of {job.label}.", job.request)
    return (await _views(parts, [job]))[0]


async def _job(parts: Parts, number: int) -> Job:
    if job := await parts.store.jobs.get(number):
        return job
    raise BrainError(f"There is no reminder or job {number}; see `brain jobs list`.")


async def _views(parts: Parts, found: list[Job]) -> list[JobView]:
    rooms = {job.id: await parts.store.directory.room(job.request.channel) for job in found}
    await audit_keys(parts, "jobs", [job.request for job in found if rooms[job.id].kind is not RoomKind.PUBLIC])
    return [
        {
            "id": job.id,
            "kind": job.kind,
            "text": job.text,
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
