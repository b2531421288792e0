"""Finds facts, and keeps their vectors in the present encoder's space."""

from itertools import zip_longest

from brain.core.audience import Audience
from brain.core.values import Fact
from brain.memory.terms import terms
from brain.models.encoder import Encoder
from brain.models.loading import LoadState
from brain.store.index import match_expression
from brain.store.store import Store

_BATCH = 64
_MAX_TERMS = 32


class FactIndex:
    def __init__(self, store: Store, encoder: Encoder) -> None:
        self._facts = store.facts
        self._encoder = encoder

    async def search(self, audience: Audience, query: str, limit: int) -> list[Fact]:
        """The best by words and the best by meaning, in turn."""
        by_words, by_meaning = await self.naming(audience, query, limit), []
        if self._encoder.loader.state is LoadState.READY and await self._facts.count():
            vector = (await self._encoder.encode([query]))[0].tobytes()
            by_meaning = await self._facts.by_vector(audience, self._encoder.space, vector, limit)
        in_turn = (fact for pair in zip_longest(by_words, by_meaning) for fact in pair if fact)
        return list(dict.fromkeys(in_turn))[:limit]

    async def naming(self, audience: Audience, query: str, limit: int) -> list[Fact]:
        return await self._facts.by_keywords(audience, match_expression(terms(query)[:_MAX_TERMS]), limit)

    async def embed(self) -> None:
        while texts := await self._facts.unembedded(self._encoder.space, _BATCH):
            vectors = await self._encoder.encode(list(texts.values()))
            await self._facts.save_vectors(
                self._encoder.space, {id_: vector.tobytes() for id_, vector in zip(texts, vectors, strict=True)}
            )
