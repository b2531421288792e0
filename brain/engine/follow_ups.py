"""Lets a follow-up's prompt go on from the last one in its thread, so that a model reads only what is new."""

import re
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from brain.core.config import ModelConfig
from brain.core.values import Message, MessageKey
from brain.engine.compaction import bearing_excerpts, words_of
from brain.engine.notes import Note, Role
from brain.models.chat import ChatMessage, Request

_MOST_EXCHANGES = 256


@dataclass(frozen=True)
class Exchange:
    """A prompt, the model's reply, and all that they were made from."""

    asked: Message
    request: Request
    reply: str
    shown: tuple[Message, ...]  # of the thread, with the request's own messages
    passed_over: frozenset[MessageKey]  # of the thread, for want of room
    notes: tuple[Note, ...]  # those of the exchanges before it too
    papers: tuple[Message, ...] = ()  # what an agent's notes and letters rest on
    closing: str = ""
    names_asker: bool = True

    @property
    def recalled(self) -> tuple[Message, ...]:
        return tuple(message for note in self.notes for message in note.read)


@dataclass(frozen=True)
class Sequel:
    """What a follow-up's prompt opens with, and what it must add of the thread."""

    earlier: Exchange
    opening: tuple[ChatMessage, ...]
    since: tuple[Message, ...]  # with the words to show
    asides: tuple[str, ...]
    thread: tuple[Message, ...]  # all of it that is then in the prompt

    def shows(self, notes: Sequence[str]) -> bool:
        return all(any(f"\n{note}\n" in message.text for message in self.opening) for note in notes)


class Exchanges:
    """The latest, in memory only. Without its exchange, a follow-up's prompt is simply built afresh."""

    def __init__(self) -> None:
        self._kept: OrderedDict[tuple[MessageKey, str], Exchange] = OrderedDict()

    def keep(self, exchange: Exchange) -> None:
        self._kept[exchange.asked.key, exchange.request.system] = exchange
        if len(self._kept) > _MOST_EXCHANGES:
            self._kept.popitem(last=False)

    def within(self, thread: Sequence[Message]) -> list[Exchange]:
        """The last under each set of instructions, of those whose messages all stand in the thread as they did."""
        now = {message.key: (message.author, message.text) for message in thread}
        here = sorted((e for e in self._kept.values() if e.asked.key in now), key=lambda each: each.asked.at)
        standing = (each for each in here if all(now.get(m.key) == (m.author, m.text) for m in each.shown))
        return list({each.request.system: each for each in standing}.values())


def keeps_prompts(config: ModelConfig) -> bool:
    """Whether what it has read costs nothing to show again. A hosted model charges for it."""
    return config.is_local and not config.input_price


def sequel_to(
    earlier: Exchange, asker: str, request: str, thread: Sequence[Message], notes: Sequence[Note], speaker: str | None
) -> Sequel | None:
    """None unless the exchange was answered, and what it recalled has been neither replaced nor disputed since."""
    known = {message.key for message in earlier.shown} | earlier.passed_over
    since = [message for message in thread if message.key not in known]
    replies = [m for m in since if m.own and m.at > earlier.asked.at and speaker in (None, m.author)]
    if not replies or any(_unsettles(note, earlier) for note in notes):
        return None
    posted = words_of(replies[0])
    # Slack has changed the marks of a reply that was posted as the model wrote it.
    said = earlier.reply if _letters(posted) == _letters(earlier.reply) else posted
    others = (replace(message, text=words_of(message)) for message in since if message is not replies[0])

    noted = {line.message for note in notes if note.strong for line in note.lines}
    shown = {message.key for message in earlier.shown}
    missing = _missing(earlier, request, [message for message in thread if message not in noted])
    asides = [f'Earlier in this thread, {message.author} wrote: "{part}"' for message, part in missing.items()]
    if not earlier.names_asker and asker != earlier.asked.author:
        asides.insert(0, f"(The last request was from {earlier.asked.author}.)")
    held = (m for m in thread if m.key in shown or m.key not in known or m in missing)
    opening = (*earlier.request.messages, ChatMessage("assistant", said))
    return Sequel(earlier, opening, tuple(others), tuple(asides), tuple(held))


def _missing(earlier: Exchange, request: str, thread: Sequence[Message]) -> dict[Message, str]:
    """What bears on the new request, and was left out of the earlier prompt or cut short in it."""
    keys = {message.key for message in earlier.shown if not message.to_brain} | earlier.passed_over
    letters = _letters(" ".join(message.text for message in earlier.request.messages))
    bearing = bearing_excerpts([message for message in thread if message.key in keys], request)
    return {message: part for message, part in bearing.items() if _letters(part) not in letters}


def _unsettles(note: Note, earlier: Exchange) -> bool:
    if note.role is Role.PLAIN and note.version is None:
        return False
    as_before = any((each.read, each.role) == (note.read, note.role) for each in earlier.notes)
    return not as_before and not set(note.read).isdisjoint(earlier.recalled)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)
