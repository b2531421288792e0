"""A request for approval, as people are shown it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Card:
    id: str
    tool: str
    arguments: str  # JSON, in which nothing is invisible; shown whole and exactly. Empty once a source has gone
    about: str  # what it would do, in plain words, or empty
    asker: str  # their name
    carries: tuple[str, ...]  # the private sources that the arguments may draw on
    expires_at: float
    outcome: str = ""  # such as "Approved by Noor."; once there is one, the card has no buttons
