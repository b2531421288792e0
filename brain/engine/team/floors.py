"""When agents must stop talking, whatever a model says. Pure: facts from the store in, a reason out."""

from collections.abc import Sequence
from dataclasses import dataclass

from brain.core.metering import Cause
from brain.core.team_config import TeamConfig
from brain.memory.terms import stems

LETTERS_A_CHECK = 8

_ONE_ROUND = "nobody is watching and no work is claimed, so agents get one round"


@dataclass(frozen=True)
class Floor:
    spoken: tuple[str, ...]  # who wrote each of agents' messages since a person's last word, mail included
    watching: bool
    claimed: bool
    stopped: bool = False
    muted: bool = False

    @property
    def attended(self) -> bool:
        return self.watching or self.claimed


def bar_to_reply(floor: Floor, agent: str, cause: Cause, config: TeamConfig) -> str | None:
    """What a person has asked of one agent is always answered."""
    if cause in (Cause.ASKED, Cause.SCHEDULED):
        return None
    if floor.stopped:
        return "the request was stopped"
    if len(floor.spoken) >= config.most_messages:
        return f"agents have written {config.most_messages} messages without a person's word"
    if cause in (Cause.TOGETHER, Cause.MAIL):  # a first answer, to a person or to a letter that passed these floors
        return None
    if floor.muted:
        return "the thread is muted"
    if floor.spoken[-1:] == (agent,):
        return "an agent never answers itself"
    if agent in floor.spoken and not floor.attended:
        return _ONE_ROUND
    if cause is Cause.CALLED and floor.spoken.count(agent) >= config.rounds:
        return f"it has had its {config.rounds} rounds"
    return None


def bar_to_letter(floor: Floor, agent: str, owed: int, letters: Sequence[str], config: TeamConfig) -> str | None:
    """`owed` is how many answers will follow it. `letters` are those since a person's last word."""
    if floor.stopped:
        return "the request was stopped"
    if len(floor.spoken) + 1 + owed > config.most_messages:
        return f"agents may write {config.most_messages} messages without a person's word"
    if agent in floor.spoken and not floor.attended:
        return _ONE_ROUND
    checked = letters[: len(letters) - len(letters) % LETTERS_A_CHECK]
    if checked and not floor.attended:
        return f"nobody is watching and no work is claimed, after {len(checked)} letters"
    if checked and _goes_in_circles(checked):
        return f"the last {LETTERS_A_CHECK} letters brought little that was new"
    return None


def _goes_in_circles(letters: Sequence[str]) -> bool:
    known: set[str] = set()
    news = []
    for words in map(stems, letters):
        news.append(len(words - known) > len(words) / 4)
        known |= words
    return sum(news[-LETTERS_A_CHECK:]) <= LETTERS_A_CHECK / 2
