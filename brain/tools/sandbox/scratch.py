"""Each turn's files, kept between its commands as one archive that only the sandbox ever opens up."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import IO

from brain.tools.action import ToolError


class Scratch:
    """`before` is what the last command left. What is written to `after` replaces it only on `keep`."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._path, self._next = path, path.with_suffix(".next")
        self.after = self._next.open("wb")
        self.before: IO[bytes] | None = path.open("rb") if path.exists() else None

    def keep(self) -> None:
        self.after.flush()
        os.fsync(self.after.fileno())
        self._next.replace(self._path)

    def close(self) -> None:
        self._next.unlink(missing_ok=True)
        if self.before:
            self.before.close()
        with suppress(OSError):  # on a full disk, what was not kept cannot be flushed either
            self.after.close()


class Scratches:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @asynccontextmanager
    async def of(self, turn_id: int) -> AsyncIterator[Scratch]:
        try:
            scratch = await asyncio.to_thread(Scratch, self._folder / f"{turn_id}.tar")
            try:
                yield scratch
            finally:
                await asyncio.to_thread(scratch.close)
        except OSError as error:
            raise ToolError(f"The scratch folder could not be stored ({error.strerror}), and is as it was.") from error

    async def discard(self, turn_id: int) -> None:
        await asyncio.to_thread(self._remove, lambda name: name == str(turn_id))

    async def sweep(self, keep: Collection[int]) -> None:
        kept = set(map(str, keep))
        await asyncio.to_thread(self._remove, lambda name: name not in kept)

    def _remove(self, is_unwanted: Callable[[str], bool]) -> None:
        for path in (*self._folder.glob("*.tar"), *self._folder.glob("*.next")):
            if is_unwanted(path.stem):
                path.unlink(missing_ok=True)
