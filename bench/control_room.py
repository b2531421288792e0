"""The TUI on a pseudo-terminal, timed from outside: keys in a flood, memory, attaching, idling, and a stalled link."""

import argparse
import asyncio
import os
import random
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import count
from pathlib import Path
from statistics import median

from bench.harness import WORDS, fresh_brain, is_idle, megabytes, percentile, with_brain
from brain.core.clock import SystemClock
from brain.core.tasks import cancel_and_wait
from brain.store.store import open_store
from tests.support.loopback import until
from tests.support.model_server import ModelServer
from tests.support.process import Command
from tests.support.slack import APP_TOKEN, BOT_TOKEN, BRAIN, Slack
from tests.support.terminal import Terminal, on_terminal

JOURNAL, EVENTS_A_SECOND, CHANNELS, IDLE_SECONDS = 1_000_000, 100, 20, 60
BARE = """
from textual.app import App
from textual.widgets import Static
class Bare(App):
    def compose(self):
        yield Static("bare")
Bare().run()
"""
SCREENS = {
    "3": "Shadow drafts",
    "4": "─ Approvals",
    "5": "─ Turns",
    "6": "searches memory",
    "7": "─ Schedules",
    "8": "Vital signs",
}
UP, DOWN, ROW = "\x1b[A", "\x1b[B", r"Noor: n\d+"

_numbers = count(100_000)


async def fill_journal(brain: Command) -> None:
    async with open_store(brain.home.database, SystemClock()) as store:
        await store.db.write(
            """WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?1)
               INSERT INTO journal (at, kind, reason, channel, ts, data)
               SELECT ?2 + i, 'message', 'nobody asked Brain', 'C' || (i % ?3), printf('%.6f', ?2 + i),
                      '{"verdict": "passive", "act": "PASS"}' FROM n""",
            (JOURNAL, time.time() - 2 * JOURNAL, CHANNELS),
        )


async def say(slack: Slack, chance: random.Random) -> None:
    await slack.say(
        f"C{chance.randrange(CHANNELS)}", "UNOOR", " ".join([f"n{next(_numbers)}", *chance.sample(WORDS, 10)])
    )


@asynccontextmanager
async def flood(slack: Slack, rate: float = EVENTS_A_SECOND) -> AsyncIterator[None]:
    """Real messages, which the service stores, triages and indexes."""

    async def send() -> None:
        chance, began = random.Random(1), time.perf_counter()
        for sent in count(1):
            await say(slack, chance)
            await asyncio.sleep(began + sent / rate - time.perf_counter())

    sending = asyncio.create_task(send())
    try:
        yield
    finally:
        await cancel_and_wait(sending)


async def answered(terminal: Terminal, key: str, pattern: str) -> tuple[float, str]:
    """From the key until what it changes has been read from the terminal, in ms."""
    pressed = time.perf_counter()
    terminal.press(key)
    read, found = await terminal.shows(pattern)
    await asyncio.sleep(random.uniform(0.1, 0.3))
    return (read - pressed) * 1000, found[found.lastindex or 0]


async def keys(terminal: Terminal, seconds: float) -> dict[str, list[float]]:
    """Rounds of cursor moves in the feed, and then a visit to another screen and back."""
    times: dict[str, list[float]] = {"cursor": [], "screen": []}
    ends, rounds = time.monotonic() + seconds, count()
    while time.monotonic() < ends:
        terminal.press(UP * 3)
        await terminal.shows("f follows")
        await asyncio.sleep(0.3)
        row = (await answered(terminal, UP, r"▌[^▌│]*Noor: (n\d+)"))[1]
        for key in [UP] * 4 + [DOWN] * 4:
            took, row = await answered(terminal, key, rf"▌[^▌│]*Noor: (?!{row})(n\d+)")
            times["cursor"].append(took)
        await answered(terminal, "f", "▌")
        await asyncio.sleep(1)
        key, sign = list(SCREENS.items())[next(rounds) % len(SCREENS)]
        times["screen"] += [(await answered(terminal, key, sign))[0], (await answered(terminal, "1", "─ Running"))[0]]
    return times


def report(label: str, times: dict[str, list[float]]) -> None:
    together = [took for of_a_kind in times.values() for took in of_a_kind]
    for name, each in (*times.items(), ("all", together)):
        figures = f"{median(each):.0f} ms (median), {percentile(each, 0.95):.0f} (p95), {max(each):.0f} (worst)"
        print(f"{label}, {name}: {figures} of {len(each)}", flush=True)


def cpu_seconds(pid: int) -> float:
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13])) / os.sysconf(
        "SC_CLK_TCK"
    )


async def idle_shares(*pids: int) -> list[float]:
    await asyncio.sleep(5)
    before = [cpu_seconds(pid) for pid in pids]
    await asyncio.sleep(IDLE_SECONDS)
    return [(cpu_seconds(pid) - used) / IDLE_SECONDS for pid, used in zip(pids, before, strict=True)]


