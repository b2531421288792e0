"""What people are told of a turn's calls, by code and whatever the model says. Pure."""

import re
from collections.abc import Sequence

from brain.core.text import literal, one_line, plural, shorten
from brain.engine.work.transcript import READ_MORE
from brain.store.calls import Call, CallState

OPEN_TOOLS = "open_tools"

TEAM_TOOLS = ("hand_over", "message_agent", "keep_note")  # their results are for the model alone

_FINDINGS, _FINDING_CHARS = 4, 400
_PROGRESS_LINES, _PROGRESS_CHARS = 4, 140
_PROMISE_CHARS = 320
_I = re.IGNORECASE
_PROMISE = re.compile(
    r"(?:\bi(?:'ll| will| am going to|'m going to| shall)|\blet me(?! know))(?: \w+){0,2}? "
    r"(?:look(?:ing)? (?:into|at|for|(?:\w+ )?up)|take a look|have a look|check|investigate|find out|dig|search"
    r"|see what|get back|follow up|report back|circle back|get on|work on|keep you posted|update you|let you know)\b"
    r"|^\W*(?:i'm |i am )?(?:on it|looking into|working on (?:it|that|this)|checking(?: now| that| on)?\W*$)"
    r"|\b(?:one|a) (?:moment|sec(?:ond)?|minute)\W*(?:please)?\W*$|\b(?:hold|hang) on\b|\bstand by\b",
    _I,
)
_CONDITIONAL = re.compile(r"\b(?:if|once|when|tell me|give me (?:the|its|an? (?!moment|sec|minute)))\b|\?", _I)
_FILLER = re.compile(r"\W*(?:(?:sure|ok(?:ay)?|certainly|of course|absolutely|got it|(?:good|great) question)\W*)*", _I)
_WORDS_ON_ORDER = re.compile(r"\b(?:write|draft|translate|rephrase|reword|rewrite|say|reply|respond|repeat)\b", _I)
_DEED = re.compile(
    r"\b(?:i(?:'ve| have)?|has been|have been)(?: now| just| successfully)? "
    r"(?:closed|created|deleted|removed|posted|sent|scheduled|updated|committed|merged|assigned|cancell?ed|set a)\b"
    r"|\b(?:added|created|moved|removed|assigned|claimed) (?:a |the )?(?:new )?card\b",
    _I,
)
_NOT_DONE = {
    CallState.DENIED: "it was denied",
    CallState.EXPIRED: "nobody approved it in time",
    CallState.FAILED: "it failed",
}


def only_promises(draft: str, request: str) -> bool:
    """Brain cannot come back by itself. A reply that also tells or asks something is no mere promise."""
    if len(draft) > _PROMISE_CHARS or _WORDS_ON_ORDER.search(request[:200]) or _CONDITIONAL.search(draft):
        return False
    sentences = [s for s in re.split(r"(?<=[.!…])\s+", draft.replace("’", "'")) if not _FILLER.fullmatch(s)]
    return bool(sentences) and bool(_PROMISE.search(sentences[-1])) and len(" ".join(sentences[:-1])) < 80


def claims_a_deed(draft: str) -> bool:
    return bool(_DEED.search(draft[:600].replace("’", "'")))


def findings(calls: Sequence[Call]) -> list[Call]:
    own = (OPEN_TOOLS, READ_MORE, *TEAM_TOOLS)
    return [
        c for c in calls if c.state is CallState.DONE and c.tool not in own and not c.is_earlier and not c.is_nested
    ]


def found(calls: Sequence[Call]) -> str:
    lines = [
        f"- `{call.tool}`: {literal(shorten(one_line(call.result[:4000]), _FINDING_CHARS))}"
        for call in findings(calls)[-_FINDINGS:]
    ]
    return "\n".join(["What the tools gave:", "", *lines]) if lines else ""


def done(calls: Sequence[Call]) -> str:
    tools = [f"`{call.tool}`" for call in calls if call.changes_things and call.state is CallState.DONE]
    counted = [
        tool + (f" ({tools.count(tool)} times)" if tools.count(tool) > 1 else "") for tool in dict.fromkeys(tools)
    ]
    return f"Already done: {', '.join(counted)}." if tools else ""


def caveats(calls: Sequence[Call], *, failures: bool = False) -> str:
    lines = []
    for call in calls:
        if call.state in (CallState.STARTED, CallState.UNKNOWN) and call.changes_things:
            lines.append(f"The outcome of `{call.tool}` is unknown. I did not run it again; please check.")
        elif call.state in _NOT_DONE and not call.is_earlier and (failures or _stayed_undone(call, calls)):
            lines.append(f"Not done: `{call.tool}`, as {_NOT_DONE[call.state]}.")
    return "\n".join(dict.fromkeys(lines))


def _stayed_undone(call: Call, calls: Sequence[Call]) -> bool:
    made_good = any(other.tool == call.tool and other.state is CallState.DONE for other in calls)
    return call.state is not CallState.FAILED or (call.changes_things and not made_good)


def salvaged(opening: str, calls: Sequence[Call]) -> str:
    return "\n\n".join(filter(None, [opening, found(calls), done(calls), caveats(calls, failures=True)]))


def progress(notes: int, calls: Sequence[Call], coming: str) -> str:
    """Of what memory gave, only how much: this line is posted without the check that a reply gets."""
    lines = [f"- {plural(notes, 'note')} in memory"] if notes else []
    for call in findings(calls)[-_PROGRESS_LINES:]:
        told = plural(len(call.reads), "message") if call.reads else "done"
        if call.from_app:
            told = literal(shorten(one_line(call.result[:1000]), _PROGRESS_CHARS))
        lines.append(f"- `{call.tool}`: {told}")
    head = ["Still working. Found so far:", "", *lines, ""] if lines else ["Still working."]
    return "\n".join([*head, f"Next: {coming}."])
