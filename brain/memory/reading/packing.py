"""Packs lines into passages, breaking only where it must and at the best place that there is."""

import re
from collections.abc import Iterator

USUAL_CHARS = 700
MOST_CHARS = 900
_TOO_SHORT_ALONE = 200

_SENTENCE_END = re.compile(
    r"[。！？｡][」』）”’]{0,3}\s?"
    r"|(?<!\b[A-Z])(?<!\b[DM]r)(?<!\bMs)(?<!\bMrs)[.!?…؟।][\"'”’)\]]{0,3}\s(?![a-z])"
)
_CLAUSE_END = re.compile(r"[.;:,]\s|[；，、]")
_WORD_END = re.compile(r"\s")


def pack(text: str) -> Iterator[str]:
    passage = ""
    for line in filter(None, map(str.rstrip, text.split("\n"))):
        for piece in _pieces(f"\n{line}", (_SENTENCE_END, _CLAUSE_END, _WORD_END)):
            room = MOST_CHARS if len(passage) < _TOO_SHORT_ALONE else USUAL_CHARS
            if len(passage) + len(piece) > room:
                if passage.strip():
                    yield passage.strip()
                passage = ""
            passage += piece
    if passage.strip():
        yield passage.strip()


def _pieces(text: str, breaks: tuple[re.Pattern[str], ...]) -> Iterator[str]:
    """Joined, they are the text again."""
    if len(text) <= MOST_CHARS:
        yield text
    elif not breaks:
        yield from (text[start : start + USUAL_CHARS] for start in range(0, len(text), USUAL_CHARS))
    else:
        start = 0
        for found in breaks[0].finditer(text):
            yield from _pieces(text[start : found.end()], breaks[1:])
            start = found.end()
        yield from _pieces(text[start:], breaks[1:])
