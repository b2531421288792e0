"""The check as a post goes out: what its turn read must be readable, now, by everyone who can read it there."""

from collections.abc import Callable, Collection

from brain.core.audience import Audience
from brain.core.clock import Clock
from brain.core.errors import TryLater
from brain.engine.surfaces import Surfaces
from brain.store.outbox import Queued
from brain.store.store import Store
from brain.store.turns import Turn

_UNVERIFIED_SECONDS = 120.0


class Clearance:
    def __init__(self, store: Store, surfaces: Surfaces, clock: Clock, backoff: Callable[[Queued], float]) -> None:
        self._store, self._surfaces, self._clock, self._backoff = store, surfaces, clock, backoff

    async def for_reply(self, queued: Queued, turn: Turn, *, begun: bool) -> bool:
        audience = await self._of_turn(queued, turn)
        reads = await self._store.turns.reads(turn)
        return audience is not None and await self._surfaces.still_readable(reads, audience, unedited=not begun)

    async def for_work(self, queued: Queued) -> bool:
        """For a card or a progress line. Where it fails, the turn starts over."""
        if queued.turn_id is None:
            return True
        turns = self._store.turns
        turn = await turns.get(queued.turn_id)
        if not await turns.is_open(turn):
            return False
        if not await turns.is_stale(turn) and await self._of_turn(queued, turn):
            return True
        await turns.set_stale(turn, True)
        return False

    async def for_elsewhere(self, queued: Queued) -> bool:
        """What was not readable there when the post was made has been named in its approval."""
        body, turn = queued.outgoing.body, await self._store.turns.get(queued.turn_id or 0)
        audience = await self._audience(queued, "", body["readable"], members_only=body["members_only"])
        return audience is not None and not await self._store.turns.is_stale(turn)

    async def for_mail(self, queued: Queued, cleared: Collection[str]) -> bool:
        """`cleared` are the rooms that it drew on, and that no approval had to name."""
        return await self._audience(queued, "", cleared, members_only=False) is not None

    async def _of_turn(self, queued: Queued, turn: Turn) -> Audience | None:
        rooms = await self._store.provenance.rooms_of_turn(turn.id)
        return await self._audience(queued, turn.user, rooms, members_only=await self._store.turns.is_for_members(turn))

    async def _audience(self, queued: Queued, user: str, rooms: Collection[str], members_only: bool) -> Audience | None:
        """The destination's, if it may read these rooms."""
        directory, channel = self._store.directory, queued.outgoing.channel
        if (elsewhere := set(rooms) - {channel}) or members_only:
            with_members = {channel, *(await directory.audience(channel, user)).by_membership}
            if await self._surfaces.unverified({channel, *elsewhere}, with_members):
                if await self._store.pause.age_of(queued.outgoing.created_at, self._clock.now()) < _UNVERIFIED_SECONDS:
                    raise TryLater("Who reads the room could not be checked.", self._backoff(queued))
                return None
        if members_only and not await directory.holds_only_members(channel, user):
            return None
        now = await directory.audience(channel, user)
        return now if all(map(now.may_read, elsewhere)) else None
