"""What an answer must add: its date if it replaced another, its age if it passes, or a conflict. Pure."""

from collections.abc import Sequence
from dataclasses import replace

from brain.core.citations import byline
from brain.core.text import literal
from brain.core.values import Reply, Source
from brain.engine.grounding import admits_ignorance
from brain.engine.notes import Line, Note, Role, asks
from brain.engine.phrases import Phrases
from brain.engine.verdicts import Checked, quotation
from brain.memory.cues import is_passing
from brain.memory.particulars import particulars
from brain.memory.terms import stems

_WRITERS = "I have nobody on record as knowing about that. These people have written most about it:"


def qualified(checked: Checked, notes: Sequence[Note], phrases: Phrases, now: float, *, strict: bool) -> Checked:
    if len(differing := [note for note in notes if note.role is Role.DIFFERING]) > 1 and differing[0] is notes[0]:
        return _conflict(checked, differing, phrases, strict)
    if notes and notes[0].role is Role.WRITER and (strict or not _is_the_models(checked)):
        return _listing(_WRITERS, notes, phrases, "nobody is on record, so those who wrote most about it are named")
    if notes and notes[0].version and (strict or notes[0].version.sure):
        checked = _held_to_version(checked, notes[0], phrases, strict)
    cited = {source.message for source in checked.reply.sources}
    for note in notes:
        if (line := _statement_of(note)).message not in cited:
            continue
        if is_passing(line.text) and not line.message.in_file:
            return _with(checked, phrases.aged.format(age=phrases.age(now - line.message.at)))
        if note.version and note.role is Role.FORMER:
            return _with(checked, phrases.replaced.format(day=phrases.day(note.replaced_at)))
        if note.version:
            return _with(checked, phrases.as_of.format(day=phrases.day(line.message.at)))
    return checked


def _held_to_version(checked: Checked, note: Note, phrases: Phrases, strict: bool) -> Checked:
    """A model may take the old value from the thread, or from an update that names it."""
    assert note.version
    text, source = checked.reply.markdown, Source(_statement_of(note).message, note.room)
    given = stems(text).union(*particulars(text).values())
    right, wrong = given & note.version.values, given & note.version.other_values
    if _is_the_models(checked) and right and not (wrong and strict):
        others = (s for s in checked.reply.sources if s != source and s.message not in note.unshown)
        return replace(checked, reply=Reply(text, (source, *others)))
    if wrong or (note.strong and (checked.quoted or (strict and note.version.values))):
        lead = phrases.earlier if note.role is Role.FORMER else phrases.latest
        return Checked(quotation(lead, note), "the draft did not give the version asked for, so that is quoted", True)
    if strict and not checked.reply.sources:
        return Checked(
            quotation(phrases.unsure, note), "a matter that has changed is the closest, so it is quoted", True
        )
    return checked


def _conflict(checked: Checked, notes: Sequence[Note], phrases: Phrases, strict: bool) -> Checked:
    """A small model picks one side without saying so, which would mislead."""
    listed = _listing(phrases.differ, notes, phrases, "the sources conflict, so each is quoted")
    if strict or not _is_the_models(checked):
        return listed
    return replace(listed, reply=Reply(f"{checked.reply.markdown}\n\n{listed.reply.markdown}", listed.reply.sources))


def _listing(lead: str, notes: Sequence[Note], phrases: Phrases, reason: str) -> Checked:
    lines = [(_statement_of(note), note.room) for note in notes]
    items = (
        f"- {literal(byline(line.message))} ({literal(room.label)}, {phrases.day(line.message.at)}): "
        + literal(line.quotation)
        for line, room in lines
    )
    sources = tuple(Source(line.message, room) for line, room in lines)
    return Checked(Reply("\n".join([lead, "", *items]), sources), reason, True)


def _statement_of(note: Note) -> Line:
    return next((line for line in note.lines if not asks(line.message)), note.lines[-1])


def _is_the_models(checked: Checked) -> bool:
    return not checked.quoted and not admits_ignorance(checked.reply.markdown)


def _with(checked: Checked, remark: str) -> Checked:
    gap = "\n\n" if "\n" in checked.reply.markdown else " "
    return replace(checked, reply=replace(checked.reply, markdown=f"{checked.reply.markdown}{gap}{remark}"))
