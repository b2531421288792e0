"""Finds what a request to forget means, and forgets it."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from brain.core.audience import Audience
from brain.core.errors import BrainError
from brain.core.text import UNSPACED
from brain.core.values import Fact, Message, MessageKey
from brain.memory.facts import FactIndex
from brain.memory.fit import word_matches
from brain.memory.pages import holding
from brain.memory.recall import Recall
from brain.memory.terms import stems
from brain.models.encoder import Encoder
from brain.models.loading import LoadState
from brain.store.documents import NOTES
from brain.store.pages import Page
from brain.store.store import Store

MOST_AT_ONCE = 20

_SHARED_WORK = (
    "That belongs to a shared document, a card or an event, and is not forgotten as a message is; "
    "change or remove it with `brain docs`, `brain board` or `brain calendar`."
)
_HITS = 100
_MATCH = 0.7
_NEAR_BEST = 0.85


@dataclass(frozen=True)
class Doomed:
    """A fact goes by its sources going: otherwise recall would still find them."""

    messages: tuple[Message, ...] = ()
    facts: tuple[Fact, ...] = ()
    others: int = 0  # matches that are not the asker's to forget
    more: bool = False
    losing: tuple[Page, ...] = ()  # documents that lose the lines which were copied from the messages
    keeping: tuple[Page, ...] = ()  # those in which some version has such words, and will still have them


async def forget(store: Store, keys: Collection[MessageKey]) -> int:
    """For good: no retry, import or reading of history brings them back. Returns how many were still kept."""
    gone = 0
    async with store.transaction():
        for key in keys:
            if note := await store.documents.holding(key):
                if note.is_shared_work:
                    raise BrainError(_SHARED_WORK)
                await store.documents.remove(note)
                await store.erasures.note_removal(note)
            gone += bool(note) or await store.messages.delete(key)
        store.db.on_commit(store.keeping.changed.ring)
    return gone


class Forgetting:
    def __init__(self, store: Store, recall: Recall, encoder: Encoder) -> None:
        self._store = store
        self._recall = recall
        self._encoder = encoder
        self._facts = FactIndex(store, encoder)

    async def about(
        self, audience: Audience, subject: str, *, by: str | None, skip: Collection[MessageKey] = ()
    ) -> Doomed:
        """`by` limits it to one person's words."""
        hits = [hit.message for hit in await self._recall.search(audience, subject, _HITS)]
        said = [(message.text, message) for message in hits if not await self._is_shared_work(message)]
        for fact in await self._facts.search(audience, subject, MOST_AT_ONCE):
            said.append((fact.text, next((m for m in reversed(fact.sources) if m.user == by), fact.stated_in)))
        said = [(f"{message.author} {text}", message) for text, message in said if message.key not in skip]
        matches = await self._matches(subject, [text for text, _ in said])
        theirs = [match for match, (_, message) in zip(matches, said, strict=True) if by in (None, message.user)]
        least = max(_MATCH, _NEAR_BEST * max(theirs, default=0))
        found = dict.fromkeys(message for match, (_, message) in zip(matches, said, strict=True) if match >= least)
        held = [await self._held_as(audience, message) for message in found]
        allowed = list(dict.fromkeys(m for m in held if m and by in (None, m.user)))
        others = sum(not (m and (by in (None, m.user) or m.to_brain)) for m in held)
        chosen = await self.of(audience, allowed[:MOST_AT_ONCE], subject)
        return replace(chosen, others=others, more=len(allowed) > MOST_AT_ONCE)

    async def of(self, audience: Audience, messages: Collection[Message], subject: str = "") -> Doomed:
        store, keys = self._store, [message.key for message in messages]
        if any([await self._is_shared_work(message) for message in messages]):
            raise BrainError(_SHARED_WORK)
        facts, losing = await store.facts.drawn_from(audience, keys), await store.pages.quoting(audience, keys)
        subjects = [subject, *(message.text for message in messages), *(fact.text for fact in facts)]
        keeping = await holding(store, audience, subjects, _MATCH, losing)
        return Doomed(tuple(messages), tuple(facts), losing=tuple(losing), keeping=tuple(keeping))

    async def forget(self, keys: Collection[MessageKey]) -> int:
        return await forget(self._store, keys)

    async def _matches(self, subject: str, texts: list[str]) -> list[float]:
        wanted = stems(subject)
        shares = [len(wanted & stems(text)) / (len(wanted) or 1) for text in texts]
        if self._encoder.loader.state is not LoadState.READY or UNSPACED.search(subject):
            return shares
        return list(map(max, shares, await word_matches(self._encoder, subject, texts)))

    async def _is_shared_work(self, message: Message) -> bool:
        document = await self._store.documents.holding(message.key) if message.in_file else None
        return bool(document and document.is_shared_work)

    async def _held_as(self, audience: Audience, message: Message) -> Message | None:
        """A shared file goes with its message. A file in a watched folder would only be read again."""
        if not message.in_file:
            return message
        if message.user:
            return await self._store.messages.get(audience, MessageKey(message.channel, message.cited_ts))
        document = await self._store.documents.holding(message.key)
        return message if document and document.origin == NOTES else None
