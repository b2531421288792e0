"""A card of the board, as it is read from the store."""

import json
import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from brain.core.text import one_line, shorten
from brain.core.values import MessageKey
from brain.core.work_settings.board import BoardConfig
from brain.store.anchors import Anchor
from brain.store.claims import Claimable, Task
from brain.store.database import Row
from brain.store.messages import message_from
from brain.store.turns import TurnState

NO_TITLE = "(its words were deleted)"

_DERIVED_CHARS = 100
_MENTIONS = re.compile(r"\A(?:@\S+\s+)+")
_SENTENCE = re.compile(r".{20,}?[.?!](?=\s+[^\sa-z])")


class Words(StrEnum):
    TITLE = "title"
    DETAILS = "details"
    COMMENT = "comment"
    REPORT = "report"  # an agent's reply, as it was posted
    NOTE = "note"  # what the board itself has done


@dataclass(frozen=True)
class Writer:
    name: str
    user: str = ""  # their id, where these are a person's own words
    source: MessageKey | None = None  # the message that the words are copied from


@dataclass(frozen=True)
class Comment:
    kind: Words
    text: str
    author: str
    at: float
    source: MessageKey | None


@dataclass(frozen=True)
class Standing:
    """What changes as a card is worked. The fields are the columns of `cards`, where they are explained."""

    stage: str
    home: str
    moved_at: float
    finished: bool = False
    thread_ts: str = ""
    due: str = ""
    due_at: float | None = None
    owner: str = ""
    owner_id: str = ""
    asker: str = ""
    claimed: bool = False
    turn: int | None = None
    orphaned: bool = False
    wakes: int = 0
    tried: tuple[str, ...] = ()
    family: int | None = None


@dataclass(frozen=True)
class BoardCard:
    id: int
    anchor: Anchor
    title: str
    details: str
    column: str  # one of today's, whatever it was called then
    now: Standing
    maker: str
    made_at: float
    made_in: int | None
    comments: int
    sources: tuple[MessageKey, ...]  # of its title and details
    claimed_until: float  # nought if there is no claim
    turn_state: TurnState | None
    turn_agent: str  # the team may have passed the turn on
    waiting: bool  # its holder waits for an approval

    @property
    def channel(self) -> str:
        return self.anchor.channel

    @property
    def owner(self) -> str:
        return self.now.owner

    @property
    def subject(self) -> str:
        return f"card {self.id}"

    @property
    def task(self) -> Task:
        return Task(Claimable.CARD, str(self.id), MessageKey(self.channel, self.now.thread_ts))

    def is_overdue(self, now: float) -> bool:
        return self.now.due_at is not None and self.now.due_at <= now and not self.now.finished

    def has_lapsed(self, now: float) -> bool:
        """Never while a person has yet to decide something, or a report is on its way."""
        is_safe = self.waiting or self.turn_state is TurnState.ANSWERED
        return self.now.claimed and self.claimed_until <= now and not is_safe


def headline(text: str) -> str:
    """A title for words that were not written as one."""
    lines = (one_line(line).lstrip(">#-•* ") for line in _MENTIONS.sub("", text[:2000].strip()).split("\n"))
    line = next((line for line in lines if any(map(str.isalnum, line))), one_line(text[:2000]))
    return shorten(found[0] if (found := _SENTENCE.match(line)) else line, _DERIVED_CHARS).removesuffix(".")


def title_in(row: Row) -> str:
    return row["title"] or headline(row["quote"] or "") or NO_TITLE


def card_from(row: Row, settings: BoardConfig) -> BoardCard:
    flags = {name: bool(row[name]) for name in ("finished", "claimed", "orphaned")}
    kept: dict[str, Any] = {
        name: row[f"card_{name}" if name == "thread_ts" else name] for name in Standing.__dataclass_fields__
    }
    kept |= {**flags, "tried": tuple(json.loads(row["tried"]))}
    now = Standing(**kept)
    column = settings.called(now.stage) or settings.columns[0]
    anchor = message_from(row)
    title, quote = title_in(row), (row["quote"] or "").strip()
    return BoardCard(
        row["card"],
        Anchor(row["anchor"], row["document"], anchor),
        title,
        row["details"] if row["details"] is not None else "" if quote.removesuffix(".") == title else quote,
        settings.done if now.finished else settings.columns[-2] if column == settings.done else column,
        now,
        row["maker"],
        row["made_at"],
        row["made_in"],
        row["comments"],
        tuple(MessageKey(anchor.channel, ts) for ts in json.loads(row["sources"])),
        row["until"] or 0.0,
        TurnState(row["turn_state"]) if row["turn_state"] else None,
        row["turn_agent"] or "",
        bool(row["is_waiting"]),
    )
