"""A quick look at whether memory, under the room's audience, holds anything near a question."""

from brain.core.audience import Audience
from brain.core.clock import HOUR
from brain.core.language import ENGLISH, language_of
from brain.core.values import Message
from brain.engine.admission import Admission
from brain.engine.notes import asks, excerpt, only_asks
from brain.engine.unprompted.core_question import core_question
from brain.memory.recall import Hit, Recall
from brain.models.encoder import Encoder
from brain.store.store import Store

_HITS, _WEIGHED = 12, 4
_UNRELATED, _SAME = 0.2, 0.8  # of the mean of similarity and shared words
_ONLY_ASKED_BEFORE = 0.75  # what followed the earlier question has not been read yet


class Probe:
    def __init__(self, store: Store, recall: Recall, encoder: Encoder, name: str) -> None:
        self._store = store
        self._recall = recall
        self._encoder = encoder
        self._admission = Admission(store, name)

    async def evidence_for(self, message: Message, text: str, audience: Audience, *, as_it_was: bool = False) -> float:
        """From 0 to 1."""
        question, hits = core_question(text), list[Hit]()
        for hit in await self._recall.search(audience, question, _HITS):
            if as_it_was and hit.message.at > message.at:
                continue
            if len(hits) < _WEIGHED and await self._could_answer(hit.message, message, audience):
                hits.append(hit)
        if not hits:
            return 0.0
        nearness = [hit.coverage for hit in hits]
        if language_of(question) == ENGLISH or await self._recall.is_multilingual():
            asked = (await self._encoder.encode([question]))[0]
            nearness = (
                await self._encoder.encode([excerpt(hit.message.text, question) for hit in hits]) @ asked
            ).tolist()
        return max(map(_strength, hits, nearness))

    async def _could_answer(self, said: Message, question: Message, audience: Audience) -> bool:
        own_words = said.user == question.user and said.channel == question.channel and question.at - said.at < HOUR
        if (
            said.key == question.key
            or said.edited_at > question.at
            or (own_words and asks(said))
            or not await self._admission.admits(said)
        ):
            return False
        if not only_asks(said):
            return True
        after = self._store.messages.after
        replies = await after(audience, said, limit=1, in_thread=True) or await after(
            audience, said, limit=1, in_thread=False
        )
        return any(reply.key != question.key for reply in replies)


def _strength(hit: Hit, nearness: float) -> float:
    fit = max((nearness + hit.coverage) / 2, 0.85 * nearness)
    return min(1, max(0, (fit - _UNRELATED) / (_SAME - _UNRELATED))) * (_ONLY_ASKED_BEFORE if asks(hit.message) else 1)
