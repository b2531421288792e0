"""Tool calls by the local model, on a seeded sample of the Berkeley Function Calling Leaderboard's live sets.

A choice is right if it is the labelled tool, or no call where no tool fits. The baseline is the same model, shown the
tools as JSON and asked for JSON, with nothing to hold it to that. Both get one try, and a reply that has
begun no call within 80 characters counts as words.
"""

import asyncio
import json
import random
import re
import time
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from typing import Any

from jsonschema import Draft202012Validator

from bench.harness import arguments
from brain.core.config import Config
from brain.core.home import Home
from brain.engine.prompt import Aids, Budget, Mode, fit_prompt
from brain.engine.work.relevance import Relevance
from brain.models.catalogue import Models
from brain.models.chat import ChatMessage, Output, Provider, Request, Tool
from brain.models.library import Library
from brain.models.providers.llama_cpp import LlamaCppProvider

SEED, MOST_TOKENS, WORDS_CHARS = 5, 768, 80
PLAINLY = (
    'You can call these tools: {}\nTo call one, reply only with {{"name": ..., "arguments": {{...}}}}. '
    "If none fits the request, answer in words."
)
_TYPES = {"dict": "object", "float": "number", "tuple": "array"}

Call = tuple[str, Any]


def as_json_schema(schema: Any) -> Any:
    """The data names types as Python does."""
    if not isinstance(schema, dict):
        return schema
    fixed = {key: as_json_schema(value) for key, value in schema.items()}
    if isinstance(kind := fixed.get("type"), str):
        fixed = (
            {**fixed, "type": _TYPES.get(kind, kind)}
            if kind != "any"
            else {k: v for k, v in fixed.items() if k != "type"}
        )
    return fixed


def case_of(row: dict[str, Any]) -> tuple[str, tuple[Tool, ...]]:
    tools = tuple(Tool(f["name"], f["description"], as_json_schema(f["parameters"])) for f in row["function"])
    return "\n".join(message["content"] for message in row["question"][0]), tools


async def request_of(models: Models, text: str, tools: tuple[Tool, ...]) -> Request:
    """As for the first step of a turn, with an app that is always in view."""
    model, lean = models.main, await Relevance(models.encoder).lean(text, tools)
    budget = Budget(model.prompt_room, 0, 0)
    return (await fit_prompt(model, "Brain", "", text, Mode.FREE, (), (), budget, Aids(tools=tools, lean=lean))).request


async def output_of(provider: Provider, request: Request) -> Output:
    pieces: list[str] = []

    def add(piece: str) -> None:
        pieces.append(piece)
        if len(text := "".join(pieces)) > WORDS_CHARS and "{" not in text:
            writing.cancel()

    writing = asyncio.create_task(provider.generate(replace(request, max_tokens=MOST_TOKENS), add))
    await asyncio.wait([writing])
    return Output("".join(pieces)) if writing.cancelled() else writing.result()


def call_in(output: Output) -> Call | None:
    """As the model wrote it, before any check of Brain's. A broken one still counts as a choice of its tool."""
    if output.calls:
        text = output.calls[0].arguments
        if isinstance(text, dict):
            return output.calls[0].name, text
    else:
        text = output.text
    if not (named := re.search(r'"name"\s*:\s*"([^"]*)"', text)):
        return None
    with suppress(ValueError, KeyError):
        return named[1], json.JSONDecoder().raw_decode(text[text.index("{") :])[0]["arguments"]
    return named[1], None


def score(counts: Counter[str], call: Call | None, row: dict[str, Any], tools: tuple[Tool, ...]) -> None:
    wanted = {name: values for each in row["ground_truth"] for name, values in each.items()}
    schema = next((tool.parameters for tool in tools if call and tool.name == call[0]), False)
    valid = bool(call) and Draft202012Validator(schema).is_valid(call[1])
    right = call[0] in wanted if call else not wanted
    counts.update({"right choices": right, "calls": bool(call), "valid": valid})
    counts["right where a tool fits" if wanted else "right where none does"] += right
    if call and right and valid:
        given, accepted = call[1], wanted[call[0]]
        counts["with the labelled arguments"] += set(given) <= set(accepted) and all(
            _folded(given.get(name, "")) in map(_folded, values) for name, values in accepted.items()
        )


def _folded(value: Any) -> Any:
    return re.sub(r"[\W_]", "", value.lower()) if isinstance(value, str) else value


async def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--sample", type=int, default=100)
    parser.add_argument("--skip", type=int, default=0, help="pass over this many of the seeded order, as for tuning")
    options, config, home = parser.parse_args(), Config(), Home.from_environment()
    rows = [json.loads(line) for line in (options.data / "bfcl.jsonl").read_text().splitlines()]
    rows = random.Random(SEED).sample(rows, len(rows))[options.skip :][: options.sample]
    print(f"{len(rows)} requests, {sum(bool(row['ground_truth']) for row in rows)} with a tool that fits")
    provider = LlamaCppProvider(config.models.main, Library(home.models, offline=False, base=home.path))
    models = Models(config, home, provider)
    for loader in (models.main.loader, models.encoder.loader):
        await loader.ready()
    for name in ("Baseline", "Brain"):
        counts, started = Counter[str](), time.monotonic()
        for row in rows:
            text, tools = case_of(row)
            listed = json.dumps([vars(tool) for tool in tools], ensure_ascii=False)
            plain = Request(PLAINLY.format(listed), (ChatMessage("user", text),))
            request = await request_of(models, text, tools) if name == "Brain" else plain
            score(counts, call_in(await output_of(provider, request)), row, tools)
        print(f"{name}: {dict(counts)}; {(time.monotonic() - started) / len(rows):.1f} s a request", flush=True)
    await models.close()


if __name__ == "__main__":
    asyncio.run(main())
