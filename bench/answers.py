"""Right and cited answers, and what they cost, on made-up facts set among real Gitter messages."""

import asyncio
import json
import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from bench.harness import arguments, connect, fresh_brain, is_idle, nearest_messages
from bench.planted import Case, Cases, plant
from brain.app import assemble
from brain.core.config import Config
from brain.core.home import Home
from brain.engine.grounding import admits_ignorance
from brain.engine.prompt import instructions
from brain.engine.verdicts import FOUND, NOTHING_FOUND, UNSURE
from brain.models.chat import ChatMessage, Request
from brain.store.journal import Kind
from tests.support.loopback import until
from tests.support.process import Command
from tests.support.slack import BRAIN, Slack

BASELINE_HITS = 5


@dataclass
class Outcome:
    text: str
    sources: list[tuple[str, str]]
    calls: int
    prompt_tokens: int
    seconds: float


Ask = Callable[[str], Awaitable[Outcome]]


async def by_command(brain: Command, cases: Cases, verbose: bool) -> None:
    async def ask(text: str) -> Outcome:
        (got,) = (await brain("ask", text, "--json")).objects
        sources = [(source["channel"], source["ts"]) for source in got["sources"]]
        return Outcome(got["answer"], sources, got["model_calls"], got["prompt_tokens"], got["seconds"])

    async with brain.service():
        await until(lambda: is_idle(brain), 3600)
        await report("brain ask", ask, cases, verbose)


async def by_slack(brain: Command, cases: Cases, verbose: bool, export: Path) -> None:
    async with Slack() as slack:
        slack.add_user("UASKER", "Asker")
        slack.add_channel("CASK", "ask", ["UASKER", BRAIN])
        for channel in json.loads((export / "channels.json").read_text()):
            slack.add_channel(channel["id"], channel["name"], ["UASKER"])
        connect(brain, slack)

        async def ask(text: str) -> Outcome:
            started, ts = time.perf_counter(), await slack.say("CASK", "UASKER", f"<@{BRAIN}> {text}")
            (post,) = await until(lambda: slack.replies("CASK", ts), 600)
            seconds, (answer, _, links) = time.perf_counter() - started, post["text"].partition("\n\nSources: ")
            cited = [
                (id_, f"{whole}.{part}") for id_, whole, part in re.findall(r"archives/(\w+)/p(\d+)(\d{6})", links)
            ]
            async with assemble(brain.home, Config()) as parts:
                entries = await parts.store.journal.recent(50)
            (turn,) = (entry.data for entry in entries if entry.kind is Kind.TURN and entry.about.ts == ts)
            return Outcome(answer, cited, turn["model_calls"], turn["prompt_tokens"], seconds)

        async with brain.service():
            await until(lambda: is_idle(brain), 3600)
            await report("Slack stand-in", ask, cases, verbose)


async def by_plain_retrieval(home: Home, cases: Cases, verbose: bool) -> None:
    """The usual recipe: the nearest vectors in the prompt, the same model, no check, and every hit counted as cited."""
    async with assemble(home, Config()) as parts:
        await parts.models.main.loader.ready()

        async def ask(text: str) -> Outcome:
            started = time.perf_counter()
            hits = await nearest_messages(parts.store, parts.models.encoder, text, BASELINE_HITS)
            notes = "\n".join(f"- {hit.author}: {hit.text[:420]}" for hit in hits)
            prompt = ChatMessage("user", f"Notes:\n{notes}\n\nQuestion: {text}")
            got = await parts.models.main.complete(Request(instructions("Brain"), (prompt,), 120))
            return Outcome(got.text, [hit.key for hit in hits], 1, got.prompt_tokens, time.perf_counter() - started)

        await report("baseline: plain vectors", ask, Cases(cases.facts, cases.unanswerable, []), verbose)


async def report(name: str, ask: Ask, cases: Cases, verbose: bool) -> None:
    async def judged(question: str, is_good: Callable[[Outcome], bool]) -> tuple[Outcome, bool]:
        outcome = await ask(question)
        if verbose or not is_good(outcome):
            print(f"  {'ok  ' if is_good(outcome) else 'miss'} {question} -> {outcome.text[:160]!r}", flush=True)
        return outcome, is_good(outcome)

    def right_and_cited(case: Case) -> Callable[[Outcome], bool]:
        return lambda got: (
            case.is_right(got.text) and (case.source in got.sources if case.source else got.text != NOTHING_FOUND)
        )

    print(name, flush=True)
    facts = [await judged(case.ask, right_and_cited(case)) for case in cases.facts]
    unknown = [await judged(question, lambda got: admits_ignorance(got.text)) for question in cases.unanswerable]
    free = [await judged(case.ask, right_and_cited(case)) for case in cases.free]
    right = [outcome for outcome, good in facts if good]
    quoted = sum(outcome.text.startswith((FOUND, UNSURE)) for outcome in right)
    print(f"  right and cited: {len(right)} of {len(facts)} ({len(right) / len(facts):.0%}), {quoted} by a quotation")
    for label, results in (("said that memory has no answer", unknown), ("wrote, summed up or chatted", free)):
        if results:
            print(f"  {label}: {sum(good for _, good in results)} of {len(results)}")
    tokens = [outcome.prompt_tokens for outcome, _ in facts]
    calls, seconds = max(outcome.calls for outcome, _ in facts), median(outcome.seconds for outcome, _ in facts)
    cost = f"{median(tokens):.0f} prompt tokens (median; most {max(tokens)}), {seconds:.1f} s (median)"
    print(f"  a question: at most {calls} model call, {cost}", flush=True)


async def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--set", choices=["held_out", "tuning"], default="held_out")
    parser.add_argument("--via", nargs="+", choices=["ask", "slack", "baseline"], default=["ask", "slack", "baseline"])
    parser.add_argument("--verbose", action="store_true", help="print every answer, and not only the misses")
    options = parser.parse_args()
    with fresh_brain(options.brain) as brain:
        export = brain.home.path.with_name("export")
        cases = plant(options.data / "gitter.zip", export, options.set)
        (imported,) = (await brain("import", export, "--json")).objects
        main_model = (await brain("models", "pull", "--json")).objects[0]["model"]
        print(f"{imported['messages']:,} messages, {main_model}, the {options.set} set")
        if "ask" in options.via:
            await by_command(brain, cases, options.verbose)
        if "baseline" in options.via:
            await by_plain_retrieval(brain.home, cases, options.verbose)
        if "slack" in options.via:
            await by_slack(brain, cases, options.verbose, export)


if __name__ == "__main__":
    asyncio.run(main())
