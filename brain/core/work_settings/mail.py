"""`[mail]`."""

from brain.core.section import Section


class MailConfig(Section):
    pass
