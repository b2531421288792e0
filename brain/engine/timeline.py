"""Which of a matter's versions a question asks for, and what the model is shown of the others. Pure."""

from collections.abc import Sequence
from dataclasses import replace

from brain.engine.notes import Note, Role, Version
from brain.memory.cues import Era
from brain.memory.matters import Matter
from brain.memory.statements import Statement
from brain.memory.terms import stems
from brain.memory.versions import Versions

_FORMER_SHOWN = 4


def notes_for(matter: Matter, versions: Versions, note_of: dict[Statement, Note], query: str, era: Era) -> list[Note]:
    standing, replaced = versions.standing, versions.replaced
    if era is Era.NOW or not replaced:
        if len(standing) > 1:
            return [replace(note_of[statement], role=Role.DIFFERING) for statement in standing]
        version = replace(_version(matter, standing[0], replaced), sure=matter.is_sure(replaced[-1], standing[0]))
        doubted = [] if version.sure else [replace(note_of[replaced[-1]], role=Role.PERHAPS_FORMER)]
        return [replace(note_of[standing[0]], role=Role.CURRENT, version=version), *doubted]
    timeline = [*replaced, standing[0]]
    # "Before Tobias" is the statement ahead of the first one that names him.
    named = (i for i in range(1, len(timeline)) if timeline[i].every_value & stems(query) - timeline[i - 1].every_value)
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
        return {
            value for statement in statements for values in matter.answers_in(statement).values() for value in values
        }

    earlier = [s for s in others if s.message.at < wanted.message.at]
    own = given([wanted]) - given(earlier) or given([wanted]) - given(earlier[-1:])
    return Version(frozenset(own), frozenset(given(others) - own))
