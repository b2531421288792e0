"""How much of the service one account can take."""

import asyncio
import math
import time
from collections.abc import Callable

from brain.core.errors import BrainError

MAX_CONNECTIONS = 256
MAX_CONNECTIONS_EACH = 16
MAX_UNKNOWN_CONNECTIONS = 32  # of all the accounts that have not been let in, together
CALLS_A_SECOND, CALLS_AT_ONCE = 30, 300


class Bucket:
    def __init__(self, size: float, a_second: float, now: Callable[[], float] = time.monotonic) -> None:
        self._size, self._a_second, self._now = size, a_second, now
        self._left, self._at = size, now()

    def take(self, too_many: str) -> None:
        now = self._now()
        self._left, self._at = min(self._size, self._left + (now - self._at) * self._a_second), now
        if self._left < 1:
            raise BrainError(f"{too_many}; try again in {math.ceil((1 - self._left) / self._a_second)} s.")
        self._left -= 1


class Allowance:
    """One account's."""

    def __init__(self, messages_a_minute: int) -> None:
        self.connections = 0
        self.let_in = False  # the last time that it came
        self.one_at_a_time = asyncio.Lock()
        self._messages_a_minute = messages_a_minute
        self._calls = Bucket(CALLS_AT_ONCE, CALLS_A_SECOND)
        self._messages = Bucket(messages_a_minute, messages_a_minute / 60)

    def take_call(self) -> None:
        if self.connections >= MAX_CONNECTIONS_EACH:
            raise BrainError(f"An account may have {MAX_CONNECTIONS_EACH} connections to the chat; close one first.")
        self._calls.take(f"An account may make {CALLS_A_SECOND} calls a second")

    def take_message(self) -> None:
        self._messages.take(f"An account may send {self._messages_a_minute} messages and commands a minute")
