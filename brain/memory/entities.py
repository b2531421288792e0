"""People, teams and projects, by name or alias.

A profile is worked out when it is asked for, from what that audience can read. So there is no graph to leak from or
to go stale, and an import can be asked about at once.
"""

import asyncio
import re
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from brain.core.audience import Audience
from brain.core.values import Fact, Message, Person
from brain.memory.cues import adds_to, announces_change
from brain.memory.facts import FactIndex
from brain.memory.recall import Recall
from brain.memory.relations import Relation, Tie, relations_in
from brain.memory.terms import stem, stems, terms, words
from brain.store.store import Store

_HITS = 100
_FACTS = 20
_MAX_NAMES = 5
_WRITERS = 3
_MOST_RELATIONS, _A_MESSAGE = 200, 6
_TIE_WORDS = "owns knows expert reports manager team known"
_KINDS_OF_THING = {stem(word) for word in ("project", "service", "team", "system", "app")}


@dataclass(frozen=True)
class Alias:
    name: str  # as the question has it
    other: str
    stated_in: Message | None  # None for a name from someone's profile


@dataclass(frozen=True)
class Profile:
    names: tuple[str, ...]
    person: Person | None
    relations: tuple[Relation, ...]  # those that stand, newest first
    facts: tuple[Fact, ...]
    writers: tuple[Message, ...]  # the best message of each of those who have written most about it
    outdated: tuple[Message, ...]  # those whose relations no longer stand


class Entities:
    def __init__(
        self, store: Store, recall: Recall, facts: FactIndex, admits: Callable[[Message], Awaitable[bool]]
    ) -> None:
        self._admits = admits
        self._directory = store.directory
        self._recall = recall
        self._facts = facts

    async def aliases(self, query: str, said: Iterable[tuple[str, Message]]) -> list[Alias]:
        """Other names for what the query names: from people's profiles, and from these statements."""
        asked, found = stems(query), []
        for relation in (r for text, message in said for r in relations_in(text, message) if r.tie is Tie.ALSO_CALLED):
            for name, other in ((relation.subject, relation.target), (relation.target, relation.subject)):
                if _core(name) <= asked and not _core(other) <= asked:
                    found.append(Alias(name, other, relation.message))
        # A first name is in the full one already, and an everyday word in a question is not a name.
        handles = [h.casefold() for h in re.findall(r"\w[\w.-]*\w", query) if terms(h)][:40]
        for handle, person in (await self._directory.bearers(handles)).items():
            if not stems(person.name) & asked:
                found.append(Alias(handle, person.name, None))
        return found[:_MAX_NAMES]

    async def look_up(self, audience: Audience, name: str, *, person: Person | None = None) -> Profile:
        name = name.strip().removeprefix("@")
        called = [] if person else await self._directory.people_called(name)
        person = person or (called[0] if len(called) == 1 else None)
        names = [person.name, *await self._unshared_names(person)] if person else [name]
        facts, messages = await self._mentions(audience, names, person)
        relations = await asyncio.to_thread(_relations, facts, messages)
        others = [
            other
            for r in relations
            if r.tie is Tie.ALSO_CALLED
            for ours, other in ((r.subject, r.target), (r.target, r.subject))
            if _is_one_of(ours, names) and not _is_one_of(other, names)
        ]
        if others := list(dict.fromkeys(others))[:_MAX_NAMES]:
            names += others
            facts, messages = await self._mentions(audience, names, person)
            relations = await asyncio.to_thread(_relations, facts, messages)
        theirs = [r for r in relations if _is_one_of(r.subject, names) or _is_one_of(r.target, names)]
        relations = await self._with_successors(audience, theirs, names)
        stand = await asyncio.to_thread(_standing, relations, names)
        standing = sorted((r for r in dict.fromkeys(theirs) if r in stand), key=lambda relation: -relation.message.at)
        replaced = {r.message for r in theirs} - {r.message for r in standing}
        return Profile(
            tuple(names),
            person,
            tuple(standing),
            tuple(fact for fact in facts if fact.stated_in not in replaced),
            () if person else _writers([m for m in messages if _mentions(m.text, names)]),
            tuple(replaced),
        )

    async def _unshared_names(self, person: Person) -> list[str]:
        names = await self._directory.bearers(await self._directory.names_of(person.id))
        return sorted(names.keys() - {person.name.casefold()})[:_MAX_NAMES]

    async def _mentions(
        self, audience: Audience, names: Sequence[str], person: Person | None
    ) -> tuple[list[Fact], list[Message]]:
        query = " ".join(names)
        facts = [fact for fact in await self._facts.naming(audience, query, _HITS) if _mentions(fact.text, names)]
        messages = await self._said(audience, [query, f"{query} {_TIE_WORDS}"], _HITS)
        return (
            sorted(facts, key=lambda fact: -fact.stated_in.at)[:_FACTS],
            [m for m in messages if _mentions(m.text, names) or (person and m.user == person.id)],
        )

    async def _with_successors(
        self, audience: Audience, theirs: list[Relation], names: Sequence[str]
    ) -> list[Relation]:
        """Whoever took a thing over need not have named its last owner."""
        owned = list({r.target: None for r in theirs if r.tie is Tie.OWNS and not _is_one_of(r.target, names)})[:_FACTS]
        messages = await self._said(audience, [f"{thing} owns" for thing in owned], _FACTS)
        successors = [r for r in await asyncio.to_thread(_relations, [], messages) if _is_one_of(r.target, owned)]
        return list(dict.fromkeys(theirs + successors))

    async def _said(self, audience: Audience, queries: Sequence[str], limit: int) -> list[Message]:
        found = [hit.message for query in queries for hit in await self._recall.search(audience, query, limit)]
        return [message for message in dict.fromkeys(found) if await self._admits(message)]


