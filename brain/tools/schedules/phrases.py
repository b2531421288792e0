"""The English phrases that say when, and what each one says. Pure."""

import re
from collections.abc import Iterator

from brain.core.text import one_line

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
COUNTS = {
    word: count
    for count, word in enumerate(
        ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"), 1
    )
} | {"a": 1, "an": 1, "other": 2, "fifteen": 15, "twenty": 20, "thirty": 30, "forty": 40, "ninety": 90}
ORDINALS = {"first": "1st", "second": "2nd", "third": "3rd", "fourth": "4th"}
ZONES = {
    name: zone
    for zone, names in {
        "UTC": "utc gmt",
        "America/New_York": "et est edt eastern",
        "America/Chicago": "ct cst cdt central",
        "America/Denver": "mt mst mdt mountain",
        "America/Los_Angeles": "pt pst pdt pacific",
        "Europe/London": "bst",
        "Europe/Berlin": "cet cest",
        "Asia/Kolkata": "ist",
        "Asia/Tokyo": "jst",
        "Australia/Sydney": "aest aedt",
    }.items()
    for name in names.split()
}

DAY_NAME = r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tues?|wed|thu(?:rs?)?|fri|sat|sun)"
SPAN = (
    rf"(\d{{1,6}}(?:\.\d{{1,2}})?|half an?|(?:{'|'.join(COUNTS)})\b) ?"
    r"(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?)\b"
)
MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t(?:ember)?)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_NTH, _EVERY = r"\d{1,2}(?:st|nd|rd|th)", r"(?:every|each)"
_MORE_DAYS = rf"(?:(?:,? and |, ?|/| ?[-–] ?| to | through ){DAY_NAME}s?){{0,6}}"
_PART_OF_DAY = r"(?:morning|afternoon|evening|night)"
HALF = r"(?:[ap]m\b|[ap]\.m\.?)"
_PHRASES = {
    "delay": rf"in {SPAN}(?:(?:,? and | ){SPAN}){{0,2}}(?: from now)?",
    "monthly": rf"(?:on |every )?(?:the )?(?:{_NTH}|{'|'.join(ORDINALS)}|last)(?: day| {DAY_NAME})?"
    rf" of (?:{_EVERY}|the) month|{_EVERY} month|monthly",
    "weekdays": rf"(?:{_EVERY}|on) (?:week ?day|work(?:ing)? ?day|business day|weekend)s?|weekdays|weekends",
    "days": rf"{_EVERY} (?:other )?{DAY_NAME}s?{_MORE_DAYS}|(?:on )?{DAY_NAME}s{_MORE_DAYS}",
    "interval": rf"{_EVERY} (?:{SPAN}|minute|half hour|hour|day|week|{_PART_OF_DAY})|hourly|daily|nightly|weekly",
    "date": rf"(?:on )?(?:\d{{4}}-\d\d-\d\d(?:t(?=\d))?"
    rf"|(?:the )?\d{{1,2}}(?:st|nd|rd|th)? (?:of )?{MONTH}(?:,? \d{{4}})?"
    rf"|{MONTH} \d{{1,2}}(?:st|nd|rd|th)?(?:,? \d{{4}})?)|on the {_NTH}",
    "day": rf"today|tonight|(?:the day after )?tomorrow|next week|(?:on |next |this )?{DAY_NAME}{_MORE_DAYS}",
    "time": rf"(?:at )?(?:\d{{1,2}}:\d\d(?::00)?(?: ?{HALF})?|\d{{1,2}}(?:\.\d\d)? ?{HALF}|noon|midday|midnight)"
    r"|at \d{1,2}(?:\.\d\d)?(?: o'?clock)?",
    "part": rf"(?:in the |this |at )?{_PART_OF_DAY}s?",
    "zone": rf"(?:in )?(?:(?:{'|'.join(ZONES)})(?: time)?"
    r"|(?:africa|america|asia|atlantic|australia|europe|indian|pacific)/[a-z_/-]+)(?![/+-])|my time|local time",
}
_PHRASE = re.compile(
    "(?:" + "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _PHRASES.items()) + r")(?:(?![\w'’])|(?<=\dt))", re.I
)
BETWEEN = re.compile(r",? (?:and )?|,|(?<=\dt)", re.I)
COURTESY = r"(?:(?:hi|hey|ok|okay|so|now|just|please|pls|also|and|let's|(?:can|could|would|will) you)\b[\s,]{0,3}){0,5}"
_POLITE = re.compile(COURTESY, re.I)


def bare_request(request: str) -> str:
    """On one line, without its courtesies or its last stop."""
    return re.sub(r"(?:,? (?:please|thanks))?[\s.!?]{0,20}$", "", without_courtesy(one_line(request)), flags=re.I)


def without_courtesy(words: str) -> str:
    polite = _POLITE.match(words)
    return words[polite.end() :] if polite else words


def phrases_from(text: str, start: int = 0) -> Iterator[re.Match[str]]:
    """Those that follow one another from `start`. Each one's `lastgroup` is its kind."""
    while found := _PHRASE.match(text, start):
        yield found
        if not (gap := BETWEEN.match(text, found.end())):
            return
        start = gap.end()


def split_when(text: str) -> tuple[str, str]:
    """The phrases at either end of a text, and what stands between them."""
    leading = list(phrases_from(text))
    head = text[: leading[-1].end()] if leading else ""
    rest = text[len(head) :].lstrip(" ,:;")
    for space in re.finditer(" ", rest):
        trailing = list(phrases_from(rest, space.end()))
        if trailing and trailing[-1].end() == len(rest) and _says_when(trailing, leading):
            return f"{head} {rest[space.end() :]}".strip(), rest[: space.start()].rstrip(" ,")
    return head, rest


def _says_when(trailing: list[re.Match[str]], leading: list[re.Match[str]]) -> bool:
    """Otherwise it is a part of the text, as in "in an hour to book a table for Friday"."""
    if not leading:
        return (trailing[0].lastgroup != "zone" and not re.fullmatch(f"{DAY_NAME}s?", trailing[0][0], re.I)) or bool(
            trailing[1:]
        )
    before, after = ({found.lastgroup for found in each} for each in (leading, trailing))
    return not before & {"time", "delay"} and after <= {"time", "part", "zone"} and "time" in after
