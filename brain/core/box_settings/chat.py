from brain.core.section import Section


class ChatConfig(Section):
    pass
