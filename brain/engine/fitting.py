"""How well each note answers a question."""

from collections.abc import Sequence
from dataclasses import replace

from brain.core.language import ENGLISH, common_words, language_of
from brain.core.text import UNSPACED
from brain.engine.notes import Line, Note, heading_of, sentences
from brain.memory.fit import word_matches
from brain.memory.recall import Recall
from brain.memory.terms import stem, stems, terms
from brain.models.encoder import Encoder
from brain.models.loading import LoadState

_SENTENCES_A_PASSAGE = 3


class Fitting:
    def __init__(self, recall: Recall, encoder: Encoder) -> None:
        self._recall = recall
        self._encoder = encoder

    async def fitted(self, query: str, notes: Sequence[Note]) -> list[Note]:
        fits = [_share_of_words(query, _whole(note)) for note in notes]
        if notes and self._encoder.loader.state is LoadState.READY:
            if language_of(query) == ENGLISH and await self._recall.understands(query):
                matches = await word_matches(self._encoder, query, [_whole(note) for note in notes])
                nearness = zip(notes, await self._similarities(query, notes), matches, strict=True)
                fits = [(near + match) / 2 * _substance(query, note) for note, near, match in nearness]
            elif await self._recall.is_multilingual():
                fits = [
                    max(near, share) for near, share in zip(await self._similarities(query, notes), fits, strict=True)
                ]
        return [replace(note, fit=fit) for note, fit in zip(notes, fits, strict=True)]

    async def _similarities(self, query: str, notes: Sequence[Note]) -> list[float]:
        """Not by the index's vectors: those drown the relevant part of a long message, and may not be made yet."""
        parts = [[part for line in note.lines for part in _parts(line, query)] for note in notes]
        vectors = await self._encoder.encode([query, *(part for each in parts for part in each)])
        similarities = iter((vectors[1:] @ vectors[0]).tolist())
        return [max(next(similarities) for _ in each) for each in parts]


def _whole(note: Note) -> str:
    return " ".join(f"{line.message.author} {line.message.place or ''} {line.text}" for line in note.lines)


def _parts(line: Line, query: str) -> list[str]:
    if not line.message.in_file:
        return [line.text]
    nearest = sorted(sentences(line.text), key=lambda sentence: -len(stems(sentence) & stems(query)))
    place = heading_of(line.message)
    return [f"{place}: {part}".removeprefix(": ") for part in (line.text, *nearest[:_SENTENCES_A_PASSAGE])]


def _share_of_words(query: str, text: str) -> float:
    """Single characters count too where there are no spaces, since a pair may straddle two words."""
    common = common_words(language_of(query))
    wanted = {stem(term) for term in terms(query) if term not in common}
    letters = set(UNSPACED.findall("".join(terms(query))))
    share = len(wanted & stems(text)) / (len(wanted) or 1)
    return (share + len(letters & set(text)) / len(letters)) / 2 if letters and share else share


def _substance(query: str, note: Note) -> float:
    """A word or two is near any question that shares one, and seldom answers it."""
    said = stems(" ".join(line.text for line in note.lines))
    return 0.85 if len(said) < 3 and not (said & stems(query) and said - stems(query)) else 1.0
