"""What is sent, given a model's draft: the draft with its sources, a quotation, or that nothing was found. Pure."""

import re
from dataclasses import dataclass

from brain.core.citations import byline
from brain.core.language import ENGLISH
from brain.core.text import literal as literal
from brain.core.values import Reply, Source
from brain.engine.grounding import (
    BACKED_SHARE,
    CITED_IN_PASSING,
    admits_ignorance,
    backed,
    best_note,
    claims,
    sources_of,
    states_a_fact,
    strays_into_english,
    unsupported,
)
from brain.engine.notes import CLOSE_FIT, SURE_FIT, Note
from brain.engine.phrases import PHRASES, Phrases, phrases_for
from brain.engine.prompt import Mode, Prompt

NOTHING_FOUND, UNSURE, FOUND = PHRASES[ENGLISH].nothing_found, PHRASES[ENGLISH].unsure, PHRASES[ENGLISH].found


@dataclass(frozen=True)
class Checked:
    reply: Reply
    reason: str
    quoted: bool = False


def check(draft: str, request: str, prompt: Prompt, mode: Mode, *, strict: bool, general: bool) -> Checked:
    """`strict` is for a small model. `general` says that the question is about the world, and not the company."""
    added, notes, phrases = claims(draft, request), prompt.notes, phrases_for(request)
    if mode is Mode.FREE or (mode is Mode.SUMMARY and not notes):
        return Checked(Reply(draft, sources_of(added, notes, CITED_IN_PASSING)), "written by the model")

    thread = "\n".join(f"{message.author} {message.text}" for message in prompt.thread)
    shown = f"{prompt.request.system}\n{request}\n{thread}\n{prompt.notes_text}"
    if mode is Mode.SUMMARY:
        return _summary(draft, request, notes, shown, phrases)
    invented = unsupported(draft, shown)
    drawn_on = best_note(added, notes) if notes else None
    quotable = _quotable(added, notes, drawn_on, strict)
    if admits_ignorance(draft):
        if strict and quotable and quotable.strong:
            return _instead(quotable, "the model found no answer in close evidence", phrases)
        return Checked(Reply(phrases.nothing_found if strict or invented else draft), "memory holds no answer")

    from_memory = drawn_on and (notes[0].strong or backed(added, prompt.notes_text))
    well_backed = len(backed(added, f"{thread}\n{prompt.notes_text}")) >= BACKED_SHARE * len(added)
    explains = general and not invented and not well_backed
    if explains or (not strict and not from_memory and not states_a_fact(draft, request)):
        return Checked(Reply(draft), "answered from the model's own knowledge")
    in_thread = bool(thread) and len(backed(added, thread)) >= BACKED_SHARE * len(added)
    if invented:
        return _instead(quotable, "the draft had names or numbers that the evidence lacks", phrases)
    if strict and (fault := _small_models_fault(draft, request, drawn_on, in_thread, well_backed)):
        return _instead(quotable, fault, phrases)

    sources = sources_of(added, notes)
    if drawn_on and drawn_on.strong and not sources and not in_thread:
        sources = (Source(drawn_on.lines[-1].message, drawn_on.room),)
    return Checked(Reply(draft, sources), "checked against the evidence")


def quotation(lead: str, note: Note) -> Reply:
    quotes = "\n>\n".join(f"> {literal(byline(line.message))}: {literal(line.quotation)}" for line in note.lines)
    return Reply(f"{lead}\n\n{quotes}", tuple(Source(line.message, note.room) for line in note.lines))


def _small_models_fault(draft: str, request: str, drawn_on: Note | None, in_thread: bool, well_backed: bool) -> str:
    if not claims(draft, request) and not re.match(r"(?:yes|no)\b", draft, re.IGNORECASE):
        return "the draft only repeated the question"
    if strays_into_english(draft, request):
        return "the draft was not in the asker's language"
    if in_thread:
        return ""
    # Shown a note on the same subject, a small model answers from it though it answers another question.
    if drawn_on is None or not drawn_on.strong:
        return "no evidence fits the question well"
    return "" if well_backed else "the draft said more than the evidence does"


def _summary(draft: str, request: str, notes: tuple[Note, ...], shown: str, phrases: Phrases) -> Checked:
    """One wrong sentence does not spoil the others."""
    sentences = re.findall(r".+?(?:(?<=[a-z)][.!?]) +|。|\n+|\Z)", draft)
    kept = "".join(sentence for sentence in sentences if not unsupported(sentence, shown)).strip()
    if not kept:
        return _instead(notes[0], "the summary had names or numbers that the evidence lacks", phrases)
    return Checked(Reply(kept, sources_of(claims(kept, request), notes, 2)), "a summary, checked against the evidence")


def _quotable(added: set[str], notes: tuple[Note, ...], drawn_on: Note | None, strict: bool) -> Note | None:
    """The best note if it fits well; a looser one only if a small model took real content from it too."""
    if drawn_on is None:
        return None
    if notes[0].strong or (not strict and notes[0].fit >= CLOSE_FIT):
        return notes[0]
    taken = backed(added, " ".join(line.text for line in drawn_on.lines))
    return drawn_on if drawn_on.fit >= CLOSE_FIT and len(taken) >= 2 else None


def _instead(note: Note | None, why: str, phrases: Phrases) -> Checked:
    if note is None:
        return Checked(Reply(phrases.nothing_found), f"{why}, and memory holds no answer")
    lead = phrases.found if note.fit >= SURE_FIT else phrases.unsure
    return Checked(quotation(lead, note), f"{why}, so a source is quoted", quoted=True)
