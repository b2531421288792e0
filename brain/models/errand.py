"""The piece of work that model calls belong to: whose words they carry, and where its earlier calls went."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from brain.core.errors import ModelError
from brain.core.values import Message, MessageKey


@dataclass
class Errand:
    """A plain `Errand()` declares that its prompts hold nobody's words."""

    about: MessageKey | None = None  # the message that began it
    thread: MessageKey | None = None
    turn: int | None = None  # all that this turn is on record as having read is carried too
    rooms: Collection[str] = ()
    read: Collection[Message] = ()
    is_background: bool = False
    refits_for: object = None  # the model for whose fallback it would rather write a new prompt
    servers: dict[object, str] = field(default_factory=dict)  # by pool: the one that has its cache
    given_up: dict[object, str] = field(default_factory=dict)  # the models that it will not try again, and why
    on_record: set[object] = field(default_factory=set)  # those of them whose fallback the journal has named
    is_declared: bool = True


def undeclared() -> Errand:
    """For a call that was made outside any."""
    return Errand(is_declared=False)


class FellBack(ModelError):
    """The errand's model has failed, and its prompt is to be written again for the fallback."""


current: ContextVar[Errand | None] = ContextVar("errand", default=None)


@contextmanager
def running(errand: Errand) -> Iterator[Errand]:
    token = current.set(errand)
    try:
        yield errand
    finally:
        current.reset(token)
