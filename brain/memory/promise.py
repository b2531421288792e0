"""Cheap signals of whether a message holds a durable fact, and of what kind. Pure."""

import re

from brain.core.language import ENGLISH, language_of
from brain.core.values import FactKind, Message
from brain.memory.cues import announces_change, is_passing
from brain.memory.particulars import NAME, particulars
from brain.memory.relations import Tie, relations_in

WORTH_A_CALL = 1.0

_I = re.IGNORECASE
_SHORTEST, _LONGEST = 12, 2000
_DECIDING = re.compile(
    r"\b(?:decided|decision|agreed|settled|chose|picked|approved|confirmed"
    r"|go(?:ing)? with|let'?s (?:go|do|use|make|keep)"
    r"|we(?:'ll| will|'re going to| are going to)|from now on|going forward|it is(?=\W*$))\b|决定|決定|同意|ことにし",
    _I,
)
_PREFERRING = re.compile(
    r"\b(?:prefers?|i'?d rather|i (?:don'?t |do not )?(?:like|eat|work)|call me|allergic)\b|喜欢|好き", _I
)
_STANDING = re.compile(
    r"\b(?:policy|rule|always|never|every|must|required?|deadline|budget|limit|contract|vendor|owner|responsible"
    r"|lives? (?:in|at)|(?:is|are) (?:kept|stored|hosted|called|due)|go(?:es)? out)\b|负责|担当|每|毎",
    _I,
)
_OURS = re.compile(r"\b(?:we|our|team|project|fyi|heads up|reminder|announcement)\b|我们|チーム", _I)
_UNSURE = re.compile(r"\b(?:maybe|perhaps|might|i think|i guess|not sure|probably|what if|wonder|lol|haha)\b", _I)


def promise_of(message: Message) -> float:
    """0 if it is not worth a model call. Among equals the newer scores higher."""
    text = message.text
    if (
        not _SHORTEST <= len(text) <= _LONGEST
        or text.rstrip().endswith(("?", "？"))
        or "```" in text
        or is_passing(text)
    ):
        return 0.0
    signals = (
        (1.0, _DECIDING.search(text)),
        (1.5, any(relations_in(text, message))),
        (1.0, _PREFERRING.search(text)),
        (0.6, _STANDING.search(text)),
        (0.4, _OURS.search(text)),
        (0.4, announces_change(text)),
        (-1.0, _UNSURE.search(text)),
    )
    score = sum(weight for weight, present in signals if present)
    if language_of(text) != ENGLISH:
        score += 0.6  # the cues above miss most of what it says
    if score >= WORTH_A_CALL - 0.4 and particulars(text).keys() - {NAME}:
        score += 0.4
    return score + message.at / 1e11 if score >= WORTH_A_CALL else 0.0


def kind_of(text: str, message: Message) -> FactKind:
    if any(relation.tie in (Tie.OWNS, Tie.REPORTS_TO) for relation in relations_in(text, message)):
        return FactKind.OWNER
    if _PREFERRING.search(text):
        return FactKind.PREFERENCE
    return (
        FactKind.DECISION if _DECIDING.search(f"{text} {message.text}") or announces_change(text) else FactKind.CONTEXT
    )
