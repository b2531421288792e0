"""The machine under Brain: a disk that can fill, a clock that can jump, and a process that can be killed."""

import asyncio
import os
import signal
import struct
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from brain.core.home import Home
from tests.support.process import Command

_MEGABYTE = 1 << 20


class Box:
    def __init__(self, folder: Path, executable: list[str]) -> None:
        self._disk, self._clock, shim = folder / "disk", folder / "clock", folder / "clock.so"
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", "-o", shim, Path(__file__).with_name("clock.c")], check=True)
        self._clock.write_bytes(bytes(8))
        home = Home(self._disk / "home", Home.from_environment().models)
        self.brain = Command(home, executable, LD_PRELOAD=str(shim), SOAK_CLOCK=str(self._clock))
        self.process: asyncio.subprocess.Process | None = None
        self.log = folder / "stderr.txt"  # not on the disk that fills
        self._spent_by_the_dead = 0.0

    async def start(self) -> None:
        with self.log.open("a") as errors:
            self.process = await self.brain.spawn(("run", "--headless"), {}, stdin=subprocess.DEVNULL, stderr=errors)

    async def stop(self, *, kill: bool = False) -> int | None:
        if not (process := self.process):
            return None
        self._spent_by_the_dead, self.process = self.cpu_seconds, None
        if process.returncode is None:
            process.send_signal(signal.SIGKILL if kill else signal.SIGTERM)
        return await process.wait()

    def shift_clock(self, seconds: int) -> None:
        with self._clock.open("r+b") as file:
            file.write(struct.pack("q", seconds))

    @contextmanager
    def full_disk(self) -> Iterator[None]:
        ballast = self._disk / "ballast"
        with ballast.open("wb") as file:
            for size in (1024 * _MEGABYTE, _MEGABYTE, 4096):
                with suppress(OSError):
                    while True:
                        os.posix_fallocate(file.fileno(), os.fstat(file.fileno()).st_size, size)
        try:
            yield
        finally:
            ballast.unlink()

    def megabytes(self, field: str) -> float:
        """`VmRSS` is what is resident now, and `VmHWM` the most that ever was."""
        lines = self._about("status").splitlines()
        return next((int(line.split()[1]) * 1024 / 1e6 for line in lines if line.startswith(field)), 0)

    @property
    def cpu_seconds(self) -> float:
        ticks = sum(map(int, self._about("stat").rpartition(")")[2].split()[11:13]))
        return self._spent_by_the_dead + ticks / os.sysconf("SC_CLK_TCK")

    def _about(self, name: str) -> str:
        with suppress(OSError):
            return Path(f"/proc/{self.process.pid}/{name}").read_text() if self.process else ""
        return ""


@contextmanager
def box_of(executable: list[str], gigabytes: int, keep: Path | None) -> Iterator[Box]:
    """The home is on an ext4 image of its own, which takes root to mount."""
    with tempfile.TemporaryDirectory(prefix="brain-soak-") as name:
        image, disk = Path(name, "image"), Path(name, "disk")
        disk.mkdir()
        subprocess.run(["mkfs.ext4", "-q", "-m0", image, f"{gigabytes}G"], check=True, stdout=subprocess.DEVNULL)
        subprocess.run(["mount", "-o", "loop", image, disk], check=True)
        try:
            yield Box(Path(name), executable)
        finally:
            if keep:
                subprocess.run(["cp", "-aT", disk / "home", keep], check=False)
                subprocess.run(["cp", Path(name, "stderr.txt"), keep], check=False)
            subprocess.run(["umount", "--lazy", disk], check=True)
