"""The part of `Control` that is about agents: who they are, what they are on, what they keep, and what they spend."""

from collections.abc import Mapping
from typing import Any, Protocol, TypedDict

from brain.control.watch_api import dollars

SPEND_BY = ("agent", "room", "turn", "cause")


class AgentView(TypedDict):
    name: str
    role: str
    icon: str
    persona: str
    model: str  # empty for the main one
    tools: list[str] | None  # None for all
    rooms: list[str]  # empty for all
    budget: str
    outside: bool
    set_by: str
    in_file: bool
    status: str  # idle, queued, working, waiting, paused, over budget, or away for one from outside with no client
    turn: int | None  # that it is on
    cause: str  # that woke it
    room: str
    request: str
    turns: int  # that are open
    tokens: int  # today
    cost: float
    budget_share: float | None


class PaperView(TypedDict):
    id: int
    agent: str
    sender: str  # empty for a note
    text: str
    room: str
    at: float
    expires_at: float


class TeamEventView(TypedDict):
    at: float
    kind: str  # hold, claim or nudge
    agent: str
    room: str
    channel: str
    ts: str
    turn: int | None
    what: str


class SpendView(TypedDict):
    name: str
    calls: int
    tokens: int
    cost: float


class TeamControl(Protocol):
    async def agents(self) -> list[AgentView]: ...

    async def set_agent(self, *, name: str, settings: Mapping[str, Any], through: str = "control") -> AgentView:
        """Adds one, or changes it. A value of None goes back to the file's."""

    async def pause_agent(self, *, name: str, paused: bool, through: str = "control") -> AgentView: ...

    async def remove_agent(self, *, name: str, through: str = "control") -> None: ...

    async def agent_papers(self, *, name: str, reveal: bool = False, refreshing: bool = False) -> list[PaperView]:
        """Its notes and then its mail, each newest first."""

    async def remove_paper(self, *, id: int) -> None: ...

    async def team_activity(self) -> list[TeamEventView]:
        """The claims that stand, and then the last day's holds and nudges, newest first."""

    async def spend(self, *, by: str = "agent", days: int = 1) -> list[SpendView]:
        """Since midnight, and as many whole days before that as make `days`."""


def spent(view: AgentView | SpendView) -> str:
    return f"{view['tokens']:,} tokens" + (f" · {dollars(view['cost'])}" if view["cost"] else "")


def role_of(view: AgentView) -> str:
    return " · ".join(filter(None, [view["role"], "from outside" if view.get("outside") else ""]))
