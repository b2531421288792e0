"""Answers "what do you know about me?" with a list, and with no model."""

from brain.core.audience import Audience, only
from brain.core.citations import byline, day
from brain.core.text import literal, one_line, plural, shorten
from brain.core.values import Message, Person, Reply, Source
from brain.engine.admission import Admission
from brain.engine.answering import Answer
from brain.engine.context import Question
from brain.engine.currency import Currency
from brain.engine.surfaces import Surfaces
from brain.memory.entities import Entities
from brain.memory.scopes import personal_room
from brain.memory.statements import Statement
from brain.store.store import Store

_SHOWN, _CITED = 12, 5
_LATEST = 50
_QUOTED_CHARS = 200

_Found = tuple[list[Statement], list[Message], int]  # what is listed, all that it rests on, and their messages' number


class AboutPerson:
    def __init__(
        self, store: Store, surfaces: Surfaces, entities: Entities, currency: Currency, admission: Admission
    ) -> None:
        self._store = store
        self._surfaces = surfaces
        self._entities = entities
        self._currency = currency
        self._admission = admission

    async def answer(self, person: Person, question: Question) -> Answer:
        (known, rests_on, count), _ = await self._surfaces.read_checked(
            question.audience, question.channel, lambda audience: self._read(person, audience)
        )
        lines = [await listed(self._store, statement.message, statement.text) for statement in known]
        opening = (
            "This is what I have on you that may be used here:" if known else "I have no facts on you to use here."
        )
        closing = f"From here I can read {plural(count, 'message')} of yours. Say “forget…” to have any of it dropped."
        if await self._store.keeping.has_opted_out(person.id):
            closing = "You have opted out, so I keep none of your own words."
        sources = [Source(s.message, await self._store.directory.room(s.message.channel)) for s in known[:_CITED]]
        reply = Reply("\n\n".join(filter(None, [opening, "\n".join(lines), closing])), tuple(sources))
        return Answer(reply, "listed what is kept about the asker", rests_on)

    async def _read(self, person: Person, audience: Audience) -> tuple[_Found, set[str]]:
        store, shelf = self._store, personal_room(person.id)
        profile = await self._entities.look_up(audience, person.name, person=person)
        facts = [*profile.facts, *await store.facts.stated_by(audience, person.id, _SHOWN)]
        facts += await store.facts.latest(only(shelf), _SHOWN) if audience.may_read(shelf) else []
        latest, count = await store.messages.by_person(audience, person.id, limit=_LATEST)
        told = [message for message in latest if message.to_brain and await self._admission.admits(message)]
        said = [*told[:_CITED], *(relation.message for relation in profile.relations)]
        by_message = {m: Statement(self._admission.line(m, person.name).text, m) for m in said}
        by_message |= {fact.stated_in: Statement.of(fact) for fact in facts}
        newest = sorted(by_message.keys() - set(profile.outdated), key=lambda message: -message.at)[:_SHOWN]
        known = [by_message[m] for m in newest if await self._currency.is_current(audience, by_message[m])]
        rests_on = list(
            dict.fromkeys([*newest, *(m for fact in facts if fact.stated_in in newest for m in fact.sources)])
        )
        return (known, rests_on, count), {message.channel for message in rests_on}


async def listed(store: Store, message: Message, text: str) -> str:
    room, said = await store.directory.room(message.channel), literal(shorten(one_line(text), _QUOTED_CHARS))
    return f"- {said} ({literal(byline(message))}, {literal(room.label)}, {day(message.at)})"