def _relations(facts: Sequence[Fact], messages: Sequence[Message]) -> list[Relation]:
    said = [*((fact.text, fact.stated_in) for fact in facts), *((m.text, m) for m in messages)]
    return [relation for text, message in said for relation in islice(relations_in(text, message), _A_MESSAGE)]


def _standing(relations: Sequence[Relation], names: Sequence[str]) -> set[Relation]:
    """A thing has one owner, and a person one manager, unless people disagree. Nothing is listed twice."""
    newest_first = sorted(relations, key=lambda relation: -relation.message.at)[:_MOST_RELATIONS]
    said = {relation.message for relation in newest_first}
    adding, changing = ({message for message in said if cue(message.text)} for cue in (adds_to, announces_change))
    called = {name for r in newest_first for name in (r.subject, r.target) if _is_one_of(name, names)}

    def same(one: str, other: str) -> bool:
        return _is_one_of(one, [other]) or {one, other} <= called

    def replaces(newer: Relation, older: Relation) -> bool:
        subject, target = same(newer.subject, older.subject), same(newer.target, older.target)
        single, new, old = (
            target if newer.tie is Tie.OWNS else subject and newer.tie is Tie.REPORTS_TO,
            newer.message,
            older.message,
        )
        corrects = new in changing or ((new.user, new.channel) == (old.user, old.channel) and new != old)
        return (subject and target) or (single and corrects and new not in adding)

    return {
        relation
        for index, relation in enumerate(newest_first)
        if not any(newer.tie is relation.tie and replaces(newer, relation) for newer in newest_first[:index])
    }


def _writers(best_first: Sequence[Message]) -> tuple[Message, ...]:
    told = [m for m in best_first if not (m.from_bot or m.in_file or m.to_brain or m.text.rstrip().endswith("?"))]
    most = Counter(message.user for message in told).most_common(_WRITERS)
    return tuple(next(message for message in told if message.user == user) for user, _ in most)


@lru_cache(2048)
def _core(name: str) -> frozenset[str]:
    return frozenset(stems(name) - _KINDS_OF_THING or stems(name) or words(name))


def _is_one_of(name: str, names: Iterable[str]) -> bool:
    return any(_core(name) <= _core(other) or _core(other) <= _core(name) for other in names)


def _mentions(text: str, names: Iterable[str]) -> bool:
    said = {stem(word) for word in words(text[:4000])}
    return any(_core(name) <= said for name in names)
