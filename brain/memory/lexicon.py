"""The vectors of single words. The same words come up again and again, so the latest are kept."""

from collections.abc import Iterable
from weakref import WeakKeyDictionary

from brain.models.encoder import Encoder, Vectors

_MOST_WORDS = 10_000

_kept: WeakKeyDictionary[Encoder, dict[str, Vectors]] = WeakKeyDictionary()


async def word_vectors(encoder: Encoder, words: Iterable[str]) -> dict[str, Vectors]:
    kept, wanted = _kept.setdefault(encoder, {}), dict.fromkeys(words)
    found = {word: kept.pop(word) for word in wanted if word in kept}
    kept |= found
    if missing := [word for word in wanted if word not in found]:
        found |= {word: vector.copy() for word, vector in zip(missing, await encoder.encode(missing), strict=True)}
        kept |= found
    for word in list(kept)[: max(0, len(kept) - _MOST_WORDS)]:
        del kept[word]
    return found
