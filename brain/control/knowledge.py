"""Facts, profiles and documents, for the operator."""

import uuid
from collections.abc import Sequence

from pydantic import TypeAdapter, ValidationError

from brain.control.api import DistilView, DocumentView, FactHistoryView, FactView, MessageView, ProfileView
from brain.control.base_api import HIDDEN
from brain.control.parts import Parts
from brain.control.standpoints import audit, bounded, standpoint
from brain.control.veil import Veil, audit_matches, shown
from brain.control.views import fact_view, message_view
from brain.core.audience import OPERATOR, Audience
from brain.core.config import Scope
from brain.core.errors import BrainError
from brain.core.text import clean, one_line
from brain.core.values import Fact, Message
from brain.engine.distilling import MAX_TOLD_CHARS
from brain.memory.cues import is_passing
from brain.memory.promise import kind_of
from brain.memory.recall import MAX_HITS
from brain.memory.scopes import Scopes, UnknownScope, scope_of
from brain.memory.statements import Statement
from brain.store.documents import NOTES
from brain.store.journal import Kind

_NOTE = "The operator's note"
_CHECKED = 50  # each takes a search


async def facts(
    parts: Parts, query: str, limit: int, channel: str | None, user: str | None, *, reveal: bool = True
) -> list[FactView]:
    if not 1 <= limit <= MAX_HITS:
        raise BrainError(f"A list has from 1 to {MAX_HITS:,} facts; choose a number in that range.")
    view, query = await standpoint(parts, channel, user), bounded(query)
    await parts.catch_up(vectors=bool(query))
    audience = await view.audience()
    found = await (
        parts.engine.facts.search(audience, query, limit) if query else parts.store.facts.latest(audience, limit)
    )
    views = await fact_views(parts, found, reveal=reveal)
    await audit_matches(
        parts, query, [f.stated_in.key for f, v in zip(found, views, strict=True) if v["text"] == HIDDEN]
    )
    for fact, listed in zip(found[:_CHECKED], views, strict=False):
        listed["current"] = await parts.engine.currency.is_current(audience, Statement.of(fact))
    return views


async def history(
    parts: Parts, id_: int, channel: str | None, user: str | None, *, reveal: bool = True
) -> FactHistoryView:
    view = await standpoint(parts, channel, user)
    await parts.catch_up()
    audience = await view.audience()
    fact = await fact_numbered(parts, audience, id_)
    versions = await parts.engine.currency.history(audience, Statement.of(fact))
    standing, replaced = ([statement.message for statement in each] for each in (versions.standing, versions.replaced))
    seen = await shown(parts, "memory", [*standing, *replaced], reveal=reveal)

    def views(messages: Sequence[Message]) -> list[MessageView]:
        return [seen[m.key] for m in sorted(messages, key=lambda m: m.at) if m != fact.stated_in]

    current, at = fact.stated_in not in replaced, fact.stated_in.at
    return {
        **(await fact_views(parts, [fact], reveal=reveal))[0],
        "current": current,
        "earlier": views([m for m in replaced if m.at < at]),
        "later": [] if current else views([m for m in (*replaced, *standing) if m.at > at]),
        "differing": views(standing) if current and len(standing) > 1 else [],
    }


async def about(parts: Parts, name: str, channel: str | None, user: str | None) -> ProfileView:
    if not (name := one_line(bounded(name))):
        raise BrainError("There is no name; give a person's, a team's or a project's.")
    view = await standpoint(parts, channel, user)
    await parts.catch_up()
    audience = await view.audience()
    profile = await parts.engine.entities.look_up(audience, name[:200])
    theirs = await parts.store.facts.stated_by(audience, profile.person.id, 20) if profile.person else []
    rooms = await audit(parts, "memory", [*(relation.message for relation in profile.relations), *profile.writers])
    return {
        "names": list(profile.names),
        "person": profile.person.id if profile.person else None,
        "relations": [
            {
                "subject": r.subject,
                "relation": r.tie,
                "target": r.target,
                "source": message_view(r.message, rooms[r.message.channel]),
            }
            for r in profile.relations
        ],
        "facts": await fact_views(
            parts, list(dict.fromkeys([*profile.facts, *(fact for fact in theirs if fact.told)]))
        ),
        "writers": [message_view(message, rooms[message.channel]) for message in profile.writers],
    }


