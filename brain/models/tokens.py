"""Token counts for models whose tokenizer is on another machine."""

import re

_PIECES = re.compile(r"[a-z]{1,5}|[A-Z][a-z]{1,4}|[A-Z]{1,2}| {2,8}|[^ ]", re.DOTALL)


def estimate_tokens(text: str) -> int:
    """Errs high: a token for every five letters, every digit and mark, and most bytes of other scripts."""
    return sum(1 if piece.isascii() else len(piece.encode(errors="replace")) - 1 for piece in _PIECES.findall(text))
