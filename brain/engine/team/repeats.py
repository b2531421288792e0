"""Whether a reply says what another has said. Pure. One new number or name makes it a different reply."""

import re

from brain.core.citations import without_sources
from brain.memory.particulars import particulars
from brain.memory.terms import stems, words

_READ_CHARS = 4000
_LONG_ENOUGH_TO_REWORD, _SHARED = 8, 0.8
_NEGATION = re.compile(r"\b(?:no|not|never|cannot)\b|n['’]t\b", re.IGNORECASE)
_OPPOSITES = (("on", "off"), ("before", "after"), ("up", "down"), ("over", "under"), ("above", "below"), ("in", "out"))
_NUMBER_OR_NAME = re.compile(r"\d+|\b[A-Z][a-z]+")


def repeats(reply: str, earlier: str) -> bool:
    reply, earlier = (without_sources(text)[:_READ_CHARS] for text in (reply, earlier))
    if not words(reply) or not stems(reply):
        return (words(reply) or reply.split()) == (words(earlier) or earlier.split())
    if _turns_otherwise(reply, earlier):
        return False
    said, before = stems(reply), stems(earlier)
    shared = len(said & before) / len(said | before)
    if said <= before:  # "4" after "3, and next comes 4" is a step further, and no repeat
        return shared > 0.5
    named = {value for values in particulars(reply).values() for value in values}
    known = {value for values in particulars(earlier).values() for value in values}
    only_reworded = named <= known | before and all(word.isascii() and word.isalpha() for word in said - before)
    return len(said) >= _LONG_ENOUGH_TO_REWORD and shared >= _SHARED and only_reworded


def _turns_otherwise(reply: str, earlier: str) -> bool:
    """What the words that carry meaning do not show: a "not", an opposite, or the same things in another order."""
    if len(_NEGATION.findall(reply)) != len(_NEGATION.findall(earlier)):
        return True
    differing = set(words(reply)) ^ set(words(earlier))
    ours, theirs = (list(dict.fromkeys(_NUMBER_OR_NAME.findall(text))) for text in (reply, earlier))
    reordered = [each for each in ours if each in theirs] != [each for each in theirs if each in ours]
    return reordered or any(set(pair) <= differing for pair in _OPPOSITES)
