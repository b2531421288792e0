"""Keeps one app's server up."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING

from brain.core.tool_settings.apps import AppConfig
from brain.tools.apps.login_file import LoginFile
from brain.tools.apps.secrets import Secrets
from brain.tools.apps.wire import AppFault, LoginNeeded

if TYPE_CHECKING:
    from mcp.types import Tool

    from brain.tools.apps.link import Link

log = logging.getLogger(__name__)

WAIT_SECONDS = 15.0
FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 60.0
_STEADY_SECONDS = 30.0
_LOGIN_POLL_SECONDS = 0.5


class State(StrEnum):
    OFF = "off"
    IDLE = "not started"
    STARTING = "starting"
    RUNNING = "running"
    RESTARTING = "restarting"
    FAILING = "failing"
    NEEDS_LOGIN = "needs login"


class Keeper:
    def __init__(self, name: str, config: AppConfig, home: Path, on_tools: Callable[[list["Tool"]], None]) -> None:
        self._name, self._config, self._home, self._on_tools = name, config, home, on_tools
        self._secrets = Secrets()
        self._login = LoginFile(home, name)
        self._task: asyncio.Task[None] | None = None
        self._link: Link | None = None
        self._changed = asyncio.Event()
        self._wait_until = 0.0
        self._up_since = 0.0
        self.state = State.IDLE
        self.fault: str | None = None

    def start(self) -> None:
        if self.state is State.IDLE:
            self._become(State.STARTING)
            self._task = asyncio.create_task(self._keep(), name=f"app {self._name}")

    async def close(self) -> None:
        self._become(State.OFF)
        if self._link:
            self._link.end()
        elif self._task:
            self._task.cancel()
        if self._task:
            await asyncio.wait([self._task])

    async def link(self) -> "Link | None":
        """Waits for a start or restart. The time is counted from its beginning, so one that hangs delays turns once."""
        self.start()
        with suppress(TimeoutError):
            async with asyncio.timeout(WAIT_SECONDS):
                while self.state in (State.STARTING, State.RESTARTING, State.RUNNING):
                    if self._link and self._link.is_up:
                        return self._link
                    left = None if self.state is State.RUNNING else self._wait_until - time.monotonic()
                    await asyncio.wait_for(self._changed.wait(), left)
        return None

    def _become(self, state: State) -> None:
        if self.state is not State.OFF:
            self.state, self._wait_until = state, time.monotonic() + WAIT_SECONDS
            self._changed.set()
            self._changed = asyncio.Event()

    def _listed(self, tools: list["Tool"]) -> None:
        self._on_tools(tools)
        if self.state is not State.RUNNING:
            self.fault, self._up_since = None, time.monotonic()
            self._become(State.RUNNING)

    async def _keep(self) -> None:
        pause = FIRST_PAUSE_SECONDS
        while True:
            login = await self._stored_login()
            fault = await self._connect()
            if self.state is State.OFF:
                return
            was_up = self.state is State.RUNNING
            if was_up and time.monotonic() - self._up_since > _STEADY_SECONDS:
                pause = FIRST_PAUSE_SECONDS
            if str(fault) != self.fault:
                log.warning("The app %s is not running. %s", self._name, fault)
            self.fault = str(fault)
            if isinstance(fault, LoginNeeded):
                self._become(State.NEEDS_LOGIN)
            else:
                self._become(State.RESTARTING if was_up and pause < WAIT_SECONDS / 2 else State.FAILING)
            if self.state is not State.RESTARTING:
                self._on_tools([])
            await self._rest(LONGEST_PAUSE_SECONDS * 10 if isinstance(fault, LoginNeeded) else pause, login)
            pause = min(pause * 2, LONGEST_PAUSE_SECONDS)

    async def _connect(self) -> AppFault:
        try:
            self._link = (await asyncio.to_thread(_load_link))(self._name, self._config, self._home, self._secrets)
            return await self._link.hold(self._listed)
        except Exception as error:
            return AppFault(f"Brain could not connect ({self._secrets.line(repr(error))}).")
        finally:
            self._link = None

    async def _rest(self, seconds: float, login: bytes) -> None:
        """A new login ends it early."""
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0 and await self._stored_login() == login:
            await asyncio.sleep(min(left, _LOGIN_POLL_SECONDS) if self._config.oauth else left)

    async def _stored_login(self) -> bytes:
        with suppress(OSError):
            if self._config.oauth:
                return await asyncio.to_thread(self._login.read)
        return b""


def _load_link() -> type["Link"]:
    from brain.tools.apps.link import Link

    return Link
