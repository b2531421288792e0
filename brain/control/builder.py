"""What the command line needs from the application, which it may not import."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Protocol, TypedDict

from brain.control.api import Control, ModelView
from brain.core.home import Home, SlackTokens
from brain.core.ports import OnProgress


class ImportView(TypedDict):
    messages: int
    new: int
    rooms: int
    people: int
    warnings: list[str]
    seconds: float


class TokenCheck(TypedDict):
    team: str
    scopes_known: bool
    warnings: list[str]


class Builder(Protocol):
    def service(self, home: Home, on_progress: OnProgress, *, demo: bool) -> AbstractAsyncContextManager[Control]:
        """Runs the service for as long as the block does."""

    def control(
        self, home: Home, on_progress: OnProgress, *, slack: bool = False
    ) -> AbstractAsyncContextManager[Control]:
        """The running service if there is one; otherwise the same commands, in this process, with Slack if asked."""

    async def import_export(
        self, home: Home, path: Path, on_progress: OnProgress, on_warning: Callable[[str], None]
    ) -> ImportView: ...

    async def models(self, home: Home, on_progress: OnProgress, *, pull: bool) -> list[ModelView]: ...

    def manifest(self, home: Home) -> dict[str, object]: ...

    async def check_tokens(self, home: Home, tokens: SlackTokens) -> TokenCheck: ...
