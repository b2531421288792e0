"""Runs an agent's client once, in the sandbox or not, and sees to it that nothing of it is left."""

import asyncio
import codecs
import json
import os
import select
import signal
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import IO

from brain.control.bridge.profile import Profile
from brain.control.bridge.quarters import Quarters
from brain.core.errors import BrainError
from brain.core.tasks import cancel_and_wait, in_daemon_thread
from brain.core.text import clean, one_line, shorten
from brain.tools.action import ToolError
from brain.tools.sandbox import lodging
from brain.tools.sandbox.walls import SYSTEM_PATH

Show = Callable[[str], None]

GRACE_SECONDS = 5.0  # between SIGTERM and SIGKILL
_PROBE_SECONDS = 120  # the binary unpacks itself
_LINE_CHARS = 1 << 16
_OPT_OUT = "mend that, or add --no-sandbox to run the client with all of your own access"


class Client:
    def __init__(self, profile: Profile, quarters: Quarters, *, sandbox: bool) -> None:
        self._profile, self._quarters, self._sandbox = profile, quarters, sandbox
        home, self.kit = (lodging.HOME, lodging.KIT) if sandbox else (quarters.home, quarters.kit)
        rest = [*profile.needs.search, *SYSTEM_PATH.split(":")] if sandbox else [os.environ.get("PATH", SYSTEM_PATH)]
        path = ":".join(dict.fromkeys(map(str, (self.kit / "bin", *rest))))
        self._environment = {"LANG": "C.UTF-8", **profile.variables, "HOME": str(home), "PATH": path}

    async def check(self) -> None:
        """That the sandbox can be had, and that `brain` runs in it."""
        if not self._sandbox:
            return
        said: list[str] = []
        try:
            status = await self._run([str(self.kit / "bin" / "brain"), "--version"], _PROBE_SECONDS, said.append, None)
        except ToolError as error:
            said, status = [str(error).partition(";")[0]], 1
        if status != 0:
            cause = shorten(one_line("".join(said).strip().rpartition("\n")[2]), 200) or "it gave no reason"
            raise BrainError(f"The sandbox cannot be had here ({cause}); {_OPT_OUT}.")

    async def run(self, seconds: float, out: Show, errors: Show) -> int | None:
        """Its exit status, or None if it ran out of time."""
        await asyncio.to_thread(self._quarters.furnish, self._profile.logins)
        return await self._run(self._profile.command, seconds, errors, out)

    async def _run(self, command: Sequence[str], seconds: float, errors: Show, out: Show | None) -> int | None:
        with os.fdopen(os.memfd_create("info") if self._sandbox else os.open(os.devnull, os.O_RDONLY), "rb") as info:
            process = await self._start(command, info.fileno())
            assert process.stdout and process.stderr
            relays = [asyncio.create_task(_relay(*each)) for each in ((process.stdout, out), (process.stderr, errors))]
            try:
                return await _within(seconds, partial(_exit_of, process))
            finally:
                try:
                    await _end(process, info)
                    await asyncio.wait(relays, timeout=GRACE_SECONDS)
                finally:
                    await cancel_and_wait(*relays)

    async def _start(self, command: Sequence[str], info: int) -> Process:
        quarters, profile = self._quarters, self._profile
        if self._sandbox:
            walls = await asyncio.to_thread(
                lodging.lodging, quarters.home, quarters.kit, profile.needs, profile.private, info
            )
            command = [*walls, *command]
        try:
            return await asyncio.create_subprocess_exec(
                *command,
                stdin=DEVNULL,
                stdout=PIPE,  # and not the terminal, which it could read and style
                stderr=PIPE,
                env=self._environment,
                cwd=quarters.home,
                pass_fds=[info] if self._sandbox else [],
                start_new_session=True,
            )
        except OSError as error:
            raise BrainError(f"Could not start {command[0]} ({error.strerror}); check the command.") from None


async def _within(seconds: float, work: Callable[[], Awaitable[int]]) -> int | None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            return await work()
    return None


async def _exit_of(process: Process) -> int:
    """`wait` would wait for its pipes too, which something that it left behind may hold."""
    while process.returncode is None:
        await _within(0.2, process.wait)
    return process.returncode if process.returncode >= 0 else 128 - process.returncode


async def _end(process: Process, info: IO[bytes]) -> None:
    """Bubblewrap itself is spared at first, since its end kills all that it holds."""
    first = None  # the sandbox's first process, which is also the last to end
    with suppress(OSError, ValueError, KeyError):
        first = json.loads(os.pread(info.fileno(), 4096, 0))["child-pid"]
    try:
        if process.returncode is None:
            _signal(first or process.pid, signal.SIGTERM)
            await _within(GRACE_SECONDS, partial(_exit_of, process))
    finally:
        _signal(process.pid, signal.SIGKILL)
        await _exit_of(process)
    if first:
        await in_daemon_thread(partial(_until_gone, first))


def _until_gone(pid: int) -> None:
    with suppress(OSError), os.fdopen(os.pidfd_open(pid), "rb", buffering=0) as handle:
        select.select([handle], [], [], GRACE_SECONDS)


def _signal(group: int, number: signal.Signals) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)


async def _relay(pipe: asyncio.StreamReader, show: Show | None) -> None:
    """By whole lines, so that no secret and no escape sequence is missed for being split."""
    decoder, held = codecs.getincrementaldecoder("utf-8")("replace"), ""
    while True:
        chunk = await pipe.read(_LINE_CHARS)
        held += decoder.decode(chunk, final=not chunk)
        cut = len(held) if not chunk or len(held) > _LINE_CHARS else held.rfind("\n") + 1
        if show and cut:
            with suppress(OSError):
                await in_daemon_thread(partial(show, clean(held[:cut])))
        held = held[cut:]
        if not chunk:
            return
