"""The things that Brain talks about."""

import re
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

SLACK = "slack"
CHAT = "chat"
LOCAL = "local"  # no surface: rooms that only hold watched folders, shared work and the operator's notes
SHELF = "shelf"  # the surface of a turn that works in one of those rooms
MAIL = "mail"
OPERATOR_ID = "operator"  # whoever is at the terminal, where a person's id would stand
PASSAGE_DIGITS = 13  # a passage's ts is its file's, and then this many digits


class RoomKind(StrEnum):
    PUBLIC = "public"
    PRIVATE = "private"
    GROUP_DM = "group_dm"
    DM = "dm"
    UNKNOWN = "unknown"


class Standing(StrEnum):
    MEMBER = "member"
    GUEST = "guest"
    OUTSIDER = "outsider"


class MessageClass(StrEnum):
    EXPLICIT = "explicit"
    PASSIVE = "passive"
    CONTEXT = "context"
    IGNORED = "ignored"


@dataclass(frozen=True)
class Room:
    id: str
    name: str
    kind: RoomKind
    surface: str = SLACK
    shared: bool = False  # with another organisation, now or soon
    archived: bool = False
    joined: bool = False  # Brain is in it

    @property
    def label(self) -> str:
        if self.surface == LOCAL:
            return self.name
        if self.kind is RoomKind.DM:
            return f"mail to {self.name}" if self.surface == MAIL else "DM"
        return "group DM" if self.kind is RoomKind.GROUP_DM else f"#{self.name or self.id}"


@dataclass(frozen=True)
class Person:
    id: str
    name: str
    standing: Standing = Standing.MEMBER
    is_bot: bool = False
    deactivated: bool = False
    aliases: tuple[str, ...] = field(default=(), compare=False)  # saved with them, and not read back


class MessageKey(NamedTuple):
    channel: str
    ts: str


def key_in_link(text: str) -> MessageKey | None:
    """The message that one of Slack's permalinks names."""
    found = re.fullmatch(r"<?https?://\S+/archives/(\w+)/p(\d+)(\d{6})(?:[?|].*?)?>?", text.strip()[:2000])
    return MessageKey(found[1], f"{found[2]}.{found[3]}") if found else None


@dataclass(frozen=True)
class Message:
    channel: str
    ts: str
    user: str
    author: str
    text: str
    thread_ts: str | None = None  # None at the top level, for a thread's root too
    edited_at: float = 0.0
    from_bot: bool = False
    own: bool = False
    to_brain: bool = False
    place: str | None = None  # for a passage of a file, whose name is the author: its heading or page

    @property
    def in_file(self) -> bool:
        return self.place is not None

    @property
    def cited_ts(self) -> str:
        """A passage is cited by the message that shared its file, or by when the file was written."""
        return self.ts[:-PASSAGE_DIGITS].rstrip(".") if self.in_file else self.ts

    @property
    def key(self) -> MessageKey:
        return MessageKey(self.channel, self.ts)

    @property
    def root_ts(self) -> str:
        return self.thread_ts or self.ts

    @property
    def at(self) -> float:
        return float(self.ts)


@dataclass(frozen=True)
class Reaction:
    key: MessageKey
    emoji: str  # its name, with no colons and no skin tone
    user: str


@dataclass(frozen=True)
class SharedFile:
    id: str
    name: str
    url: str = ""


class FactKind(StrEnum):
    DECISION = "decision"
    OWNER = "owner"
    CONTEXT = "context"
    PREFERENCE = "preference"


@dataclass(frozen=True)
class Fact:
    id: int
    kind: FactKind
    text: str
    told: bool  # someone asked Brain to remember it; otherwise it was distilled
    sources: tuple[Message, ...]  # oldest first, and never empty

    @property
    def stated_in(self) -> Message:
        return self.sources[-1]


@dataclass(frozen=True)
class Source:
    """A message that a reply rests on."""

    message: Message
    room: Room


@dataclass(frozen=True)
class Attachment:
    name: str
    content: bytes


@dataclass(frozen=True)
class Reply:
    markdown: str
    sources: tuple[Source, ...] = ()
    mention: str = ""  # the id of the one person to notify; only code sets it
