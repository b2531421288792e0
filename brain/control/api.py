"""All that a view can ask or do. Everything here is plain JSON, so it is the same in process and over the socket."""

from collections.abc import AsyncGenerator, Mapping
from typing import NotRequired, Protocol, TypedDict

from brain.control.base_api import MessageView as MessageView
from brain.control.base_api import ModelView as ModelView
from brain.control.base_api import ProgressView as ProgressView
from brain.control.base_api import SlackView as SlackView
from brain.control.shared_api import SharedControl
from brain.control.team_api import TeamControl
from brain.control.watch_api import WatchControl
from brain.control.work_api import WorkControl
from brain.core.citations import day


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


class FactView(TypedDict):
    id: int
    text: str
    kind: str
    told: bool
    at: float
    scope: str  # organisation, room, person or operator
    sources: list[MessageView]
    current: bool | None  # None where that has not been worked out


class FactHistoryView(FactView):
    earlier: list[MessageView]
    later: list[MessageView]
    differing: list[MessageView]


class RelationView(TypedDict):
    subject: str
    relation: str
    target: str
    source: MessageView


class ProfileView(TypedDict):
    names: list[str]
    person: str | None
    relations: list[RelationView]
    facts: list[FactView]
    writers: list[MessageView]


class ForgetView(TypedDict):
    messages: list[MessageView]
    keys: list[list[str]]  # for `forget`
    facts: list[FactView]
    more: bool
    documents_losing: list[int]  # shared ones, which lose the lines that were copied from the messages
    documents_keeping: list[int]  # those in which some version has such words, and will still have them


class ErasureView(TypedDict):
    person: str
    name: str
    messages: int
    facts: int
    naming: list[FactView]  # those of the facts that others stated
    erased: bool


class RetentionView(TypedDict):
    channel: str
    name: str
    days: float
    set_by: str
    expired: int


class DocumentView(TypedDict):
    name: str
    origin: str
    channel: str
    room: str
    scope: str
    state: str  # waiting, read or unreadable
    cause: str | None
    passages: int


class DistilView(TypedDict):
    model_calls: int
    facts: int
    calls_left_today: int
    waiting: int


class RetractionView(TypedDict):
    channel: str
    ts: str
    outcome: str
    deleted: bool


class StatusView(TypedDict):
    version: str
    home: str
    running: bool
    pid: int | None
    slack: SlackView
    models: list[ModelView]
    messages: int
    unindexed: int
    facts: int
    documents: int
    unreadable_documents: int
    inbox: int
    open_turns: int
    outbox: int
    untriaged: int
    investigations: int
    approvals: int
    jobs: int
    faults: list[str]
    notes: list[str]
    paused_at: float | None


class RoomView(TypedDict):
    channel: str
    name: str
    kind: str
    joined: bool
    outcome: NotRequired[str]


class ChannelView(RoomView):
    mode: str
    posts_an_hour: int
    spacing_seconds: float
    investigations: int
    reactions_an_hour: int
    quiet_hours: str
    timezone: str
    set_by: dict[str, str]  # for each of those seven
    threshold: int
    moved_by_thumbs: int
    posts_this_hour: int


class ModeForecast(TypedDict):
    posts: int
    drafts: int
    reactions: int
    investigations: int


class ForecastView(TypedDict):
    channel: str
    name: str
    days: float
    messages: int
    asked: int  # of Brain, and so answered in every mode but off
    modes: dict[str, ModeForecast]


class DraftView(TypedDict):
    id: int
    mark: str | None
    question: MessageView
    draft: str
    sources: list[MessageView]


class ExplanationView(TypedDict):
    channel: str
    ts: str
    action: str
    emoji: str | None
    reason: str
    invited: float | None
    scores: dict[str, int] | None
    mode: str | None
    outcome: str | None


class EventView(TypedDict):
    at: float
    kind: str
    reason: str
    channel: str
    ts: str
    room: str
    author: str
    text: str
    own: NotRequired[bool]
    purpose: NotRequired[str]  # of a post
    steer: NotRequired[str]
    agent: NotRequired[str]
    read: NotRequired[int]  # private messages, by the operator
    verdict: NotRequired[str]
    act: NotRequired[str]
    emoji: NotRequired[str | None]
    scores: NotRequired[dict[str, int]]
    unprompted: NotRequired[bool]
    phase: NotRequired[str]
    tool: NotRequired[str]
    state: NotRequired[str]
    approval: NotRequired[str]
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
    reactions: list[str]
    sources: list[MessageView]


