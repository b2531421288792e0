"""mail."""

from brain.control.parts import Parts


class LocalMail:
    _parts: Parts
