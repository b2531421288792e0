"""From a draft to a short reply with its source, if the evidence bears it out. Pure."""

import re
from collections.abc import Sequence
from dataclasses import replace

from brain.core.citations import byline
from brain.core.text import literal, one_line
from brain.core.values import Reply, Source
from brain.engine.grounding import BACKED_SHARE, backed, best_note, claims, sources_of, strays_into_english, unsupported
from brain.engine.notes import Line, Note, excerpt
from brain.engine.phrases import phrases_for
from brain.engine.qualifying import qualified
from brain.engine.unprompted.answerhood_kinds import Kind, kind_wanted, offers
from brain.engine.unprompted.core_question import split_sentences
from brain.engine.unprompted.inquiry_evidence import told_in
from brain.engine.verdicts import Checked
from brain.memory.terms import words
from brain.models.chat import Completion

_SENTENCES = 2
_MOST_CHARS = 400
_QUOTED_CHARS = 280
_WHOLE_SENTENCE = 0.7  # of a note's words: saying these and then quoting them would be saying it twice
_COUNTED = (Kind.TIME, Kind.SPAN, Kind.FIGURE)
_YES_OR_NO = re.compile(r"(?:yes|no)\b", re.IGNORECASE)


def brief(completion: Completion, name: str) -> str:
    """Its first whole sentences."""
    sentences = split_sentences(completion.text.removeprefix(f"{name}:"))
    return one_line(" ".join((sentences[:-1] if completion.cut_short else sentences)[:_SENTENCES]))


def borne_out(draft: str, question: str, notes: Sequence[Note], *, strict: bool) -> tuple[Reply, Note] | None:
    """The draft with its sources and the note that it draws on, if it adds something and the notes back that."""
    telling = [replace(note, lines=tuple(told_in(note, question))) for note in notes]
    added = claims(draft, question)
    drawn_on = best_note(added, telling)
    shown = " ".join(f"{note.gloss} {line.message.author} {line.text}" for note in notes for line in note.lines)
    sources = sources_of(added, telling)
    if not sources and not added and _YES_OR_NO.match(draft) and not strict:
        sources = (Source(drawn_on.lines[-1].message, drawn_on.room),)
    if not sources or len(draft) > _MOST_CHARS or unsupported(draft, f"{question} {shown}"):
        return None
    if strict and len(backed(added, shown)) < BACKED_SHARE * len(added):
        return None
    if strict and strays_into_english(draft, question):
        return None
    return Reply(draft, sources), notes[telling.index(drawn_on)]


def with_its_words(span: str, question: str, note: Note) -> Reply | None:
    """A few words picked from a note, above the sentence that they are from, which shows what they are true of."""
    kind = kind_wanted(question)
    if _YES_OR_NO.match(span) or (kind in _COUNTED and not offers(span, kind, question)):
        return None
    if not (found := borne_out(span, question, [note], strict=True)):
        return None
    cited = {source.message for source in found[0].sources}
    quotation = _quotation([line for line in note.lines if line.message in cited], note, f"{question} {span}")
    said = words(" ".join(f"{line.message.author} {line.text}" for line in told_in(note, question)))
    # A small model garbles what it rewords, the steps of a fix above all.
    if " ".join(words(span)) not in " ".join(said) or len(words(span)) >= _WHOLE_SENTENCE * len(said):
        return quotation
    return replace(quotation, markdown=f"{literal(span)}\n\n{quotation.markdown}")


def quoted(note: Note, question: str) -> Reply:
    return _quotation(told_in(note, question), note, question)


def dated(reply: Reply, note: Note, question: str, now: float) -> Reply:
    """A fact that has changed is given as it now stands, with its date."""
    return qualified(Checked(reply, ""), [note], phrases_for(question), now, strict=False).reply


def _quotation(lines: Sequence[Line], note: Note, about: str) -> Reply:
    lines = lines[:_SENTENCES]
    quotes = (
        f"> {literal(byline(line.message))}: {literal(excerpt(line.quotation, about, _QUOTED_CHARS // len(lines)))}"
        for line in lines
    )
    return Reply("\n>\n".join(quotes), tuple(Source(line.message, note.room) for line in lines))
