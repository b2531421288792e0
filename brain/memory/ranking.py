"""A message's score: a weighted sum of what its words, its meaning, its surroundings, its author and its date say.

Every message is scored roughly, from what is in memory. Only the best of them have their stored vectors read.
"""

from dataclasses import dataclass

import numpy as np

from brain.core.clock import DAY
from brain.memory.dates import Period
from brain.memory.keywords import Matches, match
from brain.memory.terms import terms
from brain.store.corpus import Corpus, Mask, Scores, best
from brain.store.outline import NOBODY, Slots
from brain.store.vectors import blocks


@dataclass(frozen=True)
class Weights:
    """Round numbers, set by hand. `bench.recall` measures them."""

    nearby_words: float = 5
    unique_word: float = 1.5
    sitting_words: float = 1
    meaning: float = 5
    question_meaning: float = 3  # of the question that it follows
    sitting_meaning: float = 3  # of its sitting's nearest message
    author: float = 1
    in_period: float = 2
    near_period: float = 2
    substance: float = 1
    asking: float = -0.5


WEIGHTS = Weights()

SHORTLISTED = 400  # at least these are scored in full; among more messages, more come close by chance
_SHORTLISTED_BY_ROOT = 2.5
_LEADING = 150  # and so are the neighbours of the best of them
_SCALE = 15  # brings a very good match to about 1
_TOLD_WITHIN = 7 * DAY  # people speak of a thing for some days after it
_FULL_LENGTH = 200
_UNEMBEDDED_LIKENESS = 0.8  # a message too new to have a vector is judged on its words, and so is not buried


@dataclass(frozen=True)
class Meaning:
    vector: bytes
    floor: float  # the similarity of unrelated texts


@dataclass(frozen=True)
class Sought:
    terms: list[str]
    period: Period | None
    meaning: Meaning | None


@dataclass(frozen=True)
class Ranked:
    slots: Slots
    scores: Scores
    coverage: Scores


def rank(corpus: Corpus, sought: Sought, limit: int, weights: Weights = WEIGHTS) -> Ranked:
    """The best first. With no meaning to go by, only messages that hold one of the words."""
    holders = {term: corpus.holding(term) for term in sought.terms}
    matches = match(corpus, holders)
    scores, coverage = _without_meaning(corpus, matches, weights), matches.coverage
    del matches  # each column is 4 MB in a million messages, so they are worked on in place and let go early
    if sought.period:
        scores += _for_period(corpus, sought.period, holders, weights)

    if sought.meaning:
        likeness = _Likeness(corpus, sought.meaning, coverage)
        eligible = corpus.readable & (corpus.has_vector | (coverage > 0))
        slots, final = _with_meaning(corpus, scores, likeness, eligible, limit, weights)
    else:
        slots = best(scores, coverage > 0, limit)
        final = scores[slots]
    order = np.lexsort((-corpus.at[slots], -final.round(3)))[:limit]
    return Ranked(slots[order], final[order].round(3) / np.float32(_SCALE), coverage[slots[order]].round(4))


def _without_meaning(corpus: Corpus, matches: Matches, weights: Weights) -> Scores:
    scores = matches.nearby
    for part in blocks(len(scores)):
        scores[part] *= weights.nearby_words
        substance = np.sqrt(np.minimum(corpus.length[part], _FULL_LENGTH, dtype=np.float32) / _FULL_LENGTH)
        for weight, signal in (
            (weights.unique_word, matches.uniqueness[part]),
            (weights.sitting_words, matches.sitting[part]),
            (weights.author, matches.by_named[part]),
            (weights.substance, substance),
            (weights.asking, corpus.asks[part]),
        ):
            scores[part] += np.float32(weight) * signal
    return scores


def _for_period(corpus: Corpus, period: Period, holders: dict[str, Slots], weights: Weights) -> Scores:
    """A message that names the date counts as much as one that was written on it."""
    named = [holders[term] for term in terms(period.wording) if term in holders]
    within = np.zeros(len(corpus.id), np.bool_)
    if named:
        within = np.bincount(np.concatenate(named), minlength=len(corpus.id)) == len(named)
    near = within.copy()
    for start, end in period.spans:
        within |= (corpus.at >= start) & (corpus.at < end)
        near |= (corpus.at >= start - DAY) & (corpus.at < end + _TOLD_WITHIN)
    return weights.in_period * within.astype(np.float32) + weights.near_period * near.astype(np.float32)


class _Likeness:
    """Each message's similarity to the query: rough at first, and true once it has been asked for."""

    def __init__(self, corpus: Corpus, meaning: Meaning, coverage: Scores) -> None:
        self._corpus, self._meaning = corpus, meaning
        self._is_rough = corpus.has_vector.copy()
        self.rough = self._above_floor(corpus.rough_similarities(meaning.vector))
        unembedded = np.flatnonzero(~corpus.has_vector)
        self.rough[unembedded] = _UNEMBEDDED_LIKENESS * coverage[unembedded]

    def of(self, slots: Slots) -> Scores:
        unread = np.unique(slots[self._is_rough[slots]])
        self.rough[unread] = self._above_floor(self._corpus.similarities(unread, self._meaning.vector))
        self._is_rough[unread] = False
        return self.rough[slots]

    def _above_floor(self, similarities: Scores) -> Scores:
        similarities -= self._meaning.floor
        similarities /= 1 - self._meaning.floor
        return similarities


def _with_meaning(
    corpus: Corpus, scores: Scores, likeness: _Likeness, eligible: Mask, limit: int, weights: Weights
) -> tuple[Slots, Scores]:
    alone = weights.meaning + weights.sitting_meaning
    wanted = max(SHORTLISTED, 2 * limit, int(_SHORTLISTED_BY_ROOT * corpus.count**0.5))
    rough = np.empty_like(scores)
    for part in blocks(len(scores)):
        as_answer = likeness.rough.take(corpus.before[part]) * corpus.asks.take(corpus.before[part])
        rough[part] = scores[part] + alone * likeness.rough[part] + weights.question_meaning * as_answer
    slots = best(rough, eligible, wanted)
    leading = slots[np.argsort(-(scores[slots] + alone * likeness.of(slots)))[:_LEADING]]
    before, after = corpus.before[leading], corpus.after[leading]
    slots = np.unique(np.concatenate([slots, before, after, corpus.after[after]]))
    slots = slots[eligible[slots]]

    questions = np.where(corpus.asks[corpus.before[slots]], corpus.before[slots], NOBODY)
    own, question = likeness.of(np.concatenate([slots, questions])).reshape(2, -1)
    _, sitting = np.unique(corpus.sitting[slots], return_inverse=True)
    nearest = np.zeros(len(slots), np.float32)
    np.maximum.at(nearest, sitting, own)
    return slots, (
        scores[slots]
        + weights.meaning * own
        + weights.question_meaning * question
        + weights.sitting_meaning * nearest[sitting]
    )
