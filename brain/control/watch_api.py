"""The part of `Control` that is about watching and steering: turns, decisions, the pause, and the box's vital signs."""

from collections.abc import Mapping
from typing import Protocol, TypedDict

from brain.control.base_api import MessageView, ModelView, ProgressView
from brain.core.text import plural

SET_IN_FILE = ("config.toml", "default")  # what `main_set_by` says unless the model was changed while Brain ran


class TurnView(TypedDict):
    id: int
    channel: str
    ts: str
    room: str
    asker: str
    request: str
    cause: str  # asked, unprompted or scheduled
    agent: str  # empty for Brain itself
    woken_by: str  # finer than `cause`: a teammate's call, say, or a nudge
    state: str
    phase: str  # of one that is open
    tool: str  # that it is calling
    text: str  # that it is writing
    evidence: list[MessageView]  # that it is reading
    started_at: float
    steps: int
    most_steps: int
    seconds: float  # at work
    most_seconds: float
    model_calls: int
    prompt_tokens: int
    completion_tokens: int
    cost: float
    hidden: bool


class StepView(TypedDict):
    at: float
    kind: str  # request, ruling, evidence, prompt, model, call, result, approval, update, end or post
    title: str
    text: str
    messages: list[MessageView]
    prompt_tokens: int
    completion_tokens: int
    seconds: float
    cost: float


class TimelineView(TurnView):
    timeline: list[StepView]
    post: MessageView | None  # the first part of its reply, while that stands
    wiped: bool  # its prompts and results are no longer kept


class DecisionView(TypedDict):
    message: MessageView
    own: bool
    kept: bool
    hidden: bool
    action: str | None  # None where no decision is on record
    reason: str
    mode: str | None
    emoji: str | None
    scores: dict[str, int] | None
    scored_afterwards: bool  # a rule decided before any score was needed
    bars: dict[str, int]  # what the room's mode now holds those scores against
    outcome: str | None
    turn: int | None
    running: bool
    posts: list[MessageView]  # Brain's reply, as far as it stands
    sources: list[MessageView]


class PauseView(TypedDict):
    paused: bool
    paused_at: float | None
    dropped: int


class RequestNotice(TypedDict):
    id: str
    tool: str
    asker: str
    room: str


class LoadView(TypedDict):
    role: str
    model: str
    state: str
    fallback: bool
    progress: ProgressView | None


class PulseView(TypedDict):
    paused_at: float | None
    slack: str
    models: list[LoadView]
    running: int
    requests: list[RequestNotice]
    faults: list[str]
    demo: str | None  # what its day is showing


class ToolHealth(TypedDict):
    name: str
    state: str
    fault: str | None
    calls: int  # in the last day
    failures: int


class VitalsView(TypedDict):
    link: list[float]  # 1 or 0, every `sample_seconds`
    queue: list[float]
    sample_seconds: float
    tokens_a_second: list[float]  # of the last calls
    latency: list[float]
    tokens: list[float]  # by the hour, for a day
    spend: list[float]
    tools: list[ToolHealth]
    main_set_by: str


class MainModelView(ModelView):
    set_by: str


class WelcomeView(TypedDict):
    first_run: bool
    missing_models: bool
    manifest: str


class SlackSetUp(TypedDict):
    team: str
    warnings: list[str]


class WatchControl(Protocol):
    async def pulse(self) -> PulseView:
        """What a status bar shows. It counts nothing large, so it may be asked often."""

    async def set_paused(self, *, paused: bool, through: str = "control") -> PauseView: ...

    async def decision(
        self, *, target: str, reveal: bool = False, score: bool = False, refreshing: bool = False
    ) -> DecisionView:
        """With `score`, a message that a rule decided is scored now."""

    async def withdrawn(self, *, keys: list[list[str]]) -> list[list[str]]:
        """Those of these messages that a view should show no longer, each with what to show in its place."""

    async def running_turns(self) -> list[TurnView]: ...

    async def turns(self, *, query: str = "", limit: int = 50, reveal: bool = False) -> list[TurnView]:
        """Newest first. Hidden text is not searched."""

    async def turn(self, *, id: int, reveal: bool = False, refreshing: bool = False) -> TimelineView:
        """A caller that is `refreshing` what it has revealed is audited once a minute, here as in `decision`."""

    async def stop_turn(self, *, id: int) -> TurnView: ...

    async def steer_turn(self, *, id: int, text: str) -> TurnView: ...

    async def vitals(self) -> VitalsView: ...

    async def logs(self, *, lines: int = 200) -> list[str]: ...

    async def use_model(self, *, settings: Mapping[str, object] | None, through: str = "control") -> MainModelView:
        """None goes back to the file's."""

    async def welcome(self) -> WelcomeView: ...

    async def end_welcome(self) -> None: ...

    async def connect_slack(self, *, bot_token: str, app_token: str) -> SlackSetUp:
        """Checks and stores the tokens, which the next start uses."""


def resumed(view: PauseView) -> str:
    return "Resumed." + (f" Dropped {plural(view['dropped'], 'stale unprompted post')}." if view["dropped"] else "")


def figures(view: TurnView | StepView) -> str:
    """Tokens, time and cost, as far as there were any."""
    tokens = f"{view['prompt_tokens']:,} → {view['completion_tokens']:,} tokens" if view["prompt_tokens"] else ""
    seconds = f"{view['seconds']:.{1 if view['seconds'] >= 1 else 2}f} s" if view["seconds"] >= 0.005 else ""
    return " · ".join(filter(None, (tokens, seconds, dollars(view["cost"]) if view["cost"] else "")))


def dollars(cost: float) -> str:
    return f"${cost:,.2f}" if cost >= 0.1 or not cost else f"${cost:.4f}" if cost >= 0.0001 else "<$0.0001"
