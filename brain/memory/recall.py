"""Hybrid search: reads a query, and has the messages that its audience may read ranked against it."""

import re
from dataclasses import dataclass, replace

from brain.core.audience import Audience
from brain.core.clock import Clock, SystemClock
from brain.core.text import UNSPACED
from brain.core.values import Message
from brain.memory.dates import period_in
from brain.memory.probe import Aptitude, probe
from brain.memory.ranking import Meaning, Sought, rank
from brain.memory.terms import terms, words
from brain.models.encoder import Encoder
from brain.models.loading import LoadState
from brain.store.corpus import Corpus
from brain.store.store import Store

MAX_HITS = 1000

_MAX_TERMS = 32
_MAX_QUERY_CHARS = 4000
_MAIN_SPEAKER_SHARE = 0.2


@dataclass(frozen=True)
class Hit:
    message: Message
    score: float
    coverage: float  # the share of the query's words that it holds, rare ones counting for more


class Recall:
    def __init__(self, store: Store, encoder: Encoder, clock: Clock | None = None) -> None:
        self._index = store.index
        self._encoder = encoder
        self._clock = clock or SystemClock()
        self._aptitude: Aptitude | None = None

    async def search(self, audience: Audience, query: str, limit: int = 10) -> list[Hit]:
        """Keywords alone serve while the encoder is not loaded, cannot read the query, or did not make the vectors."""
        query = query.strip()[:_MAX_QUERY_CHARS]
        wanted = (terms(query) or list(dict.fromkeys(words(query))))[:_MAX_TERMS]
        sought = Sought(wanted, period_in(query, self._clock.now()), await self._meaning(audience, query, wanted))

        def find(corpus: Corpus) -> list[Hit]:
            comparable = corpus.space() == self._encoder.space
            ranked = rank(corpus, sought if comparable else replace(sought, meaning=None), limit)
            return list(map(Hit, corpus.messages(ranked.slots), ranked.scores.tolist(), ranked.coverage.tolist()))

        return await self._index.study(audience, find) if limit > 0 else []

    async def understands(self, query: str) -> bool:
        """Whether the encoder's similarities mean anything in this script. For CJK, False until it has loaded."""
        if not UNSPACED.search(query):
            return True
        return self._encoder.loader.state is LoadState.READY and (await self._probed()).understands(query)

    async def is_multilingual(self) -> bool:
        """Whether the encoder tells foreign texts apart. An English one finds them all alike."""
        return await self.understands("会议")

    async def _probed(self) -> Aptitude:
        self._aptitude = self._aptitude or await probe(self._encoder)
        return self._aptitude

    async def _meaning(self, audience: Audience, query: str, wanted: list[str]) -> Meaning | None:
        if not query or self._encoder.loader.state is not LoadState.READY or not await self.understands(query):
            return None
        speakers = await self._index.study(audience, lambda corpus: _main_speakers(corpus, wanted))
        if 0 < len(speakers) < len(wanted):
            query = _in_first_person(query, speakers)
        return Meaning((await self._encoder.encode([query]))[0].tobytes(), (await self._probed()).floor)


def _main_speakers(corpus: Corpus, names: list[str]) -> list[str]:
    return [name for name in names if corpus.share_written_by(name) > _MAIN_SPEAKER_SHARE]


def _in_first_person(query: str, names: list[str]) -> str:
    """Among a few people a name draws the vector to every greeting, while its bearer says "I"."""
    name = f"(?:{'|'.join(map(re.escape, names))})"
    return re.sub(rf"\b{name}(?: {name})*\b(['’]s)?", lambda found: "my" if found[1] else "I", query, flags=re.I)
