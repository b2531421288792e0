"""Whether the operator has paused all of Brain's speech and actions."""

from brain.store.state import State

_KEY = "paused_at"


class Pause:
    def __init__(self, state: State) -> None:
        self._state = state

    async def since(self) -> float | None:
        at: float | None = await self._state.get(_KEY)
        return at

    async def holds(self) -> bool:
        return await self.since() is not None

    async def set(self, since: float | None) -> None:
        await self._state.set(_KEY, since)
