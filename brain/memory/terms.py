"""The words of a text that carry its meaning."""

import re
import unicodedata
from collections.abc import Callable

from brain.core.text import UNSPACED
from brain.memory.unspaced import THAI_MARKS, pairs, telling_pairs

_WORD = re.compile(r"[^\W_]+")
_RUN_OR_WORD = re.compile(rf"({UNSPACED.pattern}+)|((?:(?!{UNSPACED.pattern})[^\W_])+)")
_SUFFIX = re.compile(r"(?:ation|ership|ment|ing|er|ie|ied|ed|ly|e|y)$")

STOPWORDS = frozenset(
    """a about above after again all also am an and any anybody anyone anything are aren as at be because been before
    being below between both but by can cannot could couldn d did didn do does doesn doing don down during each else
    for from further get gets got had has hasn have haven having he hello her here hers hey hi him his how i if in
    into is isn it its itself just know knows ll m many may me might more most much must my no nor not now of off ok
    okay on once only or other our ours out over please re really remind s same shall she should shouldn so some
    somebody someone something such t tell than thanks that the their theirs them then there these they this those
    through to too under until up us ve very was wasn we were weren what whats when where whether which while who
    whom whose why will with won would wouldn you your yours""".split()  # noqa: SIM905
)


def words(text: str) -> list[str]:
    """In a script that has no spaces, each pair of characters counts as a word."""
    return _split(text, pairs)


def terms(text: str) -> list[str]:
    """Each once, in order."""
    return list(dict.fromkeys(word for word in _split(text, telling_pairs) if word not in STOPWORDS))


def stem(word: str) -> str:
    """Rough, and only for comparing two texts; the keyword index has a real stemmer."""
    if len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us")):
        word = word[:-1]
    short = _SUFFIX.sub("", word)
    if len(short) < 3:
        return word
    return short[:-1] if len(short) > 3 and short[-1] == short[-2] and short[-1].isalpha() else short


def stems(text: str) -> set[str]:
    return {stem(term) for term in terms(text)}


def _split(text: str, cut: Callable[[str], list[str]]) -> list[str]:
    if text.isascii():
        return _WORD.findall(text.lower())
    text = THAI_MARKS.sub("", unicodedata.normalize("NFKC", text)).lower()
    return [part for run, word in _RUN_OR_WORD.findall(text) for part in (cut(run) if run else [word])]
