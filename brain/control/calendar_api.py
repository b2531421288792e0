"""calendar."""

from typing import Protocol


class CalendarControl(Protocol):
    pass
