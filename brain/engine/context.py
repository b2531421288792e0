"""Gathers what a model should see for one question, under its audience."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from brain.core.audience import UNCHECKED, Audience
from brain.core.values import Message, MessageKey
from brain.engine.evidence import Evidence, Line, Note, excerpt
from brain.engine.surfaces import Surfaces
from brain.engine.wording import Intent, is_social, leans_on_context, without_address
from brain.memory.terms import terms
from brain.store.store import Store

_RECENT_SECONDS = 1800
_RECENT_MESSAGES = 4
_SUMMED_MESSAGES = 40
_NOTES = {Intent.QUESTION: 4, Intent.LOOKUP: 4, Intent.SUMMARY: 8, Intent.TASK: 2, Intent.CHAT: 2}
_QUERY_CHARS = 1000
_RECHECKS = 3
_SUMMARY_WORDS = set(
    terms(
        "summarise summarize summary sum recap tl dr tldr catch miss thread channel room conversation discussion "
        "far today yesterday week recent recently latest last happened said quick short brief briefly give sentence "
        "sentences one two three line lines bullet bullets points messages"
    )
)


@dataclass(frozen=True)
class Question:
    text: str
    audience: Callable[[], Awaitable[Audience]]  # asked again whenever a room's state may have changed
    asker: str = ""
    channel: str | None = None
    message: Message | None = None


@dataclass(frozen=True)
class Context:
    thread: list[Message]
    notes: list[Note]
    narrowed: bool  # some room was left out only because it could not be checked


class ContextLoader:
    def __init__(self, store: Store, surfaces: Surfaces, evidence: Evidence, name: str) -> None:
        self._store = store
        self._surfaces = surfaces
        self._evidence = evidence
        self._name = name

    async def load(self, question: Question, request: str, intent: Intent) -> Context:
        """A room that evidence comes from is checked with its surface before the model sees any of it."""
        checked: set[str] = set()
        doubtful: set[str] = set()
        audience = await question.audience()
        thread, notes = await self._read(question, request, intent, audience)
        for _ in range(0 if audience.unrestricted else _RECHECKS):
            unchecked = {note.room.id for note in notes} - checked - {question.channel}
            doubtful |= await self._surfaces.unverified(unchecked, audience.by_membership)
            checked |= unchecked
            before, audience = audience, (await question.audience()).without(doubtful)
            if audience == before:
                break
            thread, notes = await self._read(question, request, intent, audience)
        safe = [n for n in notes if audience.unrestricted or n.room.id in checked or n.room.id == question.channel]
        return Context(thread, safe, bool(doubtful) or audience.reason == UNCHECKED)

    async def _read(
        self, question: Question, request: str, intent: Intent, audience: Audience
    ) -> tuple[list[Message], list[Note]]:
        thread = await self._thread(question, request, audience)
        if is_social(request):
            return thread, []
        if intent is Intent.SUMMARY:
            subject = set(terms(re.sub(r"#[\w-]+", "", request))) - _SUMMARY_WORDS
            named = await self._named_room(request, audience)
            in_thread = question.message is not None and question.message.thread_ts is not None
            if not named and (in_thread or len(subject) > 12):  # the thread, or text that came with the request
                return thread, []
            if not subject and (channel := named or question.channel):
                return [], await self._latest(channel, audience)
        query = request[:_QUERY_CHARS]
        if thread and (leans_on_context(request) or len(terms(request)) <= 1):
            people = [m for m in thread if not m.own] or thread
            query = f"{without_address(people[-1].text, self._name)[:300]} {query}"
        skip = [message.key for message in [*thread[-20:], *filter(None, [question.message])]]
        notes = await self._evidence.find(audience, query, skip, _NOTES[intent])
        return thread, [note for note in notes if note.strong or intent not in (Intent.TASK, Intent.CHAT)]

    async def _thread(self, question: Question, request: str, audience: Audience) -> list[Message]:
        message, messages = question.message, self._store.messages
        if message is None:
            return []
        if message.thread_ts:
            root = MessageKey(message.channel, message.thread_ts)
            skipped = {message.ts, *await self._store.outbox.notices_in(root)}
            whole = await messages.thread(audience, root)
            # Brain's answer to an earlier question may have come after this one was asked.
            return [m for m in whole if m.ts not in skipped and (m.at < message.at or m.own or not m.to_brain)]
        if not leans_on_context(request):
            return []
        latest = await messages.latest(audience, message.channel, before=message.at, limit=_RECENT_MESSAGES)
        recent = [m for m in latest if message.at - m.at < _RECENT_SECONDS]
        return recent + (await messages.after(audience, recent[-1], limit=2, in_thread=True) if recent else [])

    async def _named_room(self, request: str, audience: Audience) -> str | None:
        names = {name.lower() for name in re.findall(r"#([\w-]+)", request)}
        rooms = await self._store.directory.rooms() if names else []
        return next((room.id for room in rooms if room.name.lower() in names and audience.may_read(room.id)), None)

    async def _latest(self, channel: str, audience: Audience) -> list[Note]:
        """Newest first, as the best notes are."""
        room = await self._store.directory.room(channel)
        notes = []
        for root in reversed(await self._store.messages.latest(audience, channel, limit=_SUMMED_MESSAGES)):
            if not root.to_brain and not root.own:
                thread = await self._store.messages.thread(audience, root.key, limit=2)
                said = (m for m in thread if not m.to_brain and not m.own)
                notes.append(Note(tuple(Line(m, excerpt(m.text, "")) for m in said), room))
        return notes
