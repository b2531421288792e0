"""Which tools a request is about, for when they cannot all be shown."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from brain.core.language import ENGLISH, language_of
from brain.memory.terms import stems
from brain.models.chat import Tool
from brain.models.encoder import Encoder
from brain.models.loading import LoadState
from brain.tools.action import Action

_I = re.IGNORECASE
_TEAM_CUES = {
    "hand_over": re.compile(r"^(?:please )?(?:hand|pass) (?:it|this|that) (?:over|on|to)\b", _I),
    "message_agent": re.compile(r"^(?:please )?(?:ask|message|tell) @?\w+ (?:in private|privately)\b", _I),
    "keep_note": re.compile(r"^(?:please )?(?:keep a note|note to self)\b", _I),
}
_CUES = {
    "slack": re.compile(r"\b(?:post|send|announce|share|tell)\b.*#[\w-]|/archives/|\bsearch (?:in )?#", _I | re.S),
    "schedule": re.compile(r"\b(?:reminders?|remind me (?:to|in|at|on)|schedule an?|recurring|scheduled jobs?)\b", _I),
    "sandbox": re.compile(
        r"\b(?:sandbox|(?:run|use|using|with|in) (?:python|the shell|bash|this (?:script|command)))\b", _I
    ),
    "team": re.compile("|".join(cue.pattern for cue in _TEAM_CUES.values()), _I),
    "code": re.compile(r"\bcode mode\b", _I),
}
_DICTATED_POST = re.compile(
    r"(?:please |can you |could you )*(?:post|announce) "
    r"""(?:["“][^"“”]+["”] (?:in|to) #[\w-]+[.!?]?$|(?:this )?(?:in|to) #[\w-]+(?::| that) \S)""",
    _I,
)
_ASKED_CARD = re.compile(
    r"(?:.*[,.;!]\s+(?:so )?)?(?:please |can you |could you )*(?:add|make|create|open) a (?:new )?card "
    r"(?:(?:for|about|of) (?:it|this|that)\W*$|to track |(?:to|on) the board )",
    _I | re.S,
)
_QUERY_CHARS = 1000
_MOST_VECTORS = 5000
_ON_THE_SUBJECT, _LEAN_SLOPE, _LEAN_BOUNDS = 0.2, 30, (-6, 4)  # chosen on `bench.bfcl --skip 100`


def calls_for(request: str, group: str, known: Sequence[Action], *, is_app: bool) -> bool:
    """A small model cannot be trusted to open a group, so the request's own words do."""
    request = request[:_QUERY_CHARS]
    if not is_app:
        return group in _CUES and bool(_CUES[group].search(request))
    asked, own = stems(request), _stems_of(group)
    return bool(own and own <= asked) or any(len((_stems_of(action.name) - own) & asked) >= 2 for action in known)


def only_tool_for(request: str) -> str | None:
    """Where a request gives all that one call needs. Shown other tools too, a small model wanders off to them."""
    cues = {"post_message": _DICTATED_POST, "add_card": _ASKED_CARD, **_TEAM_CUES}
    return next((tool for tool, cue in cues.items() if cue.match(request[:_QUERY_CHARS].strip())), None)


class Relevance:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._vectors: dict[str, np.ndarray] = {}

    async def ranked(self, query: str, actions: Sequence[Action]) -> list[Action]:
        """By the rarer words that they share with the query, and by meaning."""
        asked, texts = stems(query[:_QUERY_CHARS]), [_described(action.tool) for action in actions]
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

    async def lean(self, request: str, tools: Sequence[Tool]) -> float:
        """Towards a call. The encoder tells whether any tool is on the subject far better than a 1.7B model does."""
        if not tools or self._encoder.loader.state is not LoadState.READY or language_of(request) != ENGLISH:
            return 0.0
        nearest = (await self._similarities(request[:_QUERY_CHARS], list(map(_described, tools)))).max()
        return float(np.clip(_LEAN_SLOPE * (nearest - _ON_THE_SUBJECT), *_LEAN_BOUNDS))

    async def _similarities(self, query: str, texts: list[str]) -> np.ndarray:
        if self._encoder.loader.state is not LoadState.READY or not texts:
            return np.zeros(len(texts))
        known = {} if len(self._vectors) > _MOST_VECTORS else self._vectors
        if new := [text for text in dict.fromkeys([query, *texts]) if text not in known]:
            known.update(zip(new, await self._encoder.encode(new), strict=True))
        self._vectors = known
        similarities: np.ndarray = np.stack([known[text] for text in texts]) @ known[query]
        return similarities


def _described(tool: Tool) -> str:
    return f"{_spaced(tool.name)}: {tool.description[:300]}"


def _spaced(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_.-]", " ", name)


@lru_cache(4096)
def _stems_of(text: str) -> frozenset[str]:
    return frozenset(stems(_spaced(text)))
