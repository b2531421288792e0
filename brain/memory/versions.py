"""Which statement on a matter stands, among those that one audience can read. Pure.

Nothing of this is stored, so a private correction never changes what a public room is told.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from brain.core.values import Message
from brain.memory.matters import Matter, Statement

MAX_DIFFERING = 5


@dataclass(frozen=True)
class Versions:
    standing: tuple[Statement, ...]  # newest first; more than one is a conflict
    replaced: tuple[Statement, ...]  # oldest first


def settle(matter: Matter, best: Statement, others: Sequence[Statement]) -> Versions:
    group, rivalries = [best], []
    for known in group:
        for other in others:
            older, newer = sorted((known, other), key=_when)
            if not _one_source(older.message, newer.message) and matter.rivals(older, newer):
                rivalries.append((older, newer))
                if other not in group:
                    group.append(other)
    replaced = {older for older, newer in rivalries if _supersedes(matter, older, newer)}
    standing: list[Statement] = []
    for statement in sorted(set(group) - replaced, key=_when, reverse=True):
        if all((statement, newer) in rivalries for newer in standing):  # otherwise it only agrees with one of them
            standing.append(statement)
    return Versions(tuple(standing[:MAX_DIFFERING]), tuple(sorted(replaced, key=_when)))


def _supersedes(matter: Matter, older: Statement, newer: Statement) -> bool:
    """People may correct themselves, and a room may change its mind. Anything else is a disagreement."""
    same_room = older.message.channel == newer.message.channel
    same_person = bool(older.message.user) and older.message.user == newer.message.user
    if newer.passing or (same_room and same_person):
        return True
    return newer.changes and (same_room or same_person or matter.names_answer_of(newer, older))


def _one_source(one: Message, other: Message) -> bool:
    """One message, or one file."""
    return (one.channel, one.cited_ts, one.author) == (other.channel, other.cited_ts, other.author)


def _when(statement: Statement) -> float:
    return statement.message.at
