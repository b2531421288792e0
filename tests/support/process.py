"""The real `brain` command, as a process of its own."""

import asyncio
import json
import os
import sys
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import asynccontextmanager
from dataclasses import dataclass

from tests.support.loopback import until


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def objects(self):
        assert self.code == 0, self.err
        return [json.loads(line) for line in self.out.splitlines()]


class Command:
    def __init__(self, home, executable=(sys.executable, "-m", "brain"), **environment):
        self.home, self.executable = home, executable
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("SLACK_")}
        self.environment = inherited | {"BRAIN_HOME": str(home.path), "BRAIN_MODELS": str(home.models)} | environment

    def configure(self, text):
        self.home.create()
        self.home.config.write_text(text)

    async def __call__(self, *arguments, stdin=b"", **environment):
        process = await self.spawn(arguments, environment, stdin=PIPE, stdout=PIPE, stderr=PIPE)
        try:
            out, err = await process.communicate(stdin)
        finally:
            if process.returncode is None:
                process.kill()
        return Result(process.returncode, out.decode(), err.decode())

    @asynccontextmanager
    async def service(self, *arguments, home=None):
        home = home or self.home
        self.home.create()
        home.socket.unlink(missing_ok=True)
        log = self.home.path / "stderr.txt"
        with log.open("w") as errors:
            process = await self.spawn(arguments or ("run", "--headless"), {}, stdin=DEVNULL, stderr=errors)
        try:
            await until(lambda: home.socket.exists() or process.returncode is not None, 60)
            assert process.returncode is None, log.read_text()
            yield process
        finally:
            if process.returncode is None:
                process.terminate()
            await process.wait()

    async def spawn(self, arguments, environment, **streams):
        self.home.path.parent.mkdir(parents=True, exist_ok=True)
        return await asyncio.create_subprocess_exec(
            *self.executable,
            *map(str, arguments),
            env=self.environment | environment,
            cwd=self.home.path.parent,
            **streams,
        )
