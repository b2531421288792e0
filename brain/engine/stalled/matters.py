"""What a quiet conversation has left open. Pure."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from brain.core.text import tamed
from brain.core.values import Message
from brain.engine.stalled.promises import is_firm, promises, stands_unkept
from brain.engine.unprompted.answered import overtaken
from brain.engine.unprompted.core_question import asks_something, core_question, split_sentences
from brain.engine.wording import is_question, leans_on_context
from brain.memory.terms import terms

_SEEKS = re.compile(
    r"\b(?:any ?(?:one|body)|some ?(?:one|body)|any (?:ideas?|pointers|tips|clues?)|wondering|(?:need|want) to know"
    r"|not sure (?:how|who|where|what|if)|can'?t (?:find|remember|figure)|does anyone|where'?s|who'?s"
    r"|what'?s|how do)\b",
    re.IGNORECASE,
)
_DOES_NOT_KNOW = re.compile(
    r"^\W*(?:\+1|same\b|me too|ditto|following|oo+h|weird|odd|strange|huh|lol|ha(?:ha)+|oh no|ugh|yikes"
    r"|hm+\W*$)|\b(?:no (?:idea|clue)"
    r"|not a clue|beats me|dunno|idk"
    r"|not sure|(?:don'?t|do not|wouldn'?t) know|(?:can'?t|don'?t) (?:remember|recall|help)"
    r"|good (?:question|q)\b|wonder(?:ed|ing)"
    r"|(?:like|love|need|want) to know|not my (?:area|patch|department)|before my time|curious|(?:not|never) seen"
    r"|never \w+ (?:it|one|that))|\b(?:sorry|too|as well|either|neither)\W*$|\b(?:couldn'?t|can'?t) (?:tell|say)",
    re.IGNORECASE,
)
_STILL_WAITS = re.compile(
    r"\b(?:bump\w*|still|again|help|please|pls|urgent|blocked|stuck|waiting|need|fwiw|for context|cc)\b|^\W*$",
    re.IGNORECASE,
)
_OFFERS_A_LEAD = re.compile(
    r"\b(?:but|ask|try|maybe|check|think|probably|ping|guess|should|look|it'?s (?:in|on|at|under))\b|[@#]\w"
    r"|https?:|(?<!\+)\d",
    re.IGNORECASE,
)
_ONLY_DROPS_ITS_SUBJECT = re.compile(  # "will ping her", "was in the CMS anyway"
    r"(?:will|would|was|did|can|have|should|do) (?!(?:the|a|an|i|we|you|he|she|they|it|this|that|there|our"
    r"|my|any\w*) )[^?]*$",
    re.IGNORECASE,
)
_UNMARKED_QUESTION = re.compile(
    r"(?:\b(?:wh(?:ere|o|at|en|y|ich)|how)(?:'s| (?:is|are|do|does|did|can))|, (?:what|which"
    r"|how) \w+(?= \w+$|$))\b[^.?!]*$",
    re.IGNORECASE,
)
_POINTS_BACK = re.compile(r"\b(?:it|that|this|them|these|those)\b", re.IGNORECASE)
_BURIED_UNDER = 10  # later top-level messages, one of which may have been its answer
_ASKED_WITHIN = 600
_SHORT_QUESTION_TERMS = 2


class Open(StrEnum):
    REQUEST = "an unanswered request"
    QUESTION = "an open question"
    PROMISE = "a promised step"
    APPROVAL = "work that waits for approval"


@dataclass(frozen=True)
class Matter:
    kind: Open
    message: Message
    setting: Message | None = None  # the earlier message that says what it is about

    @property
    def question(self) -> str:
        """With its setting, if it cannot stand alone."""
        text = self.message.text
        text += "?" * bool(_UNMARKED_QUESTION.search(text[-200:]))
        core = core_question(text)
        stands_alone = len(terms(core)) > _SHORT_QUESTION_TERMS and not leans_on_context(core)
        stands_alone = stands_alone and not _POINTS_BACK.search(core)
        if self.setting and _asks(self.setting.text):  # or that would be answered in its place
            return text
        return text if stands_alone or self.setting is None else f"{self.setting.text.rstrip('.')}. {text}"


def may_leave_open(message: Message) -> bool:
    """Quick, as it is asked of every message."""
    return not message.from_bot and (_asks(message.text) or promises(message.text))


def matters_in(thread: Sequence[Message], before: Sequence[Message], after: Sequence[Message]) -> list[Matter]:
    """The latest first. `before` and `after` are the top-level messages around it. A request may have been answered."""
    said = [message for message in thread if not message.own and message.text]
    found = []
    for index, message in reversed(list(enumerate(said))):
        since = sorted((m for m in (*said[index + 1 :], *after) if m.at > message.at and not m.own), key=lambda m: m.at)
        setting = said[0] if index else None
        if message.from_bot or (setting and _cannot_help(message, setting) and "?" not in message.text):
            continue
        if message.to_brain:
            in_thread = [later for later in since if later.root_ts == message.root_ts]
            found += [Matter(Open.REQUEST, message, setting)] if not overtaken(message, in_thread) else []
        elif any(later.own and later.at > message.at for later in thread):
            continue
        elif promises(message.text) and (asked := _asked_in(message, said[:index], before)):
            if stands_unkept(message, asked, since if said[1:] else [_as_reply(m, message) for m in since]):
                found.append(Matter(Open.PROMISE, message, None if asked == message else asked))
        elif _is_open_question(message, since, buried=not said[1:] and len(after) > _BURIED_UNDER):
            found.append(Matter(Open.QUESTION, message, setting))
    return found


def _asks(text: str) -> bool:
    text = tamed(text, 600)
    return bool(_SEEKS.search(text) or _UNMARKED_QUESTION.search(text[-200:])) or any(
        is_question(each) and not _ONLY_DROPS_ITS_SUBJECT.match(each) for each in split_sentences(text)
    )


def _is_open_question(message: Message, since: Sequence[Message], *, buried: bool) -> bool:
    if buried or not _asks(message.text) or not asks_something(core_question(message.text)):
        return False
    theirs = (later for later in since if (later.user, later.root_ts) == (message.user, message.root_ts))
    if not all(_asks(later.text) or _STILL_WAITS.search(later.text[:400]) for later in theirs):
        return False  # whatever else its asker has gone on to say may be that they have the answer
    return overtaken(message, [later for later in since if not _cannot_help(later, message)]) is None


def _cannot_help(reply: Message, question: Message) -> bool:
    """It says that its author does not know, or wonders too, and offers no lead."""
    text = tamed(reply.text, 200)
    return reply.user != question.user and bool(_DOES_NOT_KNOW.search(text)) and not _OFFERS_A_LEAD.search(text)


def _asked_in(promise: Message, earlier: Sequence[Message], before: Sequence[Message]) -> Message | None:
    """What it answers. A promise that is made to nobody keeps nobody waiting."""
    if any(message.user != promise.user for message in earlier):
        return earlier[0]
    if not is_firm(promise.text):  # outside a thread, "I'll try that" is as often what the one who was helped says
        return None
    if re.search(r"(?<![\w.])@\w|\byou\b", promise.text[:400], re.IGNORECASE):
        return promise
    last = before[-1] if before and not promise.thread_ts else None
    is_near = last and last.user != promise.user and promise.at - last.at < _ASKED_WITHIN and _asks(last.text)
    return last if is_near else None


def _as_reply(message: Message, promise: Message) -> Message:
    """Where people use no threads, whatever its author says next may be the step."""
    return replace(message, thread_ts=promise.ts) if message.user == promise.user else message
