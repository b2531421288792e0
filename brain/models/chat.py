"""The one interface that every language model stands behind."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, runtime_checkable

from brain.core.ports import OnProgress

Schema = dict[str, Any]
OnText = Callable[[str], None]


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: Schema


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class ChatMessage:
    role: Literal["user", "assistant", "tool"]
    text: str
    calls: tuple[ToolCall, ...] = ()  # made by an assistant message
    answers: ToolCall | None = None  # the call whose result a tool message is


@dataclass(frozen=True)
class Request:
    system: str
    messages: tuple[ChatMessage, ...]
    max_tokens: int = 512
    tools: tuple[Tool, ...] = ()
    schema: Schema | None = None  # the reply is JSON of this shape
    temperature: float = 0.0
    unlisted: tuple[Tool, ...] = ()  # may be called too, though there was no room to describe them
    lean: float = 0.0  # towards a call, in log odds, for a model that cannot tell when a tool fits


# Shows that a model answers at all.
TRIAL = Request("Answer in one word.", (ChatMessage("user", "Say hello."),), max_tokens=16)


@dataclass(frozen=True)
class RawCall:
    """A call as the model wrote it, not yet checked."""

    id: str
    name: str
    arguments: str | dict[str, Any]


@dataclass
class Output:
    """What a provider got back, as it came."""

    text: str = ""
    calls: list[RawCall] = field(default_factory=list)
    prompt_tokens: int | None = None  # cached or not
    completion_tokens: int | None = None
    cut_short: bool = False


@dataclass(frozen=True)
class Completion:
    """An output with its reasoning removed and its calls and JSON checked."""

    text: str
    prompt_tokens: int
    completion_tokens: int
    calls: tuple[ToolCall, ...] = ()
    data: Any = None
    cut_short: bool = False
    fault: str | None = None  # why the output cannot be used, in words that the model can act on


@dataclass(frozen=True)
class Odds:
    """How a reply would open, given some words that it might open with instead. In natural logarithms."""

    against: float  # the odds of the likeliest other opening against those words
    certainty: float  # that opening's share among all the others: 0 where the model has only one in mind


class Provider(Protocol):
    async def load(self, on_progress: OnProgress) -> None:
        """Get ready, or raise `ModelError` saying what is in the way."""

    async def count_tokens(self, text: str) -> int:
        """Exact where the tokenizer is at hand; otherwise an estimate that errs high."""

    async def generate(self, request: Request, on_text: OnText) -> Output:
        """Stream one reply. Cancelling the task stops the model."""

    async def close(self) -> None: ...


@runtime_checkable
class StartsOver(Protocol):
    """What an `on_text` can do beside, so that another server may take over a reply that broke off."""

    def start_over(self) -> None:
        """Takes back every piece so far."""


@runtime_checkable
class GivesOdds(Protocol):
    """What a provider can do beside, if it sees the model's logits."""

    async def odds_against(self, request: Request, openings: Collection[str]) -> Odds | None:
        """Reads the prompt and writes nothing. None if none of the words is a single token."""


@runtime_checkable
class CountsSteps(Protocol):
    """What a provider can do beside, if it writes tools and calls into the prompt itself."""

    async def count_step(self, request: Request) -> int:
        """The tokens of a prompt that has tools, or calls in its history."""
