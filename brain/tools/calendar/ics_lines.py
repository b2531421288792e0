"""From the bytes of an .ics file to its components.

icalendar reads each line and value. Its reading of a whole file is not used: that runs the rules of a file's time zones
unchecked, and keeps them as long as the process lives, so one file's "Customized Time Zone" becomes the next one's.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from icalendar.parser import Contentline

from brain.core.text import decode
from brain.tools.action import ToolError

MOST_EVENTS = 20_000

_MOST_NESTED, _MOST_LINES, _LONGEST_LINE = 8, 1_500_000, 100_000
_NAME = re.compile(r"([A-Za-z0-9-]{1,60})[ \t]{0,9}[:;]")
_WORDS = frozenset({"SUMMARY", "LOCATION", "DESCRIPTION"})
_WANTED = _WORDS | {
    *("METHOD", "X-WR-TIMEZONE", "TZID", "TZOFFSETFROM", "TZOFFSETTO", "UID", "SEQUENCE", "STATUS", "CLASS"),
    *("DTSTART", "DTEND", "DURATION", "RRULE", "RDATE", "EXRULE", "EXDATE", "RECURRENCE-ID"),
    "X-MICROSOFT-CDO-ALLDAYEVENT",
}
_TOP_LEVEL = ("VEVENT", "VTODO", "VJOURNAL", "VFREEBUSY", "VTIMEZONE")


class Damaged(ToolError):
    """Its text is a sentence about one event, or about the file."""


@dataclass(frozen=True)
class Property:
    name: str
    value: str
    parameters: dict[str, str]


@dataclass
class Component:
    name: str
    line: int
    lines: dict[str, list[str]] = field(default_factory=dict)
    inner: list["Component"] = field(default_factory=list)
    is_closed: bool = False

    def each(self, name: str) -> list[Property]:
        return [_parsed(name, line) for line in dict.fromkeys(self.lines.get(name, ()))]

    def first(self, name: str) -> Property | None:
        return _parsed(name, self.lines[name][0]) if name in self.lines else None

    def text(self, name: str) -> str:
        return found.value.strip() if (found := self.first(name)) else ""

    def called(self, name: str) -> list["Component"]:
        return [each for each in self.inner if each.name == name]


def calendars_in(data: bytes) -> list[Component]:
    calendars: list[Component] = []
    opened: list[Component] = []
    events = 0
    for number, line in _unfolded(data):
        name = found[1].upper() if (found := _NAME.match(line)) else ""
        kind = line[found.end() :].strip().upper() if found and name in ("BEGIN", "END") else ""
        if name == "BEGIN" and kind == "VCALENDAR":
            calendars += (opened := [Component(kind, number)])
        elif name == "BEGIN" and opened:
            opened = opened[:1] if kind in _TOP_LEVEL else opened
            opened[-1].inner.append(component := Component(kind, number))
            opened.append(component)
            if len(opened) > _MOST_NESTED:
                raise Damaged(f"The file is nested too deeply at line {number:,}; export it again.")
            if (events := events + (kind == "VEVENT")) > MOST_EVENTS:
                raise Damaged(f"The file has more than {MOST_EVENTS:,} events; export a shorter period.")
        elif name == "END" and kind in (names := [each.name for each in opened]):
            depth = names.index(kind)
            opened[depth].is_closed = depth in (0, len(names) - 1)
            opened = opened[:depth]
        elif name in _WANTED and opened:
            opened[-1].lines.setdefault(name, []).append(line)
    if not calendars:
        if data[:2] == b"PK":
            raise Damaged("That is not an .ics file, as it is a zip; unpack it, and import each .ics file in it.")
        raise Damaged("That is not an .ics file, as it has no BEGIN:VCALENDAR; export the calendar as iCalendar.")
    if not all(calendar.is_closed for calendar in calendars):
        raise Damaged("The file is cut short, as it lacks END:VCALENDAR, so nothing was imported; export it again.")
    return calendars


def _unfolded(data: bytes) -> Iterator[tuple[int, str]]:
    """Each line with its number. A fold may fall inside a character, so they are joined as bytes."""
    if b"\0" in data[:4] and data[:2] not in (b"\xff\xfe", b"\xfe\xff"):
        data = (b"\xff\xfe" if data[0] else b"\xfe\xff") + data
    if data[:2] in (b"\xff\xfe", b"\xfe\xff"):
        data = decode(data).encode()
    if max(data.count(b"\n"), data.count(b"\r")) > _MOST_LINES:
        raise Damaged(f"The file has more than {_MOST_LINES:,} lines; export a shorter period.")
    first, pieces = 0, list[bytes]()
    for number, piece in enumerate([*data.replace(b"\r\r\n", b"\n").splitlines(), b"END"], 1):
        if piece[:1] in (b" ", b"\t") and pieces:
            pieces.append(piece[1:])
        elif piece:
            yield first, decode(b"".join(pieces)).lstrip()
            first, pieces = number, [piece]


def _parsed(name: str, line: str) -> Property:
    if len(line) > _LONGEST_LINE and name not in _WORDS:
        raise Damaged(f"Its {name} is too long.")
    try:
        _, parameters, value = Contentline(line[:_LONGEST_LINE]).parts()  # type: ignore[no-untyped-call]
    except ValueError as error:
        raise Damaged(f"Its {name} cannot be read.") from error
    # Outlook may leave the commas in a zone's name unquoted.
    return Property(name, value, {k.upper(): v if isinstance(v, str) else ",".join(v) for k, v in parameters.items()})
