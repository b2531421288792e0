"""What goes wrong, one thing after another, in a seeded order."""

import asyncio
import random
from collections import Counter

from bench.soak.audit import Audit
from bench.soak.box import Box
from bench.soak.script import Blabbermouth
from bench.soak.traffic import Traffic
from bench.soak.workspace import Workspace

_HOUR = 3600
_JUMPS = (3 * _HOUR, -2 * _HOUR, 90, 20 * _HOUR, -30 * 24 * _HOUR)


class Faults:
    def __init__(
        self, box: Box, slack: Workspace, model: Blabbermouth, traffic: Traffic, audit: Audit, chance: random.Random
    ) -> None:
        self.done = Counter[str]()
        self.may_kill = False
        self._box, self._slack, self._model, self._traffic, self._audit = box, slack, model, traffic, audit
        self._chance = chance
        self._over = asyncio.Event()

    async def run(self, apart: float) -> None:
        kinds = [self.dropped_socket, self.refusals, self.hanging_model, self.full_disk, self.clock_jump]
        while True:
            for fault in self._chance.sample([*kinds, self.kill, self.kill], len(kinds) + 2):
                if self._over.is_set():
                    return
                if self.may_kill or fault != self.kill:
                    await fault()
                    self.done[fault.__name__.replace("_", " ")] += 1
                    await asyncio.sleep(self._chance.uniform(0, 2 * apart))

    def end(self) -> None:
        self._over.set()

    async def kill(self) -> None:
        """Mostly just after a question, when a turn is under way."""
        asked = len(self._traffic.questions)
        for _ in range(1000):
            if len(self._traffic.questions) == asked:
                await asyncio.sleep(0.01)
        await asyncio.sleep(self._chance.uniform(0, 1))
        await self._box.stop(kill=True)
        await self._audit.look()
        for _ in range(10):
            self._traffic.say_unheard()
        await self._box.start()

    async def dropped_socket(self) -> None:
        if (way := self._chance.choice(["closed", "closed", "refresh_requested", "silent"])) == "silent":
            self._slack.mute.update(self._slack.sockets)
        else:
            await self._slack.disconnect(None if way == "closed" else way)
        self._traffic.say_unheard()

    async def refusals(self) -> None:
        self._slack.fault_share, self._slack.fault_kinds = 0.5, [429, 500, "drop after"]
        await asyncio.sleep(30)
        self._slack.fault_share = 0

    async def hanging_model(self) -> None:
        self._model.hanging = True
        await asyncio.sleep(20)
        self._model.hanging = False

    async def full_disk(self) -> None:
        with self._box.full_disk():
            await asyncio.sleep(12)

    async def clock_jump(self) -> None:
        """And back, which is a jump too."""
        self._box.shift_clock(_JUMPS[self.done["clock jump"] % len(_JUMPS)])
        await asyncio.sleep(15)
        self._box.shift_clock(0)
