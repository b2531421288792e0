"""Whether a message promises a step or claims some work, when that is due, and whether it was kept. Pure."""

import re
from collections.abc import Sequence

from brain.core.clock import HOUR
from brain.core.errors import BrainError
from brain.core.text import tamed
from brain.core.values import Message
from brain.engine.ladder.courtesy import is_emoji_only
from brain.memory.terms import stems
from brain.tools.schedules.phrases import DAY_NAME, SPAN
from brain.tools.schedules.when import schedule_of

NEVER = float("inf")

_I = re.IGNORECASE
_STEP = (
    r"add|answer|approve|ask|book|bring|build|bump|call|cancel|change|chase|check|circle back|clean|clear|close|confirm"
    r"|correct|create|deal with|delete|deploy|dig|disable|do (?:it|that|this|them|the)|double-check|draft|drop|email"
    r"|enable|escalate|export|file|find|finish|fix|follow up|forward|generate|get|give (?:it|them|her|him)"
    r"|grab (?:it|this"
    r"|that)|grant|handle|have (?:a look|it|them|that)|investigate|invite|let you know|log|look (?:into|at"
    r"|for|it up)|make"
    r"|merge|message|move|open|order|own|patch|pay|phone|pick|ping|post|prepare|print|process|publish|pull|push|put|raise"
    r"|reach out|re\w{2,}|ring|roll|rotate|run|schedule|send|set|share|ship|sign|sort|speak|submit|swap"
    r"|switch|take (?:a"
    r" look|it|this|that one|care)|talk to|test|track|turn|update|upload|verify|write"
)
_I_WILL = r"(?:\bi(?:'ll| will|'m going to| am going to|'m gonna)|\blet me|(?:^|[,.!] )will(?! you))"
_TAKES_A_STEP = re.compile(
    rf"{_I_WILL} (?:(?:just|go|go and|quickly|also|try to|try and) )?(?!remember|regret)(?:{_STEP})\b", _I
)
_ONLY_WITH_A_TIME = re.compile(
    rf"{_I_WILL} (?!be|never|not|probably|maybe|see|leave|head|need|join|miss|wait|eat)\w+|\bi can(?!'t|not) \w+"
    r"|\b(?:will|'ll|should) be (?!back|on|out|off|away|late|there|free|in (?!your))|\byou'll (?:have|get)"
    r"|^\W*(?:sure|yep|yup|ok(?:ay)?|no problem|np|can do)\b|\b(?:to|with) you\b",
    _I,
)
_CLAIMS = re.compile(
    r"(?:^|[,.!] )(?:(?:i'm |i am )?on it\b|mine\b|leave (?:it|that|this) (?:with|to) me"
    r"|i(?:'ve)? got (?:this|it covered)"
    r"|(?:i'm |i am )?(?:taking|picking|grabbing) (?:this|it|that)\b|(?:i'm )?(?:looking|checking"
    r"|investigating)(?: into (?:it|this)| now)"
    r"|(?:assigning|assigned)(?: it| this)? to (?:me|myself))",
    _I,
)
_SOME_OTHER_DAY = re.compile(
    rf"\b(?:tomorrow|tmrw?|next (?:week|month|sprint|quarter|time)|this (?:week|month|sprint)|{DAY_NAME}|eow|some ?day"
    r"|end of (?:the )?(?:week|month|sprint)|one day|eventually|at some point|tonight|if|once|when(?:ever)?|unless"
    r"|as soon as|after (?!lunch|this|stand-?up|my (?:call|meeting)))",
    _I,
)
_SPAN = re.compile(rf"\b(?:in|within|give me|gimme)(?: the next| about| like)? (?P<span>{SPAN}|(?:half |the )hour)", _I)
_CLOCK = re.compile(r"\b(?:by|at|before|around) (\d{1,2}(?:[:.]\d\d)?(?: ?[ap]m)?|noon|midday)(?![\d%/])", _I)
_PARTS_OF_DAY = (
    (re.compile(r"\b(?:this morning|(?:before|by) lunch)", _I), "12:00"),
    (re.compile(r"\bafter lunch\b", _I), "15:00"),
    (re.compile(r"\b(?:this afternoon|today|eod|end of (?:the )?day|cob)\b", _I), "17:00"),
)
_AT_ONCE = re.compile(r"\b(?:now|right away|straight away|asap|shortly|in a (?:sec|bit|moment|few))\b", _I)
_ACKNOWLEDGES = re.compile(
    r"\W*(?:thanks?|thx|ty|ta|cheers|great|perfect|ok(?:ay)?|cool|nice|lovely|brilliant|amazing|awesome"
    r"|legend|\+1|sounds good"
    r"|appreciated?|much appreciated|you're (?:a|the)|good|fab|sure)\b",
    _I,
)
_SETTLES = re.compile(
    r"\b(?:got|received|works|working|fixed|done|sorted|came through|arrived|see it|don'?t|no (?:need|rush"
    r"|hurry)|never ?mind"
    r"|nvm|already|myself|actually|but|instead|can wait)\b",
    _I,
)
_AT_ONCE_SECONDS, _UNDATED_SECONDS, _PATIENCE_SECONDS = HOUR, 2 * HOUR, 15 * 60
_ACKNOWLEDGED_WITHIN = 600  # thanks that come later are for the thing itself


def promises(text: str) -> bool:
    text = tamed(text, 400)
    commits = _TAKES_A_STEP.search(text) or _CLAIMS.search(text) or (is_firm(text) and _ONLY_WITH_A_TIME.search(text))
    return bool(commits) and not text.rstrip().endswith("?")


def is_firm(text: str) -> bool:
    """It gives a time, or claims the work."""
    return any(cue.search(tamed(text, 400)) for cue in (_CLAIMS, _SPAN, _CLOCK, *(cue for cue, _ in _PARTS_OF_DAY)))


def overdue_at(promise: Message, zone: str) -> float:
    """A little after the time that it gives, in its author's zone."""
    text = tamed(promise.text, 400)
    if _SOME_OTHER_DAY.search(text):
        return NEVER
    when = next((f"at {time}" for cue, time in _PARTS_OF_DAY if cue.search(text)), "")
    if found := _CLOCK.search(text):
        when = f"at {found[1]}"
    elif found := _SPAN.search(text):
        when = "in " + found["span"].lower().replace("half hour", "half an hour").replace("the hour", "an hour")
    if not when:
        return promise.at + (_AT_ONCE_SECONDS if _AT_ONCE.search(text) else _UNDATED_SECONDS)
    try:
        return (schedule_of(when, promise.at, zone).next_after(promise.at) or NEVER) + _PATIENCE_SECONDS
    except BrainError:
        return NEVER


def stands_unkept(promise: Message, asked: Message, since: Sequence[Message]) -> bool:
    """Doubt means that it was kept. `since` is what followed it, in its thread and elsewhere."""
    step = stems(f"{promise.text[:400]} {asked.text[:400]}")
    for message in since:
        if message.channel != promise.channel or message.root_ts != promise.root_ts:
            shared = len(stems(message.text[:400]) & step)
            if shared >= (1 if message.user == promise.user else 2):
                return False
        elif not _only_acknowledges(message) or message.at - promise.at > _ACKNOWLEDGED_WITHIN:
            return False
    return True


def _only_acknowledges(message: Message) -> bool:
    text = re.sub(r"@\w+", "", tamed(message.text, 400))
    return is_emoji_only(text) or bool(_ACKNOWLEDGES.match(text) and len(text) < 80 and not _SETTLES.search(text))
