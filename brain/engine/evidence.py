"""Chooses the few recalled messages that are worth a small model's reading."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from brain.core.audience import Audience
from brain.core.text import one_line, shorten
from brain.core.values import Message, MessageKey, Room
from brain.engine.wording import Intent, intent_of, without_address
from brain.memory.fit import word_matches
from brain.memory.recall import Hit, Recall
from brain.memory.terms import stems
from brain.models.encoder import Encoder
from brain.models.loading import LoadState
from brain.store.store import Store

# A note's fit is the mean of its sentence similarity and its word match. Chosen on bench/facts.toml's tuning set.
SURE_FIT = 0.66
STRONG_FIT = 0.575
CLOSE_FIT = 0.46
_LEAST_FIT = 0.42
_NEAR_BEST = 0.8  # a note far behind the best one only distracts

_HITS = 30
_CANDIDATES = 10
_EXCERPT_CHARS = 420
_ANSWER_SECONDS = 900


@dataclass(frozen=True)
class Line:
    message: Message
    text: str  # the part of it that bears on the question


@dataclass(frozen=True)
class Note:
    """A recalled message, with the question that it answers or the answers that it drew."""

    lines: tuple[Line, ...]
    room: Room
    fit: float = 0.0

    @property
    def strong(self) -> bool:
        return self.fit >= STRONG_FIT


class Evidence:
    def __init__(self, store: Store, recall: Recall, encoder: Encoder, name: str) -> None:
        self._store = store
        self._recall = recall
        self._encoder = encoder
        self._name = name

    async def find(self, audience: Audience, query: str, skip: Collection[MessageKey], limit: int) -> list[Note]:
        """The best first."""
        hits = await self._recall.search(audience, query, _HITS + len(skip))
        taken, found = set(skip), []
        for hit in hits:
            if hit.message.key in taken or not self._is_evidence(hit.message):
                continue
            messages = [m for m in await self._exchange(audience, hit.message, query) if m.key not in skip]
            if not all(map(_only_asks, messages)):
                taken.update(message.key for message in messages)
                found.append((hit, tuple(Line(message, excerpt(message.text, query)) for message in messages)))
            if len(found) == _CANDIDATES:
                break
        fits = await self._fits(query, found)
        least = max(_LEAST_FIT, _NEAR_BEST * max(fits, default=0))
        notes = [
            Note(lines, await self._store.directory.room(hit.message.channel), fit)
            for (hit, lines), fit in zip(found, fits, strict=True)
            if fit >= least
        ]
        return sorted(notes, key=lambda note: -note.fit)[:limit]

    async def _fits(self, query: str, found: list[tuple[Hit, tuple[Line, ...]]]) -> list[float]:
        if self._encoder.loader.state is not LoadState.READY:
            return [hit.coverage for hit, _ in found]
        texts = [" ".join(f"{line.message.author} {line.text}" for line in lines) for _, lines in found]
        matches = await word_matches(self._encoder, query, texts)
        # Not the index's vectors: those drown the relevant part of a long message, and may not be made yet.
        excerpts = [next(line.text for line in lines if line.message == hit.message) for hit, lines in found]
        vectors = await self._encoder.encode([query, *excerpts])
        similarities = (vectors[1:] @ vectors[0]).tolist()
        return [
            (similarity + match) / 2 * _substance(query, lines)
            for (_, lines), similarity, match in zip(found, similarities, matches, strict=True)
        ]

    async def _exchange(self, audience: Audience, message: Message, query: str) -> list[Message]:
        messages = self._store.messages
        if _asks(message):
            replies = await messages.after(audience, message, limit=3, in_thread=True)
            if not replies and not message.thread_ts:
                following = await messages.after(audience, message, limit=3, in_thread=False)
                replies = [m for m in following if m.at - message.at < _ANSWER_SECONDS]
            return [message, *[m for m in replies if m.user != message.user and self._is_evidence(m)][:2]]
        root = message.thread_ts and await messages.get(audience, MessageKey(message.channel, message.thread_ts))
        if root and self._is_evidence(root):
            # A question that adds nothing of the query's only distracts from a reply that stands by itself.
            needless = (
                _asks(root) and stems(query) & stems(root.text) <= stems(message.text) and len(stems(message.text)) > 2
            )
            return [message] if needless else [root, message]
        # A reply may correct what the root says.
        replies = await messages.after(audience, message, limit=2, in_thread=True)
        return [message, *filter(self._is_evidence, replies)]

    def _is_evidence(self, message: Message) -> bool:
        """Not Brain's own words, nor a request put to it. What it is told does count."""
        if message.own or not message.text:
            return False
        if not message.to_brain:
            return True
        told = without_address(message.text, self._name)
        return intent_of(told) is Intent.CHAT and not _asks(message) and len(told.split()) > 2


def excerpt(text: str, query: str, limit: int = _EXCERPT_CHARS) -> str:
    """The run of sentences that shares most with the query."""
    if len(text) <= limit:
        return one_line(text)
    sentences = [
        one_line(part) for part in re.findall(r".{1,240}?(?:[.!?。](?=\s)|$)|.{1,240}(?=\s)|.{1,240}", text, re.M)
    ]
    wanted = stems(query)
    shared = [wanted & stems(sentence) for sentence in sentences]
    start = max(
        range(len(sentences)), key=lambda i: (len(shared[i]), len(set().union(*shared[i : i + 2])), -i), default=0
    )
    return ("… " if start else "") + shorten(" ".join(filter(None, sentences[start : start + 20])), limit)


def _substance(query: str, lines: tuple[Line, ...]) -> float:
    """A word or two is near any question that shares one, and seldom answers it."""
    said = stems(" ".join(line.text for line in lines))
    return 0.85 if len(said) < 3 and not (said & stems(query) and said - stems(query)) else 1.0


def _asks(message: Message) -> bool:
    return bool(re.search(r"[?？](?![\w=])", message.text[-200:]))


def _only_asks(message: Message) -> bool:
    return _asks(message) and not re.search(r"[.!\n]\s*\S|[?？]\s*\w", message.text)
