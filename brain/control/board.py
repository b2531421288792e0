"""board."""

from brain.control.parts import Parts


class LocalBoard:
    _parts: Parts
