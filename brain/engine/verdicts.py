"""What is sent, given a model's draft: the draft with its sources, a quotation, or that nothing was found. Pure."""

import re
from dataclasses import dataclass

from brain.core.values import Reply, Source
from brain.engine.evidence import Note
from brain.engine.grounding import admits_ignorance, as_shown, backed, claims, sources_of, unsupported
from brain.engine.prompt import Mode, Prompt

NOTHING_FOUND = "I don't know. I couldn't find that in anything that I can read from here."

_BACKED_SHARE = 0.5
_CITED_IN_PASSING = 3  # shared words, before free writing counts as drawing on a note


@dataclass(frozen=True)
class Checked:
    reply: Reply
    reason: str


def check(draft: str, request: str, prompt: Prompt, mode: Mode, *, strict: bool) -> Checked:
    added, notes = claims(draft, request), prompt.notes
    if mode is not Mode.FROM_NOTES:
        return Checked(Reply(draft, sources_of(added, notes, _CITED_IN_PASSING)), "written by the model")

    thread = "\n".join(f"{message.author} {message.text}" for message in prompt.thread)
    shown = f"{prompt.request.system}\n{request}\n{thread}\n{as_shown(notes)}"
    invented = unsupported(draft, shown)
    if admits_ignorance(draft):
        if strict and notes and notes[0].strong:
            return _instead(notes, "the model found no answer in close evidence")
        return Checked(Reply(NOTHING_FOUND if strict or invented else draft), "memory holds no answer")
    if invented:
        return _instead(notes, "the draft had names or numbers that the evidence lacks")
    if strict:
        support = backed(added, f"{thread}\n{as_shown(notes)}")
        if not (notes or thread) or len(support) < _BACKED_SHARE * len(added):
            return _instead(notes, "the draft said more than the evidence does")

    sources = sources_of(added, notes)
    if notes and not sources and not backed(added, thread):
        sources = (Source(notes[0].lines[-1].message, notes[0].room),)
    return Checked(Reply(draft, sources), "checked against the evidence")


def _instead(notes: tuple[Note, ...], why: str) -> Checked:
    if not notes:
        return Checked(Reply(NOTHING_FOUND), f"{why}, and memory holds no answer")
    best = notes[0]
    opening = "This is the closest that I found:" if best.strong else "I don't know. The closest that I found is:"
    quotes = "\n>\n".join(f"> {_literal(line.message.author)}: {_literal(line.text)}" for line in best.lines)
    sources = tuple(Source(line.message, best.room) for line in best.lines)
    return Checked(Reply(f"{opening}\n\n{quotes}", sources), f"{why}, so its source is quoted")


def _literal(text: str) -> str:
    """Someone's words are never Markdown of ours, though their inline code stays as it is."""
    return re.sub(r"(`[^`]+`)|([\\*\[\]<~]|(?<!\w)_|_(?!\w))", lambda match: match[1] or f"\\{match[2]}", text)
