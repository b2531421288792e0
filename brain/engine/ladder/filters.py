"""Why a passive message needs no scores at all. Pure. Intake has already set aside what is no person's, or not open."""

from dataclasses import dataclass

from brain.core.restraint import Rules, Spending
from brain.core.values import Message, Room
from brain.engine.ladder.courtesy import is_emoji_only
from brain.engine.unprompted.allowance import STALE_SECONDS, bar_to_speaking

ADDRESSED = "addressed to someone else"
BEHIND = "nobody asked Brain, and too many messages wait for it to search memory"
FLOODED = "nobody asked Brain, and too many messages wait for it to weigh each one"


@dataclass(frozen=True)
class Setting:
    """A room as it is when a message is judged."""

    room: Room
    rules: Rules
    spending: Spending
    muted: bool  # the message's thread
    now: float


def filtered(message: Message, setting: Setting) -> str | None:
    if setting.now - message.at > STALE_SECONDS:
        return "nobody asked Brain, and it is too old to speak up about"
    if is_emoji_only(message.text):
        return "emoji only"
    return bar_to_speaking(setting.room, setting.rules, setting.spending, setting.now, muted=setting.muted)
