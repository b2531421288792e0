"""A million messages over 2,000 channels, with the real encoder and a scripted model, while things go wrong.

The first twentieth has no faults, and is the baseline. Kills stop at two fifths, so that one process shows its memory
over the rest. The end is calm again, at 100 a second and at Slack's own most. It needs root, for a disk of its own.
"""

import asyncio
import gc
import random
import time
from collections import Counter
from pathlib import Path

from bench.harness import arguments, connect, messages_in, percentile
from bench.soak.audit import Audit
from bench.soak.box import Box, box_of
from bench.soak.faults import Faults
from bench.soak.script import Blabbermouth
from bench.soak.traffic import Traffic
from bench.soak.workspace import Workspace
from tests.support.loopback import until
from tests.support.mcp_http import guarded_tickets
from tests.support.mcp_tickets import calls_in

LEAST_RATE, MOST_MEGABYTES = 100, 400
SLACKS_MOST = 30_000 / 3600
_STRETCHES, _LAST_WITH_KILLS = 20, 8
_PATIENCE_SECONDS = 900  # with no progress
_SETTINGS = """
[models.main]
provider = "openai"
model = "scripted"
url = "{model}/v1"
timeout_seconds = 5
parallel = 4
[mcp.tickets]
url = "{app}/mcp"
token = "soak-token"
always = true
"""


