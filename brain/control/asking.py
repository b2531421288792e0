"""`ask` and `search`, as the operator, or as any room or person would."""

import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import asdict, dataclass
from difflib import get_close_matches
from functools import partial

from brain.control.api import AnswerView, SearchView
from brain.control.parts import Parts
from brain.control.views import message_view
from brain.core.audience import OPERATOR, Audience
from brain.core.errors import BrainError
from brain.core.text import MAX_MESSAGE_CHARS, clean
from brain.core.values import SLACK, Message, Person, Room, RoomKind
from brain.engine.answering import Usage
from brain.engine.context import Question
from brain.memory.recall import MAX_HITS
from brain.models.pacer import Priority
from brain.store.journal import Kind
from brain.surfaces.slack.payloads import permalink, stored_identity


@dataclass(frozen=True)
class _Standpoint:
    audience: Callable[[], Awaitable[Audience]]
    channel: str | None = None
    asker: str = ""


async def ask(parts: Parts, text: str, channel: str | None, user: str | None) -> AnswerView:
    started, usage, text = time.perf_counter(), Usage(), _bounded(text)
    if not text:
        raise BrainError('There is no question; give one, as in brain ask "Who owns billing?".')
    standpoint = await _standpoint(parts, channel, user)
    parts.models.check_available()
    if not parts.running:
        await parts.models.main.loader.ready()  # the likelier fault, so before any slow work
        await parts.engine.indexer.drain()
    question = Question(text, standpoint.audience, standpoint.asker, standpoint.channel)
    async with parts.engine.pacer.slot(Priority.PERSON, "operator"):
        answer = await parts.engine.answerer.answer(question, usage, lambda phase, data: None)

    seconds, us = round(time.perf_counter() - started, 3), await stored_identity(parts.store)
    await _audit(parts, "ask", answer.read)
    await parts.store.journal.record(
        Kind.SYSTEM, f"The operator asked: {answer.reason}.", seconds=seconds, **asdict(usage)
    )
    return {
        "answer": answer.reply.markdown,
        "sources": [
            {**message_view(s.message, s.room), "url": permalink(us, s.message) if s.room.surface == SLACK else None}
            for s in answer.reply.sources
        ],
        "reason": answer.reason,
        "model_calls": usage.model_calls,
        "prompt_tokens": usage.prompt_tokens,
        "completion_tokens": usage.completion_tokens,
        "seconds": seconds,
    }


async def search(parts: Parts, query: str, limit: int, channel: str | None, user: str | None) -> SearchView:
    if not 1 <= limit <= MAX_HITS:
        raise BrainError(f"A search gives from 1 to {MAX_HITS:,} hits; choose a number in that range.")
    audience = await (await _standpoint(parts, channel, user)).audience()
    if not parts.running:
        await parts.engine.indexer.drain()
    hits = await parts.engine.recall.search(audience, _bounded(query), limit)
    rooms = await _audit(parts, "search", [hit.message for hit in hits])
    return {
        "query": query,
        "hits": [{**message_view(h.message, rooms[h.message.channel]), "score": round(h.score, 4)} for h in hits],
    }


async def _standpoint(parts: Parts, channel: str | None, user: str | None) -> _Standpoint:
    person = None if user is None else await _person(parts, user)
    if channel is not None:
        room = await _room(parts, channel)
        audience = partial(parts.engine.surfaces.audience, room.id, person.id if person else None)
        return _Standpoint(audience, room.id, person.name if person else "")
    if person:
        return _Standpoint(partial(parts.store.directory.audience_of_dm, person), asker=person.name)

    async def everything() -> Audience:
        return OPERATOR

    return _Standpoint(everything)


async def _room(parts: Parts, wanted: str) -> Room:
    rooms, name = await parts.store.directory.rooms(), wanted.strip().removeprefix("#").casefold()
    found = [r for r in rooms if r.id.casefold() == name] or [r for r in rooms if name and r.name.casefold() == name]
    found = [room for room in found if room.surface == SLACK] or found
    if len(found) > 1:
        raise BrainError(f"Several rooms are called {wanted}; give one of the ids {', '.join(r.id for r in found)}.")
    if not found:
        close = get_close_matches(name, [room.name for room in rooms], n=1)
        raise BrainError(
            f"There is no channel {clean(wanted)}; "
            + (f"did you mean {close[0]}?" if close else "see `brain channels list`.")
        )
    return found[0]


async def _person(parts: Parts, wanted: str) -> Person:
    found = await parts.store.directory.people_called(clean(wanted).strip().removeprefix("@"))
    if len(found) > 1:
        raise BrainError(f"Several people are called {wanted}; give one of the ids {', '.join(p.id for p in found)}.")
    if not found:
        raise BrainError(f"There is nobody called {clean(wanted)}; give their Slack id, or their display name.")
    return found[0]


async def _audit(parts: Parts, command: str, messages: Iterable[Message]) -> dict[str, Room]:
    """Records that the operator has read private text, and returns the messages' rooms."""
    keys = [message.key for message in messages]
    rooms = {channel: await parts.store.directory.room(channel) for channel in {key.channel for key in keys}}
    if private := [key for key in keys if rooms[key.channel].kind is not RoomKind.PUBLIC]:
        await parts.store.journal.record(Kind.AUDIT, f"The operator read private text through {command}.", read=private)
    return rooms


def _bounded(text: str) -> str:
    if len(text) > MAX_MESSAGE_CHARS:
        raise BrainError(f"That is over the limit of {MAX_MESSAGE_CHARS:,} characters; send a shorter part.")
    return clean(text).strip()
