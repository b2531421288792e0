"""Chooses the few recalled messages, facts and passages that are worth a small model's reading."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from brain.core.audience import Audience
from brain.core.values import Fact, Message, MessageKey
from brain.engine.admission import Admission
from brain.engine.currency import Currency
from brain.engine.fitting import Fitting
from brain.engine.notes import (
    CLOSE_FIT,
    NEAR_BEST,
    STRONG_FIT,
    SURE_FIT,
    Line,
    Note,
    Role,
    asks,
    distinct,
    excerpt,
    only_asks,
)
from brain.engine.profiles import Profiles
from brain.memory.cues import Era, without_era
from brain.memory.entities import Alias, Entities
from brain.memory.facts import FactIndex
from brain.memory.recall import Recall
from brain.memory.terms import stems
from brain.models.encoder import Encoder
from brain.store.store import Store

__all__ = ["CLOSE_FIT", "STRONG_FIT", "SURE_FIT", "Evidence", "Line", "Note", "excerpt"]

_LEAST_FIT = 0.42

_HITS, _MOST_HITS = 30, 300
_CANDIDATES = 10
_FACTS = 4
_ATTACHED = 4
_ANSWER_SECONDS = 900


class Evidence:
    def __init__(self, store: Store, recall: Recall, encoder: Encoder, name: str) -> None:
        self._store = store
        self._recall = recall
        self._facts = FactIndex(store, encoder)
        self._admission = Admission(store, name)
        self._entities = Entities(store, recall, self._facts, self._admission.admits)
        self._fitting = Fitting(recall, encoder)
        self._currency = Currency(store, recall, encoder, self._admission)
        self._profiles = Profiles(store, self._entities, self._admission)

    async def find(
        self,
        audience: Audience,
        query: str,
        skip: Collection[MessageKey],
        limit: int,
        *,
        era: Era | None = Era.NOW,
        attached: Sequence[Message] = (),
        least_fit: float | None = None,
    ) -> list[Note]:
        """The best first. Differing statements may go over the limit. With no `era`, every version may come."""
        whole, query = query, query if era in (None, Era.NOW) else without_era(query)
        nearest = sorted(attached, key=lambda passage: -len(stems(f"{passage.place} {passage.text}") & stems(query)))
        found = await self._gather(audience, query, skip, nearest[:_ATTACHED])
        notes = await self._fitting.fitted(query, found)
        said = [(line.text, line.message) for note in notes for line in note.lines]
        for alias in await self._entities.aliases(query, said):
            reworded = _reworded(query, alias)
            theirs = await self._by_alias(audience, reworded, alias, skip)
            notes = [note for note in notes if note.lines[-1].message != alias.stated_in or not theirs]
            if max((note.fit for note in theirs), default=0) > max((note.fit for note in notes), default=0):
                whole = _reworded(whole, alias)
            notes += theirs
        notes = distinct(sorted(notes, key=lambda note: -note.fit))
        if era:
            notes = await self._currency.settled(audience, whole, era, notes)
        least = least_fit or max(_LEAST_FIT, NEAR_BEST * notes[0].fit if notes else 0)
        differing = sum(note.role is Role.DIFFERING for note in notes)
        chosen = [note for note in notes if note.fit >= least][: max(limit, differing)]
        return await self._profiles.added_to(chosen, audience, query, skip)

    async def still_stand(self, audience: Audience, notes: Sequence[Note]) -> bool:
        """Whether notes that were found earlier could be shown to this audience now, word for word."""
        for message in {message for note in notes for message in note.read}:
            if await self._store.messages.get(audience, message.key) != message:
                return False
        lines = [line for note in notes for line in note.lines]
        of_facts = [line for line in lines if line.distilled or not await self._admission.admits(line.message)]
        facts = await self._store.facts.drawn_from(audience, [line.message.key for line in of_facts])
        return {(line.message, line.text) for line in of_facts} <= {(fact.stated_in, fact.text) for fact in facts}

    async def _gather(
        self, audience: Audience, query: str, skip: Collection[MessageKey], attached: Sequence[Message] = ()
    ) -> list[Note]:
        facts = [fact for fact in await self._facts.search(audience, query, _FACTS) if fact.stated_in.key not in skip]
        taken, found = set(skip), []
        for message in [*attached, *await self._admitted(audience, query, skip)]:
            if message.key in taken:
                continue
            messages = [m for m in await self._exchange(audience, message, query) if m.key not in skip]
            if not all(map(only_asks, messages)):
                taken.update(each.key for each in messages)
                lines = tuple(self._admission.line(each, query) for each in messages)
                found.append(Note(lines, await self._store.directory.room(message.channel)))
            if len(found) == _CANDIDATES + len(attached):
                break
        return found + [await self._note_of(fact) for fact in facts]

    async def _admitted(self, audience: Audience, query: str, skip: Collection[MessageKey]) -> list[Message]:
        """A question that is asked often fills the first hits with copies of itself."""
        admitted: list[Message] = []
        for count in (_HITS + len(skip), _MOST_HITS + len(skip)):
            hits = await self._recall.search(audience, query, count)
            admitted = [hit.message for hit in hits if await self._admission.admits(hit.message)]
            if len(hits) - len(admitted) <= count - _CANDIDATES * 2:
                break
        return admitted

    async def _note_of(self, fact: Fact) -> Note:
        line = Line(fact.stated_in, fact.text, distilled=not fact.told)
        return Note((line,), await self._store.directory.room(fact.stated_in.channel), unshown=fact.sources[:-1])

    async def _by_alias(
        self, audience: Audience, reworded: str, alias: Alias, skip: Collection[MessageKey]
    ) -> list[Note]:
        stated_in = (alias.stated_in,) if alias.stated_in else ()
        notes = await self._gather(audience, reworded, [*skip, *(message.key for message in stated_in)])
        return [
            replace(note, gloss=f"{alias.name} means {alias.other}.", unshown=(*note.unshown, *stated_in))
            for note in await self._fitting.fitted(reworded, notes)
            if note.strong
            and any(stems(alias.other) & stems(f"{line.message.author} {line.text}") for line in note.lines)
        ]

    async def _exchange(self, audience: Audience, message: Message, query: str) -> list[Message]:
        messages, admits = self._store.messages, self._admission.admits
        if message.in_file:
            return [message]
        if asks(message):
            replies = await messages.after(audience, message, limit=3, in_thread=True)
            if not replies and not message.thread_ts:
                following = await messages.after(audience, message, limit=3, in_thread=False)
                replies = [m for m in following if m.at - message.at < _ANSWER_SECONDS]
            return [message, *[m for m in replies if m.user != message.user and await admits(m)][:2]]
        root = message.thread_ts and await messages.get(audience, MessageKey(message.channel, message.thread_ts))
        if root and await admits(root):
            # A question that adds nothing of the query's only distracts from a reply that stands by itself.
            needless = (
                asks(root) and stems(query) & stems(root.text) <= stems(message.text) and len(stems(message.text)) > 2
            )
            return [message] if needless else [root, message]
        # A reply may correct what the root says.
        replies = await messages.after(audience, message, limit=2, in_thread=True)
        return [message, *[m for m in replies if await admits(m)]]


def _reworded(query: str, alias: Alias) -> str:
    reworded = re.sub(re.escape(alias.name), lambda _: alias.other, query, count=1, flags=re.IGNORECASE)
    return reworded if reworded != query else f"{query} {alias.other}"
