"""Time is injected, so that tests and replays run the code that runs live."""

import time
from typing import Protocol

DAY = 86_400.0


class Clock(Protocol):
    def now(self) -> float:
        """Seconds since the epoch."""


class SystemClock:
    def now(self) -> float:
        return time.time()
