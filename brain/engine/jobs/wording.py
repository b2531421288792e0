"""The requests about reminders and jobs that need no model. Pure."""

import re
from dataclasses import dataclass

from brain.store.jobs import JobKind
from brain.tools.schedules.phrases import bare_request, phrases_from, split_when, without_courtesy

_I = re.IGNORECASE
_LONGEST = 2000
_REMIND = re.compile(
    r"(?:remind (?:me|us)|(?:set|add|create|make) (?:me )?a reminder(?: for(?= \d| tomorrow))?)\b[ ,:]*", _I
)
_ASKS_BACK = re.compile(r"(?:who|what|when|where|which|why|how|again|if|whether)\b", _I)
_TASK = re.compile(
    r"(?:post|send|give|check|summari[sz]e|sum up|tell|report|list|run|show|share|look|search|find|write|recap|alert"
    r"|let (?:me|us) know|schedule|i(?:'d| would)? (?:like|want|need) an?)\b",
    _I,
)
_NOT_FOR_LATER = re.compile(r"\b(?:who|what|which|why|how|that|about|we|they)\b", _I)
_THING = r"(?:reminder|(?:scheduled |recurring )?job|schedule)"
_LIST = re.compile(
    rf"(?:(?:list|show)(?: me)?(?: all)?(?: (?:of )?my)?|what are my|my) {_THING}s(?: and {_THING}s)?"
    rf"|(?:what|which) {_THING}s do i have(?: set)?|do i have any {_THING}s",
    _I,
)
_CANCEL = re.compile(
    rf"(?:cancel|delete|remove|stop|end) (?:(?P<all>all)(?: of)? )?(?:my |the |that |this )?"
    rf"(?P<kind>{_THING})(?P<many>s)?"
    r"(?: (?:#|no\.? ?|number )?(?P<id>\d{1,9})| (?:to|about|for) (?P<subject>.+))?",
    _I,
)
_RUN = re.compile(rf"run {_THING} (?:#|number )?(\d{{1,9}})(?: (?:now|once|by hand)){{0,2}}", _I)
_RECURRING = ("monthly", "weekdays", "days", "interval")


@dataclass(frozen=True)
class NewJob:
    kind: JobKind
    text: str
    when: str


@dataclass(frozen=True)
class ListJobs:
    pass


@dataclass(frozen=True)
class CancelJobs:
    id: int | None = None
    subject: str = ""
    kind: JobKind | None = None
    every: bool = False


@dataclass(frozen=True)
class RunJob:
    id: int


Errand = NewJob | ListJobs | CancelJobs | RunJob


def errand_in(request: str) -> Errand | None:
    if len(request) > _LONGEST:
        return None
    words = bare_request(request)
    if _LIST.fullmatch(words):
        return ListJobs()
    if found := _CANCEL.fullmatch(words):
        kind = (
            JobKind.REMINDER
            if found["kind"].lower() == "reminder"
            else JobKind.TASK
            if "job" in found["kind"].lower()
            else None
        )
        number = int(found["id"]) if found["id"] else None
        return CancelJobs(number, found["subject"] or "", kind, bool(found["all"] or found["many"]))
    if found := _RUN.fullmatch(words):
        return RunJob(int(found[1]))
    return _reminder(words) or _task(words)


def _reminder(words: str) -> NewJob | None:
    """ "Remind me who is on call on Friday" is a question."""
    leading = list(phrases_from(words))
    before = words[: leading[-1].end()] if leading else ""
    rest = without_courtesy(words[len(before) :].lstrip(" ,:"))
    if not (opening := _REMIND.match(rest)):
        return None
    when, text = split_when(f"{before} {rest[opening.end() :]}".strip())
    timed_first = bool(before or next(phrases_from(rest, opening.end()), None))
    if not when or not text or (not timed_first and (_ASKS_BACK.match(text) or re.match(r"of\b", text, _I))):
        return None
    return NewJob(JobKind.REMINDER, re.sub(r"^(?:to|that|about|of) ", "", text, flags=_I), when)


def _task(words: str) -> NewJob | None:
    """At a request's end, a time may be its subject, as in "list what we do every Monday"."""
    when, text = split_when(words)
    kinds = {found.lastgroup for found in phrases_from(when)}
    text, timed_first = without_courtesy(text), bool(when) and next(phrases_from(words), None) is not None
    if not _TASK.match(text):
        return None
    recurs = not kinds.isdisjoint(_RECURRING)
    if timed_first:
        fits = recurs or "delay" in kinds or "time" in kinds
    else:
        fits = recurs and (
            "time" in kinds or bool(re.search("hour|min", when, _I)) or text.lower().startswith("schedule")
        )
        fits = fits and (not _NOT_FOR_LATER.search(text) or text.lower().startswith("schedule"))
    text = re.sub(r"^(?:schedule|i(?:'d| would)? (?:like|want|need))\b", "Write", text, flags=_I)
    return NewJob(JobKind.TASK, text, when) if fits else None