async def remember(parts: Parts, text: str, scope: str) -> FactView:
    store, text = parts.store, _statement(text)
    try:
        channel = await Scopes(store).room_for(TypeAdapter(Scope).validate_python(scope.strip()), pinned=False)
    except ValidationError:
        raise BrainError(f"{clean(scope)} is not a scope; give organisation, #channel, @person or operator.") from None
    except UnknownScope as unknown:
        raise BrainError(f"That scope cannot be used, as {clean(str(unknown))}; give its id.") from None
    return await _noted(parts, text, channel, "The operator added a fact.")


async def correct(parts: Parts, id_: int, text: str) -> FactView:
    """The message that stated it stays as its history, unless that is an earlier note of the operator's."""
    store, text = parts.store, _statement(text)
    async with store.transaction():
        fact = await fact_numbered(parts, OPERATOR, id_)
        if text == fact.text:
            raise BrainError("That is what the fact says already; change its words.")
        await store.facts.delete([fact.id])
        if (note := await store.documents.holding(fact.stated_in.key)) and note.origin == NOTES:
            await store.documents.remove(note)
        return await _noted(parts, text, fact.stated_in.channel, f"The operator corrected fact {id_}.")


def _statement(text: str) -> str:
    if not 1 <= len(text := one_line(bounded(text))) <= MAX_TOLD_CHARS:
        raise BrainError(f"A fact is from 1 to {MAX_TOLD_CHARS:,} characters; put anything longer in a watched folder.")
    if is_passing(text):
        raise BrainError("That says how things stand for the moment, and only what lasts is kept as a fact; reword it.")
    return text


async def _noted(parts: Parts, text: str, channel: str, reason: str) -> FactView:
    store = parts.store
    async with store.transaction():
        note = await store.documents.register(NOTES, uuid.uuid4().hex, _NOTE, channel)
        await store.documents.save(note, [("", text)], version="", at=parts.clock.now())
        (source,) = await store.documents.passages(OPERATOR, note)
        id_ = await store.facts.add(kind_of(text, source), text, [source], told=True)
        await store.journal.record(Kind.AUDIT, reason, source.key, fact=id_)
        store.db.on_commit(store.keeping.changed.ring)
        return fact_view(await fact_numbered(parts, OPERATOR, id_ or 0), await store.directory.room(channel))


async def documents(parts: Parts) -> list[DocumentView]:
    await parts.catch_up(vectors=False)
    rooms = {room.id: room for room in await parts.store.directory.rooms()}
    return [
        {
            "name": document.name,
            "origin": document.origin,
            "channel": document.channel,
            "room": rooms[document.channel].label,
            "scope": scope_of(rooms[document.channel]),
            "state": document.state,
            "cause": document.cause or None,
            "passages": passages,
        }
        for document, passages in await parts.store.documents.listed(OPERATOR)
    ]


async def distil(parts: Parts, calls: int) -> DistilView:
    if calls < 1:
        raise BrainError("Distilling takes at least one model call; give a larger number.")
    parts.models.check_available()
    await parts.catch_up()
    tally = await parts.engine.distiller.drain(calls)
    return {
        "model_calls": tally.calls,
        "facts": tally.facts,
        "calls_left_today": await parts.engine.distiller.calls_left(),
        "waiting": await parts.store.undistilled.size(),
    }


async def fact_numbered(parts: Parts, audience: Audience, id_: int) -> Fact:
    if (fact := await parts.store.facts.get(audience, id_)) is None:
        raise BrainError(f"There is no fact {id_} that can be read from there; see `brain memory facts`.")
    return fact


async def fact_views(parts: Parts, found: Sequence[Fact], *, reveal: bool = True) -> list[FactView]:
    seen = await shown(parts, "memory", [source for fact in found for source in fact.sources], reveal=reveal)
    veil, views = Veil(parts), list[FactView]()
    for fact in found:
        view = fact_view(fact, await parts.store.directory.room(fact.stated_in.channel))
        hidden = not reveal and await veil.hides(fact.stated_in.key, [source.channel for source in fact.sources])
        views.append({**view, "text": HIDDEN if hidden else fact.text, "sources": [seen[m.key] for m in fact.sources]})
    return views
