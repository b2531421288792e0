"""Lets whoever starts some work see the model calls that it comes to, however deep down they are made."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol

from brain.core.metering import Use
from brain.models.chat import Completion, Request


class Witness(Protocol):
    def asked(self, request: Request) -> None: ...

    def wrote(self, text: str) -> None:
        """All that is visible so far."""

    def answered(self, completion: Completion | None, use: Use) -> None:
        """None where the model only gave its odds."""


current: ContextVar[Witness | None] = ContextVar("witness", default=None)


@contextmanager
def witnessed_by(witness: Witness) -> Iterator[None]:
    token = current.set(witness)
    try:
        yield
    finally:
        current.reset(token)
