"""pages."""

from brain.control.parts import Parts


class LocalPages:
    _parts: Parts
