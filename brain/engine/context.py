"""Gathers what a model should see for one question, under its audience."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from brain.core.audience import Audience
from brain.core.citations import without_sources
from brain.core.values import Message, MessageKey
from brain.engine.attachments import attached_passages, without_file_names
from brain.engine.evidence import Evidence
from brain.engine.follow_ups import Exchange, Exchanges
from brain.engine.ladder.courtesy import is_emoji_only
from brain.engine.notes import STRONG_FIT, Line, Note, excerpt
from brain.engine.shared.card_thread import without_bookkeeping
from brain.engine.surfaces import Surfaces
from brain.engine.wording import Intent, is_social, leans_on_context, without_address
from brain.memory.cues import era_of
from brain.memory.terms import terms
from brain.store.store import Store

_RECENT_SECONDS = 1800
_RECENT_MESSAGES = 4
_SUMMED_MESSAGES = 40
_NOTES = {Intent.QUESTION: 5, Intent.LOOKUP: 5, Intent.SUMMARY: 8, Intent.TASK: 2, Intent.CHAT: 2}
_QUERY_CHARS = 1000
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
    additions: tuple[Message, ...] = ()  # by its asker while the turn ran, and part of `text`
    remarks: tuple[Message, ...] = ()  # by others
    least_fit: float | None = None  # for a caller that weighs looser notes itself
    as_of: float | None = None  # for one that is asked again later, by when there may be more evidence

    def with_updates(self, updates: Sequence[Message]) -> "Question":
        """Given all that has been said in its thread while its turn ran."""
        if self.message is None:
            return self
        said = [update for update in updates if not is_social(update.text) and not is_emoji_only(update.text)]
        additions = tuple(update for update in said if update.user == self.message.user)
        text = "\n".join([self.text, *(message.text for message in additions)])
        return replace(self, text=text, additions=additions, remarks=tuple(m for m in said if m not in additions))


@dataclass(frozen=True)
class Context:
    thread: list[Message]
    notes: list[Note]
    narrowed: bool  # some room was left out only because it could not be checked
    earlier: tuple[Exchange, ...] = ()  # that a prompt may go on from, as all that they hold may still be shown

    @property
    def carried(self) -> list[Message]:
        return [message for exchange in self.earlier for message in exchange.recalled]


class ContextLoader:
    def __init__(self, store: Store, surfaces: Surfaces, evidence: Evidence, name: str) -> None:
        self._store = store
        self._surfaces = surfaces
        self._evidence = evidence
        self._name = name
        self.exchanges = Exchanges()

    async def load(self, question: Question, request: str, intent: Intent) -> Context:
        read = partial(self._read, question, without_file_names(request), intent)
        context, narrowed = await self._surfaces.read_checked(question.audience, question.channel, read)
        return replace(context, narrowed=narrowed)

    async def _read(
        self, question: Question, request: str, intent: Intent, audience: Audience
    ) -> tuple[Context, set[str]]:
        """With the rooms that all of it comes from. Brain's earlier replies count only where their sources do."""
        said = {*await self._thread(question, request, audience), *question.remarks} - {*question.additions}
        thread = sorted((message for message in said if message.text), key=lambda message: message.at)
        if question.message and thread:
            thread = await without_bookkeeping(self._store, self._name, question.message, thread)
        drawn_from = await self._store.provenance.rooms_of_posts([message.key for message in thread if message.own])
        untraced = {m.key for m in thread if m.own and not drawn_from[m.key] and without_sources(m.text) != m.text}
        thread = [m for m in thread if m.key not in untraced and all(map(audience.may_read, drawn_from.get(m.key, ())))]
        thread, notes = await self._notes(question, request, intent, audience, thread)
        earlier = [e for e in self.exchanges.within(thread) if await self._evidence.still_stand(audience, e.notes)]
        context = Context(thread, notes, narrowed=False, earlier=tuple(earlier))
        rooms = {message.channel for note in notes for message in note.read} | {m.channel for m in context.carried}
        return context, rooms.union(*(drawn_from.get(message.key, ()) for message in thread))

    async def _notes(
        self, question: Question, request: str, intent: Intent, audience: Audience, thread: list[Message]
    ) -> tuple[list[Message], list[Note]]:
        here = [*thread[-20:], *filter(None, [question.message]), *question.additions]
        if is_social(request):
            return thread, []
        attached = await attached_passages(self._store, audience, here)
        brought = question.message is not None and any(p.cited_ts == question.message.ts for p in attached)
        if attached and (intent is Intent.SUMMARY or (brought and intent is Intent.TASK)):
            return thread, await self._opening(attached)
        if intent is Intent.SUMMARY:
            subject = set(terms(re.sub(r"#[\w-]+", "", request))) - _SUMMARY_WORDS
            named = await self._named_room(request, audience)
            in_thread = question.message is not None and question.message.thread_ts is not None
            if not named and (in_thread or len(subject) > 12):  # the thread, or text that came with the request
                return thread, []
            if not subject and (channel := named or question.channel):
                return [], await self._latest(channel, audience)
        era = None if intent is Intent.SUMMARY else era_of(request)
        query, skip = self._query(request, thread), [message.key for message in here]
        notes = await self._evidence.find(
            audience, query, skip, _NOTES[intent], era=era, attached=attached, least_fit=question.least_fit
        )
        if brought and not any(note.strong for note in notes):
            return thread, await self._opening(attached)
        return thread, [note for note in notes if note.strong or intent not in (Intent.TASK, Intent.CHAT)]

    def _query(self, request: str, thread: list[Message]) -> str:
        if not thread or not (leans_on_context(request) or len(terms(request)) <= 1):
            return request[:_QUERY_CHARS]
        said = [
            without_address(m.text, self._name, self._store.agents.names)
            for m in [m for m in thread if not m.own] or thread
        ]
        subject = next((text for text in reversed(said) if not leans_on_context(text) and terms(text)), said[-1])
        return f"{without_file_names(subject)[:300]} {request[:_QUERY_CHARS]}"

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

    async def _opening(self, passages: list[Message]) -> list[Note]:
        room = await self._store.directory.room(passages[0].channel)
        return [Note((Line(passage, passage.text),), room, STRONG_FIT) for passage in passages[:_SUMMED_MESSAGES]]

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
