"""The one interface that every tool stands behind. Whether a call may run is settled outside it, by the policy."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, Protocol, TypeVar

from brain.core.audience import Audience
from brain.core.errors import BrainError
from brain.core.values import OPERATOR_ID, Attachment, Message, Person, Room, Standing
from brain.models.chat import Schema, Tool

Arguments = dict[str, Any]
T = TypeVar("T")


class ToolError(BrainError):
    """The call certainly changed nothing, or says what it did. The model is shown this text, so it holds no secret.

    A tool that cannot tell whether its write happened raises `OutcomeUnknown` instead.
    """


class Risk(Enum):
    READS = auto()  # runs unasked, and again after a crash
    CONTAINED = auto()  # changes only the turn's own scratch: runs unasked, and never twice
    WRITES = auto()  # asks, and never runs twice


@dataclass(frozen=True)
class Caller:
    """Whom a turn works for, and where, as things stand now."""

    person: Person
    room: Room | None  # None for `brain ask` with no channel
    message: Message | None = None  # the request; None for `brain ask`
    turn_id: int | None = None
    is_operator: bool = False
    members_only: bool = False  # it is known that no guest or outsider reads the room
    scheduled: bool = False  # a job is running, and nobody has just asked
    agent: str = ""  # whose turn it is
    by_hand: bool = False  # the person gave this very call, and no model had a part in it

    @property
    def at_terminal(self) -> bool:
        """It is the operator, by hand, in the TUI or on the command line."""
        return self.by_hand and self.person.id == OPERATOR_ID

    @property
    def is_member(self) -> bool:
        return self.person.standing is Standing.MEMBER and not self.person.deactivated


@dataclass(frozen=True)
class Result:
    text: str
    failed: bool = False
    read: tuple[Message, ...] = ()  # every stored message that the text draws on
    files: tuple[Attachment, ...] = ()  # posted with the turn's reply
    # Writes to the store, in the call's own transaction. A `Result` that it returns takes this one's place, and a
    # `ToolError` that it raises undoes its writes.
    effect: Callable[[], Awaitable[object]] | None = None
    data: Mapping[str, Any] = field(default_factory=dict)  # the same as plain values, for the command line


class Workbench(Protocol):
    """What a turn lends to the tool that it is running."""

    @property
    def caller(self) -> Caller: ...

    @property
    def place(self) -> str:
        """Of this call in its turn: the model's step, a dot, and more."""

    @property
    def actions(self) -> Sequence["Action"]:
        """Those that `invoke` can reach."""

    async def read(self, read: Callable[[Audience], Awaitable[tuple[T, set[str]]]]) -> T:
        """Runs `read` under the reply's audience. It returns what it found, and the rooms that this comes from."""

    async def invoke(self, name: str, arguments: Arguments) -> Result:
        """Calls another tool, through the same policy and record. One at a time.

        If the call needs approval this raises `Waiting`, which must be let through. The outer tool is then run
        again from its start, and its earlier calls are answered from the record, so it must make them in the same
        order with the same arguments.
        """


class Waiting(Exception):
    """The turn has saved its state, and rests until someone decides."""


@dataclass(frozen=True)
class Action:
    name: str  # unique, of letters, digits, _ and -, and at most 64 long
    description: str
    parameters: Schema
    run: Callable[[Workbench, Arguments], Awaitable[Result]]
    risk: Risk = Risk.WRITES
    app: str = ""  # whose server gets the arguments, which so leave Brain
    confidential: bool = False  # not everyone may use it, so its results are private sources
    composite: bool = False  # it only calls other tools, and gets their results unshortened
    atomic: bool = False  # all that it changes is in its result's `effect`, so its outcome is never in doubt
    # Checks a call before anyone is asked about it, and may raise `ToolError`.
    preview: Callable[[Workbench, Arguments], Awaitable["Preview"]] | None = None

    @property
    def tool(self) -> Tool:
        return Tool(self.name, self.description, self.parameters)


@dataclass(frozen=True)
class Preview:
    about: str = ""  # what the call would do, in plain words, for its card
    destination: str | None = None  # the other room that its arguments go to
    unasked: str = ""  # why it needs no approval, unless a rule or a private source does
    insists: str = ""  # why it needs one, whatever a rule or a grant allows


class Group(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def summary(self) -> str:
        """A few words, by which a model chooses it."""

    @property
    def always(self) -> bool:
        """In view from the first step."""

    @property
    def fault(self) -> str | None:
        """Why it is off or failing, for the operator."""

    def is_offered(self, caller: Caller) -> bool:
        """Quick, and asked again before every call."""

    async def actions(self, caller: Caller) -> Sequence[Action]:
        """Quick once the group has started. Raises `ToolError`, with a reason fit for the room, if it is off."""


def object_of(required: dict[str, Schema], optional: dict[str, Schema] | None = None) -> Schema:
    properties = required | (optional or {})
    return {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}


def words(description: str = "") -> Schema:
    return {"type": "string"} | ({"description": description} if description else {})
