"""How often each mode would have spoken in a channel last week. It judges what is stored again, and writes nothing."""

import asyncio
from dataclasses import dataclass
from functools import partial

from brain.core.audience import only
from brain.core.clock import DAY, HOUR, Clock
from brain.core.config import Config
from brain.core.restraint import Mode
from brain.core.values import Message, Room
from brain.engine.classify import calls_by_name
from brain.engine.context import Question
from brain.engine.ladder.assessing import Assessment, Assessor
from brain.engine.unprompted.answered import overtaken
from brain.engine.unprompted.forecast import Forecast
from brain.engine.unprompted.inquiry import Inquiry
from brain.engine.unprompted.lookout import said_since
from brain.engine.unprompted.restraint import Restraint
from brain.store.store import Store

DAYS = 7
MOST_MESSAGES = 2000

_REMEMBERED = 20_000


@dataclass(frozen=True)
class Week:
    messages: int
    asked: int
    days: float  # fewer than `DAYS` where there was too much to read
    forecasts: dict[Mode, Forecast]


class Hindsight:
    def __init__(
        self, config: Config, store: Store, assessor: Assessor, inquiry: Inquiry, restraint: Restraint, clock: Clock
    ) -> None:
        self._name, self._grace = config.name, config.triage.grace_seconds
        self._store, self._assessor, self._inquiry = store, assessor, inquiry
        self._restraint, self._clock = restraint, clock
        self._one_at_a_time = asyncio.Lock()
        self._since = 0.0
        self._assessed: dict[int, Assessment | None] = {}  # by a message's hash, so that no text is held
        self._answerable: dict[int, bool] = {}

    async def week_in(self, room: Room) -> Week:
        async with self._one_at_a_time:
            now = self._clock.now()
            if now - self._since > HOUR or len(self._assessed) > _REMEMBERED:
                self._since, self._assessed, self._answerable = now, {}, {}
            said = await self._store.messages.said_after(only(room.id), room.id, now - DAYS * DAY, limit=MOST_MESSAGES)
            days = (now - said[0].at) / DAY if len(said) == MOST_MESSAGES else DAYS
            by_people = [message for message in said if not (message.from_bot or message.own)]
            passive = [m for m in by_people if not (m.to_brain or calls_by_name(m.text, self._name))]
            return Week(len(by_people), len(by_people) - len(passive), days, await self._played(room, passive))

    async def _played(self, room: Room, passive: list[Message]) -> dict[Mode, Forecast]:
        rules, shift = await self._restraint.rules(room), await self._restraint.shift(room.id)
        forecasts = {mode: Forecast(mode, self._grace) for mode in (Mode.RESERVED, Mode.EAGER)}
        for message in passive:
            found = await self._assessment(message)
            for forecast in forecasts.values():
                await self._settle(forecast, message.at)
                if found:
                    forecast.consider(message, found, room, rules, shift)
            await asyncio.sleep(0)
        for forecast in forecasts.values():
            await self._settle(forecast, float("inf"))
        return forecasts

    async def _settle(self, forecast: Forecast, until: float) -> None:
        while (due := forecast.next_due) is not None and due <= until:
            await forecast.settle(due, self._has_answer)

    async def _assessment(self, message: Message) -> Assessment | None:
        if (key := hash(message)) not in self._assessed:
            scene = await self._assessor.scene(message)
            self._assessed[key] = (
                None if scene.talk.names_someone else await self._assessor.assess(scene, as_it_was=True)
            )
        return self._assessed[key]

    async def _has_answer(self, message: Message) -> bool:
        """By the evidence alone, as in a replay without answers."""
        if (key := hash(message)) not in self._answerable:
            since = await said_since(self._store, message)
            in_time = [later for later in since if later.at <= message.at + self._grace and not later.own]
            audience = partial(self._store.directory.audience, message.channel, message.user)
            question = Question(message.text, audience, message.author, message.channel, message)
            self._answerable[key] = not overtaken(message, in_time) and (await self._inquiry.gather(question)).likely
        return self._answerable[key]
