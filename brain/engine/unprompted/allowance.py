"""What a room's mode, quotas and quiet hours leave Brain free to do. Pure, and no score has a say in it."""

from collections.abc import Sequence
from dataclasses import replace

from brain.core.clock import HOUR
from brain.core.restraint import Rules, Spending
from brain.core.scores import Act
from brain.core.text import plural
from brain.core.values import Room, RoomKind
from brain.engine.ladder.evaluator import Ruling

STALE_SECONDS = 600  # an unprompted answer that comes later than this is dropped


def bar_to_speaking(room: Room, rules: Rules, spending: Spending, now: float, *, muted: bool) -> str | None:
    """Asked when a message is judged, and again just before its answer is posted."""
    if room.archived:
        return "no permission: the room is archived"
    if room.kind is RoomKind.UNKNOWN:
        return "no permission: who reads the room is not known"
    if _within(spending.refusals, HOUR, now):
        return "no permission: the room refused a post within the hour"
    if not rules.mode.volunteers:
        return f"a muted room: its mode is {rules.mode}"
    if muted:
        return "the thread is muted"
    if rules.is_quiet(now):
        return f"a muted room: quiet hours ({rules.quiet_hours})"
    if spending.posts_this_hour(now) >= rules.posts_an_hour:
        return f"cooldown: the quota of {plural(rules.posts_an_hour, 'post')} an hour is used"
    if _within(spending.posts, rules.spacing_seconds, now):
        return f"cooldown: Brain spoke here unprompted in the last {rules.spacing_seconds:g} s"
    return None


def within_allowance(ruling: Ruling, rules: Rules, spending: Spending, now: float) -> Ruling:
    """Work under way holds a post of the quota, until it speaks or gives that back."""
    if ruling.react and not _has_room(spending.reactions, rules.reactions_an_hour, rules, now):
        if ruling.act is Act.ACK:
            return Ruling(Act.PASS, f"{ruling.reason}; cooldown: Brain has reacted here lately")
        ruling = replace(ruling, react=False)
    if ruling.act in (Act.ACK, Act.PASS):
        return ruling
    if spending.posts_this_hour(now) + spending.answering + spending.investigating >= rules.posts_an_hour:
        return Ruling(Act.PASS, "cooldown: work under way holds the rest of the hour's quota")
    if spending.answering + spending.investigating >= rules.investigations:
        return Ruling(
            Act.PASS, f"cooldown: the limit of {plural(rules.investigations, 'investigation')} at once is reached"
        )
    is_free = not spending.answering and _has_room(spending.answers_begun, rules.posts_an_hour, rules, now)
    if ruling.act is Act.ANSWER and not is_free:
        return replace(ruling, act=Act.INVESTIGATE, reason=f"{ruling.reason}, but another answer may take its place")
    return ruling


def _has_room(times: Sequence[float], an_hour: int, rules: Rules, now: float) -> bool:
    return _within(times, HOUR, now) < an_hour and not _within(times, rules.spacing_seconds, now)


def _within(times: Sequence[float], seconds: float, now: float) -> int:
    return sum(now - at < seconds for at in times) if seconds else 0
