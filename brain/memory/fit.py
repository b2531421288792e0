"""Whether a text speaks to every part of a question, or only shares its subject.

A sentence vector rates "how long do we keep backups" close to "how long do we keep audit trails". Matching
word against word shows that nothing in the one stands for "audit".
"""

from collections.abc import Sequence

import numpy as np

from brain.memory.lexicon import word_vectors
from brain.memory.terms import stem, stems, terms
from brain.models.encoder import Encoder

_MAX_TERMS = 80


async def word_matches(encoder: Encoder, question: str, texts: Sequence[str]) -> list[float]:
    """For each text, 0 to 1: how well its words stand for the question's, the telling ones counting most."""
    asked, offered = terms(question)[:_MAX_TERMS], [terms(text)[:_MAX_TERMS] for text in texts]
    if not asked or not texts:
        return [0.0] * len(texts)
    vectors = await word_vectors(encoder, [*asked, *(word for words in offered for word in words)])
    asked_vectors = np.array([vectors[word] for word in asked])
    weights = np.maximum(asked_vectors @ (await encoder.encode([question]))[0], 0.01) ** 2
    matches = []
    for text, words in zip(texts, offered, strict=True):
        theirs = np.array([vectors[word] for word in words]).reshape(len(words), asked_vectors.shape[1])
        nearest = (asked_vectors @ theirs.T).max(axis=1, initial=0)
        present = stems(text)
        nearest[[stem(word) in present for word in asked]] = 1
        matches.append(float(nearest @ weights / weights.sum()))
    return matches
