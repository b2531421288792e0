"""What an operator does and sees through `Control`."""

import asyncio

from brain.store.journal import Kind
from tests.support.loopback import until


async def running(rig, phase):
    async def found():
        return next((turn for turn in await rig.control.running_turns() if turn["phase"] == phase), None)

    return await until(found)


async def last_turn(rig, **options):
    return await rig.control.turn(id=(await rig.control.turns())[0]["id"], **options)


async def private_reads(rig):
    return [
        entry for entry in await rig.store.journal.recent(1000) if entry.kind is Kind.AUDIT and "read" in entry.data
    ]


async def every_stage_has_looked(rig):
    """For showing that something does not happen: each worker that could do it is woken, and has had its turn."""
    await rig.taken_in()
    for _ in range(5):
        for waiting in (rig.store.outbox, rig.store.turns, rig.store.investigations, rig.store.jobs):
            waiting.changed.ring()
        await asyncio.sleep(0.05)