class Soak:
    def __init__(
        self, box: Box, slack: Workspace, model: Blabbermouth, texts: list[str], chance: random.Random
    ) -> None:
        self.box, self.slack = box, slack
        self.traffic = Traffic(slack, texts, chance)
        self.audit = Audit(box.brain.home.database, slack, self.traffic, model)
        self.faults = Faults(box, slack, model, self.traffic, self.audit, chance)
        self.peak = 0.0
        self._resident: list[float] = []
        self._longest = Counter[str]()

    async def run(self, messages: int, rate: float, apart: float, minutes: float) -> float:
        """Returns the messages a second, from the first one said to the last one stored, judged and indexed."""
        await until(lambda: self.slack.rooms_read >= len(self.slack.rooms), 600)
        await self._settle(history=True)
        print(f"Idle, with {len(self.slack.rooms):,} rooms: {self.box.megabytes('VmRSS'):.0f} MB", flush=True)
        chores = (self.slack.keep_retrying(), self.traffic.keep_approving(), self._keep_looking())
        tasks, started, self.slack.limited = list(map(asyncio.create_task, chores)), time.monotonic(), True
        calm = min(messages // _STRETCHES, 120 * LEAST_RATE)
        await self._stretch("no faults", messages // _STRETCHES, rate)
        trouble = asyncio.create_task(self.faults.run(apart))
        for number in range(2, _STRETCHES + 1):
            if time.monotonic() - started > 60 * minutes:
                self.audit.wrong["stretches left out for lack of time"] += 1
                continue
            self.faults.may_kill = number <= _LAST_WITH_KILLS
            await self._stretch("faults", min(messages * number // _STRETCHES, messages - calm), rate)
        self.faults.end()
        await trouble
        self.slack.limited = False
        print(f"All said after {(time.monotonic() - started) / 60:.1f} minutes", flush=True)
        await self._settle(history=False)
        taken = self.traffic.said / (time.monotonic() - started)
        print(f"All stored, judged and indexed after {(time.monotonic() - started) / 60:.1f} minutes", flush=True)
        print(f"Rulings so far: {await self.audit.rulings()}", flush=True)
        await self._stretch("no faults", self.traffic.said + calm, LEAST_RATE)
        await self._settle(history=False)
        print(f"Rulings in that stretch: {await self.audit.rulings()}", flush=True)
        await self._stretch("no faults", self.traffic.said + calm // 20, SLACKS_MOST)
        print(f"At the most that Slack delivers: {await self.audit.rulings()}", flush=True)
        await self.slack.disconnect()
        await asyncio.sleep(2)
        await self._settle(history=True)
        for task in tasks:
            if task.done():
                task.result()
            task.cancel()
        return taken

    async def _stretch(self, name: str, up_to: int, rate: float) -> None:
        before, spent, started = self.traffic.said, self.box.cpu_seconds, time.monotonic()
        self._resident, self._longest = [], Counter()
        self.slack.ack_times.clear()
        await self.traffic.flow(up_to, rate)
        gc.freeze()  # or the stand-in stalls on collecting its own history
        if said := self.traffic.said - before:
            print(
                f"{self.traffic.said:>9,} {name:<9} {said / (time.monotonic() - started):4.0f} a second,"
                f" {1000 * (self.box.cpu_seconds - spent) / said:4.1f} ms of CPU each,"
                f" ack p99 {percentile([0, *self.slack.ack_times], 0.99):.2f} s,"
                f" {percentile(self._resident or [0], 0.5):.0f} MB (peak {self.peak:.0f}),"
                f" longest queues {dict(self._longest)}",
                flush=True,
            )

    async def _keep_looking(self) -> None:
        while True:
            await asyncio.sleep(2)
            if self.box.process and self.box.process.returncode is not None:
                self.audit.wrong["crashes"] += 1
                print(f"Brain ended with {await self.box.stop()}:", self.box.log.read_text()[-2000:], flush=True)
                await self.box.start()
            await self.audit.look()
            self._longest |= Counter(self.audit.queues)
            self._resident += filter(None, [self.box.megabytes("VmRSS")])
            self.peak = max(self.peak, self.box.megabytes("VmHWM"))

    async def _settle(self, *, history: bool) -> None:
        deadline, least = time.monotonic() + _PATIENCE_SECONDS, float("inf")
        while time.monotonic() < deadline:
            await self.audit.look()
            if (waiting := sum(self.audit.queues.values())) < least:
                deadline, least = time.monotonic() + _PATIENCE_SECONDS, waiting
            reading = history and (not self.slack.sockets or time.monotonic() - self.slack.history_read_at < 5)
            if not (reading or self.slack.unacknowledged or any(self.audit.queues.values())):
                return
            await asyncio.sleep(1)
        print(f"Never came to rest: {self.audit.queues}")
        self.audit.wrong["queues that never emptied"] += 1


async def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--messages", type=int, default=1_000_000)
    parser.add_argument("--channels", type=int, default=2000)
    parser.add_argument("--rate", type=float, default=140, help="messages offered a second")
    parser.add_argument("--apart", type=float, default=20, help="mean seconds between faults")
    parser.add_argument("--minutes", type=float, default=180, help="after which it cuts the run short, and fails")
    parser.add_argument("--seed", type=int, default=8)
    parser.add_argument("--keep", type=Path, help="where to copy Brain's home afterwards")
    options = parser.parse_args()
    chance = random.Random(options.seed)
    exports = (options.data / name for name in ("gitter.zip", "irc-train.zip"))
    texts = [message.text for export in exports for message in messages_in(export) if message.text.strip()]
    with box_of(options.brain, 2 + 6 * options.messages // 1_000_000, options.keep) as box:
        calls = box.brain.home.path.parent.with_name("calls")
        async with Workspace(options.channels, chance) as slack, Blabbermouth() as model, guarded_tickets(calls) as app:
            app.accepted = {"soak-token"}
            connect(box.brain, slack)
            box.brain.configure(box.brain.home.config.read_text() + _SETTINGS.format(model=model.url, app=app.url))
            soak = Soak(box, slack, model, texts, chance)
            await box.start()
            try:
                taken = await soak.run(options.messages, options.rate, options.apart, options.minutes)
            finally:
                stopping = time.monotonic()
                print(f"SIGTERM: exit {await box.stop()} in {time.monotonic() - stopping:.1f} s", flush=True)
        audit = soak.audit
        audit.check_messages()
        audit.check_posts(Counter(call["id"] for call in calls_in(calls)))
        print(f"Faults: {dict(soak.faults.done + slack.faults_met)}, {model.hung_up} model calls hung")
        print(f"Seen: {dict(audit.seen)}", flush=True)
        await audit.check_database()
        print(f"Wrong: {dict(audit.wrong)}")
        print(f"Database: {box.brain.home.database.stat().st_size / 1e6:,.0f} MB")
        print(f"Taken at {taken:.0f} a second (target {LEAST_RATE}); peak {soak.peak:.0f} MB (target {MOST_MEGABYTES})")
    if any(audit.wrong.values()) or taken < LEAST_RATE or soak.peak > MOST_MEGABYTES:
        raise SystemExit("The soak failed.")


if __name__ == "__main__":
    asyncio.run(main())
