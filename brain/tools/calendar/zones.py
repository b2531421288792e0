"""Time zones: by the names that people and programs give them, or by a file's own definition."""

import re
import struct
from datetime import UTC, datetime
from functools import lru_cache
from io import BytesIO
from itertools import islice
from zoneinfo import ZoneInfo

from brain.core.text import shorten
from brain.core.timing import Shift, Timing
from brain.tools.calendar.rules import END_OF_TIME, BadTime, first_of, starts
from brain.tools.schedules.phrases import ZONES
from brain.tools.schedules.when import known_zones

FLOATING = "floating"

_DEFINED_FROM = first_of(1970)
_MOST_SHIFTS = 2000


def zone_named(name: str) -> str:
    """As a person names it. A floating time has none."""
    if name.casefold() == FLOATING:
        return ""
    word = name.casefold().replace(" ", "_")
    if zone := ZONES.get(word.removesuffix("_time")) or known_as(name) or known_zones().get(word) or _of_city(word):
        return zone
    raise BadTime(f"There is no time zone called {shorten(name, 40)}; name it as in Europe/Berlin.")


def known_as(name: str) -> str | None:
    """IANA's name for one of its own, for one of Windows', or for one behind a program's prefix."""
    steps = name.strip().lower().split("/")
    tails = ["/".join(steps[first:]) for first in range(len(steps) - 1)][-3:]
    if zone := next(filter(None, map(known_zones().get, tails)), None):
        return zone
    from icalendar.timezone.windows_to_olson import WINDOWS_TO_OLSON

    zone = "UTC" if steps[-1] in ("utc", "z") else {k.lower(): v for k, v in WINDOWS_TO_OLSON.items()}.get(steps[0])
    return known_zones().get(zone.lower()) if zone else None


def guessed_from(name: str) -> str | None:
    """For a name that its file does not define, such as Outlook's "(UTC+01:00) Amsterdam, Berlin, Bern"."""
    cities = (city.strip().replace(" ", "_") for city in re.split("[),]", name.lower()))
    return known_zones().get(name.lower()) or next(filter(None, map(_of_city, cities)), None)


def clock_of(timing: Timing, reader: str = "UTC") -> ZoneInfo:
    """A floating or all-day event goes by its reader's."""
    return defined(timing.definition) if timing.definition else ZoneInfo(timing.zone or reader)


def named_zone(timing: Timing, reader: str) -> str:
    """The one in which to speak of it."""
    return timing.zone if timing.zone and not timing.definition else reader


def instant(wall: datetime, clock: ZoneInfo) -> float:
    """A time that the clocks skip is as much later as they jump, and one that they repeat is the first."""
    return wall.replace(tzinfo=clock, fold=0).timestamp()


def wall_time(at: float, clock: ZoneInfo) -> datetime:
    return datetime.fromtimestamp(at, clock).replace(tzinfo=None)


@lru_cache(256)
def defined(shifts: tuple[Shift, ...]) -> ZoneInfo:
    """By way of RFC 8536's format, so that it treats the gap and the repeated hour as every other zone does."""
    changes: dict[int, int] = {}
    for shift in shifts:
        first, rule, until = shift.onsets.start, shift.onsets.rule, shift.onsets.until or END_OF_TIME
        ruled = islice(starts(rule, first, _DEFINED_FROM, until), _MOST_SHIFTS) if rule else ()
        for onset in (first, *shift.onsets.extra, *ruled):
            changes[int(onset.replace(tzinfo=UTC).timestamp()) - shift.before] = shift.after
        if len(changes) > _MOST_SHIFTS:
            raise BadTime("Its time zone changes too often to be a real one.")
    times, at_first = sorted(changes), min(shifts, key=lambda shift: shift.onsets.start).before
    offsets = list(dict.fromkeys([at_first, *changes.values()]))
    header = struct.Struct(">5s15x6l")
    body = (
        header.pack(b"TZif2", 0, 0, 0, 0, 0, 0),
        header.pack(b"TZif2", 0, 0, 0, len(times), len(offsets), 1),
        struct.pack(f">{len(times)}q", *times),
        bytes(offsets.index(changes[at]) for at in times),
        *(struct.pack(">lbb", offset, 0, 0) for offset in offsets),
        b"\0\n\n",
    )
    return ZoneInfo.from_file(BytesIO(b"".join(body)))


def _of_city(city: str) -> str | None:
    found = (zone for name, zone in known_zones().items() if name.endswith(f"/{city}") and not name.startswith("etc/"))
    return min(found, default=None)
