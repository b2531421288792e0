"""The real command on a pseudo-terminal, which may stop reading as a stalled link does."""

import asyncio
import codecs
import fcntl
import os
import pty
import re
import struct
import termios
import time
from contextlib import asynccontextmanager, suppress

_CONTROL = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_UNFINISHED = re.compile(r"\x1b(\[[0-?]*[ -/]*)?\Z")


class Terminal:
    def __init__(self, descriptor, process):
        self.process, self._descriptor = process, descriptor
        self.written = ""  # since the last key, without its styles
        self._decoder, self._unfinished = codecs.getincrementaldecoder("utf-8")("replace"), ""
        self._more = asyncio.Event()
        self.go_on()

    def press(self, keys):
        self.written = ""
        os.write(self._descriptor, keys.encode())

    async def shows(self, pattern, seconds=30):
        """Returns when it was read, and what."""
        async with asyncio.timeout(seconds):
            while not (found := re.search(pattern, self.written)):
                self._more.clear()
                await self._more.wait()
        return self._read_at, found

    def stall(self):
        asyncio.get_running_loop().remove_reader(self._descriptor)

    def go_on(self):
        asyncio.get_running_loop().add_reader(self._descriptor, self._read)

    def _read(self):
        try:
            new = self._unfinished + self._decoder.decode(os.read(self._descriptor, 1 << 16))
            self._unfinished = found[0] if (found := _UNFINISHED.search(new)) else ""
            self.written = self.written[-100_000:] + _CONTROL.sub("", new.removesuffix(self._unfinished))
        except OSError:
            self.stall()
        self._read_at = time.perf_counter()
        self._more.set()


@asynccontextmanager
async def on_terminal(arguments, environment, size=(80, 24)):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", size[1], size[0], 0, 0))
    environment = {name: value for name, value in environment.items() if name not in ("COLUMNS", "LINES")}
    process = await asyncio.create_subprocess_exec(
        *arguments,
        env=environment | {"TERM": "xterm-256color", "COLORTERM": "truecolor"},
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        start_new_session=True,
    )
    os.close(theirs)
    terminal = Terminal(ours, process)
    try:
        yield terminal
    finally:
        with suppress(ProcessLookupError):
            process.terminate()
        await process.wait()
        terminal.stall()
        os.close(ours)