async def starting(brain: Command, arguments: list[str], pattern: str) -> str:
    times = []
    for _ in range(7):
        began = time.perf_counter()
        async with on_terminal(arguments, brain.environment, (200, 50)) as terminal:
            times.append((await terminal.shows(pattern))[0] - began)
    return f"{median(times):.2f} s (median), {max(times):.2f} s (worst of 7)"


async def replying(slack: Slack) -> str:
    """From a mention to its reply, from a model server that answers at once, amid 20 messages a second."""
    times = []
    async with flood(slack, 20):
        await asyncio.sleep(10)
        for _ in range(40):
            began, ts = time.perf_counter(), await slack.say("C0", "UNOOR", f"<@{BRAIN}> write a haiku")
            await until(lambda ts=ts: slack.replies("C0", ts))
            times.append((time.perf_counter() - began) * 1000)
            await asyncio.sleep(0.2)
    return f"{median(times):.0f} ms (median), {percentile(times, 0.95):.0f} ms (p95)"


async def attached(brain: Command, slack: Slack, service: int, seconds: float) -> None:
    attach, bare = [*brain.executable, "attach"], [sys.executable, "-c", BARE]
    print("baseline, a bare Textual app draws:", await starting(brain, bare, "bare"))
    print("attach draws:", await starting(brain, attach, "─ Running"))
    print("attach has its feed:", await starting(brain, attach, ROW))
    async with (
        on_terminal(attach, brain.environment, (200, 50)) as terminal,
        on_terminal(bare, brain.environment) as other,
    ):
        await terminal.shows(ROW)
        tui, idle, of_bare = await idle_shares(terminal.process.pid, service, other.process.pid)
        print(f"idle, of a core: the TUI {tui:.2%}, the service {idle:.2%}; baseline, a bare Textual app {of_bare:.2%}")
        report("baseline, no events, 200x50", await keys(terminal, 40))
    for size, lasting in (((200, 50), seconds), ((80, 24), seconds / 4)):
        async with on_terminal(attach, brain.environment, size) as terminal, flood(slack):
            await terminal.shows(ROW)
            times, sizes, first = dict[str, list[float]](), [], next(_numbers)
            began, used = time.perf_counter(), cpu_seconds(terminal.process.pid)
            for _ in range(5):
                for name, each in (await keys(terminal, lasting / 5)).items():
                    times.setdefault(name, []).extend(each)
                sizes.append(f"{megabytes(terminal.process.pid):.0f} and {megabytes(service):.0f}")
            sent, lasted = next(_numbers) - first, time.perf_counter() - began
            (status,) = (await brain("status", "--json")).objects
            report(f"{sent / lasted:.0f} events a second for {lasted:.0f} s, {size[0]}x{size[1]}", times)
            print(f"  MB of the TUI and the service after each fifth: {'; '.join(sizes)}")
            busy = (cpu_seconds(terminal.process.pid) - used) / lasted
            print(f"  the TUI used {busy:.0%} of a core; {status['inbox'] + status['untriaged']} messages were behind")
        await until(lambda: is_idle(brain), 600)


async def main() -> None:
    parser = with_brain(argparse.ArgumentParser(description=__doc__))
    parser.add_argument("--seconds", type=float, default=300, help="of the flood")
    options = parser.parse_args()
    with fresh_brain(options.brain) as brain:
        async with Slack() as slack, ModelServer() as model:
            slack.add_user("UNOOR", "Noor")
            for number in range(CHANNELS):
                slack.add_channel(f"C{number}", f"room-{number}", ["UNOOR", BRAIN])
            brain.configure(
                f'[slack]\napi_url = "{slack.api_url}"\n[memory]\ndistil_calls_a_day = 0\n'
                f'[models.main]\nprovider = "openai"\nmodel = "m"\nurl = "{model.url}/v1"'
            )
            brain.environment |= {"SLACK_BOT_TOKEN": BOT_TOKEN, "SLACK_APP_TOKEN": APP_TOKEN}
            await fill_journal(brain)
            async with brain.service() as service:
                await until(lambda: slack.sockets, 60)
                async with flood(slack):
                    await asyncio.sleep(3)
                await until(lambda: is_idle(brain), 600)
                await attached(brain, slack, service.pid, options.seconds)
                print("baseline, a reply when headless:", await replying(slack))
            async with on_terminal([*brain.executable, "run"], brain.environment, (200, 50)) as terminal:
                await terminal.shows("● Slack", 120)
                await until(lambda: is_idle(brain), 600)
                print(f"idle, `brain run` with its TUI: {(await idle_shares(terminal.process.pid))[0]:.2%} of a core")
                print("a reply under `brain run`:", await replying(slack))
                terminal.stall()
                print("a reply when its terminal has stopped reading:", await replying(slack))


if __name__ == "__main__":
    asyncio.run(main())
