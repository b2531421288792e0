"""How freely Brain may speak in a room."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from zoneinfo import ZoneInfo

from brain.core.clock import HOUR

_SPAN = re.compile(r"(\d{1,2})(?::(\d\d))?\s*(?:-|–|to)\s*(\d{1,2})(?::(\d\d))?")
_DAY_MINUTES = 24 * 60


class Mode(StrEnum):
    OFF = "off"  # keeps nothing, and says nothing
    MENTIONS = "mentions"
    SHADOW = "shadow"  # decides as reserved does, and only drafts
    RESERVED = "reserved"
    EAGER = "eager"

    @property
    def volunteers(self) -> bool:
        return self not in (Mode.OFF, Mode.MENTIONS)


def mode_called(name: str) -> Mode:
    word = re.sub(r"[\W_]+", "", name.lower()).removesuffix("only")
    try:
        return Mode("mentions" if word == "mention" else word)
    except ValueError:
        raise ValueError("should be off, mentions, shadow, reserved or eager") from None


def quiet_minutes(span: str) -> tuple[int, int]:
    """The first minute of the day that is quiet, and the first that is not."""
    if found := _SPAN.fullmatch(span.strip()):
        hour, minute, last_hour, last_minute = (int(part or 0) for part in found.groups())
        start, end = hour * 60 + minute, last_hour * 60 + last_minute
        if max(minute, last_minute) < 60 and start < _DAY_MINUTES and end <= _DAY_MINUTES and start != end:
            return start, end
    raise ValueError('should be two different times of day, as in "22:00-07:00", or "" for none')


@dataclass(frozen=True)
class Rules:
    mode: Mode
    posts_an_hour: int
    spacing_seconds: float
    investigations: int
    reactions_an_hour: int
    quiet_hours: str
    timezone: str

    def is_quiet(self, at: float) -> bool:
        if not self.quiet_hours:
            return False
        start, end = quiet_minutes(self.quiet_hours)
        local = datetime.fromtimestamp(at, UTC).astimezone(ZoneInfo(self.timezone) if self.timezone else None)
        minute = local.hour * 60 + local.minute
        return start <= minute < end if start < end else not end <= minute < start


@dataclass(frozen=True)
class Spending:
    """What Brain has lately done unasked in one room, each by its time, and what it is about to."""

    posts: tuple[float, ...] = ()
    refusals: tuple[float, ...] = ()  # the room would not take a post
    reactions: tuple[float, ...] = ()
    answers_begun: tuple[float, ...] = ()
    answering: int = 0
    investigating: int = 0

    def posts_this_hour(self, now: float) -> int:
        return sum(now - at < HOUR for at in self.posts)
