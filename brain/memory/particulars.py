"""The values in a statement, by kind: what two statements on one matter can differ in. Pure."""

import re

from brain.core.text import tamed
from brain.memory.terms import STOPWORDS, stem

Particulars = dict[str, set[str]]

NAME = "name"
NUMBER = "number"

_SPELLED = "two three four five six seven eight nine ten eleven twelve"
_NUMBERS = {word: str(value) for value, word in enumerate(["one", *_SPELLED.split()], 1)} | {
    "single": "1",
    "fifteen": "15",
    "twenty": "20",
    "thirty": "30",
}
_N = (
    rf"(?:(?<![\d.,])\d+(?:[.,]\d+)*k?|\b(?:{'|'.join(_NUMBERS)})\b(?!\s+of\b)(?<!other one)(?<!that one)(?<!this one))"
)
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|june?|july?|aug(?:ust)?|sep(?:t"
    r"|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DATE = r"\d{1,2}(?:st|nd|rd|th)?"
# In this order: each takes its text away from those that follow.
_KINDS = {
    kind: re.compile(pattern, re.IGNORECASE | re.ASCII)
    for kind, pattern in {
        "address": r"(?<![\w.@-])(?:https?://)?[\w+@-]{1,64}(?:\.[\w-]{1,64}){0,6}\.[a-z]{2,10}\b(?:/[\w/.-]*\w)?|(?<!\w)(?:#|go/)[a-z][\w-]+",
        "day": rf"\b(?:{_DATE} (?:of )?(?:{_MONTH}|may)|(?:{_MONTH}|may) {_DATE}|{_MONTH}|(?<=in )may|\d{{4}}-\d\d-\d\d"
        r"|\d{1,2}(?:st|nd|rd|th)(?! (?:floor|level|line|tier))"
        r"|(?:mon|tues|wednes|thurs|fri|satur|sun)days?|tues|weds?|thurs?|fri|daily|weekly|monthly)\b"
        r"|(?:周|星期|週)[一二三四五六日天]|[月火水木金土日]曜|\d{1,2}月\d{1,2}[日号]",
        "clock": r"\b\d{1,2}(?::\d\d(?:\s?[ap]m)?|(?:\.\d\d)?\s?[ap]m)\b|\b(?:noon|midnight)\b|\d{1,2}[点時]",
        "money": rf"[$€£¥]\s?{_N}|{_N}\s?(?:[€£元円]|(?:euros?|eur|dollars?|usd|pounds|gbp|bucks)\b)",
        "span": (
            rf"{_N}[ -]?(?:(?:business|working) )?(?:ms|s|secs?|seconds?|mins?|minutes?"
            r"|h|hrs?|hours?|d|days?|weeks?|months?|years?)\b"
        ),
        NUMBER: rf"(?<![a-uw-z\d]){_N}",
    }.items()
}
_CAPITALISED = re.compile(r"@\w+|\b[A-Z][\w-]*[a-z\d]\b|\b[A-Z]{2,}\b")
_OPENS_A_SENTENCE = re.compile(r"(?:\A|[.!?:;\n]\s*|\s[-–—]\s)\W*\Z")
_SUBJECT_OF = re.compile(r"\s+(?:[A-Z]|(?:is|was|has|will|and|now|took|can|from)\b|[a-z]+s\b)|'s\b")


def particulars(text: str) -> Particulars:
    found: Particulars = {}
    text = tamed(text)
    for kind, pattern in _KINDS.items():
        if values := {_plain(kind, match) for match in pattern.findall(text)}:
            found[kind], text = values, pattern.sub(" , ", text)
    names = {
        stem(match[0].lower().lstrip("@"))
        for match in _CAPITALISED.finditer(text)
        if match[0].lower() not in STOPWORDS and _stands_as_a_name(text, match)
    }
    return found | ({NAME: names} if names else {})


def _stands_as_a_name(text: str, word: re.Match[str]) -> bool:
    """Every sentence opens with a capital, so there it takes a verb after it, or a colon before."""
    before = text[: word.start()][-8:]
    alone = before.endswith(": ") and re.match(r"[.!,]|$| [A-Z]", text[word.end() :])
    return not _OPENS_A_SENTENCE.search(before) or bool(alone or _SUBJECT_OF.match(text, word.end()))


def without_figures(text: str) -> str:
    """Without any value but names."""
    text = tamed(text)
    for pattern in _KINDS.values():
        text = pattern.sub(" , ", text)
    return text


def _plain(kind: str, value: str) -> str:
    """One spelling for each value."""
    value = value.lower()
    if kind == "address":
        return re.sub(r"^https?://(?:www\.)?", "", value)
    if kind == "day":
        return " ".join(
            sorted(part[:3].lstrip("0") for part in re.findall(r"\d+|(?!st|nd|rd|th\b|of)\b[^\W\d]+", value))
        )
    if kind == "clock":
        hour, minute, *_ = [*re.findall(r"\d+", value), "0", "0"]
        return f"{int(hour) % 12}:{int(minute):02}"
    figure = re.search(_N, value, re.ASCII)
    number = re.sub(r",(?=\d{3})", "", figure[0]) if figure else value
    return _NUMBERS.get(number, number[:-1] + "000" if number.endswith("k") else number)
