"""The English for when an event is: the phrases of schedules, and those for its end and for longer periods. Pure."""

import re

from brain.core.text import one_line
from brain.tools.schedules.phrases import BETWEEN, COUNTS, HALF, MONTH, SPAN, phrases_from
from brain.tools.schedules.when import MAX_WHEN_CHARS, Said

CLOCK = rf"(?:\d{{1,2}}(?:[:.]\d\d)?(?: ?{HALF})?|noon|midday|midnight)"
REPEATING = frozenset({"monthly", "weekdays", "days", "interval", "period"})

_NUMBER = rf"(?:\d{{1,9}}|{'|'.join(COUNTS)})"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_TO = r"(?: ?[-–] ?| to | until | till )"
_PHRASES = {
    "all_day": r"all[- ]day",
    "dates": rf"(?:from |on )?(?:{_DAY}{_TO}{_DAY} {MONTH}|{MONTH} {_DAY} ?[-–] ?{_DAY})(?:,? \d{{4}})?",
    "hours": rf"(?:(?:from |at )?{CLOCK}{_TO}|between {CLOCK} and ){CLOCK}(?![-:/]| {MONTH}\b)",
    "count": rf"(?:for )?{_NUMBER} times",
    "length": rf"for {SPAN}(?:(?:,? and | )?{SPAN})?",
    "period": rf"yearly|annually|quarterly|fortnightly"
    rf"|(?:every|each) (?:year|quarter|fortnight|{_NUMBER} (?:month|year)s?)",
    "until": r"until|till|through|ending|to|[-–]",
    "filler": r"starting(?: from)?|beginning|from|repeating",
}
_PHRASE = re.compile("(?:" + "|".join(f"(?P<{kind}>{each})" for kind, each in _PHRASES.items()) + r")(?![\w'’])")


def said_in(words: str) -> Said | None:
    """None unless all of it says when. What follows "until" is kept whole, under that word."""
    text = re.sub(r"(?<=-\d\d)t(?=\d)", " ", one_line(words[: 2 * MAX_WHEN_CHARS]).lower().strip(" .,"))
    start, ending = 0, False
    said: Said = {}
    while start < len(text) <= MAX_WHEN_CHARS:
        if not (found := _PHRASE.match(text, start) or next(phrases_from(text, start), None)):
            return None
        kind = found.lastgroup or ""
        if kind == "until" and (kind in said or not (said or found[0] == "until")):
            return None
        if ending and kind in ("date", "day", "time"):
            said["until"] = [" ".join([*said["until"], found[0]])]
        elif ending := kind == "until":
            said[kind] = []
        elif kind != "filler":
            said.setdefault(kind, []).append(found[0])
        if found.end() == len(text):
            return said if said and all(said.values()) and kind != "filler" else None
        if not (gap := BETWEEN.match(text, found.end())):
            return None
        start = gap.end()
    return None


def number_in(words: str) -> int:
    """One, if it names none."""
    found = re.search(rf"\b{_NUMBER}\b", words)
    return COUNTS.get(found[0]) or int(found[0]) if found else 1
