"""What the command line needs from the application, which it may not import."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypedDict

from brain.control.api import Control, ModelView, StatusView
from brain.control.door_api import Door
from brain.core.home import Home, SlackTokens
from brain.core.ports import OnProgress
from brain.core.restraint import Mode


class ImportView(TypedDict):
    messages: int
    new: int
    rooms: int
    people: int
    warnings: list[str]
    seconds: float


@dataclass(frozen=True)
class ReplayOptions:
    export: Path
    answers: bool = False
    mode: Mode | None = None  # for every channel, in place of its own


class ReplayRow(TypedDict):
    channel: str
    ts: str | None  # None for a nudge, which is a row of its own
    thread_ts: str | None
    action: str
    emoji: str | None
    reason: str
    invited: float | None  # None for what no person said
    scores: dict[str, int] | None
    reply: str | None
    verdict: str
    spoke: bool
    outcome: str | None
    sources: list[dict[str, str]]
    room: str
    author: str
    text: str


class ModeCount(TypedDict):
    posts: int
    posts_a_day: float
    reactions: int
    reactions_a_day: float
    investigations: int
    posts_by_room: dict[str, int]


class ReplaySummary(TypedDict):
    messages: int
    passive: int
    asked: int
    nudges: int
    reached_a_model: int  # of the passive ones, in any mode
    days: int  # on which something was said
    answers: bool
    modes: dict[str, ModeCount]
    warnings: list[str]


class TokenCheck(TypedDict):
    team: str
    scopes_known: bool
    warnings: list[str]


class FindingView(TypedDict):
    check: str
    state: str  # ok, warning, fault or skipped
    ok: bool  # false for a fault alone
    detail: str
    remedy: str | None
    figures: dict[str, float | str]


@dataclass(frozen=True)
class UnitOptions:
    user: bool = False  # for the account's own systemd, and not the system's
    account: str | None = None
    writable: tuple[Path, ...] = ()
    to: Path | None = None
    write: bool = True


class UnitView(TypedDict):
    path: str | None  # None where it was not written
    unit: str
    account: str
    next: list[str]  # commands
    warnings: list[str]


@dataclass(frozen=True)
class AgentRunOptions:
    name: str
    command: tuple[str, ...]
    room: str | None = None
    credential_file: Path | None = None
    new_credential: bool = False
    variables: tuple[str, ...] = ()  # their names
    logins: tuple[Path, ...] = ()
    read_only: tuple[Path, ...] = ()
    sandbox: bool = True
    seconds: float = 1800
    once: bool = False
    now: bool = False


class AgentRunEvent(TypedDict, total=False):
    event: str  # ready, started, ended or stopped
    agent: str
    credential: int  # its id
    audience: str
    folder: str
    sandbox: bool
    status: int  # the client's exit status
    seconds: float
    outcome: str  # done, failed, out_of_time or undone
    pause: float  # seconds until it may be started again


class Builder(Protocol):
    def service(self, home: Home, on_progress: OnProgress, *, demo: bool) -> AbstractAsyncContextManager[Control]:
        """Runs the service for as long as the block does."""

    def control(
        self, home: Home, on_progress: OnProgress, *, slack: bool = False
    ) -> AbstractAsyncContextManager[Control]:
        """The running service if there is one; otherwise the same commands, in this process, with Slack if asked."""

    def door(self, home: Home) -> AbstractAsyncContextManager[Door]:
        """For an agent from outside, in this process."""

    async def status(self, home: Home, *, slack: bool = True) -> StatusView:
        """The same as through `control`, and much sooner."""

    def doctor(self, home: Home, *, measure: bool = True) -> AsyncIterator[FindingView]: ...

    def install_service(self, home: Home, options: UnitOptions) -> UnitView: ...

    async def import_export(
        self, home: Home, path: Path, on_progress: OnProgress, on_warning: Callable[[str], None]
    ) -> ImportView: ...

    async def replay(
        self, home: Home, options: ReplayOptions, on_row: Callable[[ReplayRow], None], on_progress: OnProgress
    ) -> ReplaySummary: ...

    async def models(self, home: Home, on_progress: OnProgress, *, pull: bool) -> list[ModelView]: ...

    async def log_in(
        self, home: Home, app: str, show_url: Callable[[str], None], ask_pasted: Callable[[], Awaitable[str]]
    ) -> None: ...

    def log_out(self, home: Home, app: str) -> bool: ...

    def manifest(self, home: Home) -> dict[str, object]: ...

    async def check_tokens(self, home: Home, tokens: SlackTokens) -> TokenCheck: ...
