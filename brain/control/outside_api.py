"""outside."""

from typing import Protocol


class OutsideControl(Protocol):
    pass
