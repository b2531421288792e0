"""Tool calls by the local model, on a seeded sample of the Berkeley Function Calling Leaderboard's live sets.

A choice is right if it is the labelled tool, or no call where no tool fits. The baseline is the same model, shown the
tools as JSON and asked for JSON, with nothing to hold it to that. Both get one try.
"""

import asyncio
import json
import random
import re
import time
from collections import Counter
from contextlib import suppress
from typing import Any

from jsonschema import Draft202012Validator

from bench.harness import arguments
from brain.core.config import Config
from brain.core.home import Home
from brain.engine.prompt import Aids, Budget, Mode, fit_prompt
from brain.models.catalogue import Models
from brain.models.chat import ChatMessage, Request, Tool
from brain.models.language_model import LanguageModel

SEED, MOST_TOKENS = 5, 200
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
        fixed = {**fixed, "type": _TYPES.get(kind, kind)} if kind != "any" else {k: v for k, v in fixed.items() if k != "type"}
    return fixed


def case_of(row: dict[str, Any]) -> tuple[str, tuple[Tool, ...]]:
    tools = tuple(Tool(f["name"], f["description"], as_json_schema(f["parameters"])) for f in row["function"])
    return "\n".join(message["content"] for message in row["question"][0]), tools


async def request_of(model: LanguageModel, text: str, tools: tuple[Tool, ...]) -> Request:
    budget = Budget(model.prompt_room, 0, 0)
    return (await fit_prompt(model, "Brain", "", text, Mode.FREE, (), (), budget, Aids(tools=tools))).request


async def by_brain(model: LanguageModel, text: str, tools: tuple[Tool, ...]) -> tuple[Call | None, int]:
    request, written = await request_of(model, text, tools), asyncio.Event()
    completing = asyncio.create_task(model.complete(request, lambda words: len(words) > 80 and written.set()))
    await asyncio.wait([completing, asyncio.create_task(written.wait())], return_when=asyncio.FIRST_COMPLETED)
    written.set()
    if not completing.done():
        completing.cancel()
        return None, await model.count_prompt(request)
    completion = completing.result()
    call = next(((call.name, call.arguments) for call in completion.calls), ("", None) if completion.fault else None)
    return call, completion.prompt_tokens
