"""What differs between two texts, line by line, and how two changes of one text go together. Pure, and may be slow."""

from dataclasses import dataclass
from difflib import Match, SequenceMatcher
from itertools import accumulate

CONFLICT = "<<<<<<< yours"

_CONTEXT = 2
_MOST_COMPARISONS = 2_000_000


@dataclass(frozen=True)
class Diff:
    text: str  # the hunks of a unified diff
    added: int
    removed: int

    @property
    def tally(self) -> str:
        return f"+{self.added:,} −{self.removed:,} lines"


@dataclass(frozen=True)
class _Change:
    start: int
    end: int
    lines: list[str]


class _Matcher(SequenceMatcher[str]):
    """Its time can be cubic. Once it has done enough, what is still unmatched counts as replaced."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__(None, old, new)
        places: dict[str, list[int]] = self.b2j  # type: ignore[attr-defined]
        self._cost_until = [0, *accumulate(1 + len(places.get(line, ())) for line in old)]
        self._left = _MOST_COMPARISONS

    def find_longest_match(self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None) -> Match:
        if (cost := self._cost_until[-1 if ahi is None else ahi] - self._cost_until[alo]) > self._left:
            return Match(alo, blo, 0)
        self._left -= cost
        return super().find_longest_match(alo, ahi, blo, bhi)


def diff(old: str, new: str) -> Diff:
    before = _lines(old)
    changes = _changes(before, _lines(new))
    hunks: list[list[_Change]] = []
    for change in changes:
        if not hunks or change.start - hunks[-1][-1].end > 2 * _CONTEXT:
            hunks.append([])
        hunks[-1].append(change)
    shown, shift = [], 0
    for hunk in hunks:
        start = at = max(hunk[0].start - _CONTEXT, 0)
        end, body = min(hunk[-1].end + _CONTEXT, len(before)), []
        for change in hunk:
            body += [f" {line}" for line in before[at : change.start]]
            body += [f"-{line}" for line in before[change.start : change.end]] + [f"+{line}" for line in change.lines]
            at = change.end
        grown = sum(len(change.lines) - (change.end - change.start) for change in hunk)
        shown += [f"@@ -{_span(start, end - start)} +{_span(start + shift, end - start + grown)} @@", *body]
        shown += [f" {line}" for line in before[at:end]]
        shift += grown
    return Diff("\n".join(shown), sum(len(c.lines) for c in changes), sum(c.end - c.start for c in changes))


def merged(base: str, yours: str, theirs: str) -> str:
    """Where both changed the same lines, both stand, between marks that begin with `CONFLICT`."""
    lines, result, at = _lines(base), list[str](), 0
    sides = [(change, side) for side, text in enumerate((yours, theirs)) for change in _changes(lines, _lines(text))]
    sides.sort(key=lambda pair: (pair[0].start, pair[0].end))
    while sides:
        group = [sides.pop(0)]
        start, end = group[0][0].start, group[0][0].end
        while sides and (sides[0][0].start < end or sides[0][0].start == start):
            group.append(sides.pop(0))
            end = max(end, group[-1][0].end)
        mine, other = (_applied(lines, start, end, [c for c, whose in group if whose == side]) for side in (0, 1))
        result += lines[at:start]
        if mine == other or lines[start:end] in (mine, other):
            result += other if mine == lines[start:end] else mine
        else:
            result += [CONFLICT, *mine, "=======", *other, ">>>>>>> theirs"]
        at = end
    return "".join(f"{line}\n" for line in (*result, *lines[at:]))


def is_unsettled(text: str, base: str) -> bool:
    """Whether it still has a mark of `merged`, unless the document had such words already."""
    return CONFLICT in text.split("\n") and CONFLICT not in base


def _applied(lines: list[str], at: int, end: int, changes: list[_Change]) -> list[str]:
    result: list[str] = []
    for change in changes:
        result, at = [*result, *lines[at : change.start], *change.lines], change.end
    return result + lines[at:end]


def _changes(old: list[str], new: list[str]) -> list[_Change]:
    most = min(len(old), len(new))
    head = next((n for n in range(most) if old[n] != new[n]), most)
    tail = next((n for n in range(most - head) if old[-1 - n] != new[-1 - n]), most - head)
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    opcodes = _Matcher(old, new).get_opcodes()
    return [_Change(head + a, head + b, new[c:d]) for tag, a, b, c, d in opcodes if tag != "equal"]


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _span(start: int, length: int) -> str:
    return f"{start + bool(length)},{length}"
