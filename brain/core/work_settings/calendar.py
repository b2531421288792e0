"""`[calendar]`."""

from brain.core.section import Section


class CalendarConfig(Section):
    pass
