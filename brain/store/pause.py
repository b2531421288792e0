"""Whether the operator has paused all of Brain's speech and actions."""

from brain.core.clock import Clock
from brain.store.state import State

_KEY, _PAST_KEY = "paused_at", "pauses"
_PAST_KEPT = 50


class Pause:
    def __init__(self, state: State, clock: Clock) -> None:
        self._state, self._clock = state, clock

    async def since(self) -> float | None:
        at: float | None = await self._state.get(_KEY)
        return at

    async def holds(self) -> bool:
        return await self.since() is not None

    async def begin(self) -> None:
        await self._state.set(_KEY, self._clock.now())

    async def end(self) -> None:
        await self._state.set(_PAST_KEY, (await self._spans())[-_PAST_KEPT:])
        await self._state.set(_KEY, None)

    async def age_of(self, at: float, now: float) -> float:
        """The seconds since then in which Brain was not paused, so that a pause uses up nobody's patience."""
        return now - at - sum(max(ended - max(began, at), 0) for began, ended in await self._spans())

    async def _spans(self) -> list[list[float]]:
        past, since = await self._state.get(_PAST_KEY) or [], await self.since()
        return past if since is None else [*past, [since, self._clock.now()]]
