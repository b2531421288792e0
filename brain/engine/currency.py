"""Sorts the statements on a question's matter into current, former and differing, before a model sees any."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import replace

from brain.core.audience import Audience, only
from brain.core.language import ENGLISH, language_of
from brain.core.values import Message, MessageKey
from brain.engine.admission import Admission
from brain.engine.notes import CLOSE_FIT, NEAR_BEST, Line, Note, asks, distinct, sentences
from brain.engine.timeline import notes_for
from brain.memory.cues import Era, announces_change, without_era
from brain.memory.lexicon import word_vectors
from brain.memory.matters import LEAST_SIMILARITY, Matter
from brain.memory.particulars import NAME
from brain.memory.recall import Recall
from brain.memory.statements import Statement
from brain.memory.terms import stem, stems, terms
from brain.memory.versions import Versions, settle
from brain.models.encoder import Encoder, Vectors
from brain.models.loading import LoadState
from brain.store.store import Store

_HITS = 30
_MOST_STATEMENTS = 32
_STATEMENT_CHARS = 120
_REPLIES = 30
_BARE_ANSWER_TERMS = 3
_LOOKED_INTO = 3
_RESTATED = 0.06  # what people state more than once is likelier to be the answer than chatter with the same words


class Currency:
    def __init__(self, store: Store, recall: Recall, encoder: Encoder, admission: Admission) -> None:
        self._directory = store.directory
        self._messages = store.messages
        self._recall = recall
        self._encoder = encoder
        self._admission = admission

    async def settled(self, audience: Audience, query: str, era: Era, notes: Sequence[Note]) -> list[Note]:
        """`notes` come best first. Each that may be shown gives way to the version that is asked for."""
        waiting = list(notes)
        done: list[list[Note]] = []
        for _ in range(_LOOKED_INTO):
            if not waiting or waiting[0].fit < max(CLOSE_FIT, NEAR_BEST * notes[0].fit):
                break
            chosen, accounted_for = await self._versions_of(audience, query, era, waiting, leading=not done)
            done = [*(each for each in done if each[0].version or accounted_for.isdisjoint(each[0].read)), chosen]
            waiting = [note for note in waiting[1:] if accounted_for.isdisjoint(line.message for line in note.lines)]
        best_first = sorted(done, key=lambda chosen: -chosen[0].fit)
        return distinct([note for chosen in best_first for note in chosen] + waiting)

    async def _versions_of(
        self, audience: Audience, query: str, era: Era, notes: Sequence[Note], *, leading: bool
    ) -> tuple[list[Note], set[Message]]:
        """What is shown in place of the first note, and the messages that this accounts for."""
        first, subject = notes[0], query if era is Era.NOW else without_era(query)
        note_of = {statement: note for note in reversed(notes) for statement in _statements(note, subject)}
        if not (opening := [statement for statement, note in note_of.items() if note is first]):
            return [first], set()
        best = max(opening, key=lambda statement: len(stems(statement.text) & stems(subject)))
        for statement, line in await self._follow(audience, subject, best, [s.message.key for s in note_of]):
            note_of[statement] = Note((line,), await self._directory.room(line.message.channel))
        matter, versions = await self._settle(subject, best, [s for s in note_of if s != best], era)
        if not (leading and first.strong):  # only the best answer is worth calling a conflict
            versions = replace(versions, standing=versions.standing[:1])
        if len(group := [*versions.standing, *versions.replaced]) == 1:
            return [first], set()
        messages = {statement.message for statement in group}
        narrowed = {
            statement: replace(
                note,
                lines=tuple(line for line in note.lines if line.message not in others),
                fit=first.fit + _RESTATED,
                gloss=first.gloss
                or ("" if stems(statement.text) & stems(subject) else f"On {' '.join(terms(subject))}:"),
                unshown=tuple(dict.fromkeys([*note.unshown, *first.unshown, *others])),
            )
            for statement in group
            for note, others in [(note_of[statement], messages - {statement.message})]
        }
        return notes_for(matter, versions, narrowed, query, era), messages

    async def history(self, audience: Audience, statement: Statement) -> Versions:
        """With no question to go by, the matter is all that the statement says but its values."""
        names = statement.values.get(NAME, set())
        subject = " ".join(word for word in statement.terms if stem(word) not in names) or statement.text
        others = [other for other, _ in await self._follow(audience, subject, statement, [statement.message.key])]
        return (await self._settle(subject, statement, others, Era.BEFORE))[1]

    async def is_current(self, audience: Audience, statement: Statement) -> bool:
        return statement not in (await self.history(audience, statement)).replaced

    async def _follow(
        self, audience: Audience, query: str, best: Statement, known: Sequence[MessageKey]
    ) -> list[tuple[Statement, Line]]:
        """An update often has more in common with what it updates than with the question."""
        said, both, found = best.message, f"{query} {best.text}", []
        after = [] if said.in_file else await self._messages.after(audience, said, limit=_REPLIES, in_thread=True)
        after += await self._messages.after(audience, said, limit=2, in_thread=False)
        hits = await self._recall.search(audience, both, _HITS)
        hits += await self._recall.search(only(said.channel), best.text, _HITS)
        for message in dict.fromkeys([*after, *(hit.message for hit in hits)]):
            if message.key not in known and not asks(message) and await self._admission.admits(message):
                line = self._admission.line(message, query)
                statement = _statement(line, query)
                if statement.changes or len(stems(both) & stems(statement.text)) > (not statement.values):
                    found.append((statement, line))
        return sorted(found, key=lambda pair: not pair[0].changes)[:_MOST_STATEMENTS]

    async def _settle(
        self, query: str, best: Statement, others: Sequence[Statement], era: Era
    ) -> tuple[Matter, Versions]:
        similar = {other: best.overlap(other) for other in others}
        vectors: dict[str, Vectors] = {}
        if others and self._encoder.loader.state is LoadState.READY and await self._recall.understands(best.text):
            texts = [query, best.text, *(other.text for other in others)]
            vectors = dict(zip(texts, await self._encoder.encode(texts), strict=True))
            nearness = {other: float(vectors[other.text] @ vectors[best.text]) for other in others}
            similar = {
                other: max(near, similar[other])
                for other, near in nearness.items()
                if near >= LEAST_SIMILARITY or (other.changes and other.message.channel == best.message.channel)
            }
            said = (word for text in (query, *(s.text for s in (best, *similar))) for word in terms(text)[:24])
            vectors |= await word_vectors(self._encoder, filter(str.isascii, said))

        def likeness(one: str, other: str) -> float:
            return float(vectors[one] @ vectors[other]) if one in vectors and other in vectors else 0.0

        encoded = bool(vectors) and language_of(best.text) == ENGLISH
        matter = Matter(query, best, likeness, of_the_past=era is not Era.NOW, encoded=encoded)
        return matter, await asyncio.to_thread(settle, matter, similar)


def _statements(note: Note, query: str) -> Iterator[Statement]:
    """A bare answer takes its subject from the question before it."""
    asked = ""
    for line in note.lines:
        if asks(line.message):
            asked = " ".join(terms(line.text)[:8])
        elif asked and len(terms(line.text)) <= _BARE_ANSWER_TERMS and not stems(line.text) & stems(query):
            yield Statement(f"{asked} is {line.text}", line.message)
        else:
            yield _statement(line, query)


def _statement(line: Line, query: str) -> Statement:
    """In a longer text, the sentence on the question, with the next one if that says that something has changed."""
    if len(line.text) <= _STATEMENT_CHARS:
        return Statement(line.text, line.message, line.distilled)
    parts = sentences(line.text)
    at = max(range(len(parts)), key=lambda index: len(stems(parts[index]) & stems(query)))
    return Statement(" ".join([parts[at], *filter(announces_change, parts[at + 1 : at + 2])]), line.message)
