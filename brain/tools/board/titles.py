"""Which titles are the same, and which only alike. Pure."""

import unicodedata
from collections.abc import Mapping
from difflib import SequenceMatcher

from brain.core.text import one_line
from brain.memory.terms import stems

_SPELLED_ALIKE, _WORDS_SHARED = 0.85, 0.6
_MOST_SIMILAR, _MOST_SPELLED_OUT = 3, 50


def title_key(title: str) -> str:
    """Whatever its letter case, spacing and Unicode form, and without what cannot be seen."""
    if title.isascii():
        return one_line(title.lower())
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", title).casefold()).replace("’", "'")
    return one_line("".join(each for each in folded if unicodedata.category(each) != "Cf"))


def same_as(title: str, titles: Mapping[int, str]) -> int | None:
    key = title_key(title)
    return next((number for number, other in titles.items() if title_key(other) == key), None)


def similar_to(title: str, titles: Mapping[int, str]) -> list[int]:
    """The likest first: those with mostly the same words in any order, or a typo apart."""
    key = title_key(title)
    ours, spelling = stems(key), SequenceMatcher(b=key, autojunk=False)
    likeness, near = dict[int, float](), list[tuple[float, int, str]]()
    for number, other in ((number, title_key(other)) for number, other in titles.items()):
        theirs = stems(other)
        if (shared := len(ours & theirs) / (len(ours | theirs) or 1)) >= _WORDS_SHARED:
            likeness[number] = shared
        else:
            spelling.set_seq1(other)
            if spelling.real_quick_ratio() >= _SPELLED_ALIKE and (bound := spelling.quick_ratio()) >= _SPELLED_ALIKE:
                near.append((bound, number, other))
    for _, number, other in sorted(near, reverse=True)[:_MOST_SPELLED_OUT]:
        spelling.set_seq1(other)
        if (ratio := spelling.ratio()) >= _SPELLED_ALIKE:
            likeness[number] = ratio
    return sorted(likeness, key=lambda number: -likeness[number])[:_MOST_SIMILAR]
