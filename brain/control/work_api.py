"""The part of `Control` that is about tools: approvals, grants, apps, jobs and skills."""

from datetime import datetime
from typing import Any, Protocol, TypedDict


class ApprovalView(TypedDict):
    id: str
    tool: str
    arguments: dict[str, Any] | None  # None while they are hidden, and once a source of them has gone
    arguments_text: str  # as the card shows them
    about: str
    asker: str
    user: str
    channel: str
    ts: str
    room: str
    carries: list[str]
    expires_at: float
    state: str  # waiting, approved, denied, expired or withdrawn
    outcome: str
    why: str  # it needs approval
    reason: str  # that was given with the decision
    asked_at: float
    turn: int


class GrantView(TypedDict):
    tool: str
    channel: str
    room: str
    until: float


class ToolView(TypedDict):
    name: str
    description: str
    ruling: str  # allow, ask or deny


class GroupView(TypedDict):
    name: str
    summary: str
    always: bool
    fault: str | None
    tools: list[ToolView]


class RunView(TypedDict):
    at: float
    outcome: str


class JobView(TypedDict):
    id: int
    kind: str  # reminder or job
    text: str
    when: str
    next_at: float
    owner: str
    user: str
    channel: str
    room: str
    runs: list[RunView]
    paused: bool


class WakeupView(TypedDict):
    id: int
    kind: str
    text: str
    author: str
    channel: str
    ts: str
    room: str
    next_at: float
    stale_at: float
    paused: bool


class SkillView(TypedDict):
    name: str
    description: str
    folder: str


class WorkControl(Protocol):
    async def is_running(self) -> bool: ...

    async def approvals(self, *, settled: int = 0, reveal: bool = False) -> list[ApprovalView]:
        """Those that wait, then the last `settled` others. What may be private is hidden unless `reveal`, audited."""

    async def approval(self, *, id: str) -> ApprovalView:
        """Revealed, and so audited."""

    async def decide(self, *, id: str, approves: bool, reason: str = "") -> ApprovalView: ...

    async def grant(self, *, channel: str, tool: str, seconds: float) -> GrantView: ...

    async def revoke(self, *, channel: str, tool: str) -> GrantView: ...

    async def grants(self) -> list[GrantView]: ...

    async def tools(self) -> list[GroupView]: ...

    async def skills(self) -> list[SkillView]: ...

    async def jobs(self, *, reveal: bool = True) -> list[JobView]: ...

    async def cancel_job(self, *, id: int, reveal: bool = True) -> JobView: ...

    async def run_job(self, *, id: int, reveal: bool = True) -> JobView: ...

    async def pause_job(self, *, id: int, paused: bool = True, reveal: bool = True) -> JobView: ...

    async def wakeups(self, *, reveal: bool = False) -> list[WakeupView]:
        """The times at which Brain will look at a question that nobody put to it."""

    async def change_wakeup(self, *, id: int, change: str) -> WakeupView:
        """`run`, `pause`, `resume` or `cancel`."""


def moment(at: float) -> str:
    local = datetime.fromtimestamp(at).astimezone()
    return f"{local.day} {local:%b %Y, %H:%M %Z}"
