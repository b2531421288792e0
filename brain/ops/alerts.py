"""One DM to each operator for each trouble. That it was told commits with its row in the outbox."""

import asyncio
import logging
import os
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from brain.core.config import Config
from brain.core.errors import OutcomeUnknown, Refused, TryLater
from brain.core.values import SLACK, MessageKey, Reply
from brain.engine.surfaces import Surfaces
from brain.ops.disk import DiskGauge
from brain.ops.troubles import Trouble, Troubles
from brain.store.journal import Kind
from brain.store.store import Store

log = logging.getLogger(__name__)

LOOK_SECONDS = 2.0
RESERVE_BYTES = 4_000_000

_TOLD = "alerts.told"
_RETRY_SECONDS, _REFUSED_SECONDS = 10.0, 300.0


class Alerts:
    def __init__(
        self,
        config: Config,
        store: Store,
        surfaces: Surfaces,
        troubles: Troubles,
        disks: DiskGauge,
        dm_with: Callable[[str], Awaitable[str]],
    ) -> None:
        self._config, self._store, self._surfaces = config, store, surfaces
        self._troubles, self._disks, self._dm_with = troubles, disks, dm_with
        self._reserve = store.db.path.with_name("reserve")
        # By the monotonic clock and not kept, so that neither a restart nor a jump of the clock ends a trouble.
        self._first_seen: dict[str, float] = {}
        self._gone_since: dict[str, float] = {}
        self._not_before: dict[str, float] = {}
        self._unreachable: dict[str, str] = {}

    @property
    def faults(self) -> list[str]:
        return list(self._unreachable.values())

    async def run(self) -> None:
        while True:
            await self.look()
            await asyncio.sleep(LOOK_SECONDS)

    async def look(self) -> None:
        await self._tend_reserve()
        standing, now = await self._troubles.standing(), time.monotonic()
        self._first_seen = {trouble.key: self._first_seen.get(trouble.key, now) for trouble in standing}
        told = await self._still_told(now)
        if await self._store.pause.holds() or SLACK not in self._surfaces.ready:
            return  # nothing is queued, so what has passed by then is never said
        for user in dict.fromkeys(self._config.operators):
            due = [
                trouble
                for trouble in standing
                if now - self._first_seen[trouble.key] >= trouble.after_seconds
                and user not in (*told.get(trouble.key, ()), *trouble.spares)
            ]
            if (due or user in self._unreachable) and (dm := await self._dm_of(user)):
                for trouble in due:
                    await self._tell(trouble, user, dm)

    async def _still_told(self, now: float) -> dict[str, list[str]]:
        """A trouble is forgotten once it has been gone a while, so one that comes and goes is told once."""
        told: dict[str, list[str]] = await self._store.state.get(_TOLD) or {}
        self._gone_since = {key: self._gone_since.get(key, now) for key in told if key not in self._first_seen}
        if over := {key for key, at in self._gone_since.items() if now - at >= self._config.alerts.clear_minutes * 60}:
            told = {key: users for key, users in told.items() if key not in over}
            await self._store.state.set(_TOLD, told)
        return told

    async def _dm_of(self, user: str) -> str | None:
        if time.monotonic() < self._not_before.get(user, 0):
            return None
        try:
            dm = await self._dm_with(user)
        except Refused as refusal:
            self._not_before[user] = time.monotonic() + _REFUSED_SECONDS
            if user not in self._unreachable:
                remedy = "" if refusal.code == "missing_scope" else " Check that id in `operators`."
                self._unreachable[user] = f"The operator {user} cannot be sent alerts. {refusal}{remedy}"
                log.warning("%s", self._unreachable[user])
        except (TryLater, OutcomeUnknown):
            self._not_before[user] = time.monotonic() + _RETRY_SECONDS
        else:
            self._unreachable.pop(user, None)
            return dm
        return None

    async def _tell(self, trouble: Trouble, user: str, dm: str) -> None:
        store, words = self._store, trouble.words if isinstance(trouble.words, str) else await trouble.words(user, dm)
        async with store.transaction():
            told = await store.state.get(_TOLD) or {}
            await store.state.set(_TOLD, told | {trouble.key: [*told.get(trouble.key, ()), user]})
            for body in self._surfaces[SLACK].render(Reply(words)):
                await store.outbox.add_notice(SLACK, dm, body)
            what = trouble.key.partition("/")[0]
            await store.journal.record(Kind.SYSTEM, f"Alerted an operator ({what}).", MessageKey(dm, ""), user=user)

    async def _tend_reserve(self) -> None:
        """A disk can fill between two looks, and the DM about it has to be written there first."""
        for disk in await self._disks.all():
            if disk.holds == "home" and disk.free < RESERVE_BYTES / 4:
                await asyncio.to_thread(self._reserve.unlink, missing_ok=True)
            elif disk.holds == "home" and disk.free > 2 * RESERVE_BYTES and not disk.is_filling(self._config.alerts):
                await asyncio.to_thread(_set_aside, self._reserve)


def _set_aside(path: Path) -> None:
    with suppress(OSError, AttributeError), path.open("xb") as file:
        os.posix_fallocate(file.fileno(), 0, RESERVE_BYTES)
