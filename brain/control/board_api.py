"""board."""

from typing import Protocol


class BoardControl(Protocol):
    pass
