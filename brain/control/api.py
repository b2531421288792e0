"""All that a view can ask or do. Everything here is plain JSON, so it is the same in process and over the socket."""

from collections.abc import AsyncGenerator
from typing import NotRequired, Protocol, TypedDict


class MessageView(TypedDict):
    channel: str
    ts: str
    room: str
    author: str
    text: str


class SourceView(MessageView):
    url: str | None


class HitView(MessageView):
    score: float


class SearchView(TypedDict):
    query: str
    hits: list[HitView]


class AnswerView(TypedDict):
    answer: str
    sources: list[SourceView]
    reason: str
    model_calls: int
    prompt_tokens: int
    completion_tokens: int
    seconds: float


class ProgressView(TypedDict):
    what: str
    done: float
    total: float | None
    unit: str


class ModelView(TypedDict):
    role: str
    provider: str
    model: str
    state: str
    path: str | None
    bytes: int | None
    url: str | None
    note: str | None
    progress: ProgressView | None


class SlackView(TypedDict):
    state: str  # off, configured, connected or disconnected
    connected: bool
    team: str | None
    channels: int
    catching_up: bool


class StatusView(TypedDict):
    version: str
    home: str
    running: bool
    pid: int | None
    slack: SlackView
    models: list[ModelView]
    messages: int
    unindexed: int
    inbox: int
    open_turns: int
    outbox: int
    faults: list[str]
    notes: list[str]


class RoomView(TypedDict):
    channel: str
    name: str
    kind: str
    joined: bool
    outcome: NotRequired[str]


class EventView(TypedDict):
    at: float
    kind: str
    reason: str
    channel: str
    ts: str
    room: str
    author: str
    text: str
    verdict: NotRequired[str]
    phase: NotRequired[str]
    draft: NotRequired[str]
    evidence: NotRequired[list[MessageView]]
    sources: NotRequired[list[MessageView]]
    model_calls: NotRequired[int]
    prompt_tokens: NotRequired[int]
    completion_tokens: NotRequired[int]
    seconds: NotRequired[float]


class ChatView(TypedDict):
    you: str
    brain: str
    rooms: list[RoomView]
    suggestions: list[str]


class ChatMessageView(TypedDict):
    ts: str
    thread_ts: str | None
    author: str
    text: str
    own: bool
    working: bool
    sources: list[MessageView]


class Control(Protocol):
    async def status(self) -> StatusView: ...

    async def ask(self, *, text: str, channel: str | None = None, user: str | None = None) -> AnswerView: ...

    async def search(
        self, *, query: str, limit: int = 10, channel: str | None = None, user: str | None = None
    ) -> SearchView: ...

    async def channels(self) -> list[RoomView]: ...

    async def join_channels(self, *, pattern: str) -> list[RoomView]: ...

    async def chat(self) -> ChatView: ...

    async def chat_messages(self, *, channel: str, thread_ts: str | None = None) -> list[ChatMessageView]: ...

    async def chat_send(self, *, channel: str, text: str, thread_ts: str | None = None) -> str: ...

    async def chat_create_channel(self, *, name: str) -> RoomView: ...

    def events(self, *, recent: int = 0) -> AsyncGenerator[EventView, None]:
        """The last `recent` entries of the journal, and then everything as it happens."""


CALLS = frozenset(name for name in vars(Control) if not name.startswith("_") and name != "events")
