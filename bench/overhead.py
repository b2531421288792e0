"""What the engine costs a step, with a model and a tool that take no time.

Timed is all from one request to the model to the next: checking the call, the policy, the audience, the record, the
checkpoint, the inbox and the next prompt. The baseline is a bare loop over the same model and tool, which keeps
nothing.
"""

import asyncio
import statistics
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

from bench.harness import percentile
from brain.core.home import Home
from brain.models.chat import ChatMessage, Request
from tests.support.loopback import until
from tests.support.rig import Rig
from tests.support.slack import BRAIN, Slack
from tests.support.tools import Thread, Tickets, calling

TURNS, STEPS = 30, 10
RESULT = "The ledger's backfill is half done, and waits for a review. " * 20


def report(name: str, turns: list[list[float]]) -> None:
    gaps = [1000 * (later - earlier) for times in turns for earlier, later in pairwise(times)]
    print(f"{name}: median {statistics.median(gaps):.1f} ms, p95 {percentile(gaps, 0.95):.1f} ms, {len(gaps)} steps")


async def measure(rig: Rig, app: Tickets) -> None:
    generate, turns = rig.model.generate, [[]]

    async def timed(request, on_text):
        turns[-1].append(time.perf_counter())
        return await generate(request, on_text)

    rig.model.generate = timed
    await rig.say("COPS", "UTHEO", "The tickets of the ledger are Priya's")
    for name, tool in (("A step that reads", "get_ticket"), ("A step that writes, with its sync", "close_ticket")):
        turns.clear()
        for _ in range(TURNS):
            turns.append([])
            steps = [calling(tool, id=str(step)) for step in range(STEPS)]
            thread = await Thread.ask(rig, "whose are the tickets of the ledger?", *steps, "Done.")
            await until(lambda thread=thread: thread.said)  # asking for the status meanwhile would be timed too
        report(name, turns)

    turns.clear()
    action = (await app.actions(None))[0]
    for _ in range(TURNS):
        turns.append([])
        rig.model.script.extend([*(calling(action.name, id=str(step)) for step in range(STEPS)), "Done."])
        messages = [ChatMessage("user", "read the tickets")]
        while calls := (await rig.parts.models.main.complete(Request("", tuple(messages), tools=(action.tool,)))).calls:
            result = await action.run(None, calls[0].arguments)
            messages += [ChatMessage("assistant", "", calls), ChatMessage("tool", result.text, answers=calls[0])]
    report("Baseline: a bare loop", turns)


async def main() -> None:
    app = Tickets()
    app.texts = {str(step): RESULT for step in range(STEPS)}
    with tempfile.TemporaryDirectory() as folder, patch("brain.engine.engine.Apps", lambda tables, home: app):
        async with Slack() as slack:
            for name in ("Noor", "Theo"):
                slack.add_user(f"U{name.upper()}", name)
            for name in ("eng", "ops"):
                slack.add_channel(f"C{name.upper()}", name, ["UNOOR", "UTHEO", BRAIN])
            rig = Rig(Home(Path(folder, "home"), Path(folder, "models")), slack)
            rig.settings |= {"tools": {"rules": [{"tool": "close_ticket", "decision": "allow"}]}}
            rig.settings["models"]["main"]["context_tokens"] = 16_000
            try:
                await measure(await rig.start(), app)
            finally:
                await rig.stop()


if __name__ == "__main__":
    asyncio.run(main())
