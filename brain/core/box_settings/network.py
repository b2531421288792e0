from brain.core.section import Section


class NetworkConfig(Section):
    pass
