"""The seams between the engine and what surrounds it."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Protocol

from brain.core.cards import Card
from brain.core.events import Event
from brain.core.mail import Letter
from brain.core.values import Attachment, Message, MessageKey, Reply, SharedFile

Payload = dict[str, Any]


class Action(StrEnum):
    POST = "post"
    DELETE = "delete"
    SHOW_WORKING = "show_working"
    CLEAR_WORKING = "clear_working"
    REACT = "react"
    UPDATE = "update"  # its body is a post's, with the id of that post's row as `of`
    UPLOAD = "upload"
    WHISPER = "whisper"
    MAIL = "mail"  # its body has the number of a stored mail, and its mailbox


@dataclass(frozen=True)
class Outgoing:
    """One row of the outbox."""

    id: str  # opaque and unique; travels with a post so that it can be found again
    action: Action
    channel: str
    thread_ts: str
    body: Payload
    created_at: float
    author: str = ""  # the agent that it is posted as
    icon: str = ""  # an emoji's name between colons, or an image's address


class Surface(Protocol):
    """A place where people talk. Its writes raise `Refused`, `TryLater` or `OutcomeUnknown`."""

    name: str

    @property
    def ready(self) -> bool:
        """Until it is, its rows wait in the store."""

    async def interpret(self, payload: Payload) -> Sequence[Event]:
        """Read one of this surface's inbox rows, keeping its rooms and people current on the way.

        A surface may also have `is_routine(payload)`, true of rows that it reads from the store alone. Those are
        read inside a transaction, many to a commit.
        """

    async def verify(self, channels: Collection[str], with_members: Collection[str]) -> set[str]:
        """Bring these rooms up to date, and the members of some. Returns those for which that worked."""

    def render(self, reply: Reply) -> list[Payload]:
        """The bodies of the posts that carry a reply, in order."""

    def render_card(self, card: Card) -> Payload:
        """The body of one post."""

    async def post(self, outgoing: Outgoing) -> Message: ...

    async def update(self, outgoing: Outgoing, ts: str) -> None:
        """Gives a post of Brain's this body. Twice gives the same as once, and a post that has gone is fine."""

    async def upload(self, outgoing: Outgoing, file: Attachment) -> None:
        """Raises `OutcomeUnknown` only if the file may have been shared."""

    async def whisper(self, outgoing: Outgoing, user: str) -> None:
        """Shows a post's body to one person alone."""

    async def time_zone(self, user: str) -> str | None:
        """By its IANA name, as their profile has it now."""

    async def find_post(self, outgoing: Outgoing) -> Message | None:
        """The post, if an earlier try got through."""

    async def delete(self, key: MessageKey) -> None: ...

    async def set_working(self, key: MessageKey, thread_ts: str, working: bool) -> None: ...

    async def react(self, key: MessageKey, emoji: str) -> None:
        """Doing it twice gives the same as once."""

    async def said_since(self, message: Message) -> Sequence[Message]:
        """What the surface itself shows after a message, in its thread and at the top level, kept or not."""

    async def fetch(self, file: SharedFile, max_bytes: int) -> bytes:
        """The text of a `Refused` is the cause that the file is listed with."""


class Mailer(Protocol):
    async def submit(
        self, letter: Letter, author: str, body: str, about_to_send: Callable[[], Awaitable[None]]
    ) -> dict[str, str]:
        """Returns the recipients that were refused, and why. Until `about_to_send` has returned, nothing is sent.

        `Refused` and `TryLater` say that the server took nothing, and `OutcomeUnknown` that it may have.
        """

    async def as_said(self, outgoing: Outgoing) -> Message:
        """A reply that has gone out, as a message of its conversation."""


@dataclass(frozen=True)
class Command:
    """What someone typed after `/brain`."""

    text: str
    user: str
    channel: str


OnCommand = Callable[[Command], Awaitable[str | None]]  # gives the private reply, or None for words it does not know


class Scheduler(Protocol):
    def every(self, seconds: float, job: Callable[[], Awaitable[None]]) -> None: ...


@dataclass(frozen=True)
class Progress:
    what: str  # empty once the work is over
    done: float = 0
    total: float | None = None
    unit: str = ""  # "bytes", or a plural noun
    fallback: str | None = None  # the model that is coming in place of the one that was asked for


OnProgress = Callable[[Progress], None]


def no_progress(_: Progress) -> None:
    pass
