from brain.core.section import Section


class AlertsConfig(Section):
    pass


class LogsConfig(Section):
    pass


class MetricsConfig(Section):
    pass
