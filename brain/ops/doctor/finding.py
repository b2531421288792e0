"""What one check found."""

from dataclasses import dataclass, field
from enum import StrEnum


class State(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAULT = "fault"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Finding:
    check: str
    state: State
    detail: str
    remedy: str | None = None
    figures: dict[str, float | str] = field(default_factory=dict)


def from_sentence(check: str, sentence: object, otherwise: str, state: State = State.FAULT) -> Finding:
    """Brain's errors read "cause; remedy." `otherwise` is the remedy for one that names none."""
    cause, _, remedy = str(sentence).rpartition("; ")
    if not cause or remedy.count(")") > remedy.count("("):
        return Finding(check, state, str(sentence), otherwise)
    return Finding(check, state, f"{cause}.", remedy[0].upper() + remedy[1:])
