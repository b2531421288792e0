"""The sandbox's tools: run a command, run Python, and post a file that they made."""

import asyncio
import io
import re
import time
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from brain.core.home import Home
from brain.core.text import clean, one_line, shorten
from brain.core.tool_settings.sandbox import SandboxConfig
from brain.core.values import Attachment
from brain.tools.action import Action, Arguments, Caller, Result, Risk, ToolError, Workbench, object_of, words
from brain.tools.sandbox import scripts
from brain.tools.sandbox.cell import Cell, Ending, Job, out_of_time
from brain.tools.sandbox.scratch import Scratches
from brain.tools.sandbox.walls import MEGABYTE, SOURCE

MAX_FILE_BYTES = 5 * MEGABYTE
MAX_SOURCE_CHARS = 100_000
_MAX_PATH_CHARS = 1000
_TIMED_OUT = (124, 137)  # from `timeout`, after it asked and after it killed


class SandboxGroup:
    name = "sandbox"
    summary = "run shell commands and Python, make files and post them"
    always = False

    def __init__(self, config: SandboxConfig, home: Path, private: Sequence[Path] = ()) -> None:
        """`private` names further folders that stay out of sight, wherever they are."""
        self.fault: str | None = None
        self._config = config
        self._cell = Cell(config, (home, Home.from_environment().models, *private))
        self._scratches = Scratches(home / "scratch")
        self._checking = asyncio.Lock()
        self._checked = self._has_python = False

    def is_offered(self, caller: Caller) -> bool:
        return caller.is_member and self.fault is None

    async def check(self) -> None:
        async with self._checking:
            if not self._checked:
                cause = await self._probe()
                self.fault = f"The sandbox is off: {cause}." if cause else None
                self._checked = True

    async def actions(self, caller: Caller) -> Sequence[Action]:
        await self.check()
        if self.fault:
            raise ToolError("The sandbox cannot run on this machine. An operator can see why in `brain status`.")
        lasting = caller.turn_id is not None
        terms = "No network. " + ("Files in the current folder last for this request." if lasting else "No file lasts.")
        tools = [("run_shell", f"Run a bash command. {terms}", "command", self._run_shell)]
        if self._has_python:
            tools.append(("run_python", f"Run Python, and get what it prints. {terms}", "code", self._run_python))
        if lasting:
            tools.append(("post_file", "Attach a file from the sandbox to your reply.", "path", self._post_file))
        return [Action(name, about, object_of({key: words()}), run, Risk.CONTAINED) for name, about, key, run in tools]

    async def discard(self, turn_id: int) -> None:
        await self._scratches.discard(turn_id)

    async def sweep(self, keep: Collection[int]) -> None:
        await self._scratches.sweep(keep)

    async def _probe(self) -> str:
        try:
            ending = await self._cell.run(Job(scripts.PROBE, [self._config.python]))
        except ToolError as error:
            return str(error)
        if ending.status or ending.stopped:
            return _diagnosis(ending)
        self._has_python = ending.said.endswith("python")
        if not self._has_python and "python" in self._config.model_fields_set:
            return f"{self._config.python} (sandbox.python) does not run in it; list its folders in sandbox.read_only"
        return ""

    async def _run_shell(self, bench: Workbench, arguments: Arguments) -> Result:
        return await self._run(bench.caller, ["bash"], arguments["command"])

    async def _run_python(self, bench: Workbench, arguments: Arguments) -> Result:
        return await self._run(bench.caller, [self._config.python, "-u"], arguments["code"])

    async def _run(self, caller: Caller, interpreter: list[str], source: str) -> Result:
        if len(source) > MAX_SOURCE_CHARS:
            raise ToolError(f"That is over the limit of {MAX_SOURCE_CHARS:,} characters; do it in parts.")
        job = Job(
            scripts.RUN,
            [f"{self._config.seconds:f}", *interpreter, SOURCE],
            source.removeprefix("\ufeff").replace("\r\n", "\n"),
            most_bytes=2 * self._config.disk_megabytes * MEGABYTE,  # with room for the archive's own headers
        )
        started = time.monotonic()
        if caller.turn_id is None:
            ending = await self._cell.run(job)
        else:
            async with self._scratches.of(caller.turn_id) as scratch:
                ending = await self._cell.run(replace(job, given=scratch.before, taken=scratch.after))
                if _is_whole(ending):
                    await asyncio.to_thread(scratch.keep)
        return self._report(ending, time.monotonic() - started)

    def _report(self, ending: Ending, seconds: float) -> Result:
        said, _, status = ending.said.rpartition("\n")
        if not _is_whole(ending):
            said, cause = ending.said, ending.stopped or "the sandbox ended early"
            note = f"Stopped: {cause}. The scratch folder is as it was before this call."
        elif int(status) in _TIMED_OUT and seconds >= self._config.seconds:
            note = f"Stopped: {out_of_time(self._config)}."
        elif int(status):
            note = f"Exit status {status}."
        else:
            return Result(said.rstrip() or "Done. It printed nothing.")
        return Result(f"{note}\n{said}".rstrip(), failed=True)

    async def _post_file(self, bench: Workbench, arguments: Arguments) -> Result:
        path = arguments["path"]
        if bench.caller.turn_id is None:
            raise ToolError("There is no conversation to post a file in.")
        if not path.strip() or len(path) > _MAX_PATH_CHARS or not path.replace("\u3000", " ").isprintable():
            raise ToolError("That is not a usable path. Give a file's name, as in report.csv.")
        content = io.BytesIO()
        async with self._scratches.of(bench.caller.turn_id) as scratch:
            ending = await self._cell.run(
                Job(scripts.FETCH, [path, str(MAX_FILE_BYTES)], "", scratch.before, content, MAX_FILE_BYTES)
            )
        if ending.status or ending.stopped:
            raise ToolError(f"{clean(path)} cannot be posted: {ending.stopped or ending.said or 'it cannot be read'}.")
        file = Attachment(clean(PurePosixPath(path).name), content.getvalue())
        return Result(f"{file.name} ({len(file.content):,} bytes) will be posted with your reply.", files=(file,))


def _is_whole(ending: Ending) -> bool:
    status = ending.said.rpartition("\n")[2]
    return not (ending.status or ending.stopped) and bool(re.fullmatch("[0-9]{1,3}", status))


def _diagnosis(ending: Ending) -> str:
    said = shorten(one_line(ending.stopped or ending.said), 300).rstrip(".") or f"exit status {ending.status}"
    if "Unknown option" in said:
        return f"bubblewrap is too old ({said}); install version 0.8 or later"
    if re.search("namespace|uid map|not permitted", said):
        return f"bubblewrap cannot run here ({said}); it needs a system that allows unprivileged user namespaces"
    return f"bubblewrap could not run a command ({said})"
