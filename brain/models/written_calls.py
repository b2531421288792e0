"""Finds the calls that a model wrote into its words. Such text is never for people."""

import ast
import json
import re
from collections.abc import Collection
from contextlib import suppress
from itertools import islice
from typing import Any

from brain.models.chat import RawCall

_NAME_KEYS = ("name", "tool", "tool_name", "function")
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "input")
_MOST_TRIES = 200
_OBJECT = re.compile(r'\{\s*"')
_MARKER = re.compile(r"(?<!`)(?:<tool_call>|\[TOOL_CALLS\]|<function=|<\|python_tag\|>)")
_NAMED = re.compile(
    r"""\{\s*["'](?:name|tool|tool_name|function)["']\s*:\s*["']([^"'\n]*)["'](\s*,\s*["']arguments["'])?"""
)
_AS_CODE = re.compile(r"^[ \t`\[]*(([\w.-]+)(\(.*\)))[ \t`\];]*$", re.MULTILINE)
_LABELLED = re.compile(r'^[ \t`*]{0,8}([\w.-]{1,64})[`*]{0,3}[ :=(]{1,4}(?=\{\s*(?:"|\}))', re.MULTILINE)
_MAY_OPEN_A_CALL = re.compile(r"[{<]|```|\[\s*(?:\{|TOOL|\Z)|^[ \t`\[]*[\w.-]+\(", re.MULTILINE)


def calls_within(text: str, names: Collection[str]) -> list[RawCall]:
    """As JSON anywhere, or as a line that calls one of `names`: in code, or as the name and then its JSON."""
    found, end = [], 0
    for start in islice(_OBJECT.finditer(text), _MOST_TRIES):
        if start.start() < end:
            continue
        try:
            parsed, stop = json.JSONDecoder(strict=False).raw_decode(text, start.start())
        except (ValueError, RecursionError):
            continue
        if call := _as_call(parsed, names):
            found.append(call)
            end = stop
    for label in () if found else islice(_LABELLED.finditer(text), _MOST_TRIES):
        with suppress(ValueError, RecursionError):
            if label[1] in names:
                found.append((label[1], json.JSONDecoder(strict=False).raw_decode(text, label.end())[0]))
    if not found:
        lines = islice((line for line in _AS_CODE.finditer(text) if line[2] in names), _MOST_TRIES)
        found = [(line[2], _keywords(line[3])) for line in lines]
    distinct = [call for index, call in enumerate(found) if call not in found[:index]]
    return [RawCall(f"call_{index}", name, arguments) for index, (name, arguments) in enumerate(distinct)]


def call_start(text: str, names: Collection[str]) -> int | None:
    """Where a call begins, whether or not it is whole and sound."""
    starts = [named.start() for named in _NAMED.finditer(text) if named[1] in names or named[2]]
    starts += [label.start() for label in _LABELLED.finditer(text) if label[1] in names]
    return min([*starts, *(marker.start() for marker in _MARKER.finditer(text))], default=None)


def before_any_call(text: str) -> str:
    """As much of a reply that is still arriving as is surely words."""
    opening = _MAY_OPEN_A_CALL.search(text)
    return text[: opening.start()].rstrip("` \n") if opening else text.rstrip("`")


def _as_call(parsed: dict[str, Any], names: Collection[str]) -> tuple[str, str | dict[str, Any]] | None:
    name = next((parsed[key] for key in _NAME_KEYS if isinstance(parsed.get(key), str)), None)
    if name is None or not (name in names or "arguments" in parsed):
        return None
    arguments: object = next((parsed[key] for key in _ARGUMENT_KEYS if key in parsed), {} if len(parsed) == 1 else None)
    return (name, arguments) if isinstance(arguments, dict | str) else None


def _keywords(brackets: str) -> str | dict[str, Any]:
    """Any other arguments are left as written, and so fail their check."""
    with suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        call = ast.parse(f"f{brackets}", mode="eval").body
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Name) and not call.args:
            return {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords}
    return brackets
