"""mail."""

from typing import Protocol


class MailControl(Protocol):
    pass
