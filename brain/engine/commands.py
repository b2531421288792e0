"""The requests about memory itself, which code carries out and no model sees. Pure."""

import re
from dataclasses import dataclass

from brain.core.text import one_line

_FORGET_CHARS = 400
_I = re.IGNORECASE | re.DOTALL
_POLITE = (
    r"(?:(?:please|pls|hey|hi|ok|okay|also|and|now|thanks|thank you|btw|fyi|for the record|from now on"
    r"|(?:can|could|would|will) you|i (?:want|need) you to)[\s,.!:]+)*"
)
_THAT = r"(?:\s+(?:this|the following)\s*[:,]|\s+that\b|\s*:)"
_REMEMBER = re.compile(
    rf"{_POLITE}(?:(?:remember|keep in mind|(?:don't|do not) forget|make a note|note){_THAT}"
    r"|(?P<bare>remember),?\s(?!(?:to|when|how|what|who|where|why|which|whether|me|if|it)\b))\s*(?P<statement>\S.*)"
    r"|(?:[请請]?[记記]住(?!了)|覚えておいて(?:ください)?)[：:，,、。\s]*(?P<abroad>\S.*)",
    _I,
)
_A_CLAUSE = re.compile(
    r"\b(?:is|are|am|was|were|has|have|will|can|must|do|\w{2,}[^s\W]s|prefer|like|own|work)\b|'[sm]\b|[:=]|[^\x00-\x7f]",
    _I,
)
_GOES_ON_TO_ASK = re.compile(
    r"\?(?!\w)|[？吗嗎]|\b(?:and|then|so|now|please) (?:explain|tell|write|show|give|help|draft)\b", _I
)
_FORGET = re.compile(rf"{_POLITE}forget\b[\s:,]*(.*?)(?:,? please)?[.!?]*", _I)
_MOVES_ON = re.compile(
    r"[,.;!] (?:and |but |just )?(?:who|what|when|where|which|why|how|is|are|can|just|tell|write|give)\b", _I
)
_NEVER_MIND = re.compile(r"(?:about )?it\b.*|i (?:asked|said (?:anything|that))|", _I)
_EVERYTHING = re.compile(
    r"(?:about )?me|(?:everything|all)(?: (?:you know|that you know))?(?: about me)?|all my (?:messages|words|data)"
    r"|(?:everything|all|what)(?: that)? i(?:'ve| have)? (?:ever )?(?:said|told you|wrote|written)",
    _I,
)
_THE_LAST = re.compile(r"that|this|(?:what|the thing) i just (?:said|told you)|my last message", _I)
_FORGET_FRAMING = re.compile(
    r"^(?:that|(?:(?:everything|all|what|anything)(?: that)?(?: (?:i|you|we) \w+(?: you)?)? )?about)\s+", _I
)
_ABOUT_ME = re.compile(
    rf"{_POLITE}(?:(?:tell|show) me )?(?:what|everything|all)(?: all)? (?:do |have )?you(?:'ve| have)? "
    r"(?:know|remember|keep|kept|stored?|got|have) (?:about|on|of) me\W*",
    _I,
)
_NAME_BEFORE = r"\W{0,3}(?:@\w+[\s,:]+)?"
_YES = re.compile(
    rf"{_NAME_BEFORE}(?:(?:yes|y|yep|yeah|yup|sure|ok|okay|confirm(?:ed)?|go ahead|do it|please(?= \w)|forget|delete)\b"
    r"(?:[\s,.!]+(?:yes|please|thanks|thank you|go ahead|and|do|it|them|that"
    r"|those|all|of|forget|delete|i'm|i am|sure)\b)*"
    r")[\s,.!]*",
    _I,
)
_NO = re.compile(rf"{_NAME_BEFORE}(?:no|n|nope|cancel|stop|don't|do not|keep (?:it|them)|never ?mind)\b.{{0,30}}", _I)
_CONSENT = re.compile(rf"{_POLITE}(?:/brain |i )?opt[ -]?(?:me )?(out|in)(?:,? please)?[.!]*", _I)


@dataclass(frozen=True)
class Remember:
    statement: str


@dataclass(frozen=True)
class Forget:
    subject: str = ""  # empty for the last thing that the asker said
    everything: bool = False


@dataclass(frozen=True)
class AboutMe:
    pass


@dataclass(frozen=True)
class Opt:
    out: bool


Command = Remember | Forget | AboutMe | Opt


def command_in(request: str) -> Command | None:
    text = one_line(request)
    head = text[:2000].replace("’", "'")
    if _ABOUT_ME.fullmatch(head):
        return AboutMe()
    if opting := _CONSENT.fullmatch(head):
        return Opt(opting[1].lower() == "out")
    if told := _REMEMBER.match(head):
        statement = text[told.start("statement" if told["statement"] else "abroad") :]
        if re.search(r"\b(?:can|could|would|will) you\b", head[: told.start("statement")], _I):
            # "Can you remember that vendor we used?" asks, and "can you remember that Kim is away?" tells.
            statement = "" if told["bare"] else statement.rstrip("? ")
            statement = statement if _A_CLAUSE.search(statement[:2000]) else ""
        return Remember(statement) if statement and not _GOES_ON_TO_ASK.search(statement) else None
    asked = _FORGET.fullmatch(head) if len(head) <= _FORGET_CHARS else None
    if asked is None or _NEVER_MIND.fullmatch(subject := asked[1]) or _MOVES_ON.search(subject):
        return None
    if _EVERYTHING.fullmatch(subject):
        return Forget(everything=True)
    return Forget("" if _THE_LAST.fullmatch(subject) else _FORGET_FRAMING.sub("", subject))


def says_yes(text: str) -> bool:
    return len(text) < 80 and bool(_YES.fullmatch(text.replace("’", "'")))


def says_no(text: str) -> bool:
    return len(text) < 80 and bool(_NO.fullmatch(text.replace("’", "'")))
