"""`[bridge]`."""

from brain.core.section import Section


class BridgeConfig(Section):
    pass
