"""`[team]`: how agents share a room, when quiet threads are looked at, and what may be spent in a day."""

import re
from dataclasses import dataclass
from typing import Annotated

from pydantic import BeforeValidator, Field

from brain.core.section import Count, Number, Section

MOST_MESSAGES = 20
QUIET_AT_MOST_SECONDS = 6 * 3600

_AMOUNT = re.compile(r"(\$)?\s*(\d+(?:\.\d+)?)\s*([km](?![a-z]))?\s*(tokens?|dollars?|usd|\$)?(?: a day)?")


@dataclass(frozen=True)
class Cap:
    amount: float
    in_dollars: bool

    def __str__(self) -> str:
        return f"${self.amount:,g}" if self.in_dollars else f"{self.amount:,.0f} tokens"

    def share_of(self, tokens: int, cost: float) -> float:
        return (cost if self.in_dollars else tokens) / self.amount


def cap_of(budget: str) -> Cap | None:
    """None for no cap."""
    words = re.sub(r"(?<=\d)[,_](?=\d{3}(?!\d))", "", budget.strip().lower())
    if words in ("", "none"):
        return None
    if not (found := _AMOUNT.fullmatch(words)) or not float(found[2]):
        raise ValueError('should be tokens or dollars a day, above zero, as in 200000 or "$2"')
    in_dollars = bool(found[1]) or not (found[4] or "token").startswith("token")
    return Cap(float(found[2]) * {"k": 1e3, "m": 1e6}.get(found[3], 1), in_dollars)


def _budget(value: object) -> str:
    """A bare fraction is refused, since whoever writes 2.5 means dollars."""
    written = str(value) if isinstance(value, int | str) and not isinstance(value, bool) else "?"
    return str(cap_of(written[:40]) or "")


Budget = Annotated[str, BeforeValidator(_budget)]
Amount = Number


class TeamConfig(Section):
    burst_seconds: Amount = Field(2.5, ge=0, le=60, description="Messages this close together are one wakeup.")
    holds: Count = Field(3, ge=1, le=10, description="How often people's and apps' messages may hold one reply.")
    claim_seconds: Amount = Field(120, ge=1, le=86_400, description="A claim lapses when its holder is quiet so long.")
    watching_minutes: Amount = Field(
        10, ge=0, le=1440, description="How long a person counts as watching after they write or react."
    )
    rounds: Count = Field(3, ge=1, le=10, description="How often an agent answers teammates' calls, on one word.")
    most_messages: Count = Field(
        MOST_MESSAGES, ge=1, le=MOST_MESSAGES, description="Agents' messages in a thread without a person's word."
    )
    note_days: Amount = Field(14, gt=0, le=365, description="How long agents' notes and letters are kept.")
    nudges: bool = Field(True, description="Look at threads that have gone quiet, with or without agents.")
    quiet_minutes: Amount = Field(
        5, gt=0, lt=QUIET_AT_MOST_SECONDS / 60, description="How long a thread is quiet before the first look."
    )
    budget: Budget = Field("", description='A daily cap on all model calls, in tokens or as in `"$5"`.')
