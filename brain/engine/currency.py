"""Sorts the statements on a question's matter into current, former and differing, before a model sees any."""

from collections.abc import Sequence
from dataclasses import replace

from brain.core.audience import Audience
from brain.engine.admission import Admission
from brain.engine.notes import Line, Note, Role, Version, asks, sentences
from brain.memory.cues import Era, announces_change
from brain.memory.matters import Likeness, Matter, Statement
from brain.memory.particulars import NAME
from brain.memory.recall import Recall
from brain.memory.terms import stem, stems, terms
from brain.memory.versions import Versions, settle
from brain.models.encoder import Encoder
from brain.models.loading import LoadState
from brain.store.store import Store

_HITS = 30
_MOST_STATEMENTS = 24
_STATEMENT_CHARS = 200
_FORMER_SHOWN = 4


class Currency:
    def __init__(self, store: Store, recall: Recall, encoder: Encoder, admission: Admission) -> None:
        self._directory = store.directory
        self._recall = recall
        self._encoder = encoder
        self._admission = admission

    async def settled(self, audience: Audience, query: str, era: Era, notes: Sequence[Note]) -> list[Note]:
        """`notes` come best first, and the best says what the matter is."""
        note_of = {_statement(line, query): note for note in notes for line in note.lines if not asks(line.message)}
        if not (opening := [statement for statement, note in note_of.items() if note is notes[0]]):
            return list(notes)
        best = max(opening, key=lambda statement: len(stems(statement.text) & stems(query)))
        for statement, line in await self._follow(audience, query, best, [s.message.key for s in note_of]):
            note_of[statement] = Note((line,), await self._directory.room(line.message.channel))
        others = [statement for statement in note_of if statement != best]
        matter = Matter(query, best, await self._likeness(query, [best, *others]))
        versions = settle(matter, best, others)
        if not versions.replaced and not (len(versions.standing) > 1 and notes[0].strong):
            return list(notes)

        def narrowed(statement: Statement) -> Note:
            """Its note, without the other versions that were said in the same thread."""
            theirs = {s.message for s in (*versions.standing, *versions.replaced)} - {statement.message}
            note = note_of[statement]
            lines = tuple(line for line in note.lines if line.message not in theirs)
            return replace(
                note,
                lines=lines,
                fit=notes[0].fit,
                gloss=notes[0].gloss,
                unshown=(*note.unshown, *notes[0].unshown, *theirs),
            )

        chosen = _chosen(
            matter, versions, {s: narrowed(s) for s in (*versions.standing, *versions.replaced)}, query, era
        )
        settled = {note_of[statement] for statement in (best, *versions.standing, *versions.replaced)}
        return chosen + [note for note in notes if note not in settled]

    async def history(self, audience: Audience, statement: Statement) -> Versions:
        """With no question to go by, the matter is all that the statement says but its values."""
        names = statement.values.get(NAME, set())
        subject = " ".join(word for word in statement.terms if stem(word) not in names) or statement.text
        others = [other for other, _ in await self._follow(audience, subject, statement, [statement.message.key])]
        return settle(
            Matter(subject, statement, await self._likeness(subject, [statement, *others])), statement, others
        )

    async def _follow(
        self, audience: Audience, query: str, best: Statement, known: Sequence[object]
    ) -> list[tuple[Statement, Line]]:
        """An update often has more in common with what it updates than with the question."""
        near, found = stems(f"{query} {best.text}"), []
        for hit in await self._recall.search(audience, f"{query} {best.text}", _HITS):
            message = hit.message
            if message.key not in known and not asks(message) and await self._admission.admits(message):
                line = self._admission.line(message, query)
                statement = _statement(line, query)
                if near & stems(statement.text) and (statement.changes or statement.values.keys() & best.values.keys()):
                    found.append((statement, line))
        return found[:_MOST_STATEMENTS]

    async def _likeness(self, query: str, statements: Sequence[Statement]) -> Likeness:
        if self._encoder.loader.state is not LoadState.READY:
            return lambda one, other: 0.0
        said = (word for text in (query, *(s.prose for s in statements)) for word in terms(text)[:24] if word.isascii())
        rows = {word: row for row, word in enumerate(dict.fromkeys(said))}
        vectors = await self._encoder.encode(list(rows))
        return lambda one, other: (
            float(vectors[rows[one]] @ vectors[rows[other]]) if {one, other} <= rows.keys() else 0.0
        )


def _chosen(matter: Matter, versions: Versions, note_of: dict[Statement, Note], query: str, era: Era) -> list[Note]:
    standing, replaced = versions.standing, versions.replaced
    if era is Era.NOW or not replaced:
        if len(standing) > 1:
            return [replace(note_of[statement], role=Role.DIFFERING) for statement in standing]
        return [replace(note_of[standing[0]], role=Role.CURRENT, version=_version(matter, standing[0], replaced))]
    timeline = [*replaced, standing[0]]
    # "Before Tobias" is the statement ahead of the first one that names him.
    named = (i for i in range(1, len(timeline)) if _values(timeline[i]) & _asked(query) - _values(timeline[i - 1]))
    wanted = 0 if era is Era.FIRST else next(named, len(replaced)) - 1
    former = [
        replace(note_of[s], role=Role.FORMER, replaced_at=timeline[i + 1].message.at) for i, s in enumerate(replaced)
    ]
    version = _version(matter, timeline[wanted], [s for i, s in enumerate(timeline) if i != wanted])
    asked_for = replace(former.pop(wanted), version=version)
    return [asked_for, replace(note_of[standing[0]], role=Role.CURRENT), *former[-_FORMER_SHOWN + 1 :]]


def _version(matter: Matter, wanted: Statement, others: Sequence[Statement]) -> Version:
    """An update may name the value that it replaces, so a value belongs to the first statement that gives it."""

    def given(statements: Sequence[Statement]) -> set[str]:
        return {value for statement in statements for value in matter.values_given(statement)}

    earlier = [s for s in others if s.message.at < wanted.message.at]
    own = given([wanted]) - given(earlier) or given([wanted]) - given(earlier[-1:])
    return Version(frozenset(own), frozenset(given(others) - own))


def _statement(line: Line, query: str) -> Statement:
    """In a long text, the sentence on the question, and the next one if that says that something has changed."""
    if len(line.text) <= _STATEMENT_CHARS:
        return Statement(line.text, line.message)
    parts = sentences(line.text)
    at = max(range(len(parts)), key=lambda index: len(stems(parts[index]) & stems(query)))
    return Statement(" ".join([parts[at], *filter(announces_change, parts[at + 1 : at + 2])]), line.message)


def _values(statement: Statement) -> set[str]:
    return set().union(*statement.values.values())


def _asked(query: str) -> set[str]:
    return {stem(word) for word in terms(query)}
