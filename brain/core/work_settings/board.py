"""`[board]`."""

from brain.core.section import Section


class BoardConfig(Section):
    pass
