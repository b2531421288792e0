"""Which statement on a matter stands, among those that one audience can read. Pure.

Nothing of this is stored, so a private correction never changes what a public room is told.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

from brain.core.values import Message
from brain.memory.matters import Matter
from brain.memory.statements import Statement

MAX_DIFFERING = 5
_MOST_LINKS = 4


@dataclass(frozen=True)
class Versions:
    standing: tuple[Statement, ...]  # newest first; more than one is a conflict
    replaced: tuple[Statement, ...]  # oldest first


def settle(matter: Matter, similarities: Mapping[Statement, float]) -> Versions:
    """`similarities` holds the other statements, each with its likeness to the matter's best."""
    best = matter.best
    others = [
        statement
        for statement in similarities
        if not _one_source(statement.message, best.message) and matter.may_rival(statement)
    ]
    group = [
        best,
        *(s for s in others if matter.includes(s, similarities[s]) or matter.is_likely(*sorted((best, s), key=_when))),
    ]
    for known in group[1:_MOST_LINKS]:  # a second change may have more in common with the first than with the best
        later = (s for s in others if s not in group and _when(s) > _when(known))
        group += [s for s in later if matter.is_likely(known, s) or (known.overlap(s) and matter.follows(known, s))]
    pairs = combinations(sorted(group, key=_when), 2)
    rivals = [
        (older, newer)
        for older, newer in pairs
        if not _one_source(older.message, newer.message) and matter.differ(older, newer)
    ]
    replaced = {older for older, newer in rivals if _supersedes(matter, older, newer)}
    standing: list[Statement] = []
    for statement in sorted(set(group) - replaced, key=_when, reverse=True):
        if all((statement, newer) in rivals for newer in standing):  # otherwise it only agrees with one of them
            standing.append(statement)
    return Versions(tuple(standing[:MAX_DIFFERING]), tuple(sorted(replaced, key=_when)))


def _supersedes(matter: Matter, older: Statement, newer: Statement) -> bool:
    """People may correct themselves, and a room may change its mind. Anything else is a disagreement."""
    same_room = older.message.channel == newer.message.channel
    same_person = bool(older.message.user) and older.message.user == newer.message.user
    if newer.passing or (same_room and same_person):
        return True
    return newer.changes and (same_room or same_person or matter.takes_back(older, newer))


def _one_source(one: Message, other: Message) -> bool:
    """One message, or one file."""
    return (one.channel, one.cited_ts, one.author) == (other.channel, other.cited_ts, other.author)


def _when(statement: Statement) -> float:
    return statement.message.at
