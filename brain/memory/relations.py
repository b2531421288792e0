"""Who owns what, who knows it, who reports to whom, and what else a thing is called, read from a statement. Pure."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from brain.core.text import tamed
from brain.core.values import Message
from brain.memory.terms import STOPWORDS, terms


class Tie(StrEnum):
    OWNS = "owns"
    KNOWS = "knows about"
    REPORTS_TO = "reports to"
    MEMBER_OF = "is in"
    ALSO_CALLED = "is also called"


@dataclass(frozen=True)
class Relation:
    subject: str
    tie: Tie
    target: str
    message: Message


_SENTENCE_CHARS = 300
_WHO = r"(?P<subject>\bI\b|(?:[Tt]he )?\b\w+ team\b|@?\b[A-Z][\w-]+(?: [A-Z][\w-]+){0,2}|@\w+|^[a-z]\w+)"
_WHAT = r"(?<![\w@#])(?P<target>[\w@#][\w@#/&'+-]*(?:[ .][\w@#/&'+-]+){0,5})"
_NOW = r"(?:'ll| (?:now|still|also|currently|will))?"
_IS = rf"(?:'s|'m| is| am| are| will be){_NOW}"
_CALLED = (
    r",? \(?(?:aka|a\.k\.a\.?|(?:is )?(?:also |better )?known as|is also called|is (?:code)?named|goes by"
    r"(?: the(?: code)? ?name)?|is short for|stands for|is (?:the|our) (?:code|internal |nick)?name (?:for|of)) \"?"
)
_NAMED = _WHAT.replace("target", "subject").replace("{0,5}", "{0,4}?")
_PATTERNS = [
    (tie, re.compile(pattern))
    for tie, pattern in (
        (Tie.OWNS, rf"{_WHO}{_NOW} (?:owns?|maintains?|leads?|runs|handles?|looks? after) {_WHAT}"),
        (Tie.OWNS, rf"{_WHO}(?:{_IS} taking|{_NOW} takes?| took| has taken|'ve taken) over (?:as )?{_WHAT}"),
        (
            Tie.OWNS,
            rf"{_WHO}{_IS} (?:responsible for|in charge of|the (?:new )?(?:owner"
            rf"|maintainer|lead) (?:of|for|on)) {_WHAT}",
        ),
        (Tie.OWNS, rf"{_WHAT}(?:{_IS} (?:owned|maintained|led|run|handled) by|{_NOW} belongs to) {_WHO}"),
        (Tie.KNOWS, rf"{_WHO} knows? (?:(?:a lot|all|everything|most|the most) )?(?:about )?{_WHAT}"),
        (
            Tie.KNOWS,
            rf"{_WHO}{_IS} (?:the|an|our) (?:expert|go-to(?: person)?|person to ask) (?:on|in|for|about) {_WHAT}",
        ),
        (Tie.KNOWS, rf"{_WHO}{_IS} (?:the|an?|our) {_WHAT} (?:expert|specialist|guru)\b"),
        (Tie.KNOWS, rf"\b(?:[Aa]sk|[Pp]ing|[Tt]alk to) {_WHO} (?:about|for) {_WHAT}"),
        (Tie.REPORTS_TO, rf"{_WHO}(?:{_NOW} reports?|{_IS} reporting) (?:in)?to {_WHAT}"),
        (Tie.REPORTS_TO, rf"{_WHO}'s (?:new )?(?:line )?(?:manager|boss) is{_NOW} {_WHAT}"),
        (Tie.REPORTS_TO, rf"{_WHO.replace('subject', 'target')}{_IS} {_WHO}'s (?:new )?(?:line )?(?:manager|boss)\b"),
        (
            Tie.MEMBER_OF,
            rf"{_WHO}(?:{_IS} (?:on|in|part of|joining)| (?:has )?joined| joins) (?P<target>(?:[\w-]+ ){{1,3}}team)\b",
        ),
        (Tie.ALSO_CALLED, rf"{_NAMED}{_CALLED}{_WHAT}"),
    )
]
_ANY_TIE = re.compile(
    r"own|maintain|lead|led|run|handle|after|over|responsible|charge|belongs|know|expert|go-to|specialist|guru|ask|ping"
    r"|talk to|report|manager|boss|team|a\.?k\.?a|called|name|goes by|short for|stands for",
    re.IGNORECASE,
)
_DOUBTED = re.compile(r"\b(?:not|never|no longer|used to|if|whether|maybe|should|could|would)\b|n't\b", re.IGNORECASE)
_LEADING = re.compile(r"^(?:(?:the|our|a|an|fyi|note|btw|so|and|that|remember)\s+)+", re.IGNORECASE)
_TRAILING = re.compile(
    r" (?:now|from|as of|since|these days|going forward|so|but|because|while|until|starting|this|next|really|very|well"
    r"|best|inside|too|internally|in case|is|are|has|was|will|and (?:\w+ (?:is|owns|knows)|will|is|reports|knows))\b.*"
)


def relations_in(text: str, message: Message) -> Iterator[Relation]:
    """`text` is the message's own, or a fact that was drawn from it."""
    for sentence in re.findall(r"(?:[^.!?;\n]|\.(?=\S))+[.!?]?", tamed(text)):
        if sentence.endswith("?") or not _ANY_TIE.search(sentence):
            continue
        for tie, pattern in _PATTERNS:
            for match in pattern.finditer(sentence.strip()[:_SENTENCE_CHARS]):
                subject, target = (_name(match[part], message) for part in ("subject", "target"))
                doubted = _DOUBTED.search(sentence[: match.end() + 1].replace(match["target"], ""))
                if subject and target and not doubted:
                    yield Relation(subject, tie, target, message)


def _name(said: str, message: Message) -> str:
    if said in ("I", "me") and not message.in_file:
        return message.author
    name = _TRAILING.sub("", _LEADING.sub("", said.lstrip("@"))).strip()
    return (
        name if terms(name) and name.lower().split()[0] not in STOPWORDS | {"nobody", "everyone", "everybody"} else ""
    )
