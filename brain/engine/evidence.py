"""Chooses the few recalled messages that are worth a small model's reading."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from brain.core.audience import Audience
from brain.core.text import one_line, shorten
from brain.core.values import Message, MessageKey, Room
from brain.engine.wording import Intent, intent_of, without_address
from brain.memory.recall import Hit, Recall
from brain.memory.terms import stems
from brain.store.store import Store

_HITS = 24
_NEAR_BEST = 0.72  # a note far behind the best one only distracts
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
    score: float = 0.0
    strong: bool = False


class Evidence:
    def __init__(self, store: Store, recall: Recall, name: str) -> None:
        self._store = store
        self._recall = recall
        self._name = name

    async def find(self, audience: Audience, query: str, skip: Collection[MessageKey], limit: int) -> list[Note]:
        hits = await self._recall.search(audience, query, _HITS + len(skip))
        notes: list[Note] = []
        taken = set(skip)
        for hit in hits:
            if hit.message.key in taken or not self._is_evidence(hit.message) or not _bears_on(hit):
                continue
            if len(notes) == limit or (notes and hit.score < _NEAR_BEST * notes[0].score):
                break
            messages = [m for m in await self._exchange(audience, hit.message) if m.key not in taken]
            if all(_only_asks(message) for message in messages):
                continue
            taken.update(message.key for message in messages)
            lines = tuple(Line(message, excerpt(message.text, query)) for message in messages)
            notes.append(Note(lines, await self._store.directory.room(hit.message.channel), hit.score, _is_strong(hit)))
        return notes

    async def _exchange(self, audience: Audience, message: Message) -> list[Message]:
        messages = self._store.messages
        if _asks(message):
            replies = await messages.after(audience, message, limit=3, in_thread=True)
            if not replies and not message.thread_ts:
                following = await messages.after(audience, message, limit=3, in_thread=False)
                replies = [m for m in following if m.at - message.at < _ANSWER_SECONDS]
            return [message, *[m for m in replies if m.user != message.user and self._is_evidence(m)][:2]]
        root = message.thread_ts and await messages.get(audience, MessageKey(message.channel, message.thread_ts))
        if root and self._is_evidence(root):
            return [root, message]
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


def _asks(message: Message) -> bool:
    return bool(re.search(r"[?？](?![\w=])", message.text[-200:]))


def _only_asks(message: Message) -> bool:
    return _asks(message) and not re.search(r"[.!\n]\s*\S|[?？]\s*\w", message.text)


def _bears_on(hit: Hit) -> bool:
    if hit.similarity is None:
        return hit.coverage >= 0.3
    return hit.similarity + 0.5 * hit.coverage >= 0.42


def _is_strong(hit: Hit) -> bool:
    return hit.coverage >= 0.6 if hit.similarity is None else hit.similarity + 0.5 * hit.coverage >= 0.75
