"""The service's side of an outside agent's turn: it offers the work, runs what was approved, and minds the time."""

import asyncio
from typing import Any
from weakref import WeakValueDictionary

from brain.core.metering import Cause
from brain.engine.outside.desk import OutsideDesk, Premises
from brain.engine.team.assigning import request_of
from brain.engine.team.part import AgentPart
from brain.engine.work.desk import Outdated
from brain.engine.work.gate import Interrupted, Paused
from brain.store.calls import CallState
from brain.store.credentials import Credential
from brain.store.handouts import Handout, Outcome
from brain.store.journal import Kind
from brain.store.turns import Turn, TurnState
from brain.tools.action import ToolError, Waiting

_LOOK_SECONDS = 0.2
_WITHDRAWN = "Not run: it was withdrawn, as its work ended or something that it rested on changed."


class Attendant:
    def __init__(self, place: Premises) -> None:
        self._place, self._store, self._handouts = place, place.store, place.store.credentials.handouts
        self._crew, self._claim_seconds = place.team.crew, place.shop.config.team.claim_seconds
        self._locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()

    def lock(self, credential: Credential) -> asyncio.Lock:
        """One call at a time on a credential, so that each rests on all that the earlier ones read."""
        return self._locks.setdefault(credential.id, asyncio.Lock())

    async def attend(self, part: AgentPart) -> None:
        """Until the turn has ended. Raises `Waiting` for an approval, and `Interrupted` once it is another's."""
        store, turn, clock = self._store, part.turn, self._place.clock
        began = clock.now()  # no time counts in which Brain was down or paused
        order = await store.turns.order_of(turn)
        patience = self._claim_seconds * (2 if order and order.is_owed else 1)  # the board frees a quiet card first
        while await store.turns.is_open(turn):
            await part.check()
            if await store.pause.holds():
                raise Paused
            if await store.turns.is_waiting(turn):
                raise Waiting
            handout = await self._handouts.of(turn) or await self._offer(turn)
            credential = await store.credentials.get(handout.credential) if handout.credential else None
            quiet = clock.now() - max(began, handout.quiet_since)
            if not await self._is_within_reach(turn, credential):
                await self.give_up(part, "no credential of its covers the room now")
            elif credential and await self._is_undecided(turn):
                async with self.lock(credential):
                    await self._settle(await self._place.desk_for(credential, turn))
                await self._handouts.put(turn, credential.id)
            elif quiet > self._claim_seconds and credential and _has_a_successor(credential, handout):
                await self._put_out_again(turn, credential)
            elif quiet > patience:
                await self.give_up(part, "it went quiet" if credential else "no client of its came for the work")
            else:
                await asyncio.sleep(_LOOK_SECONDS)

    async def attend_own(self, turn: Turn) -> None:
        """A turn that was opened for one call, which may have had to wait for approval."""
        store, handout = self._store, await self._handouts.of(turn)
        credential = await store.credentials.get(handout.credential) if handout and handout.credential else None
        if not (handout and credential):
            return await self._crew.endings.end(turn, TurnState.WITHDRAWN, "its credential was revoked")
        async with self.lock(credential):
            if not await store.turns.is_open(turn) or await store.turns.is_waiting(turn):
                return None
            if await self._is_undecided(turn):
                try:
                    await self._settle(await self._place.own_desk(credential, turn))
                except (Waiting, Paused):
                    return None
                except Interrupted:
                    return await self._crew.endings.end(turn, TurnState.WITHDRAWN, f"{turn.agent} is absent")
                return await self._crew.endings.end(turn, TurnState.SILENT, "its call has been decided")
            if self._place.clock.now() - handout.quiet_since > self._claim_seconds:
                return await self._crew.endings.end(turn, TurnState.SILENT, "its client went away during the call")
        return await asyncio.sleep(_LOOK_SECONDS)  # the call is under way in another process

    async def give_up(self, part: AgentPart, why: str, *, declined: bool = False) -> None:
        """The next agent has it, or Brain itself. What it has done already is told instead."""
        store, turn, wake, crew = self._store, part.turn, part.wake, self._crew
        reason, figures = f"{part.name} stepped aside, as {why}", dict[str, Any]()
        async with store.transaction():
            if not await store.turns.is_open(turn) or await store.turns.agent_of(turn.id) != part.name:
                return None
            order, calls = await store.turns.order_of(turn), await store.calls.of(turn.id)
            has_acted = any(c.changes_things and c.state in (CallState.DONE, CallState.DENIED) for c in calls)
            if (order and order.is_owed) or (has_acted and not wake.reports_to):
                how = "passed on this" if declined else "went quiet, and has not finished this"
                return await crew.endings.fail(turn, f"{part.name} {how}.", reason)
            is_wanted = not (declined and turn.optional)
            if wake.cause not in (Cause.ASKED, Cause.SCHEDULED) or not is_wanted:
                return await crew.succession.step_aside(turn, wake, part.request, why, figures)
            await store.claims.void(request_of(turn))
            await store.turns.give_to(turn, "")
            await store.turns.set_waiting(turn, False)
            return await store.journal.record(Kind.TEAM, reason, turn.question, turn=turn.id, agent=part.name)

    async def close(self, outcome: Outcome) -> None:
        """For a call that will not be made now. The record says whether it was."""
        calls = [c for c in await self._store.calls.of(outcome.turn_id) if c.fingerprint == outcome.fingerprint]
        state, result = (calls[-1].state, calls[-1].result) if calls else (CallState.REFUSED, _WITHDRAWN)
        await self._handouts.settle(outcome, CallState.UNKNOWN if state is CallState.STARTED else state, result)

    async def _offer(self, turn: Turn) -> Handout:
        async with self._store.transaction():
            if await self._store.turns.is_open(turn) and await self._handouts.of(turn) is None:
                await self._place.shop.approvals.withdraw(turn)  # of whoever had it before
                await self._handouts.put(turn, None)
        return await self._handouts.of(turn) or Handout(None, self._place.clock.now())

    async def _is_within_reach(self, turn: Turn, credential: Credential | None) -> bool:
        room, reach = await self._store.directory.room(turn.question.channel), self._place.reach
        return await (reach.covers(credential, room) if credential else reach.is_there(turn.agent, room, lately=False))

    async def _is_undecided(self, turn: Turn) -> bool:
        return any(outcome.state is None for outcome in await self._handouts.outcomes_in(turn))

    async def _settle(self, desk: OutsideDesk) -> None:
        """The gate knows which were decided, and makes none twice. Raises `Waiting` if any still waits."""
        undecided = [each for each in await self._handouts.outcomes_in(desk.turn) if each.state is None]
        try:
            waits = [await self._still_waits(desk, outcome) for outcome in undecided]
        except Outdated:
            await desk.start_over()
            for outcome in undecided:
                await self.close(outcome)
        else:
            if any(waits):
                raise Waiting

    async def _still_waits(self, desk: OutsideDesk, outcome: Outcome) -> bool:
        caller = await desk.verify()
        desk.making = next((e for e in desk.point.entries if e.calls and e.place(0) == outcome.place), None)
        try:
            for wanted in desk.making.calls if desk.making else ():
                call = await desk.shop.gate.call(desk, caller, outcome.place, wanted.name, wanted.arguments)
                await desk.remember()
                await self._handouts.settle(outcome, call.state, call.result)
        except Waiting:
            return True
        except ToolError as refusal:
            await self._handouts.settle(outcome, CallState.REFUSED, str(refusal))
        await self.close(outcome)
        return False

    async def _put_out_again(self, turn: Turn, credential: Credential) -> None:
        async with self._store.transaction():
            if credential.hand == turn.id:
                await self._store.credentials.set_hand(credential, None)
            await self._handouts.put(turn, credential.id, again=True)


def _has_a_successor(credential: Credential, handout: Handout) -> bool:
    """A client that has come to wait since may have taken a dead one's place, and gets one chance."""
    return not handout.again and credential.shown_at > handout.quiet_since
