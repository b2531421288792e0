"""What the two ways to a server have in common."""

from contextlib import AbstractAsyncContextManager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Protocol

from brain.core.errors import BrainError
from brain.tools.action import ToolError


class AppFault(BrainError):
    """Why an app cannot be used, for the operator."""


class LoginNeeded(AppFault):
    def __init__(self, name: str, cause: str = "Nobody has logged in") -> None:
        super().__init__(f"{cause}; run `brain apps login {name}`.")


class Stale(ToolError):
    """The connection was over before the call left, so it is safe to make on the next one."""


@dataclass
class Delivery:
    """How far one call got."""

    copies: int  # that left Brain, and that the server did not turn away unread
    status: int = 0  # of the last HTTP response to it


# The SDK sends each message in its caller's context.
current_delivery: ContextVar[Delivery | None] = ContextVar("current_delivery", default=None)


class Wire(Protocol):
    def open(self) -> AbstractAsyncContextManager[tuple[Any, Any]]:
        """The SDK's pair of streams."""

    def new_delivery(self) -> Delivery: ...

    def explain(self, cause: str) -> AppFault:
        """Adds what it knows of why the connection failed, which is often more than the SDK's error says."""
