"""The checks of the sandbox and the apps, each of which is really started."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path

from brain.core.config import Config
from brain.core.home import Home
from brain.core.text import plural
from brain.engine.work.toolbox import AT_TERMINAL
from brain.ops.doctor.finding import Finding, State, from_sentence
from brain.tools.action import Caller, ToolError
from brain.tools.apps.app import App
from brain.tools.apps.apps import Apps
from brain.tools.sandbox.group import SandboxGroup
from brain.tools.skills import Shelf

_OPERATOR = Caller(AT_TERMINAL, None, is_operator=True, members_only=True)


async def check_sandbox(home: Home, config: Config) -> AsyncIterator[Finding]:
    if _is_off(config, SandboxGroup.name):
        yield Finding("sandbox", State.SKIPPED, "It is in tools.off.")
        return
    sandbox = SandboxGroup(config.sandbox, home.path)
    await sandbox.check()
    if sandbox.fault:
        found = from_sentence("sandbox", sandbox.fault, "Install bubblewrap 0.8 or later.")
        yield Finding(
            "sandbox", State.FAULT, found.detail, f'{found.remedy} To do without it: tools.off = ["sandbox"].'
        )
    else:
        has_python = any(action.name == "run_python" for action in await sandbox.actions(_OPERATOR))
        yield Finding("sandbox", State.OK, f"Bubblewrap ran a command, {'with' if has_python else 'without'} Python.")


async def check_tools(home: Home, config: Config) -> AsyncIterator[Finding]:
    apps = Apps({name: table for name, table in config.mcp.items() if not _is_off(config, name)}, home.path)
    try:
        found = await asyncio.gather(*map(_check_app, apps.groups))
    finally:
        await apps.close()
    for finding in found:
        yield finding
    shelf = Shelf([home.path / Path(folder).expanduser() for folder in config.skills.folders])
    skills = await shelf.current()
    for fault in shelf.faults:
        yield Finding("tools", State.WARNING, fault, "Correct its SKILL.md.")
    if skills or not found:
        yield Finding("tools", State.OK, f"{plural(len(found), 'app')} in the config, {plural(len(skills), 'skill')}.")


async def _check_app(app: App) -> Finding:
    with suppress(ToolError):
        actions = await app.actions(_OPERATOR)
        if not app.fault:
            return Finding("tools", State.OK, f"The app {app.name} answers, with {plural(len(actions), 'tool')}.")
    fault = f"The app {app.name}: {app.fault or 'It did not start in time.'}"
    return from_sentence("tools", fault, f"Try its server by hand, and correct [mcp.{app.name}].")


def _is_off(config: Config, group: str) -> bool:
    return group.casefold() in map(str.casefold, config.tools.off)
