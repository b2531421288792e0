"""A piece of evidence, as a model is shown it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from brain.core.text import one_line, shorten
from brain.core.values import Message, Room
from brain.memory.terms import stems

# A note's fit is the mean of its sentence similarity and its word match. Chosen on bench/facts.toml's tuning set.
SURE_FIT = 0.66
STRONG_FIT = 0.575
CLOSE_FIT = 0.46
NEAR_BEST = 0.8  # a note far behind the best one only distracts

_EXCERPT_CHARS = 420
_PASSAGE_CHARS = 600


class Role(Enum):
    PLAIN = auto()
    CURRENT = auto()  # it has replaced another statement
    FORMER = auto()
    PERHAPS_FORMER = auto()
    DIFFERING = auto()
    WRITER = auto()  # it only shows that its author writes about the subject


@dataclass(frozen=True)
class Line:
    message: Message
    text: str  # the part of it that bears on the question
    distilled: bool = False  # a model's wording of it, and so never to be quoted

    @property
    def quotation(self) -> str:
        return excerpt(self.message.text, self.text) if self.distilled else self.text


@dataclass(frozen=True)
class Version:
    """Marks the one statement, of several over time, that a question asks for."""

    values: frozenset[str]  # that only it gives
    other_values: frozenset[str]  # that only the others give
    sure: bool = True  # otherwise a large model is shown the last one too, and judges


@dataclass(frozen=True)
class Note:
    """A recalled message, with the question that it answers or the answers that it drew."""

    lines: tuple[Line, ...]
    room: Room
    fit: float = 0.0
    role: Role = Role.PLAIN
    version: Version | None = None
    replaced_at: float = 0.0
    gloss: str = ""  # what a name in the question stands for
    unshown: tuple[Message, ...] = ()  # what else it rests on

    @property
    def strong(self) -> bool:
        return self.fit >= STRONG_FIT

    @property
    def read(self) -> tuple[Message, ...]:
        return (*(line.message for line in self.lines), *self.unshown)


def line_of(message: Message, query: str) -> Line:
    return Line(message, excerpt(message.text, query, _PASSAGE_CHARS if message.in_file else _EXCERPT_CHARS))


def excerpt(text: str, query: str, limit: int = _EXCERPT_CHARS) -> str:
    """The run of sentences that shares most with the query."""
    if len(text) <= limit:
        return one_line(text)
    parts = sentences(text)
    wanted = stems(query)
    shared = [wanted & stems(sentence) for sentence in parts]
    start = max(range(len(parts)), key=lambda i: (len(shared[i]), len(set().union(*shared[i : i + 2])), -i), default=0)
    return ("… " if start else "") + shorten(" ".join(filter(None, parts[start : start + 20])), limit)


def sentences(text: str) -> list[str]:
    return [
        one_line(part)
        for part in re.findall(r".{1,240}?(?:[.!?](?=\s)|[。！？]|$)|.{1,240}(?=\s)|.{1,240}", text, re.M)
    ]


def heading_of(message: Message) -> str:
    """A passage's place, unless that is only its page."""
    return re.sub(r"^page \d+$", "", message.place or "")


def asks(message: Message) -> bool:
    return not message.in_file and bool(re.search(r"\?(?![\w=])|？", message.text[-200:]))


def only_asks(message: Message) -> bool:
    return asks(message) and not re.search(r"[.!。\n]\s*\S|[?？]\s*\w", message.text)


def distinct(best_first: Sequence[Note]) -> list[Note]:
    """A fact and the message that it was drawn from are one piece of evidence. Its own words win if they fit well."""
    kept: list[Note] = []
    plain = {line.message for note in best_first if note.strong for line in note.lines if not line.distilled}
    for note in best_first:
        if note.lines[-1].distilled and note.lines[-1].message in plain:
            continue
        if not any(note.lines[-1].message in (line.message for line in better.lines) for better in kept):
            kept.append(note)
    return kept
