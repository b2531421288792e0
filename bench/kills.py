"""Sends SIGKILL at seeded points of turns with tools and approvals, and counts what was lost or doubled.

Each turn reads a ticket, closes it after a click on its card, and answers. A kill follows a seeded one of the events
that can be seen from outside, by 0 to 30 ms: a model's request, a call of Slack, an acknowledgement, or a write in the
app. The baseline is the same turns with no kills.
"""

import argparse
import asyncio
import json
import random
import re
import time
from collections import Counter

from bench.harness import PROGRESS, connect, fresh_brain, with_brain
from tests.support.loopback import until
from tests.support.mcp_http import guarded_tickets
from tests.support.mcp_tickets import calls_in
from tests.support.model_server import ModelServer, Step
from tests.support.slack import BRAIN, Slack

AT_ONCE = 2
_WRITES = ("chat.", "reactions.")


class ByTranscript:
    """A script that gives the same step for the same transcript, so that it needs no memory of a killed process."""

    def __init__(self, requests: list) -> None:
        self._requests = requests

    def popleft(self) -> Step:
        messages = self._requests[-1]["messages"]
        ticket = re.findall(r"close ticket (\d+)", json.dumps(messages))[-1]
        tools = ("tickets_get_ticket", "tickets_close_ticket")[sum(m["role"] == "tool" for m in messages) :]
        return Step("", call=(tools[0], json.dumps({"id": ticket}))) if tools else Step(f"Finished with {ticket}.")


class Office:
    """People who keep a few requests going, and click a card until it loses its buttons."""

    def __init__(self, slack: Slack) -> None:
        self.slack, self.threads, self.asking = slack, [], True
        self._clicked: dict[str, float] = {}

    def answers(self, thread: str) -> list[str]:
        return [text for text in self.said(thread) if not text.startswith(PROGRESS)]

    def said(self, thread: str) -> list[str]:
        return [post["text"] for post in self.slack.replies("CENG", thread) if not post.get("blocks")]

    @property
    def open(self) -> list[str]:
        return [thread for thread in self.threads[-20:] if not self.answers(thread)]

    async def run(self) -> None:
        while True:
            await asyncio.sleep(0.02)
            if not self.slack.sockets:
                continue
            if self.asking and len(self.open) < AT_ONCE:
                self.threads.append(
                    await self.slack.say("CENG", "UNOOR", f"<@{BRAIN}> close ticket {len(self.threads)}")
                )
            for card in (card for thread in self.open for card in self.slack.cards("CENG", thread) if card["buttons"]):
                if time.monotonic() - self._clicked.get(card["ts"], 0) > 1:
                    self._clicked[card["ts"]] = time.monotonic()
                    await self.slack.click("CENG", card["ts"], "UNOOR", "Approve")


async def measure(executable: list[str], kills: int, seed: int) -> bool:
    chance = random.Random(seed)
    with fresh_brain(executable) as brain:
        calls = brain.home.path.with_name("calls")
        async with Slack() as slack, ModelServer() as model, guarded_tickets(calls) as app:
            slack.add_user("UNOOR", "Noor")
            slack.add_channel("CENG", "eng", ["UNOOR", BRAIN])
            model.script, app.accepted = ByTranscript(model.requests), {"bench-token"}
            connect(brain, slack)
            brain.configure(
                f'{brain.home.config.read_text()}\n[models.main]\nprovider = "openai"\nmodel = "scripted"\n'
                f'url = "{model.url}/v1"\n[models.reader]\nenabled = false\n[memory]\ndistil_calls_a_day = 0\n'
                f'[mcp.tickets]\nurl = "{app.url}/mcp"\ntoken = "bench-token"\nalways = true\ntrust_read_only = true\n'
            )
            office, after = Office(slack), Counter[str]()
            people = asyncio.create_task(office.run())

            def events() -> dict[str, int]:
                return {
                    "a model's request": len(model.requests),
                    "a call of Slack": sum(
                        len(t) for method, t in slack.call_times.items() if method.startswith(_WRITES)
                    ),
                    "an acknowledgement": len(slack.acks),
                    "a write in the app": calls.stat().st_size if calls.exists() else 0,
                }

            for _ in range(kills):
                async with brain.service() as process:
                    kind = chance.choice(list(events()))
                    for each in ("a model's request", *[kind] * chance.randint(1, 2)):
                        seen, deadline = events()[each], time.monotonic() + 60
                        while events()[each] == seen and time.monotonic() < deadline:
                            await asyncio.sleep(0.001)
                    await asyncio.sleep(chance.choice([0, chance.uniform(0, 0.03)]))
                    process.kill()
                    after[kind] += 1
                    await process.wait()
                await until(lambda: not slack.sockets)
            async with brain.service():
                await until(lambda: len(office.threads) >= 20, 120)
                office.asking = False
                await asyncio.sleep(20)
            people.cancel()
            print(f"{kills} kills" + (f", after {dict(after)}" if kills else " (baseline)"))
            return report(office, Counter(call["id"] for call in calls_in(calls)))


def report(office: Office, writes: Counter[str]) -> bool:
    counts = Counter[str]()
    for number, thread in enumerate(office.threads):
        answers, cards, written = office.answers(thread), office.slack.cards("CENG", thread), writes[str(number)]
        unknown = any("is unknown" in answer for answer in answers)
        counts["replies lost"] += not answers
        counts["replies doubled"] += len(answers) > 1
        counts["progress lines left"] += len(office.said(thread)) > len(answers)
        counts["cards doubled"] += len(cards) > 1
        counts["cards left open"] += any(card["buttons"] for card in cards)
        counts["writes doubled"] += written > 1
        counts["writes lost in silence"] += not written and not unknown and "Finished" in "".join(answers)
        counts["told: outcome unknown"] += unknown
        counts["told: given up"] += any("interrupted each time" in answer for answer in answers)
    print(f"  {len(office.threads)} turns, {writes.total()} writes; {dict(counts)}", flush=True)
    return not any(count for name, count in counts.items() if not name.startswith("told"))


async def main() -> None:
    parser = with_brain(argparse.ArgumentParser(description=__doc__))
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=5)
    options = parser.parse_args()
    if not all([await measure(options.brain, kills, options.seed) for kills in (0, options.kills)]):
        raise SystemExit("Something was lost or doubled.")


if __name__ == "__main__":
    asyncio.run(main())
