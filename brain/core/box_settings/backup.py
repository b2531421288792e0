from brain.core.section import Section


class BackupConfig(Section):
    pass
