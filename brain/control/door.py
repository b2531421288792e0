"""`Door`."""

from brain.control.door_api import Door
from brain.control.parts import Parts


def door_of(parts: Parts) -> Door:
    raise NotImplementedError
