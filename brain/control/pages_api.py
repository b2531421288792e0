"""pages."""

from typing import Protocol


class PagesControl(Protocol):
    pass
