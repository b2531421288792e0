"""Makes a long thread fit: its start, its end and what bears on the request, with the rest cut short. Pure."""

from collections.abc import Sequence
from dataclasses import replace

from brain.core.citations import without_sources
from brain.core.text import plural
from brain.core.values import Message
from brain.engine.notes import excerpt
from brain.memory.terms import stems

_CHARS_A_TOKEN, _AUTHOR_CHARS = 4, 24
_WHOLE_AT_THE_END, _BEARING = 2, 4
_SHORT_CHARS, _BEARING_CHARS = 120, 300


def compacted(thread: Sequence[Message], request: str, tokens: int) -> tuple[list[Message], list[str]]:
    """The messages in the order of their worth, and the words to show of each."""
    texts = {message: words_of(message) for message in thread}
    # The root says what the thread is about, so it comes next after the very latest message.
    by_worth = [*thread[-1:], *thread[:-1][:1], *reversed(thread[1:-1])]
    if sum(len(text) + _AUTHOR_CHARS for text in texts.values()) > tokens * _CHARS_A_TOKEN:
        whole, middle = by_worth[: _WHOLE_AT_THE_END + 1], by_worth[_WHOLE_AT_THE_END + 1 :]
        bearing = _bearing_on(request, middle)
        for message in middle:
            texts[message] = excerpt(texts[message], request, _BEARING_CHARS if message in bearing else _SHORT_CHARS)
        by_worth = [*whole[:2], *bearing, *whole[2:], *(message for message in middle if message not in bearing)]
    return by_worth, [texts[message] for message in by_worth]


def bearing_excerpts(messages: Sequence[Message], request: str) -> dict[Message, str]:
    return {m: excerpt(words_of(m), request, _BEARING_CHARS) for m in _bearing_on(request, messages)}


def words_of(message: Message) -> str:
    return without_sources(message.text) if message.own else message.text


def left_out(shown: Sequence[Message], thread: Sequence[Message]) -> list[Message]:
    """Says at the first gap how much is missing, so that the model does not take the part for the whole."""
    kept = {message.key for message in shown}
    missing = [message for message in thread if message.key not in kept]
    before = next((m for m in reversed(shown) if missing and m.at < missing[0].at), None)
    note = f"\n({plural(len(missing), 'message')} of this thread left out.)"
    return [replace(message, text=message.text + note) if message is before else message for message in shown]


def _bearing_on(request: str, messages: Sequence[Message]) -> list[Message]:
    """A word counts for less the more of the thread has it."""
    wanted = stems(request[:1000])
    shared = {message: wanted & stems(message.text[:2000]) for message in messages}
    counts = {word: sum(word in each for each in shared.values()) for word in wanted}
    worth = {message: sum(1 / counts[word] for word in each) for message, each in shared.items() if each}
    return sorted(worth, key=lambda message: -worth[message])[:_BEARING]
