"""The relay: seven agents, one of them silent, must post a sequence in order, each step once.

A scripted agent posts the step after those that it has been shown, so whatever goes wrong with it is a race. The
baseline is the same engine with the freshness check and the refusal of repeats patched out, as no setting does that.
"""

import argparse
import asyncio
import random
import re
import time
from collections import Counter
from contextlib import ExitStack
from unittest.mock import patch

from bench.crew import ROOM, crew, thread_after
from brain.models.chat import Output
from tests.support.team import Call

GAMES = {
    "relay": (
        "Agents, take turns to post the characters of 千里之行始于足下 in order, one character in each message.",
        list("千里之行始于足下"),
    ),
    "count": ("Agents, take turns to count from 1 to 20, one number in each message.", [str(n + 1) for n in range(20)]),
}
SILENT = "Dee"
LONGEST_DELAY = 0.03


async def always_fresh(self, turn, seen, token="", *, alone):
    return seen.seq


async def scripted(game: str, runs: int, *, checks: bool) -> None:
    (request, steps), clean, started = GAMES[game], 0, time.monotonic()
    with ExitStack() as patches:
        if not checks:
            patches.enter_context(patch("brain.engine.team.freshness.Freshness.check", always_fresh))
            patches.enter_context(patch("brain.engine.team.part.repeats", lambda reply, earlier: False))
        async with crew() as rig:
            calls = 0
            for seed in range(runs):

                async def next_step(call: Call, chance: random.Random = random.Random(seed)) -> str:  # noqa: B008
                    await asyncio.sleep(chance.random() * LONGEST_DELAY)
                    seen = len(call.posts)
                    return steps[seen] if call.agent != SILENT and seen < len(steps) else ""

                rig.model.default = next_step
                rig.parts.engine.pacer.resize(2 + seed % 6)  # how many agents write at once
                posted = [post.text for post in await thread_after(rig, request)]
                clean, calls = clean + (posted == steps), calls + len(rig.model.calls)
                if checks and posted != steps:
                    print(f"  seed {seed}: {' '.join(posted)}", flush=True)
                rig.model.calls.clear()
                rig.model.requests.clear()
                await rig.store.messages.delete_room(ROOM)
            holds = await rig.store.db.read_value("SELECT count(*) FROM holds")
    print(
        f"{game}, checks {'on' if checks else 'off (baseline)'}: {clean:,} of {runs:,} runs clean; "
        f"{holds / runs:.1f} holds and {calls / runs:.1f} model calls a run; {time.monotonic() - started:.0f} s",
        flush=True,
    )


async def local(game: str, runs: int) -> None:
    """A race is a post whose author had not been shown the post before it. Any other wrong post is a misjudgement."""
    (request, steps), total = GAMES[game], Counter[str]()
    async with crew(local=True) as rig:
        provider = rig.parts.models.main._provider
        generate, shown = provider.generate, {}

        async def watched(asked, on_text):
            agent = re.match(r"You are (\w+),", asked.system)[1]
            if agent == SILENT:
                return Output("")
            output = await generate(asked, on_text)
            shown[agent, output.text.strip()[-20:]] = len(Call(agent, asked).posts)
            return output

        provider.generate = watched
        for run in range(runs):
            roster = rig.parts.engine.roster  # the model is greedy, so each run has the agents in another order
            roster.members = dict(random.Random(run).sample(sorted(roster.members.items()), len(roster.members)))
            shown.clear()
            before, started = await rig.store.db.read_value("SELECT max(id) FROM journal") or 0, time.monotonic()
            posts = await thread_after(rig, request)
            reasons = [r[0] for r in await rig.store.db.read("SELECT reason FROM journal WHERE id > ?", (before,))]
            said = [post.text.strip(' .。"') for post in posts]
            races = sum(shown.get((post.author, post.text[-20:]), index) < index for index, post in enumerate(posts))
            right = sum(text == step for text, step in zip(said, steps, strict=False))
            found = Counter(
                clean=said == steps,
                posts=len(posts),
                races=races,
                misjudgements=len(posts) - right - races,
                refused_repeats=sum("repeated" in reason for reason in reasons),
                holds=sum("was held" in reason for reason in reasons),
            )
            total.update(found)
            print(
                f"  run {run + 1}, {time.monotonic() - started:.0f} s: {dict(found)} {[t[:30] for t in said]}",
                flush=True,
            )
            await rig.store.messages.delete_room(ROOM)
        print(f"{game}, {rig.parts.models.listings()[0].model}, {runs} runs: {dict(total)}", flush=True)


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", choices=GAMES, action="append", help="both, unless one is named")
    parser.add_argument("--runs", type=int, default=1000, help="with scripted agents")
    parser.add_argument("--baseline-runs", type=int, default=100, help="with the checks off")
    parser.add_argument("--local-runs", type=int, default=10, help="with the local model")
    options = parser.parse_args()
    for game in options.game or GAMES:
        for runs, checks in ((options.baseline_runs, False), (options.runs, True)):
            if runs:
                await scripted(game, runs, checks=checks)
        if options.local_runs:
            await local(game, options.local_runs)


if __name__ == "__main__":
    asyncio.run(main())
