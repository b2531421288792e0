"""Which tools a request is about, for when they cannot all be shown."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from brain.memory.terms import stems
from brain.models.encoder import Encoder
from brain.models.loading import LoadState
from brain.tools.action import Action

_I = re.IGNORECASE
_CUES = {
    "slack": re.compile(r"\b(?:post|send|announce|share|tell)\b.*#[\w-]|/archives/|\bsearch (?:in )?#", _I | re.S),
    "schedule": re.compile(r"\b(?:reminders?|remind me (?:to|in|at|on)|schedule an?|recurring|scheduled jobs?)\b", _I),
    "sandbox": re.compile(
        r"\b(?:sandbox|(?:run|use|using|with|in) (?:python|the shell|bash|this (?:script|command)))\b", _I
    ),
    "code": re.compile(r"\bcode mode\b", _I),
}
_QUERY_CHARS = 1000
_MOST_VECTORS = 5000


def calls_for(request: str, group: str, known: Sequence[Action], *, is_app: bool) -> bool:
    """A small model cannot be trusted to open a group, so the request's own words do."""
    request = request[:_QUERY_CHARS]
    if not is_app:
        return group in _CUES and bool(_CUES[group].search(request))
    asked, own = stems(request), _stems_of(group)
    return bool(own and own <= asked) or any(len((_stems_of(action.name) - own) & asked) >= 2 for action in known)


class Relevance:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._vectors: dict[str, np.ndarray] = {}

    async def ranked(self, query: str, actions: Sequence[Action]) -> list[Action]:
        """By the rarer words that they share with the query, and by meaning."""
        asked, texts = stems(query[:_QUERY_CHARS]), [f"{_spaced(a.name)}: {a.description[:300]}" for a in actions]
        shared = [_stems_of(text) & asked for text in texts]
        counts = Counter(word for each in shared for word in each)
        weight = {word: math.log(1 + len(actions) / count) for word, count in counts.items()}
        scores = np.array(
            [
                sum(weight[word] * (2 if word in _stems_of(action.name) else 1) for word in each)
                for action, each in zip(actions, shared, strict=True)
            ],
            float,
        )
        scores = scores / (scores.max(initial=0) or 1) + 2 * await self._similarities(query[:_QUERY_CHARS], texts)
        return [actions[index] for index in np.argsort(-scores, kind="stable")]

    async def _similarities(self, query: str, texts: list[str]) -> np.ndarray:
        if self._encoder.loader.state is not LoadState.READY or not texts:
            return np.zeros(len(texts))
        known = {} if len(self._vectors) > _MOST_VECTORS else self._vectors
        if new := [text for text in dict.fromkeys([query, *texts]) if text not in known]:
            known.update(zip(new, await self._encoder.encode(new), strict=True))
        self._vectors = known
        similarities: np.ndarray = np.stack([known[text] for text in texts]) @ known[query]
        return similarities


def _spaced(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_.-]", " ", name)


@lru_cache(4096)
def _stems_of(text: str) -> frozenset[str]:
    return frozenset(stems(_spaced(text)))
