"""Reads a document in a child process, where it can take only so much time and memory, and sees no token."""

import asyncio
import json
import os
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from contextlib import suppress
from weakref import WeakKeyDictionary

from brain.core.text import plural
from brain.memory.reading import CHILD_FLAG, limits
from brain.memory.reading.limits import Unreadable
from brain.memory.reading.outline import Passage

_CHILDREN_AT_ONCE = 2
# With _PYI_*, the one-file binary uses the files that it has already unpacked, and starts no second process.
_INHERITED = ("_PYI_", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONHOME")

_places: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore] = WeakKeyDictionary()


async def parse_in_child(kind: str, data: bytes) -> list[Passage]:
    async with _places.setdefault(asyncio.get_running_loop(), asyncio.Semaphore(_CHILDREN_AT_ONCE)):
        child = await _start(kind)
        try:
            async with asyncio.timeout(limits.MAX_SECONDS):
                output, _ = await child.communicate(data)
        except TimeoutError:
            raise Unreadable(f"it takes more than {plural(limits.MAX_SECONDS, 'second')} to read") from None
        finally:
            if child.returncode is None:
                with suppress(ProcessLookupError):
                    child.kill()
                await child.communicate()
    if child.returncode:  # native code that runs out of memory just aborts
        raise Unreadable("it is damaged, or takes too much memory to read")
    return await asyncio.to_thread(_passages, output)


async def _start(kind: str) -> Process:
    environment = {name: value for name, value in os.environ.items() if name.startswith(_INHERITED)}
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, sys.path))
    entry = [CHILD_FLAG] if getattr(sys, "frozen", False) else ["-P", "-m", "brain.memory.reading.child"]
    command = [sys.executable, *entry, kind, str(limits.MAX_SECONDS), str(limits.MAX_MEMORY_BYTES)]
    try:
        # In a session of its own, so that Ctrl-C at the terminal does not make a sound file look damaged.
        return await asyncio.create_subprocess_exec(
            *command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=environment, start_new_session=True
        )
    except OSError as error:
        raise Unreadable("no process could be started to read it") from error


def _passages(output: bytes) -> list[Passage]:
    reply = json.loads(output)
    if "cause" in reply:
        raise Unreadable(reply["cause"])
    return [Passage(place, text, tuple(outer)) for place, text, outer in reply["passages"]]
