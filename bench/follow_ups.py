"""What a follow-up in a Slack thread makes the local model read, and whether it is answered as well.

Questions on the made-up facts are asked in two threads by turns. Some lean on the last question, and some change the
subject. The baseline is the same Brain building each prompt afresh. Tokens are counted where llama.cpp is handed them.
"""

import argparse
import asyncio
import tempfile
import time
import tomllib
from contextlib import nullcontext
from pathlib import Path
from statistics import median
from unittest.mock import patch

from bench.planted import Case
from bench.speed import MODEL
from brain.core.config import EncoderConfig, ModelConfig
from brain.core.home import Home
from brain.engine.verdicts import FOUND, UNSURE
from brain.models.encoder import OnnxEncoder
from brain.models.library import Library
from brain.models.native import llama_cpp
from brain.models.providers.llama_cpp import LlamaCppProvider
from tests.support.loopback import until
from tests.support.rig import Rig
from tests.support.slack import BRAIN, Slack

THREADS = 2
LEANING = {  # on a question of facts.toml; model-labelled
    "Which day is the design review?": Case("And which room is it in?", "Orchard"),
    "What do we use for feature flags?": Case("Why did we pick it?", "self.host"),
    "Which city is the office relocating to?": Case("When do we get the keys for it?", "August"),
    "What made checkout so slow last week?": Case("Which table was that on?", "orders"),
    "What is our bundle size budget?": Case("What happens if we go over it?", "fail"),
    "What time does the platform team hold office hours?": Case("And on which day is that?", "Thursday"),
}


def questions(facts: list[dict]) -> list[Case]:
    """In the order of asking, so that each is in another thread than the one before."""
    cases = [Case(fact["ask"], fact["answer"], fact.get("wrong")) for fact in facts if fact["ask"] in LEANING]
    rounds = (cases[start : start + THREADS] for start in range(0, len(cases), THREADS))
    return [case for each in rounds for case in (*each, *(LEANING[case.ask] for case in each))]


async def measure(name: str, rig: Rig, cases: list[Case], verbose: bool) -> None:
    slack, batches, decode = rig.slack, [], llama_cpp.llama_cpp.llama_decode
    roots: dict[int, str] = {}
    read, cpu, right, quoted = [], [], 0, 0

    def counted(context, batch):
        batches.append(batch.n_tokens)
        return decode(context, batch)

    async def is_done() -> bool:
        return not (await rig.control.status())["open_turns"]

    with patch.object(llama_cpp.llama_cpp, "llama_decode", counted):
        for number, case in enumerate(cases):
            thread = number % THREADS
            batches.clear()
            root, used, posts = roots.get(thread), time.process_time(), len(slack.posts)
            ts = await slack.say("CASK", "UASKER", f"<@{BRAIN}> {case.ask}", **({"thread_ts": root} if root else {}))
            await until(lambda posts=posts: batches and len(slack.posts) > posts, 900)
            await until(is_done, 900)
            await rig.settled()
            answer = slack.replies("CASK", roots.setdefault(thread, ts))[-1]["text"].partition("\n\nSources: ")[0]
            good = case.is_right(answer)
            tokens = sum(size for size in batches if size > 1)
            if verbose or not good:
                print(f"  {'ok  ' if good else 'miss'} {tokens:3} {case.ask} -> {answer[:100]!r}", flush=True)
            if root:
                read.append(tokens)
                cpu.append(time.process_time() - used)
                right, quoted = right + good, quoted + (good and answer.startswith((FOUND, UNSURE)))
    print(
        f"{name}: {right} of {len(read)} follow-ups right, {quoted} by a quotation; "
        f"{median(read):.0f} tokens read (median; most {max(read)}), {median(cpu):.1f} CPU s (median)",
        flush=True,
    )


async def run(name: str, facts: list[dict], options: argparse.Namespace) -> None:
    models = Home.from_environment().models
    library = Library(models, offline=False, base=models)
    with tempfile.TemporaryDirectory(prefix="brain-bench-") as folder:
        async with Slack() as slack:
            slack.add_user("UASKER", "Asker")
            slack.add_channel("CASK", "ask", ["UASKER", BRAIN])
            slack.add_channel("CNEWS", "news", ["UASKER", BRAIN])
            for number, fact in enumerate(facts):
                author, root, ago = f"U{number}", None, 9000 * (number + 2)
                slack.add_user(author, fact.get("by", "Colleague"))
                for text in fact["said"]:
                    user = author if text is fact["said"][-1] else "UASKER"
                    said = slack.write("CNEWS", user, text, ago=ago, **({"thread_ts": root} if root else {}))
                    root = root or said["ts"]
                if "decoy" in fact:
                    slack.write("CNEWS", author, fact["decoy"], ago=ago - 4000)
            rig = Rig(Home(Path(folder, "home"), models), slack)
            rig.settings["models"]["main"] = main = {"model": options.model, "threads": options.threads}
            rig.settings["memory"]["distil_calls_a_day"] = 0
            rig.model, rig.encoder = (
                LlamaCppProvider(ModelConfig(**main), library),
                OnnxEncoder(EncoderConfig(), library),
            )
            try:
                await rig.start(settle=False)
                await rig.parts.models.main.loader.ready()
                await rig.settled()
                await measure(name, rig, questions(facts), options.verbose)
            finally:
                await rig.stop()


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=MODEL, help="as models.main.model")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--via", nargs="+", choices=["brain", "baseline"], default=["brain", "baseline"])
    parser.add_argument("--verbose", action="store_true", help="print every answer, and not only the misses")
    options = parser.parse_args()
    facts = tomllib.loads(Path(__file__).with_name("facts.toml").read_text())["held_out"]["facts"]
    for via in options.via:
        afresh = patch("brain.engine.answering.keeps_prompts", lambda config: False)
        with afresh if via == "baseline" else nullcontext():
            await run("baseline, each prompt afresh" if via == "baseline" else "Brain", facts, options)


if __name__ == "__main__":
    asyncio.run(main())
