"""What a surface makes of an inbox row, in terms that the engine understands."""

from dataclasses import dataclass, field
from enum import StrEnum

from brain.core.mail import Received
from brain.core.values import Message, MessageKey, Reaction, SharedFile


class Arrival(StrEnum):
    LIVE = "live"  # delivered as it was posted, or as a retry of that
    EDIT = "edit"
    RECOVERED = "recovered"  # read back from history, and so perhaps missed
    BACKGROUND = "background"  # fetched only to give another message its context


@dataclass(frozen=True)
class Address:
    """Whom the author's own words name. Quoted and forwarded text names nobody."""

    own_words: str = ""
    mentions_brain: bool = False
    mentions_others: bool = False


@dataclass(frozen=True)
class MessageSeen:
    message: Message
    address: Address
    arrival: Arrival = Arrival.LIVE
    answered: bool = False  # the surface shows a reply from Brain that this store knows nothing of
    files: tuple[SharedFile, ...] = ()
    reactions: tuple[Reaction, ...] = ()  # that history shows on it
    mail: Received | None = None


@dataclass(frozen=True)
class Reacted:
    reaction: Reaction
    added: bool  # or else taken back
    to_brain: bool = False  # the surface says that the message is Brain's
    thread_ts: str | None = None  # of a message that is not kept, where it was worth looking up


@dataclass(frozen=True)
class MessageDeleted:
    key: MessageKey
    inferred: bool = False  # only from its absence in history, so a later reading may bring it back


@dataclass(frozen=True)
class Ignored:
    reason: str
    channel: str = ""
    ts: str = field(default="", compare=False)


@dataclass(frozen=True)
class FileChanged:
    id: str


@dataclass(frozen=True)
class FileRemoved:
    id: str
    channel: str | None = None  # from everywhere, if None


@dataclass(frozen=True)
class Invited:
    channel: str
    at: float


@dataclass(frozen=True)
class Consent:
    """Whether a person's words may be kept."""

    user: str
    given: bool


@dataclass(frozen=True)
class Clicked:
    """A button on a card. Anyone who sees it can press it."""

    approval: str
    approves: bool
    user: str
    channel: str


Event = MessageSeen | MessageDeleted | Reacted | FileChanged | FileRemoved | Invited | Consent | Clicked | Ignored
