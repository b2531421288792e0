"""The views that several parts of `Control` share."""

from typing import TypedDict

HIDDEN = "(private)"


class MessageView(TypedDict):
    channel: str
    ts: str
    room: str
    author: str  # for a passage, its file
    text: str
    file: str | None
    place: str | None  # a heading or a page


class ProgressView(TypedDict):
    what: str
    done: float
    total: float | None
    unit: str
    fallback: str | None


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
