"""calendar."""

from brain.control.parts import Parts


class LocalCalendar:
    _parts: Parts
