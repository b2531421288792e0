"""The command line's `Builder`. It imports late, so that a command pays only for the parts that it uses."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from brain.control.api import Control, ModelView, StatusView
from brain.control.builder import (
    FindingView,
    ImportView,
    ReplayOptions,
    ReplayRow,
    ReplaySummary,
    TokenCheck,
    UnitOptions,
    UnitView,
)
from brain.control.door_api import Door
from brain.control.socket import NotRunning, connect
from brain.core.errors import BrainError
from brain.core.home import Home, SlackTokens
from brain.core.ports import OnProgress

if TYPE_CHECKING:
    from brain.core.config import Config

_STATUS_SECONDS = 20


class Launcher:
    @asynccontextmanager
    async def service(self, home: Home, on_progress: OnProgress, *, demo: bool) -> AsyncIterator[Control]:
        from brain.app import assemble, running
        from brain.control.demo_day import hurried
        from brain.models.catalogue import Models
        from brain.ops import heap
        from brain.ops.systemd import supervised
        from brain.surfaces.chat.demo import seed_demo

        heap.tune()
        config = hurried(_settings(home)) if demo else _settings(home)
        models = Models(config, home)
        home.create()
        home, tokens = (home.for_demo(), None) if demo else (home, home.slack_tokens())
        with home.service_lock():
            async with (
                supervised() as systemd,
                assemble(home, config, tokens, models=models, on_progress=on_progress) as parts,
            ):
                if demo:
                    await seed_demo(parts.store, parts.chat, parts.clock)
                async with running(parts, demo=demo) as control:
                    with systemd.ready():
                        yield control

    @asynccontextmanager
    async def control(self, home: Home, on_progress: OnProgress, *, slack: bool = False) -> AsyncIterator[Control]:
        config = _settings(home)
        if service := await _running(home):
            yield service
            return
        from brain.app import assemble
        from brain.control.local import LocalControl

        async with assemble(home, config, home.slack_tokens() if slack else None, on_progress=on_progress) as parts:
            yield LocalControl(parts)

    @asynccontextmanager
    async def door(self, home: Home) -> AsyncIterator[Door]:
        from brain.app import assemble
        from brain.control.door import door_of

        async with assemble(home, _settings(home)) as parts:
            yield door_of(parts)

    async def status(self, home: Home, *, slack: bool = True) -> StatusView:
        if service := await _running(home):
            return await _status_of(service)
        from brain.control.resting import resting_status

        return await resting_status(home, _settings(home), has_tokens=bool(slack and home.slack_tokens()))

    def doctor(self, home: Home, *, measure: bool = True) -> AsyncIterator[FindingView]:
        from brain.control.operating import doctor

        return doctor(home, partial(self.status, home, slack=False), measure=measure)

    def install_service(self, home: Home, options: UnitOptions) -> UnitView:
        from brain.control.operating import install_service

        return install_service(home, options)

    async def import_export(
        self, home: Home, path: Path, on_progress: OnProgress, on_warning: Callable[[str], None]
    ) -> ImportView:
        from brain.app import assemble
        from brain.control.importing import import_export

        async with assemble(home, _settings(home), on_progress=on_progress) as parts:
            return await import_export(parts, path, on_progress, on_warning)

    async def replay(
        self, home: Home, options: ReplayOptions, on_row: Callable[[ReplayRow], None], on_progress: OnProgress
    ) -> ReplaySummary:
        from brain.control.replay.staging import replay
        from brain.models.catalogue import Models

        config = await _as_it_runs(home)
        models = Models(config, home)
        models.report_to(on_progress)
        try:
            return await replay(home, config, models, options, on_row, on_progress)
        finally:
            await models.close()

    async def models(self, home: Home, on_progress: OnProgress, *, pull: bool) -> list[ModelView]:
        from brain.control.status import model_views
        from brain.models.catalogue import Models

        models = Models(await _as_it_runs(home), home)
        if pull:
            await models.pull(on_progress)
        return model_views(models, running=False)

    async def log_in(
        self, home: Home, app: str, show_url: Callable[[str], None], ask_pasted: Callable[[], Awaitable[str]]
    ) -> None:
        from brain.tools.apps.apps import Apps

        home.create()
        await Apps(_settings(home).mcp, home.path).login(app, show_url, ask_pasted)

    def log_out(self, home: Home, app: str) -> bool:
        from brain.tools.apps.apps import Apps

        return Apps(_settings(home).mcp, home.path).logout(app)

    def manifest(self, home: Home) -> dict[str, object]:
        from brain.surfaces.slack.manifest import manifest

        return manifest(_settings(home).name)

    async def check_tokens(self, home: Home, tokens: SlackTokens) -> TokenCheck:
        from brain.surfaces.slack.credentials import check_tokens

        found = await check_tokens(_settings(home).slack, tokens)
        return {"team": found.identity.team, "scopes_known": found.scopes is not None, "warnings": found.warnings}


async def _running(home: Home) -> Control | None:
    try:
        return await connect(home.socket)
    except NotRunning:
        return None


async def _status_of(service: Control) -> StatusView:
    try:
        async with asyncio.timeout(_STATUS_SECONDS):
            return await service.status()
    except TimeoutError:
        raise BrainError(f"The service gave no answer in {_STATUS_SECONDS} s; see brain.log, and restart it.") from None


def _settings(home: Home) -> "Config":
    from brain.core.config_file import load_config
    from brain.core.network import apply_network
    from brain.core.unpacked import with_unpacked

    config = with_unpacked(load_config(home.config), home)
    apply_network(config, home)
    return config


async def _as_it_runs(home: Home) -> "Config":
    """With the main model that was chosen at run time. It changes nothing in the home."""
    from brain.engine.model_choice import with_choice

    return await with_choice(_settings(home), home.database)
