"""Looks at each thread that has gone quiet, a few times at most, and begins one nudge at a time."""

import logging

from brain.core.clock import DAY, HOUR, Clock
from brain.core.config import Config
from brain.core.errors import ModelError, StoreError
from brain.core.metering import Cause
from brain.core.restraint import Mode
from brain.core.team_config import QUIET_AT_MOST_SECONDS
from brain.core.values import Room, RoomKind
from brain.engine.stalled.matters import Matter, Open
from brain.engine.stalled.nudger import Nudger
from brain.engine.surfaces import Surfaces
from brain.engine.team.choosing import Chooser
from brain.engine.unprompted.allowance import STALE_SECONDS, bar_to_speaking
from brain.engine.unprompted.restraint import Restraint
from brain.models.catalogue import Models
from brain.models.loading import LoadState
from brain.store.claims import Claimable, Task
from brain.store.journal import Kind
from brain.store.model_calls import KEPT_DAYS
from brain.store.stalls import Stall
from brain.store.store import Store
from brain.store.turns import TurnState
from brain.store.untriaged import Backlog

log = logging.getLogger(__name__)

SWEEP_SECONDS = 30.0
MOST_DECLINES = 3
APART_SECONDS = 120.0  # in the whole workspace, so that what piled up in an outage comes singly

_AGAIN_AFTER = (25 * 60, 2 * HOUR)  # the first decline, and the second
_BARRED_SECONDS = 300.0
_LOOKS_A_SWEEP = 200


class Sweeper:
    def __init__(
        self,
        config: Config,
        store: Store,
        surfaces: Surfaces,
        models: Models,
        nudger: Nudger,
        chooser: Chooser,
        restraint: Restraint,
        clock: Clock,
    ) -> None:
        self._config, self._store, self._surfaces, self._models = config, store, surfaces, models
        self._nudger, self._chooser, self._restraint, self._clock = nudger, chooser, restraint, clock
        self._tidied_at = 0.0

    async def sweep(self) -> None:
        store, now = self._store, self._clock.now()
        if abs(now - self._tidied_at) > HOUR:
            self._tidied_at = now
            await self._tidy(now)
        if self._config.team.nudges and not await store.pause.holds():
            for stall in await store.stalls.due(now, self._surfaces.ready, _LOOKS_A_SWEEP):
                if await store.untriaged.backlog() >= Backlog.BEHIND:  # what is being said now comes first
                    return
                try:
                    await self._look(stall)
                except ModelError:  # the encoder failed just now, which the status shows
                    await store.stalls.put_off(stall, now + _BARRED_SECONDS)
                except StoreError:
                    raise
                except Exception:  # one thread must not stand in the way of the others
                    log.exception("A quiet thread could not be looked at.")
                    await store.stalls.put_off(stall)

    async def _look(self, stall: Stall) -> None:
        stalls, now = self._store.stalls, self._clock.now()
        room, last_chance = await self._store.directory.room(stall.root.channel), stall.last_at + QUIET_AT_MOST_SECONDS
        if now > last_chance or stall.declines >= MOST_DECLINES or room.kind is RoomKind.DM:
            return await stalls.put_off(stall)
        if await self._is_barred(stall, room):
            return await stalls.put_off(stall, now + _BARRED_SECONDS)
        if not (matters := await self._nudger.matters(stall.root)):
            return await stalls.put_off(stall)
        if self._triage_is_down and not (matters := [matter for matter in matters if matter.kind is Open.REQUEST]):
            return await stalls.put_off(stall, now + _BARRED_SECONDS)
        coming = []
        for matter in matters:
            if (prospect := await self._nudger.prospect(stall, matter)) and prospect.due_at <= now:
                return await self._begin(stall, room, matter)
            coming += [prospect.due_at] if prospect and prospect.due_at <= last_chance else []
        if coming:
            return await stalls.put_off(stall, min(coming))
        async with self._store.transaction():
            await stalls.put_off(stall, self._next_look(stall), declined=True)
            reason = f"the thread is quiet with {matters[0].kind}, but there is nothing to add"
            return await self._store.journal.record(
                Kind.TEAM, reason, matters[0].message.key, declines=stall.declines + 1
            )

    async def _begin(self, stall: Stall, room: Room, matter: Matter) -> None:
        store, now, message = self._store, self._clock.now(), matter.message
        lately = await store.stalls.nudges(now - APART_SECONDS - STALE_SECONDS, 10)
        spoken = (TurnState.ANSWERED, TurnState.DRAFTED)
        if any(n.state is TurnState.OPEN or (n.state in spoken and now - n.at < APART_SECONDS) for n in lately):
            return await store.stalls.put_off(stall, now + APART_SECONDS)
        ranked = await self._chooser.ranked(stall.root, message.user, matter.question, Cause.NUDGE)
        agent, shadow = ranked[0][0].name if ranked else "", (await self._restraint.rules(room)).mode is Mode.SHADOW
        task = Task(Claimable.STALL, f"{stall.root.ts} at {stall.last_at}", stall.root)
        async with store.transaction():
            if await store.stalls.get(stall.root) != stall:
                return None
            # Counted as a decline beforehand, so that not even a crash can make it a fourth.
            await store.stalls.put_off(stall, self._next_look(stall), declined=True)
            if await store.claims.take(task, agent or self._config.name, STALE_SECONDS):
                case = await store.investigations.begin_further(stall.surface, message, agent, shadow=shadow)
                await store.stalls.note_nudge(case.turn, matter.kind, stall)
                reason = f"the thread is quiet with {matter.kind}, so {agent or self._config.name} looks at it"
                await store.journal.record(Kind.TEAM, reason, message.key, turn=case.turn.id)
        return None

    async def _is_barred(self, stall: Stall, room: Room) -> bool:
        store, rules = self._store, await self._restraint.rules(room)
        spending = await self._restraint.spending(room.id, rules)
        muted = await store.restraints.is_muted(stall.root)
        at_work = spending.answering + spending.investigating >= rules.investigations
        return at_work or bar_to_speaking(room, rules, spending, self._clock.now(), muted=muted) is not None

    @property
    def _triage_is_down(self) -> bool:
        second = self._models.triage
        return self._models.encoder.loader.state is not LoadState.READY or bool(second and second.loader.fault)

    def _next_look(self, stall: Stall) -> float:
        return self._clock.now() + _AGAIN_AFTER[min(stall.declines, len(_AGAIN_AFTER) - 1)]

    async def _tidy(self, now: float) -> None:
        store = self._store
        async with store.transaction():
            await store.stalls.drop_before(now - DAY)
            await store.claims.drop_lapsed(now - DAY)
            await store.talk.drop_before(now - KEPT_DAYS * DAY)
            if await store.papers.drop_before(now - self._config.team.note_days * DAY):
                store.db.on_commit(store.keeping.changed.ring)
