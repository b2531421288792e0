"""Errors whose text is a plain sentence for a person: what happened, and what to do."""


class BrainError(Exception):
    pass


class ConfigError(BrainError):
    pass


class StoreError(BrainError):
    pass


class ExportError(BrainError):
    pass


class ModelError(BrainError):
    pass


class ModelMissing(ModelError):
    """The model's files are not on this box, and may not be pulled."""


class PromptTooLong(ModelError):
    pass


class QueueFull(ModelError):
    pass


class OverBudget(ModelError):
    pass


class LocalOnly(ModelError):
    """Words of a local-only room would have had to go to a remote model."""


class Refused(BrainError):
    """A surface said no for good; trying again would not help."""

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code


class TryLater(BrainError):
    """A surface certainly did nothing, and may do it later."""

    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.seconds = seconds


class OutcomeUnknown(BrainError):
    """A surface gave no answer, so the action may or may not have happened."""
