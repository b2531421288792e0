"""Erases a person. Other people's messages that name them stay, but for a "remember that…" about them."""

import re
from dataclasses import dataclass

from brain.core.audience import OPERATOR
from brain.core.values import Fact, Person, RoomKind
from brain.memory.forgetting import forget
from brain.memory.scopes import personal_room
from brain.memory.terms import terms
from brain.store.index import match_expression
from brain.store.store import Store

_MAX_TERMS = 32


@dataclass(frozen=True)
class Erasure:
    person: str
    names: list[str]  # those that nobody else goes by
    own: list[Fact]
    naming: list[Fact]  # other people's

    @property
    def facts(self) -> list[Fact]:
        return [*self.own, *self.naming]


async def erasure_of(store: Store, person: Person) -> Erasure:
    aliases = {person.name.casefold(), *await store.directory.names_of(person.id)}
    names = sorted(await store.directory.bearers(aliases), key=len)[::-1]
    own = await store.facts.stated_by(OPERATOR, person.id, -1)
    named = await store.facts.by_keywords(OPERATOR, match_expression(terms(" ".join(names))[:_MAX_TERMS]), -1)
    return Erasure(person.id, names, own, [fact for fact in named if fact not in own and _names_them(fact.text, names)])


async def carry_out(store: Store, erasure: Erasure, at: float) -> None:
    """`Keeping.purge` takes what is left of their messages."""
    person = erasure.person
    async with store.transaction():
        theirs = await store.directory.rooms_of(person)
        await store.keeping.drop_words(person, before=at)
        await forget(store, [fact.stated_in.key for fact in erasure.facts if fact.told])
        await store.facts.delete([fact.id for fact in erasure.facts])
        for room in await store.directory.rooms():
            if room.id in theirs and room.kind is RoomKind.DM and room.joined:
                await store.messages.delete_room(room.id)
        await store.documents.remove_notes_in(personal_room(person))
        for shared in (store.board, store.calendar, store.pages, store.mail):
            await shared.erase_person(person)
        await store.undistilled.drop_naming(erasure.names)
        await store.papers.drop_where(lambda text: _names_them(text, erasure.names))
        await store.keeping.drop_traces(person)
        await store.erasures.note_person(person, at)


def _names_them(text: str, names: list[str]) -> bool:
    """Bill is named in "ask Bill", and neither in "the water bill" nor in "Bill Ortiz", if that is someone else."""
    for name in names:
        for found in re.finditer(
            rf"(?<![a-z\d])(@?){re.escape(name)}(?![a-z\d])( (?-i:[A-Z])\w+)?", text, re.IGNORECASE
        ):
            plainly = found[1] or not name.isalpha() or not found[0][0].islower()
            if plainly and (" " in name or not found[2]):
                return True
    return False
