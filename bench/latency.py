"""How soon an event is acknowledged and searchable, and a call cancelled, while the local model is at work."""

import asyncio
import random
import time
from statistics import median

from bench.harness import WORDS, arguments, connect, fresh_brain, is_idle, percentile
from brain.control.api import Control
from brain.control.socket import connect as attach
from brain.core.config import Config
from brain.core.home import Home
from brain.models.catalogue import Models
from brain.models.chat import ChatMessage, Request
from tests.support.loopback import until
from tests.support.slack import BRAIN, Slack

EVENTS, EVENTS_A_SECOND, SEARCH_EVERY = 1000, 20, 25


async def traffic(label: str, slack: Slack, control: Control) -> None:
    """The stand-in times each envelope from its sending to its acknowledgement, which follows the commit."""
    chance, searches = random.Random(label), []

    async def findable(text: str) -> float:
        started = time.perf_counter()
        while [hit["text"] for hit in (await control.search(query=text, limit=1))["hits"]] != [text]:
            await asyncio.sleep(0.02)
        return time.perf_counter() - started

    slack.ack_seconds.clear()
    for number in range(EVENTS):
        text = " ".join([f"ticket{chance.randrange(10**9)}", *chance.sample(WORDS, 12)])
        await slack.say("CBUSY", "UASKER", text)
        if number % SEARCH_EVERY == 0:
            searches.append(asyncio.create_task(asyncio.wait_for(findable(text), 60)))
        await asyncio.sleep(chance.expovariate(EVENTS_A_SECOND))
    await until(lambda: not slack.unacked)
    acks, found = [seconds * 1000 for seconds in slack.ack_seconds], await asyncio.gather(*searches)
    print(
        f"{label}: acknowledged in {median(acks):.1f} ms (median), {percentile(acks, 0.99):.1f} ms (p99), "
        f"{max(acks):.1f} ms (worst) of {len(acks):,}; found by search in {median(found) * 1000:.0f} ms (median), "
        f"{max(found) * 1000:.0f} ms (worst) of {len(found)}",
        flush=True,
    )


async def cancelling(home: Home) -> None:
    """From a cancel in the middle of a long prompt until a tiny call has been served, beside that call alone."""
    models = Models(Config(), home)

    async def tiny_call() -> float:
        started = time.perf_counter()
        await models.main.complete(Request("", (ChatMessage("user", "Hi"),), 1))
        return time.perf_counter() - started

    await tiny_call()
    waits = []
    for number in range(8):
        long = Request("", (ChatMessage("user", " ".join([str(number), *WORDS * 100])),))
        call = asyncio.create_task(models.main.complete(long))
        await asyncio.sleep(2 + number / 7)
        call.cancel()
        waits.append(await tiny_call())
    print(
        f"after a cancel, the next call is served in {max(waits):.2f} s (worst of 8); alone, {await tiny_call():.2f} s"
    )
    await models.close()


async def main() -> None:
    options = arguments(__doc__).parse_args()
    with fresh_brain(options.brain) as brain:
        assert (await brain("import", options.data / "gitter.zip")).code == 0
        async with Slack() as slack:
            slack.add_user("UASKER", "Asker")
            slack.add_channel("CBUSY", "busy", ["UASKER", BRAIN])
            connect(brain, slack)
            async with brain.service():
                await until(lambda: is_idle(brain), 3600)
                control = await attach(brain.home.socket)
                await traffic("baseline, model idle", slack, control)
                for number in range(12):
                    await slack.say("CBUSY", "UASKER", f"<@{BRAIN}> write a very long story about lighthouse {number}")
                await traffic("model generating", slack, control)
                assert (await control.status())["open_turns"], "the model ran out of work before the traffic ended"
        await cancelling(brain.home)


if __name__ == "__main__":
    asyncio.run(main())
