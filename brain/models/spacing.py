"""The least time between two calls to one endpoint. It has no jitter: one process has nobody to fall in step with."""

import asyncio

WITH_AGENTS_SECONDS = 0.25
LONGEST_SECONDS = 30.0

_SUCCESSES_TO_SHRINK = 3


class Spacing:
    def __init__(self, least: float = 0.0) -> None:
        self.least = least
        self._backed_off = 0.0
        self._successes = 0
        self._last = self._not_before = float("-inf")
        self._in_line = asyncio.Lock()

    @property
    def seconds(self) -> float:
        return max(self.least, self._backed_off)

    async def wait(self) -> None:
        """Callers go in the order that they came."""
        now = asyncio.get_running_loop().time
        async with self._in_line:
            while (pause := max(self._last + self.seconds, self._not_before) - now()) > 0:
                await asyncio.sleep(pause)
            self._last = now()

    def limited(self, retry_after: float | None) -> None:
        self._backed_off = min(2 * (self.seconds or WITH_AGENTS_SECONDS), LONGEST_SECONDS)
        self._successes = 0
        if retry_after:
            self._not_before = asyncio.get_running_loop().time() + min(retry_after, LONGEST_SECONDS)

    def succeeded(self) -> None:
        self._successes += 1
        if self._successes == _SUCCESSES_TO_SHRINK:
            halved = self._backed_off / 2
            self._successes, self._backed_off = 0, halved if halved > min(self.least or 1, WITH_AGENTS_SECONDS) else 0.0
