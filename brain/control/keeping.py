"""Forgetting, erasing a person, and retention. Each can say what would go before anything does."""

import math
import re

from brain.control.api import ErasureView, ForgetView, RetentionView
from brain.control.knowledge import fact_numbered, fact_views
from brain.control.parts import Parts
from brain.control.standpoints import audit, bounded, message_called, person_called, room_called
from brain.control.views import message_view
from brain.core.audience import OPERATOR
from brain.core.clock import DAY
from brain.core.config import MAX_DAYS
from brain.core.errors import BrainError
from brain.core.text import plural
from brain.core.values import MessageKey, Person, RoomKind
from brain.memory.retention import AT_RUN_TIME, DEFAULT_SETTING, Period
from brain.memory.scopes import personal_room
from brain.store.journal import Kind


async def to_forget(parts: Parts, text: str, fact: int | None, message: str = "") -> ForgetView:
    if [bool(text := bounded(text)), fact is not None, bool(message)].count(True) != 1:
        raise BrainError("Say what to forget: either in words, by a fact's number with --fact, or with --message.")
    await parts.catch_up(vectors=bool(text))
    forgetting = parts.engine.forgetting
    if message:
        key = await message_called(parts, bounded(message))
        if key is None or (kept := await parts.store.messages.get(OPERATOR, key)) is None:
            raise BrainError("No such message is kept; give its link, or its channel and ts.")
        doomed = await forgetting.of(OPERATOR, [kept])
    elif fact is None:
        doomed = await forgetting.about(OPERATOR, text, by=None)
    else:
        doomed = await forgetting.of(OPERATOR, [(await fact_numbered(parts, OPERATOR, fact)).stated_in])
    rooms = await audit(parts, "memory", doomed.messages)
    return {
        "messages": [message_view(message, rooms[message.channel]) for message in doomed.messages],
        "keys": [list(message.key) for message in doomed.messages],
        "facts": await fact_views(parts, doomed.facts),
        "more": doomed.more,
    }


async def forget(parts: Parts, keys: list[list[str]]) -> int:
    async with parts.store.transaction():
        gone = await parts.engine.forgetting.forget([MessageKey(*key) for key in keys])
        await parts.store.journal.record(
            Kind.AUDIT, f"The operator had {plural(gone, 'message')} forgotten.", forgot=keys
        )
    return gone


async def erase(parts: Parts, wanted: str, *, confirmed: bool) -> ErasureView:
    """Other people's messages that name them are those people's own and stay, but for a "remember that…" about them."""
    store, person = parts.store, await person_called(parts, wanted)
    _, count = await store.messages.by_person(OPERATOR, person.id, limit=0)
    names, own = await _names(parts, person), await store.facts.stated_by(OPERATOR, person.id, -1)
    named = await parts.engine.facts.naming(OPERATOR, " ".join(names), -1)
    naming = [fact for fact in named if fact not in own and _names_them(fact.text, names)]
    facts, shown = [*own, *naming], await fact_views(parts, naming)
    if confirmed:
        theirs = await store.directory.rooms_of(person.id)
        async with store.transaction():
            await store.keeping.drop_words(person.id, before=parts.clock.now())
            await parts.engine.forgetting.forget([fact.stated_in.key for fact in facts if fact.told])
            await store.facts.delete([fact.id for fact in facts])
            for room in await store.directory.rooms():
                if room.id in theirs and room.kind is RoomKind.DM and room.joined:
                    await store.messages.delete_room(room.id)
            await store.documents.remove_notes_in(personal_room(person.id))
            await store.undistilled.drop_naming(names)
            await store.papers.drop_where(lambda text: _names_them(text, names))
            await store.keeping.drop_traces(person.id)
            await store.journal.record(Kind.AUDIT, "The operator erased a person.", user=person.id)
        await store.keeping.purge(expired=False)
        await store.db.empty_log()
    return {
        "person": person.id,
        "name": person.name,
        "messages": count,
        "facts": len(facts),
        "naming": shown,
        "erased": confirmed,
    }


async def retention(parts: Parts) -> list[RetentionView]:
    periods = await parts.engine.upkeep.retention.periods()
    return [
        {"channel": room.id, "name": room.label, "days": period.days, "set_by": period.set_by, "expired": 0}
        for room in await parts.store.directory.rooms()
        if (period := periods.get(room.id)) and (room.kind is not RoomKind.DM or period.set_by != DEFAULT_SETTING)
    ]


async def set_retention(parts: Parts, channel: str, days: float | None, *, confirmed: bool) -> RetentionView:
    if days is not None and not (math.isfinite(days) and 0 <= days <= MAX_DAYS):
        raise BrainError(f"Retention is from 0 days, meaning for ever, to {MAX_DAYS:,}; choose a number in that range.")
    store, room, rules = parts.store, await room_called(parts, channel), parts.engine.upkeep.retention
    period = (await rules.periods(at_run_time=False))[room.id] if days is None else Period(days, AT_RUN_TIME)
    expired = await store.keeping.older_than(room.id, parts.clock.now() - period.days * DAY) if period.days else 0
    if confirmed:
        async with store.transaction():
            await store.keeping.set_retention(room.id, days)
            await store.journal.record(Kind.AUDIT, "The operator set a retention.", MessageKey(room.id, ""), days=days)
        await rules.enforce()
        store.keeping.changed.ring()
    return {"channel": room.id, "name": room.label, "days": period.days, "set_by": period.set_by, "expired": expired}


async def _names(parts: Parts, person: Person) -> list[str]:
    """Those that nobody else goes by."""
    directory = parts.store.directory
    return sorted(await directory.bearers({person.name.casefold(), *await directory.names_of(person.id)}), key=len)[
        ::-1
    ]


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
