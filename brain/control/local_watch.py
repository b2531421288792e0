"""`WatchControl`, in the process that holds the parts."""

from collections.abc import Mapping

from brain.control import deciding, feed, status, turning, vitals, welcoming
from brain.control.parts import Parts
from brain.control.watch_api import (
    DecisionView,
    MainModelView,
    PauseView,
    PulseView,
    SlackSetUp,
    TimelineView,
    TurnView,
    VitalsView,
    WelcomeView,
)


class LocalWatch:
    _parts: Parts

    async def pulse(self) -> PulseView:
        return await status.pulse(self._parts)

    async def set_paused(self, *, paused: bool, through: str = "control") -> PauseView:
        pausing, dropped = self._parts.engine.pausing, 0
        if paused:
            await pausing.pause(through)
        else:
            dropped = await pausing.resume(through)
        return {"paused": paused, "paused_at": await self._parts.store.pause.since(), "dropped": dropped}

    async def decision(
        self, *, target: str, reveal: bool = False, score: bool = False, refreshing: bool = False
    ) -> DecisionView:
        return await deciding.decision(self._parts, target, reveal=reveal, score=score, refreshing=refreshing)

    async def withdrawn(self, *, keys: list[list[str]]) -> list[list[str]]:
        return await feed.withdrawn(self._parts, keys)

    async def running_turns(self) -> list[TurnView]:
        return await turning.running(self._parts)

    async def turns(self, *, query: str = "", limit: int = 50, reveal: bool = False) -> list[TurnView]:
        return await turning.listed(self._parts, query, limit, reveal=reveal)

    async def turn(self, *, id: int, reveal: bool = False, refreshing: bool = False) -> TimelineView:
        return await turning.shown(self._parts, id, reveal=reveal, refreshing=refreshing)

    async def stop_turn(self, *, id: int) -> TurnView:
        return await turning.stop(self._parts, id)

    async def steer_turn(self, *, id: int, text: str) -> TurnView:
        return await turning.steer(self._parts, id, text)

    async def vitals(self) -> VitalsView:
        return await vitals.vitals(self._parts)

    async def logs(self, *, lines: int = 200) -> list[str]:
        return await vitals.logs(self._parts, lines)

    async def use_model(self, *, settings: Mapping[str, object] | None, through: str = "control") -> MainModelView:
        return await vitals.use_model(self._parts, settings, through)

    async def welcome(self) -> WelcomeView:
        return await welcoming.welcome(self._parts)

    async def end_welcome(self) -> None:
        await welcoming.end_welcome(self._parts)

    async def connect_slack(self, *, bot_token: str, app_token: str) -> SlackSetUp:
        return await welcoming.connect_slack(self._parts, bot_token, app_token)
