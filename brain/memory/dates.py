"""The day, month or year that a query names, in the box's time zone."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH_NUMBERS = {name[:length]: n for n, name in enumerate(MONTHS, 1) for length in (3, None)} | {"sept": 9}
_MONTH = rf"(?P<month>{'|'.join(_MONTH_NUMBERS)})\b\.?"
_DAY = r"(?P<day>[0-3]?[0-9])(?:st|nd|rd|th)?\b(?![:.][0-9])"
_YEAR = r"(?P<year>(?:19[7-9]|20[0-9])[0-9])"
_LEAD = r"\b(?:in|of|during|last|early|late|mid)[ -]"  # alone, "may" and "march" are verbs and 2048 is a number
_FORMS = [
    re.compile(form)
    for form in (
        rf"\b{_YEAR}[-/](?P<month>[01]?[0-9])[-/](?P<day>[0-3]?[0-9])(?![0-9])",
        rf"(?:{_YEAR}年)?(?<![0-9])(?P<month>1?[0-9])月(?:(?P<day>[0-3]?[0-9])[日号號])?",
        rf"\b{_DAY} ?(?:of )?{_MONTH}(?:,? ?{_YEAR}\b)?",
        rf"\b{_MONTH} (?:the )?{_DAY}(?:,? ?{_YEAR}\b)?",
        rf"\b{_MONTH},? (?:of )?{_YEAR}\b",
        rf"{_LEAD}{_MONTH}",
        rf"(?:{_LEAD}|\b(?:spring|summer|autumn|fall|winter) ){_YEAR}\b",
    )
]
_RELATIVE = re.compile(r"\b(?:yesterday|last week|last month)\b(?! of)")
_YEARS_BACK = 10


@dataclass(frozen=True)
class Period:
    wording: str
    spans: tuple[tuple[float, float], ...]  # one for each recent year, if it names none


def period_in(query: str, now: float) -> Period | None:
    query, today = query.lower(), datetime.fromtimestamp(now).astimezone().date()
    for form in _FORMS:
        for found in form.finditer(query):
            if spans := tuple(_spans(found.groupdict(), today)):
                return Period(found[0], spans)
    relative = _RELATIVE.search(query)
    return Period(relative[0], (_relative_span(relative[0], today),)) if relative else None


def _spans(parts: dict[str, str | None], today: date) -> Iterator[tuple[float, float]]:
    named_year, named_month, day = parts.get("year"), parts.get("month"), parts.get("day")
    for year in [int(named_year)] if named_year else range(today.year - _YEARS_BACK, today.year + 1):
        if not named_month:
            yield _span(date(year, 1, 1), date(year + 1, 1, 1))
            continue
        with suppress(ValueError):  # no such day
            start = date(year, _MONTH_NUMBERS.get(named_month) or int(named_month), int(day or 1))
            yield _span(start, start + timedelta(1) if day else (start + timedelta(31)).replace(day=1))


def _relative_span(wording: str, today: date) -> tuple[float, float]:
    if wording == "yesterday":
        return _span(today - timedelta(1), today)
    if wording == "last week":
        monday = today - timedelta(today.weekday())
        return _span(monday - timedelta(7), monday)
    first = today.replace(day=1)
    return _span((first - timedelta(1)).replace(day=1), first)


def _span(start: date, end: date) -> tuple[float, float]:
    return datetime.combine(start, time()).timestamp(), datetime.combine(end, time()).timestamp()
