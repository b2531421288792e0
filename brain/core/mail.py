"""Mail as plain values: addresses, letters, and the rooms that conversations are."""

import hashlib
import re
from dataclasses import dataclass

from brain.core.values import MAIL, Person, Room, RoomKind, Standing

SEND_MAIL = "send_mail"
MAX_RECIPIENTS = 20

_LONGEST_ADDRESS = 254
# With no % or !, by which old servers pass a mail on to another domain than the one that was allowed.
_LOCAL_PART = re.compile(r"[\w#$&'*+/=^{}~-]+(?:\.[\w#$&'*+/=^{}~-]+)*", re.ASCII)
_DOMAIN = re.compile(r"[a-z\d](?:[a-z\d-]*[a-z\d])?(?:\.[a-z\d](?:[a-z\d-]*[a-z\d])?)+")


@dataclass(frozen=True)
class Letter:
    """What is known of a mail beside its words."""

    box: str
    sender: str
    to: tuple[str, ...]
    cc: tuple[str, ...] = ()
    subject: str = ""
    header_id: str = ""  # its Message-ID
    references: tuple[str, ...] = ()  # oldest first
    automatic: bool = False  # no person wrote it

    @property
    def recipients(self) -> tuple[str, ...]:
        return (*self.to, *self.cc)


@dataclass(frozen=True)
class Received:
    letter: Letter
    thread: int | None  # None for one that it begins
    unanswered: str = ""  # why it gets no answer, in nobody's words
    unreadable: bool = False


def domain_in(text: str) -> str | None:
    try:
        domain = text.strip()[: _LONGEST_ADDRESS + 1].encode("idna").decode().lower()
    except UnicodeError:
        return None
    return domain if _DOMAIN.fullmatch(domain) and len(domain) < _LONGEST_ADDRESS else None


def address_in(text: str) -> str | None:
    """The one address in "ada@example.org" or "Ada <ada@example.org>", with its domain in lower case."""
    if len(text) > 2 * _LONGEST_ADDRESS or not (text := text.strip()).isprintable():
        return None
    named = re.fullmatch(r"[^<>@]*<([^<>]*)>", text)
    local, _, rest = (named[1] if named else text).removeprefix("mailto:").rpartition("@")
    domain = domain_in(rest)
    return f"{local}@{domain}" if domain and len(local) <= 64 and _LOCAL_PART.fullmatch(local) else None


def reply_subject(subject: str) -> str:
    return subject if re.match(r"re\s?:", subject, re.IGNORECASE) else f"Re: {subject}".strip()


def correspondent(address: str) -> Person:
    """Known by the address alone: the name beside it is whatever the sender chose, and may be a colleague's."""
    digest = hashlib.sha256(address.lower().encode()).hexdigest()[:20]
    return Person(f"{MAIL}-{digest}", address.lower() or "an unknown sender", Standing.OUTSIDER)


def mail_room(box: str, conversation: str = "") -> Room:
    """One correspondent's part in one thread; or, with no `conversation`, whoever the mailbox writes to."""
    return Room(f"{MAIL}:{box}:{conversation}", box, RoomKind.DM, MAIL, joined=True)


def as_mail_room(channel: str) -> Room | None:
    surface, *rest = channel.split(":")
    return mail_room(*rest) if surface == MAIL and len(rest) == 2 else None