class Control(WorkControl, WatchControl, TeamControl, SharedControl, Protocol):
    """Where a call takes `reveal`, what is private reads as `HIDDEN` without it, and is audited with it."""

    async def status(self) -> StatusView: ...

    async def ask(self, *, text: str, channel: str | None = None, user: str | None = None) -> AnswerView: ...

    async def search(
        self, *, query: str, limit: int = 10, channel: str | None = None, user: str | None = None, reveal: bool = True
    ) -> SearchView: ...

    async def facts(
        self,
        *,
        query: str = "",
        limit: int = 50,
        channel: str | None = None,
        user: str | None = None,
        reveal: bool = True,
    ) -> list[FactView]: ...

    async def fact(
        self, *, id: int, channel: str | None = None, user: str | None = None, reveal: bool = True
    ) -> FactHistoryView: ...

    async def about(self, *, name: str, channel: str | None = None, user: str | None = None) -> ProfileView: ...

    async def remember(self, *, text: str, scope: str) -> FactView: ...

    async def correct(self, *, id: int, text: str) -> FactView:
        """The operator's note takes the fact's place, for the same readers. The message that stated it stays."""

    async def to_forget(self, *, text: str = "", fact: int | None = None, message: str = "") -> ForgetView:
        """Changes nothing."""

    async def forget(self, *, keys: list[list[str]]) -> int: ...

    async def erase(self, *, person: str, confirmed: bool = False) -> ErasureView: ...

    async def retention(self) -> list[RetentionView]: ...

    async def set_retention(self, *, channel: str, days: float | None, confirmed: bool = False) -> RetentionView:
        """Unconfirmed, it only says what would expire. None goes back to the file's setting."""

    async def documents(self) -> list[DocumentView]: ...

    async def distil(self, *, calls: int) -> DistilView: ...

    async def retract(self, *, target: str, citing: bool = False) -> list[RetractionView]: ...

    async def channels(self) -> list[RoomView]: ...

    async def join_channels(self, *, pattern: str) -> list[RoomView]: ...

    async def channel_rules(self, *, channel: str | None = None) -> list[ChannelView]: ...

    async def set_channel(
        self, *, channel: str, settings: Mapping[str, object], reset_threshold: bool = False, through: str = "control"
    ) -> ChannelView:
        """A setting of None goes back to the file's. `through` is shown as where it came from."""

    async def drafts(self, *, channel: str | None = None, limit: int = 20, reveal: bool = False) -> list[DraftView]:
        """Those of private rooms are hidden unless `reveal`, which is audited."""

    async def mark_draft(self, *, id: int, mark: str | None) -> DraftView:
        """`good`, `bad` or None. It moves the channel's threshold as a thumb does."""

    async def forecast(self, *, channel: str) -> ForecastView: ...

    async def why(self, *, target: str) -> ExplanationView: ...

    async def chat(self) -> ChatView: ...

    async def chat_messages(self, *, channel: str, thread_ts: str | None = None) -> list[ChatMessageView]: ...

    async def chat_send(self, *, channel: str, text: str, thread_ts: str | None = None) -> str: ...

    async def chat_react(self, *, channel: str, ts: str, emoji: str) -> None:
        """Takes it back if it is there already."""

    async def chat_command(self, *, channel: str, text: str) -> str:
        """What `/brain` replies."""

    async def chat_create_channel(self, *, name: str) -> RoomView: ...

    def events(self, *, recent: int = 0) -> AsyncGenerator[EventView, None]:
        """The last `recent` entries of the journal, and then everything as it happens."""


CALLS = frozenset(name for name in dir(Control) if not name.startswith("_") and name != "events")


def source_of(message: MessageView) -> str:
    where = f", {message['place']}" if message["place"] else "" if message["file"] else f" in {message['room']}"
    return f"{message['author']}{where}, {day(float(message['ts']))}"
