"""What one call of a language model took, and on whose account."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from enum import StrEnum


class Cause(StrEnum):
    """Why a model was woken."""

    ASKED = "asked"
    TOGETHER = "asked with others"
    ROUND = "a further round"  # of those who were asked together
    CALLED = "called by an agent"
    MAIL = "mail"
    SCHEDULED = "scheduled"
    UNPROMPTED = "unprompted"
    NUDGE = "nudge"
    TRIAGE = "triage"
    DISTILLING = "distilling"
    OPERATOR = "the operator"
    OUTSIDE = "a call from outside"  # by an agent's client, for no request


@dataclass(frozen=True)
class Account:
    cause: Cause = Cause.OPERATOR
    channel: str = ""
    turn: int | None = None
    agent: str = ""


account: ContextVar[Account | None] = ContextVar("account", default=None)


@contextmanager
def charged_to(whom: Account) -> Iterator[None]:
    token = account.set(whom)
    try:
        yield
    finally:
        account.reset(token)


@dataclass(frozen=True)
class Use:
    model: str
    prompt_tokens: int
    completion_tokens: int
    seconds: float
    writing_seconds: float  # from its first piece of text; 0 if it streamed none
    cost: float

    @property
    def tokens_a_second(self) -> float | None:
        """None for a reply too short to tell."""
        if self.completion_tokens < 2 or not self.seconds:
            return None
        streamed = self.writing_seconds > self.seconds / 100
        return (
            (self.completion_tokens - 1) / self.writing_seconds if streamed else self.completion_tokens / self.seconds
        )
