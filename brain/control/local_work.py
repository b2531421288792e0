"""`WorkControl`, in the process that holds the parts."""

from brain.control import approving, tooling, waking
from brain.control.parts import Parts
from brain.control.work_api import ApprovalView, GrantView, GroupView, JobView, SkillView, WakeupView


class LocalWork:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    async def is_running(self) -> bool:
        return self._parts.running

    async def approvals(self, *, settled: int = 0, reveal: bool = False) -> list[ApprovalView]:
        return await approving.listed(self._parts, settled, reveal=reveal)

    async def approval(self, *, id: str) -> ApprovalView:
        return await approving.shown(self._parts, id)

    async def decide(self, *, id: str, approves: bool, reason: str = "") -> ApprovalView:
        return await approving.decide(self._parts, id, approves=approves, reason=reason)

    async def grant(self, *, channel: str, tool: str, seconds: float) -> GrantView:
        return await approving.grant(self._parts, channel, tool, seconds)

    async def revoke(self, *, channel: str, tool: str) -> GrantView:
        return await approving.revoke(self._parts, channel, tool)

    async def grants(self) -> list[GrantView]:
        return await approving.grants(self._parts)

    async def tools(self) -> list[GroupView]:
        return await tooling.groups(self._parts)

    async def skills(self) -> list[SkillView]:
        return await tooling.skills(self._parts)

    async def jobs(self, *, reveal: bool = True) -> list[JobView]:
        return await tooling.jobs(self._parts, reveal=reveal)

    async def cancel_job(self, *, id: int, reveal: bool = True) -> JobView:
        return await tooling.cancel_job(self._parts, id, reveal=reveal)

    async def run_job(self, *, id: int, reveal: bool = True) -> JobView:
        return await tooling.run_job(self._parts, id, reveal=reveal)

    async def pause_job(self, *, id: int, paused: bool = True, reveal: bool = True) -> JobView:
        return await tooling.pause_job(self._parts, id, paused=paused, reveal=reveal)

    async def wakeups(self, *, reveal: bool = False) -> list[WakeupView]:
        return await waking.wakeups(self._parts, reveal=reveal)

    async def change_wakeup(self, *, id: int, change: str) -> WakeupView:
        return await waking.change(self._parts, id, change)
