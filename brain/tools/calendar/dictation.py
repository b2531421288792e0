"""The requests about the calendar that need no model. Pure."""

import re

from brain.tools.action import Arguments
from brain.tools.calendar.phrases import REPEATING, said_in
from brain.tools.schedules.phrases import MONTH, SPAN, bare_request

_I = re.IGNORECASE
_LONGEST = 1500
_CALENDAR = r"(?:the |my |our )(?:team |shared )?calendar"
_NUMBERED = r"(?:the )?(?:calendar )?event (?:#|no\.? ?|number )?(?P<number>\d{1,9})"
_LIST = re.compile(
    rf"(?:(?:what(?:['’]?s| is| do (?:i|we) have)(?: coming up)? [oi]n |(?:show|list)(?: me| us)? )?"
    rf"(?:{_CALENDAR}|(?:the |my |our )?(?P<agenda>agenda)|calendar)|(?:show|list)(?: me| us)? (?:the |my |our )?"
    rf"(?:upcoming|calendar) events|list (?:my |our )?events|what events are coming up)(?:,? (?:for )?(?P<when>.+))?",
    _I,
)
_PERIOD = re.compile(
    rf"yesterday|(?:this|the|next|last) (?:week|month|year)|(?:in |over )?(?:the )?(?:next|coming) {SPAN}"
    rf"|(?:in )?{MONTH}(?: \d{{4}})?",
    _I,
)
_ADD = (
    re.compile(rf"(?:add|put) (?:to|on|in) {_CALENDAR}:? (?P<text>.+)", _I),
    re.compile(rf"(?:add|put) (?P<text>.+?) (?:to|on|in|into) {_CALENDAR}(?:[,:]? (?:for )?(?P<when>.+))?", _I),
    re.compile(
        r"(?:add|create|make|book|schedule|new) (?:an? )?(?:new )?"
        r"(?:(?:calendar )?event(?::| called| named| titled|(?= [\"“]))|calendar (?:event|entry)(?: for)?) "
        r"(?P<text>.+)",
        _I,
    ),
)
_ADD_TIMED = re.compile(
    r"(?:add|create|make|book|new) (?:an? )?(?:new )?event (?:for )?(?P<when>.+?): (?P<text>.+)", _I
)
_WAKE = re.compile(
    r",? (?:and |to )?wake (?:up )?@?(?P<agent>[\w-]+)(?: up)?(?: to| with(?: the brief)?:?|:) (?P<brief>.+)", _I
)
_CANCEL = re.compile(rf"(?:cancel|delete|remove|skip) {_NUMBERED}(?: (?:for )?(?P<on>.+))?", _I)
_REMOVE = re.compile(
    rf"(?:cancel|delete|remove|take) (?:the )?(?P<text>.+?) (?:from|off|on|in) {_CALENDAR}(?: (?:for )?(?P<when>.+))?",
    _I,
)
_MOVE = re.compile(rf"(?:move|reschedule) {_NUMBERED}(?: (?P<on>.+?))?? to (?P<when>.+)", _I)
_SHOW = re.compile(rf"show(?: me)? {_NUMBERED}", _I)
_FIND = re.compile(rf"(?:when(?: is|['’]s)|is|find) (?:the |our |my )?(?:next )?(?P<text>.+?) [oi]n {_CALENDAR}", _I)
_NEEDS_CONTEXT = re.compile(
    r"(?:this|that|it|these|those|them|everything|anything|there|all(?![- ]hands)|me|us)\b"
    r"|.*\b(?:and|then) (?:add|put|send|tell|post)\b",
    _I,
)
_WHEN = frozenset({"date", "dates", "day", "time", "hours", "delay"}) | REPEATING


def call_in(request: str, *, in_thread: bool = False) -> tuple[str, Arguments] | None:
    """In a thread, "the agenda" is more likely a meeting's."""
    words = bare_request(request) if len(request) <= _LONGEST else ""
    if found := _LIST.fullmatch(words):
        when, is_a_meetings = found["when"] or "", in_thread and found["agenda"] and "the agenda" in words.lower()
        if not is_a_meetings and (not when or _PERIOD.fullmatch(when) or _says_day(when)):
            return "list_events", {"when": when}
    if (found := _FIND.fullmatch(words)) and not _NEEDS_CONTEXT.match(found["text"]) and not _split(found["text"]):
        return "list_events", {"event": _unquoted(found["text"])}
    if found := _SHOW.fullmatch(words):
        return "list_events", {"event": int(found["number"])}
    if (found := _CANCEL.fullmatch(words)) and (not found["on"] or _says_when(found["on"])):
        if found["on"] or not words.lower().startswith("skip"):
            return "cancel_event", {"event": int(found["number"])} | _given(on=found["on"])
        return "cancel_event", {"event": int(found["number"]), "on": "next"}
    if (found := _MOVE.fullmatch(words)) and all(map(_says_when, filter(None, found.group("on", "when")))):
        return "change_event", {"event": int(found["number"])} | _given(on=found["on"], when=found["when"])
    return _removing(words) or _adding(words)


def _removing(words: str) -> tuple[str, Arguments] | None:
    if not (found := _REMOVE.fullmatch(words)) or _NEEDS_CONTEXT.match(found["text"]):
        return None
    title, on = (found["text"], found["when"]) if found["when"] else _split(found["text"]) or (found["text"], "")
    is_plain = not re.search(r"['’]s\b|^next\b", title, _I) and (not on or _says_when(on))
    return ("cancel_event", _given(event=_unquoted(title), on=on)) if is_plain else None


def _adding(words: str) -> tuple[str, Arguments] | None:
    wake = _WAKE.search(words)
    words = words[: wake.start()] if wake else words
    found = next(filter(None, (pattern.fullmatch(words) for pattern in (*_ADD, _ADD_TIMED))), None)
    if not found:
        return None
    text, when = found["text"], found.groupdict().get("when")
    title, earlier = _split(text) or (text, "")
    when = f"{earlier} {when}".strip() if when else earlier
    if _NEEDS_CONTEXT.match(title) or not (title := _unquoted(title)) or not _says_when(when):
        return None
    return "add_event", {"title": title, "when": when} | (wake.groupdict() if wake else {})


def _split(text: str) -> tuple[str, str] | None:
    """A title, and the time after it or before it. "Weekly" in "weekly sync" is a part of the title."""
    quoted = re.match(r'["“][^"“”]+["”]', text)
    spaces = [space.start() for space in re.finditer(" ", text) if not quoted or space.start() >= quoted.end()]
    for at in spaces:
        if _says_when(when := re.sub("^for (?=\\D|\\d+ \\w{3,9}(?: at|$))", "", text[at + 1 :], flags=_I)):
            return text[:at].rstrip(" ,:;-–"), when
    for at in reversed(spaces):
        if text[at - 1] in ",:" and _says_when(text[: at - 1]):
            return text[at + 1 :], text[: at - 1]
    return None


def _says_when(words: str) -> bool:
    return not _WHEN.isdisjoint(said_in(words) or ())


def _says_day(words: str) -> bool:
    said = said_in(words) or {}
    return bool(said) and said.keys() <= {"date", "dates", "day", "until", "part"}


def _unquoted(title: str) -> str:
    return title[1:-1].strip() if re.fullmatch(r'["“][^"“”]*["”]', title) else title


def _given(**arguments: str | None) -> Arguments:
    return {name: value for name, value in arguments.items() if value}
