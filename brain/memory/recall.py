"""Hybrid search: keywords and vectors, fused."""

import asyncio
import math
from dataclasses import dataclass

from brain.core.audience import Audience
from brain.core.values import Message
from brain.memory.terms import stem, stems, terms, words
from brain.models.encoder import Encoder
from brain.models.loading import LoadState
from brain.store.store import Store

MAX_HITS = 1000

_CANDIDATES = 60
_MAX_TERMS = 32
_KEYWORD_WEIGHT = 0.25
_COMMON_SHARE, _COMMON_COUNT = 0.1, 2000


@dataclass(frozen=True)
class Hit:
    message: Message
    score: float
    coverage: float  # the share of the query's words that it holds, rare ones counting for more


class Recall:
    def __init__(self, store: Store, encoder: Encoder) -> None:
        self._index = store.index
        self._encoder = encoder

    async def search(self, audience: Audience, query: str, limit: int = 10) -> list[Hit]:
        """Keywords alone serve while the encoder is not loaded, or the vectors are another encoder's."""
        candidates = max(_CANDIDATES, 2 * limit)
        (weights, keyword), (vector, similar) = await asyncio.gather(
            self._by_keywords(audience, query, candidates), self._by_meaning(audience, query, candidates)
        )
        if vector:
            similar |= await self._index.similarities(keyword.keys() - similar.keys(), vector)
        messages = await self._index.messages(audience, keyword.keys() | similar.keys())
        best_keyword = max(keyword.values(), default=0) or 1
        hits = []
        for id_, message in messages.items():
            coverage = _coverage(weights, f"{message.author} {message.text[:4000]}")
            lexical = (keyword.get(id_, 0) / best_keyword + coverage) / 2
            # A message too new to have a vector is judged on its words, and so is not buried.
            meaning = similar.get(id_, 0.8 * coverage)
            score = _KEYWORD_WEIGHT * lexical + (1 - _KEYWORD_WEIGHT) * meaning
            hits.append(Hit(message, score, coverage))
        return sorted(hits, key=lambda hit: (-round(hit.score, 4), -hit.message.at))[:limit]

    async def understands(self, query: str) -> bool:
        return query.isascii()

    async def _by_keywords(
        self, audience: Audience, query: str, limit: int
    ) -> tuple[dict[str, float], dict[int, float]]:
        wanted = (terms(query) or list(dict.fromkeys(words(query))))[:_MAX_TERMS]
        counts, total = await self._index.frequencies(wanted)
        weights = {stem(term): math.log(2 + total / (1 + count)) for term, count in counts.items()}
        # Very common words cost most of the time and barely move the ranking.
        rare = [term for term in wanted if 0 < counts[term] <= max(_COMMON_COUNT, _COMMON_SHARE * total)]
        return weights, await self._index.by_keywords(audience, rare or wanted, limit)

    async def _by_meaning(self, audience: Audience, query: str, limit: int) -> tuple[bytes | None, dict[int, float]]:
        ready = self._encoder.loader.state is LoadState.READY and await self._index.space() == self._encoder.space
        if not ready or not query.strip():
            return None, {}
        vector = (await self._encoder.encode([query]))[0].tobytes()
        return vector, await self._index.by_vector(audience, vector, limit)


def _coverage(weights: dict[str, float], text: str) -> float:
    present = stems(text) or {stem(word) for word in words(text)}
    return sum(weight for term, weight in weights.items() if term in present) / (sum(weights.values()) or 1)
