"""How well each message, its neighbours and its sitting match a query's words."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from brain.store.corpus import Corpus, Mask, Scores
from brain.store.outline import NOBODY, Slots

# What a word is worth to the messages around the one that holds it. An answer seldom repeats its question's words.
TO_NEXT, TO_SECOND_NEXT, TO_EARLIER = 0.8, 0.6, 0.5

_SATURATION, _LENGTH_EFFECT = 1.2, 0.75  # BM25's k1 and b
_NAME_SHARE = 0.3  # below this share of its uses, a word is not taken for a name just because someone goes by it


@dataclass(frozen=True)
class Matches:
    """Each from 0 to 1, for every slot. Rare words count for more."""

    coverage: Scores  # the share of the words that it holds
    nearby: Scores  # the same, with its neighbours' words at a discount, and a small share counting for less still
    sitting: Scores  # its sitting's BM25, scaled so that the best sitting's equals the best `nearby`
    uniqueness: Scores  # one over the number of messages that hold its rarest word
    by_named: Mask  # the query names its author


def match(corpus: Corpus, holders: Mapping[str, Slots]) -> Matches:
    coverage, nearby, by_sitting, uniqueness, scratch = (np.zeros(len(corpus.id), np.float32) for _ in range(5))
    by_named = np.zeros(len(corpus.id), np.bool_)
    total = sum(_rarity(len(slots), corpus.count) for slots in holders.values())
    sittings = int(np.count_nonzero(corpus.readable & (corpus.sitting_size > 0)))

    for term in sorted((term for term in holders if len(holders[term])), key=lambda term: -len(holders[term])):
        slots = holders[term].astype(np.intp)
        weight = _rarity(len(slots), corpus.count) / total
        coverage[slots] += weight
        uniqueness[slots] = 1 / len(slots)
        written = corpus.written_by(term, slots)
        if len(written) >= _NAME_SHARE * len(slots):
            by_named[written] = True
            nearby[slots] += weight
        else:
            _spread(corpus, slots, weight, nearby, scratch)
        firsts, counts = np.unique(corpus.sitting[slots], return_counts=True)
        length = 1 - _LENGTH_EFFECT + _LENGTH_EFFECT * (sittings / corpus.count) * corpus.sitting_size[firsts]
        by_sitting[firsts] += _rarity(len(firsts), sittings) * counts / (counts + _SATURATION * length)

    nearby[NOBODY] = 0
    by_sitting *= nearby.max() / (by_sitting.max() or 1)
    nearby *= np.sqrt(nearby, out=scratch)
    del scratch
    return Matches(coverage, nearby, by_sitting[corpus.sitting], uniqueness, by_named)


def _spread(corpus: Corpus, slots: Slots, weight: float, scores: Scores, scratch: Scores) -> None:
    """Each message gains once, from the holder that gives it most."""
    before, after = corpus.before[slots].astype(np.intp), corpus.after[slots].astype(np.intp)
    reached: list[Slots] = [corpus.before[before], before, corpus.after[after], after, slots]
    for near, worth in zip(reached, (TO_EARLIER, TO_EARLIER, TO_SECOND_NEXT, TO_NEXT, 1), strict=True):
        scratch[near] = weight * worth
    everyone = np.concatenate(reached)
    scores[everyone] += scratch[everyone]


def _rarity(holders: int, among: int) -> float:
    return math.log(1 + (among - holders + 0.5) / (holders + 0.5))
