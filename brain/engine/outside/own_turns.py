"""Turns for the calls that an outside agent makes with no work in hand. They post nothing anywhere."""

import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from brain.core.metering import Cause
from brain.core.values import SHELF, Message
from brain.engine.outside.desk import OutsideDesk, Premises, person_of
from brain.store.credentials import Credential
from brain.store.store import Store
from brain.store.turns import Order, Turn, TurnState
from brain.store.wakes import Wake

_SUBJECT = "outside "


async def is_own(store: Store, turn: Turn) -> bool:
    order = await store.turns.order_of(turn) if turn.agent and turn.surface == SHELF else None
    return order is not None and order.job.startswith(_SUBJECT)


@asynccontextmanager
async def for_reading(place: Premises, credential: Credential) -> AsyncIterator[OutsideDesk]:
    """Its row lasts only as long as the call."""
    turn = await place.store.turns.at_terminal(credential.channel, person_of(credential.agent).id)
    try:
        yield await place.own_desk(credential, turn)
    finally:
        await place.store.turns.discard(turn)


@asynccontextmanager
async def for_writing(place: Premises, credential: Credential, tool: str) -> AsyncIterator[OutsideDesk]:
    """It ends with the call, unless that waits for approval."""
    store, person, turn = place.store, person_of(credential.agent), None
    async with store.transaction():
        while turn is None:
            ts = f"{place.clock.now():.6f}0{secrets.randbelow(10**6):06}"  # longer than any message's
            message = Message(credential.channel, ts, person.id, person.name, f"A call of {tool}, from outside.")
            turn = await store.turns.order(SHELF, Order(f"{_SUBJECT}{credential.id}", message))
        await store.wakes.save(turn, Wake(Cause.OUTSIDE))
        turn = await store.turns.give_to(turn, credential.agent)
        await store.credentials.handouts.put(turn, credential.id)
    try:
        yield await place.own_desk(credential, turn)
    finally:
        if not await store.credentials.handouts.outcomes_in(turn):
            await place.team.crew.endings.end(turn, TurnState.SILENT, f"{credential.agent} called {tool}, from outside")
