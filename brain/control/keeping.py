"""Forgetting, erasing a person, and retention. Each can say what would go before anything does."""

import math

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
from brain.core.values import MessageKey, RoomKind
from brain.memory.erasing import carry_out, erasure_of
from brain.memory.retention import AT_RUN_TIME, DEFAULT_SETTING, Period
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
        "documents_losing": [page.id for page in doomed.losing],
        "documents_keeping": [page.id for page in doomed.keeping],
    }


async def forget(parts: Parts, keys: list[list[str]]) -> int:
    async with parts.store.transaction():
        gone = await parts.engine.forgetting.forget([MessageKey(*key) for key in keys])
        await parts.store.journal.record(
            Kind.AUDIT, f"The operator had {plural(gone, 'message')} forgotten.", forgot=keys
        )
    await parts.store.erasures.write_down()
    return gone


async def erase(parts: Parts, wanted: str, *, confirmed: bool) -> ErasureView:
    store, person = parts.store, await person_called(parts, wanted)
    _, count = await store.messages.by_person(OPERATOR, person.id, limit=0)
    erasure = await erasure_of(store, person)
    shown = await fact_views(parts, erasure.naming)
    if confirmed:
        async with store.transaction():
            await carry_out(store, erasure, parts.clock.now())
            await store.journal.record(Kind.AUDIT, "The operator erased a person.", user=person.id)
        await store.erasures.write_down()
        await store.keeping.purge(expired=False)
        await store.db.empty_log()
    return {
        "person": person.id,
        "name": person.name,
        "messages": count,
        "facts": len(erasure.facts),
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
        await store.erasures.write_down()
        store.keeping.changed.ring()
    return {"channel": room.id, "name": room.label, "days": period.days, "set_by": period.set_by, "expired": expired}
