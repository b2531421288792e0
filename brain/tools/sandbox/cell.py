"""Runs one script inside the walls, and sees to it that nothing of it is left."""

import asyncio
import codecs
import os
import signal
from asyncio import StreamReader, StreamWriter
from asyncio.subprocess import PIPE, Process
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from brain.core.tool_settings.sandbox import SandboxConfig
from brain.tools.action import ToolError
from brain.tools.printed import Printed
from brain.tools.sandbox.memory import resident_bytes
from brain.tools.sandbox.walls import MEGABYTE, SOURCE, capped, stand_in_user, walls

_CHUNK_BYTES = 1 << 18
_FLOOD_CHARS = 20_000_000
_WATCH_SECONDS = 0.2
_PACKING_SECONDS = 10  # beyond the command's own time, for its files


@dataclass(frozen=True)
class Job:
    script: str  # for bash. It reads `given`, writes `taken`, and speaks on stderr
    arguments: Sequence[str] = ()
    source: str = ""  # shown as a file
    given: IO[bytes] | None = None
    taken: IO[bytes] | None = None
    most_bytes: int = 0  # of `taken`


@dataclass(frozen=True)
class Ending:
    status: int
    said: str
    stopped: str = ""  # the cap that it met


class _OverCap(Exception):
    pass


class Cell:
    def __init__(self, config: SandboxConfig, private: Sequence[Path]) -> None:
        self._config = config
        self._private = private
        self._places = asyncio.Semaphore(config.at_once)

    async def run(self, job: Job) -> Ending:
        printed, stopped = Printed(self._config.output_characters), ""
        async with self._places:
            process = await self._start(job)
            try:
                await self._attend(process, job, printed)
            except* _OverCap as caps:
                stopped = str(caps.exceptions[0])
            except* TimeoutError:
                stopped = out_of_time(self._config)
            except* OSError as errors:
                stopped = f"its files could not be stored ({getattr(errors.exceptions[0], 'strerror', '')})"
            finally:
                status = await _end(process)
        return Ending(status, printed.text, stopped)

    async def _start(self, job: Job) -> Process:
        user = stand_in_user()
        try:
            # Worked out each time, since a private folder may have come to be.
            line = await asyncio.to_thread(walls, self._config, self._private)
            with os.fdopen(os.memfd_create("source"), "w+b", buffering=0) as source:
                source.write(job.source.encode(errors="replace"))
                source.seek(0)
                line += ["--ro-bind-data", str(source.fileno()), SOURCE, *capped(self._config)]
                # A session of its own has no terminal to type into, and can be killed as one.
                return await asyncio.create_subprocess_exec(
                    *(*line, "bash", "-c", job.script, "sandbox", *job.arguments),
                    stdin=PIPE,
                    stdout=PIPE,
                    stderr=PIPE,
                    env={},
                    cwd="/",
                    pass_fds=[source.fileno()],
                    start_new_session=True,
                    user=user,
                    group=user,
                    extra_groups=None if user is None else [],
                )
        except OSError as error:
            raise ToolError(f"bubblewrap could not be started ({error.strerror})") from error

    async def _attend(self, process: Process, job: Job, printed: Printed) -> None:
        assert process.stdin and process.stdout and process.stderr
        allowed = self._config.seconds + _PACKING_SECONDS * (1 + self._config.disk_megabytes / 500)
        async with asyncio.timeout(allowed), asyncio.TaskGroup() as tasks:
            tasks.create_task(_give(job.given, process.stdin))
            tasks.create_task(_take(process.stdout, job))
            tasks.create_task(_listen(process.stderr, printed))
            watching = tasks.create_task(self._watch_memory(process.pid))
            await process.wait()
            watching.cancel()

    async def _watch_memory(self, pid: int) -> None:
        while True:
            await asyncio.sleep(_WATCH_SECONDS)
            if await asyncio.to_thread(resident_bytes, pid) > self._config.memory_megabytes * MEGABYTE:
                raise _OverCap(f"it used more than {self._config.memory_megabytes:,} MB of memory")


def out_of_time(config: SandboxConfig) -> str:
    return f"it ran for more than {config.seconds:g} s"


async def _give(file: IO[bytes] | None, pipe: StreamWriter) -> None:
    with suppress(ConnectionError):
        while file and (chunk := await asyncio.to_thread(file.read, _CHUNK_BYTES)):
            pipe.write(chunk)
            await pipe.drain()
    pipe.close()


async def _take(pipe: StreamReader, job: Job) -> None:
    size = 0
    while chunk := await pipe.read(_CHUNK_BYTES):
        if (size := size + len(chunk)) > job.most_bytes:
            raise _OverCap("it made too many files, or too large ones")
        if job.taken:
            await asyncio.to_thread(job.taken.write, chunk)


async def _listen(pipe: StreamReader, printed: Printed) -> None:
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    while chunk := await pipe.read(_CHUNK_BYTES):
        printed.add(decoder.decode(chunk))
        if printed.length > _FLOOD_CHARS:
            raise _OverCap(f"it printed more than {_FLOOD_CHARS:,} characters")


async def _end(process: Process) -> int:
    """The group holds the sandbox's first process, and the kernel takes all the others with that one."""
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    assert process.stdin
    process.stdin.close()
    await process.communicate()
    return await process.wait()
