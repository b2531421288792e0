"""A server that is a child process."""

import asyncio
import os
import shutil
import tempfile
import uuid
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

from mcp.client.stdio import StdioServerParameters, stdio_client

from brain.core.text import one_line
from brain.core.tool_settings.apps import AppConfig
from brain.tools.apps.secrets import Secrets
from brain.tools.apps.wire import AppFault, Delivery

_TAIL_BYTES = 32_000
_TAIL_CHARS = 400
# Leaves a watcher in the server's process group, and then becomes the server. The watcher reads a pipe that only Brain
# holds open, so however Brain ends, the whole group is ended: a server's own children too.
_TETHER = """
exec 4<>"$0" 3<"$0" 4>&-
command -p rm -f "$0"
( (read -r _ <&3; trap '' TERM; kill -TERM 0; command -p sleep 1; kill -KILL 0) </dev/null >/dev/null 2>&1 & )
exec "$@" 3<&-
"""


class StdioWire:
    def __init__(self, name: str, config: AppConfig, home: Path, secrets: Secrets) -> None:
        self._key, self._config, self._home, self._secrets = f"mcp.{name}", config, home, secrets
        self._tail = b""

    def new_delivery(self) -> Delivery:
        return Delivery(copies=1)

    def explain(self, cause: str) -> AppFault:
        text = self._tail.decode(errors="replace")
        tail = one_line(self._secrets.scrub(text, len(text) * 2))[-_TAIL_CHARS:]
        return AppFault(f"{cause} Its last output: {tail}" if tail else cause)

    @asynccontextmanager
    async def open(self) -> AsyncIterator[tuple[Any, Any]]:
        command, env, cwd = await asyncio.to_thread(self._prepare)
        with _lifeline() as lifeline, self._stderr() as stderr:
            # Beside `env`, the SDK passes on only HOME, LOGNAME, PATH, SHELL, TERM and USER.
            server = StdioServerParameters(
                command="/bin/sh", args=["-c", _TETHER, lifeline, *command], env=env, cwd=cwd
            )
            async with stdio_client(server, stderr) as streams:
                yield streams

    def _prepare(self) -> tuple[list[str], dict[str, str], Path | None]:
        config, secrets, key = self._config, self._secrets, self._key
        env = {name: secrets.expand(f"{key}.env.{name}", each.get_secret_value()) for name, each in config.env.items()}
        for before, argument in zip(("", *config.args), config.args, strict=False):
            flag, _, value = argument.partition("=")
            secrets.notice(before if before.startswith("-") and "=" not in before else "", argument)
            secrets.notice(flag, value)
        cwd = self._home / Path(config.cwd).expanduser() if config.cwd else None
        if cwd and not cwd.is_dir():
            raise AppFault(f"{cwd} is not a folder; correct {key}.cwd.")
        written = config.command or ""
        program = str((cwd or Path.cwd()) / Path(written).expanduser()) if "/" in written else written
        if not (found := shutil.which(program, path=env.get("PATH"))):
            advice = "put its arguments in args" if " " in written else f"install it, or correct {key}.command"
            raise AppFault(f"There is no program {written.split()[0]!r} to run; {advice}.")
        return [str(Path(found).absolute()), *config.args], env, cwd

    @contextmanager
    def _stderr(self) -> Iterator[TextIO]:
        loop = asyncio.get_running_loop()
        reading, writing = os.pipe()
        os.set_blocking(reading, False)

        def keep_tail() -> None:
            with suppress(BlockingIOError):
                self._tail = (self._tail + os.read(reading, 65_536))[-_TAIL_BYTES:]

        with os.fdopen(writing, "w") as stderr:
            loop.add_reader(reading, keep_tail)
            try:
                yield stderr
            finally:
                loop.remove_reader(reading)
                keep_tail()
                os.close(reading)


@contextmanager
def _lifeline() -> Iterator[str]:
    """A named pipe, since the SDK lets a child inherit no descriptor."""
    path = Path(tempfile.gettempdir(), f"brain-app-{uuid.uuid4().hex}")
    os.mkfifo(path, 0o600)
    held = os.open(path, os.O_RDWR)
    try:
        yield str(path)
    finally:
        os.close(held)
        path.unlink(missing_ok=True)
