"""outside."""

from brain.control.parts import Parts


class LocalOutside:
    _parts: Parts
