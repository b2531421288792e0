"""Token counts for models whose tokenizer is on another machine."""

import re

_PIECES = re.compile(r"[a-z]{1,5}|[A-Z][a-z]{1,4}|[A-Z]{1,2}| {2,8}|[^ ]", re.DOTALL)
_LINES_KNOWN = 20_000

# Each step of a turn counts the same lines again. They are known by their hash, so that no text is held.
_known: dict[int, int] = {}


def estimate_tokens(text: str) -> int:
    """Errs high: a token for every five letters, every digit and mark, and most bytes of other scripts."""
    lines = text.split("\n")
    return sum(map(_of_line, lines)) + len(lines) - 1


def _of_line(line: str) -> int:
    if (count := _known.get(hash(line))) is None:
        if len(_known) >= _LINES_KNOWN:
            _known.clear()
        pieces = _PIECES.findall(line)
        count = _known[hash(line)] = sum(1 if p.isascii() else len(p.encode(errors="replace")) - 1 for p in pieces)
    return count
