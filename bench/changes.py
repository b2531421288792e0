"""Whether an answer gives the current value of a fact that changed, among real Gitter messages."""

import asyncio
import json
import random
import re
import tomllib
import zipfile
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from bench.harness import arguments, fresh_brain, is_idle, nearest_messages
from brain.app import assemble
from brain.core.citations import day
from brain.core.clock import DAY
from brain.core.config import Config
from brain.core.home import Home
from brain.engine.phrases import PHRASES
from brain.engine.prompt import instructions
from brain.models.chat import ChatMessage, Request
from tests.support.loopback import until

BASELINE_HITS = 5
TUNING_SETS = ("tuning", "tuning_2", "tuning_3", "tuning_4", "tuning_5")

Ask = Callable[[str], Awaitable[str]]


@dataclass(frozen=True)
class Planted:
    changed: list[dict]
    conflicts: list[dict]


def plant(export: Path, folder: Path, which: str) -> Planted:
    """Each case gains `at`, the times of its statements. They are days apart, and any decoy comes after them."""
    cases = tomllib.loads(Path(__file__).with_name("changes.toml").read_text())[which]
    with zipfile.ZipFile(export) as archive:
        archive.extractall(folder)
    channels, chance = json.loads((folder / "channels.json").read_text()), random.Random(3)

    def post(channel: dict, author: str, text: str, at: float) -> float:
        path = folder / channel["name"] / f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d}.json"
        messages = json.loads(path.read_text()) if path.exists() else []
        path.write_text(json.dumps([*messages, {"type": "message", "user": author, "text": text, "ts": f"{at:.6f}"}]))
        return at

    def times(channel: dict, count: int) -> list[float]:
        start = float(json.loads(chance.choice(sorted((folder / channel["name"]).glob("*.json"))).read_text())[0]["ts"])
        return [start := start + chance.uniform(3, 20) * DAY for _ in range(count)]

    for case in cases["changed"]:
        channel, texts = chance.choice(channels), [*case["said"], *filter(None, [case.get("decoy")])]
        authors = chance.sample(channel["members"], len(texts))
        authors = [authors[0]] * len(texts) if case["by"] == "same" else authors
        case["at"] = [post(channel, *each) for each in zip(authors, texts, times(channel, len(texts)), strict=True)]
    for case in cases["conflicts"]:
        rooms, ats = chance.sample(channels, len(case["said"])), times(channels[0], len(case["said"]))
        case["at"] = [
            post(r, chance.choice(r["members"]), *each) for r, *each in zip(rooms, case["said"], ats, strict=True)
        ]
    return Planted(cases["changed"], cases["conflicts"])


def has(pattern: str, text: str) -> bool:
    """Dates that Brain adds are not values."""
    return bool(re.search(pattern, re.sub(r"\d{1,2} [A-Z][a-z]{2} \d{4}", "", text), re.IGNORECASE))


def is_current(case: dict, answer: str) -> bool:
    """An old value may appear only if the update itself names it, and the answer may not call it a conflict."""
    stale = has(case["old"], answer) and not has(case["old"], case["said"][-1])
    return has(case["answer"], answer) and not stale and PHRASES["en"].differ not in answer


async def report(name: str, ask: Ask, planted: Planted, verbose: bool) -> None:
    async def count(
        label: str, cases: list[dict], key: str, is_good: Callable[[dict, str], bool]
    ) -> list[tuple[dict, str]]:
        good = []
        for case in cases:
            answer = await ask(case[key])
            good += [(case, answer)] * is_good(case, answer)
            if verbose:
                print(f"  {'ok  ' if is_good(case, answer) else 'miss'} {case[key]} -> {answer[:200]!r}", flush=True)
        print(f"  {label}: {len(good)} of {len(cases)} ({len(good) / len(cases):.0%})", flush=True)
        return good

    print(name, flush=True)
    right = await count("gives the current value", planted.changed, "ask", is_current)
    dated = sum(day(case["at"][len(case["said"]) - 1]) in answer for case, answer in right)
    print(f"    {dated} with its date, {sum('> ' in answer for _, answer in right)} by a quotation")
    asked_before = [case for case in planted.changed if "before" in case]
    await count("gives an earlier value when asked", asked_before, "before", lambda case, got: has(case["old"], got))
    await count(
        "gives every side of a conflict",
        planted.conflicts,
        "ask",
        lambda case, got: all(has(v, got) for v in case["values"]),
    )


async def by_plain_retrieval(home: Home, planted: Planted, verbose: bool) -> None:
    """The nearest vectors, each with its date, for the same model."""
    async with assemble(home, Config()) as parts:

        async def ask(text: str) -> str:
            hits = await nearest_messages(parts.store, parts.models.encoder, text, BASELINE_HITS)
            notes = "\n".join(f"- {day(hit.at)}: {hit.text[:420]}" for hit in hits)
            prompt = ChatMessage("user", f"Notes:\n{notes}\n\nNewer notes replace older ones.\nQuestion: {text}")
            return (await parts.models.main.complete(Request(instructions("Brain"), (prompt,), 60))).text

        await report("baseline: plain vectors, with dates", ask, planted, verbose)


async def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--set", choices=["held_out", *TUNING_SETS], default="held_out")
    parser.add_argument("--via", nargs="+", choices=["ask", "baseline"], default=["ask", "baseline"])
    parser.add_argument("--verbose", action="store_true", help="print every answer")
    options = parser.parse_args()
    with fresh_brain(options.brain) as brain:
        export = brain.home.path.with_name("export")
        planted = plant(options.data / "gitter.zip", export, options.set)
        brain.configure("[memory]\ndistil_calls_a_day = 0")  # as it is straight after an import
        (imported,) = (await brain("import", export, "--json")).objects
        main_model = (await brain("models", "pull", "--json")).objects[0]["model"]
        print(f"{imported['messages']:,} messages, {main_model}, the {options.set} set")

        async def ask(text: str) -> str:
            return (await brain("ask", text, "--json")).objects[0]["answer"]

        if "ask" in options.via:
            async with brain.service():
                await until(lambda: is_idle(brain), 3600)
                await report("brain ask", ask, planted, options.verbose)
        if "baseline" in options.via:
            await by_plain_retrieval(brain.home, planted, options.verbose)


if __name__ == "__main__":
    asyncio.run(main())
