"""The requests about memory itself, which code carries out and no model sees. Pure."""

import re
from dataclasses import dataclass

_I = re.IGNORECASE | re.DOTALL
_POLITE = r"(?:(?:please|pls|hey|hi|ok|okay|also|and|now|(?:can|could|would|will) you|i (?:want|need) you to)[\s,]+)*"
_REMEMBER = re.compile(
    rf"{_POLITE}(?:remember|keep in mind|(?:don't|do not) forget|make a note|note(?= that\b|:))"
    r"(?:\s+(?:this|the following)\s*[:,]|\s+that\b|\s*[:,]|(?!\s+(?:to|when"
    r"|how|what|who|where|why|me|if|it)\b))\s*(\S.*)"
    r"|(?:请|請)?(?:记住|記住|覚えておいて|覚えて)[：:，,、\s]*(\S.*)",
    _I,
)
_FORGET = re.compile(rf"{_POLITE}forget\b[\s:,]*(.*?)(?:[\s,]+please)?[\s.!?]*", _I)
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
_NAME_BEFORE = r"\W*(?:@\w+[\s,:]+)?"
_YES = re.compile(
    rf"{_NAME_BEFORE}(?:(?:yes|y|yep|yeah|yup|sure|ok|okay|confirm(?:ed)?|go ahead|do it|please"
    r"|(?:forget|delete) (?:it|them|that|those|all))\b[\s,.!]*)+",
    _I,
)
_NO = re.compile(rf"{_NAME_BEFORE}(?:no|n|nope|cancel|stop|don't|do not|keep (?:it|them)|never ?mind)\b.{{0,30}}", _I)
_CONSENT = re.compile(rf"{_POLITE}(?:/brain |i )?opt[ -]?(?:me )?(out|in)\W*", _I)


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
    text = request.strip()
    head = text[:2000].replace("’", "'")
    if _ABOUT_ME.fullmatch(head):
        return AboutMe()
    if opting := _CONSENT.fullmatch(head):
        return Opt(opting[1].lower() == "out")
    if (told := _REMEMBER.match(head)) and told.lastindex:
        statement = text[told.start(told.lastindex) :]
        politely = re.match(rf"{_POLITE}(?<=you )\w+ that\b", head, _I)
        return Remember(statement.rstrip("? ")) if politely or not statement.endswith(("?", "？")) else None
    if (asked := _FORGET.fullmatch(head)) and not _NEVER_MIND.fullmatch(subject := asked[1]):
        if _EVERYTHING.fullmatch(subject):
            return Forget(everything=True)
        return Forget("" if _THE_LAST.fullmatch(subject) else _FORGET_FRAMING.sub("", subject))
    return None


def says_yes(text: str) -> bool:
    return len(text) < 80 and bool(_YES.fullmatch(text))


def says_no(text: str) -> bool:
    return len(text) < 80 and bool(_NO.fullmatch(text.replace("’", "'")))
