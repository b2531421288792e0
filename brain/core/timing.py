"""When an event takes place. Its times are those on the wall, so that nine o'clock stays nine."""

from datetime import datetime

from pydantic import BaseModel, ConfigDict

FIRST_YEAR, LAST_YEAR = 1600, 2199  # Apple gives a birthday of unknown year the year 1604


class _Value(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Timing(_Value):
    start: datetime
    zone: str = ""  # with none it floats: it is at that time wherever it is read
    definition: tuple["Shift", ...] = ()  # of a zone that only its file knows
    all_day: bool = False
    days: int = 0  # its length, by the calendar
    seconds: int = 0  # and then by the stopwatch
    rule: str = ""  # an RRULE, whose UNTIL or COUNT has become `until`
    until: datetime | None = None  # the last moment at which the rule starts one
    extra: tuple[datetime, ...] = ()
    skipped: tuple[datetime, ...] = ()
    changes: tuple["Change", ...] = ()

    @property
    def recurs(self) -> bool:
        return bool(self.rule or self.extra)

    def but(self, **changed: object) -> "Timing":
        return self.model_copy(update=changed)


class Change(_Value):
    """One occurrence that differs from the rest. Words that are None are the event's."""

    original: datetime
    timing: Timing
    title: str | None = None
    place: str | None = None
    notes: str | None = None


class Shift(_Value):
    """A change of the clocks, with its offsets from UTC in seconds."""

    onsets: Timing
    before: int
    after: int
