"""Time to a finished answer: Brain's llama.cpp beside a real Ollama, on the same GGUF file and the same prompts.

The two take turns at each prompt, and swap places every round. CPU seconds are given too, as they suffer less from
whatever else the box is doing. The file must be of a model that speaks ChatML, as SmolLM2 and Qwen do.
"""

import argparse
import asyncio
import os
import random
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from statistics import median

import ollama

from bench.ollama_server import NAME, Ollama, serving
from brain.core.config import ModelConfig
from brain.core.home import Home
from brain.core.ports import no_progress
from brain.core.tasks import usable_cores
from brain.engine.prompt import instructions
from brain.models.chat import ChatMessage, Request
from brain.models.language_model import LanguageModel
from brain.models.library import Library
from brain.models.providers.llama_cpp import LlamaCppProvider

MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
SHORT_REPLY, LONG_REPLY = 24, 48  # every prompt asks for more, so that both write exactly as many tokens
PEOPLE = ("Priya", "Dmitri", "Noor", "Theo", "Marisol", "Kwame", "Ingrid", "Yusuf")
SERVICES = ("billing", "search", "login", "checkout", "reporting", "mail", "storage", "the public API")
NEWS = (
    "{person} takes over {service} on Monday, and wants the runbook brought up to date first.",
    "The deploy of {service} failed {count} times on staging, so {person} rolled it back.",
    "We keep the backups of {service} for {count} days; ask {person} if you need an older one.",
    "{person} says that {service} was down for {count} minutes because a certificate had expired.",
)

Said = tuple[str, int, int]  # the reply, the prompt's tokens, and the reply's


@dataclass(frozen=True)
class Lap:
    seconds: float
    cpu_seconds: float
    prompt_tokens: int
    reply_tokens: int


@dataclass
class Racer:
    name: str
    complete: Callable[[Request], Awaitable[Said]]
    cpu_seconds: Callable[[], float]
    laps: dict[str, list[Lap]] = field(default_factory=lambda: defaultdict(list))
    thread: tuple[ChatMessage, ...] = ()

    async def ask(self, case: str, text: str, tokens: int, place: str) -> None:
        """`place` is "new" for a new thread, "thread" for the present one, or "apart". Each has its own replies."""
        messages = (*(self.thread if place == "thread" else ()), ChatMessage("user", text))
        started, used = time.perf_counter(), self.cpu_seconds()
        reply, *counts = await self.complete(Request(instructions("Brain"), messages, tokens))
        self.laps[case].append(Lap(time.perf_counter() - started, self.cpu_seconds() - used, *counts))
        if place != "apart":
            self.thread = (*messages, ChatMessage("assistant", reply))


def brain_racer(model: LanguageModel) -> Racer:
    async def complete(request: Request) -> Said:
        done = await model.complete(request, lambda text: None)
        return done.text, done.prompt_tokens, done.completion_tokens

    return Racer("Brain", complete, time.process_time)


def ollama_racer(server: Ollama, client: ollama.AsyncClient, config: ModelConfig) -> Racer:
    async def complete(request: Request) -> Said:
        turns = [("system", request.system), *((message.role, message.text) for message in request.messages)]
        options = {"num_ctx": config.window, "num_predict": request.max_tokens, "temperature": 0}
        options |= {"num_thread": config.threads} if config.threads else {}
        messages = [{"role": role, "content": text} for role, text in turns]
        done = await client.chat(NAME, messages, options=options, keep_alive="1h")
        return done.message.content, done.prompt_eval_count, done.eval_count

    return Racer("Ollama", complete, server.cpu_seconds)


def prompts(number: int) -> list[tuple[str, str, int, str]]:
    chance = random.Random(number)

    def notes(count: int) -> str:
        facts = zip(chance.sample(NEWS, count), chance.sample(PEOPLE, 4), chance.sample(SERVICES, 4), strict=False)
        lines = (news.format(person=who, service=what, count=chance.randrange(2, 60)) for news, who, what in facts)
        return "\n".join(["Notes from the company's chat:", *(f'- "{line}"' for line in lines)])

    story = f"Write a long story about the day that {chance.choice(PEOPLE)} mended {chance.choice(SERVICES)}."
    return [
        ("a question with notes", f"{notes(4)}\n\nExplain each of these notes at length.", SHORT_REPLY, "new"),
        ("its follow-up", f"{notes(1)}\n\nExplain this one too, in three sentences.", SHORT_REPLY, "thread"),
        ("a long reply to a short request", story, LONG_REPLY, "apart"),
        ("a follow-up after that call", "Write a long mail to the team about all of this.", SHORT_REPLY, "thread"),
    ]


def report(brain: Racer, other: Racer) -> None:
    for case in brain.laps:
        print(case)
        for racer in (brain, other):
            laps = racer.laps[case]
            seconds = [lap.seconds for lap in laps]
            print(
                f"  {racer.name:<6} {median(seconds):5.2f} s ({min(seconds):.2f} to {max(seconds):.2f}), "
                f"{median(lap.cpu_seconds for lap in laps):5.2f} CPU s; a prompt of "
                f"{median(lap.prompt_tokens for lap in laps):.0f} tokens, "
                f"a reply of {median(lap.reply_tokens for lap in laps):.0f}"
            )
        pairs = list(zip(brain.laps[case], other.laps[case], strict=True))
        print(
            f"  Brain takes {median(ours.seconds / theirs.seconds for ours, theirs in pairs):.2f} of Ollama's time and "
            f"{median(ours.cpu_seconds / theirs.cpu_seconds for ours, theirs in pairs):.2f} of its CPU time"
        )


async def race(racers: list[Racer], rounds: int, seconds: float) -> int:
    """Says how many rounds there was time for."""
    for racer in racers:  # loads the model, and leaves the instructions in each cache
        await racer.complete(Request(instructions("Brain"), (ChatMessage("user", "Hello!"),), 4))
    started = time.perf_counter()
    for number in range(1, rounds + 1):
        for prompt in prompts(number):
            for racer in racers[:: 1 if number % 2 else -1]:
                await racer.ask(*prompt)
        if (time.perf_counter() - started) * (number + 1) / number > seconds:
            break
    return number


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=MODEL, help="as models.main.model")
    parser.add_argument("--ollama", default="ollama", help="the command")
    parser.add_argument("--rounds", type=int, choices=range(1, 100), default=7, metavar="N")
    parser.add_argument("--seconds", type=float, default=300, help="no round starts that would end after this long")
    parser.add_argument("--threads", type=int, help="for both; if unset, each chooses for itself")
    parser.add_argument("--batch-tokens", type=int, help="for Brain")
    options = parser.parse_args()
    config = ModelConfig(model=options.model, threads=options.threads, batch_tokens=options.batch_tokens)
    folder = Home.from_environment().models
    library = Library(folder, offline=False, base=folder)
    gguf, load = library.model(config, no_progress).path, os.getloadavg()[0]
    model = LanguageModel(config, LlamaCppProvider(config, library))
    with serving(options.ollama, gguf) as server:
        client = ollama.AsyncClient(server.url)
        racers = [brain_racer(model), ollama_racer(server, client, config)]
        try:
            rounds = await race(racers, options.rounds, options.seconds)
        finally:
            await client.close()
            await model.close()
    print(f"{gguf.name}, Ollama {server.version}, {usable_cores()} cores; load {load:.1f} before the run")
    print(f"Medians of {rounds} rounds")
    report(*racers)


if __name__ == "__main__":
    asyncio.run(main())
