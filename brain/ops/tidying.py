"""Keeps the journal, and the other records of what is over, within their bounds."""

import asyncio

from brain.core.clock import DAY, Clock
from brain.core.config import Config
from brain.store.store import Store
from brain.store.trimming import Trimming

_EVERY_SECONDS = 30
_BETWEEN_BATCHES_SECONDS = 0.02
_BELIEVED = "trimmed.as_of"
_LONGEST_STEP_SECONDS = 20 * _EVERY_SECONDS


async def keep_tidy(config: Config, store: Store, clock: Clock) -> None:
    while True:
        await tidy(config, store, clock)
        await asyncio.sleep(_EVERY_SECONDS)


async def tidy(config: Config, store: Store, clock: Clock) -> None:
    """It believes a clock that has leapt ahead only a step at a time, so that a wrong date wipes no audit trail."""
    limits, trimming, now = config.logs, Trimming(store.db, store.state), clock.now()
    believed = await store.state.get(_BELIEVED) or 0
    if believed > DAY * 365:  # else it is unset, or from a box that started with no clock at all
        now = min(now, believed + _LONGEST_STEP_SECONDS)
    await store.state.set(_BELIEVED, now)
    before = now - limits.journal_days * DAY
    while any(
        [
            await trimming.journal(before, limits.journal_rows),
            await trimming.audit(min(before, now - limits.audit_days * DAY), limits.journal_rows),
            await trimming.signals(before),
            await trimming.steps(min(before, now - (config.turns.trace_days + 1) * DAY)),
        ]
    ):
        await asyncio.sleep(_BETWEEN_BATCHES_SECONDS)
