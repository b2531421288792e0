"""What one call of a language model took."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Use:
    model: str
    prompt_tokens: int
    completion_tokens: int
    seconds: float
    writing_seconds: float  # from its first piece of text; 0 if it streamed none
    cost: float

    @property
    def tokens_a_second(self) -> float | None:
        """None for a reply too short to tell."""
        if self.completion_tokens < 2 or not self.seconds:
            return None
        streamed = self.writing_seconds > self.seconds / 100
        return (
            (self.completion_tokens - 1) / self.writing_seconds if streamed else self.completion_tokens / self.seconds
        )
