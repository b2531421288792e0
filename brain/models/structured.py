"""Tool calls and JSON: asking a plain chat model for them, and checking what any model sends back."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

from brain.models.chat import ChatMessage, RawCall, Request, Schema, Tool, ToolCall
from brain.models.listing import signatures
from brain.models.schemas import inline_references
from brain.models.transcript import alternating, has_calls, paired
from brain.models.written_calls import call_start, calls_within

_MOST_NAMES_TOLD = 8
_HOW_TO_CALL = (
    'To use a tool, reply only with {"name": ..., "arguments": {...}}. If none is needed, answer in words. Tools:'
)
_BROKEN = 'the tool call is not valid JSON; write it as {"name": ..., "arguments": {...}}'
_WRAPPERS = re.compile(r"\A\s*(?:```(?:json)?|<tool_call>|\[TOOL_CALLS\])|(?:```|</tool_call>)\s*\Z")
_CALL_START = re.compile(
    r'\[?\s*\{\s*(?:"type"\s*:\s*"function"\s*,\s*)?(?:"function"\s*:\s*\{\s*)?'
    r'"(?:name|tool)"\s*:\s*"[^"]*"\s*,\s*"(?:arguments|parameters)"\s*:'
)


class Malformed(ValueError):
    """The model's output is not what was asked for."""


def is_step(request: Request) -> bool:
    """Whether it is a step of work with tools. The last one has calls behind it, and no tools."""
    return request.schema is None and (bool(request.tools) or has_calls(request.messages))


def call_schema(tools: tuple[Tool, ...]) -> Schema:
    return {
        "anyOf": [
            {
                "type": "object",
                "properties": {"name": {"const": tool.name}, "arguments": arguments_schema(tool)},
                "required": ["name", "arguments"],
                "additionalProperties": False,
            }
            for tool in tools
        ]
    }


def arguments_schema(tool: Tool) -> Schema:
    return inline_references(tool.parameters) | {"type": "object"}


def as_json(calls: Sequence[ToolCall], between: str = "\n") -> str:
    return between.join(json.dumps({"name": c.name, "arguments": c.arguments}, ensure_ascii=False) for c in calls)


def spelled_out(
    request: Request,
    *,
    how_to_call: str = _HOW_TO_CALL,
    listing: Callable[[tuple[Tool, ...]], str] = signatures,
    written: Callable[[Sequence[ToolCall]], str] = as_json,
) -> Request:
    """The request as plain chat, for a model whose template knows nothing of tools or schemas."""
    system, messages = request.system, request.messages
    if request.tools:
        system += f"\n\n{how_to_call}\n{listing(request.tools)}"
    if request.schema:
        system += f"\n\nReply only with JSON that fits this schema: {json.dumps(request.schema)}"
    if request.tools or has_calls(messages):
        messages = alternating(_as_plain_text(message, written) for message in paired(messages))
    return replace(request, system=system, messages=messages)


def _as_plain_text(message: ChatMessage, written: Callable[[Sequence[ToolCall]], str]) -> ChatMessage:
    if message.answers:
        return ChatMessage("user", f"Result of {message.answers.name}:\n{message.text}")
    calls = written(message.calls) if message.calls else ""
    return ChatMessage(message.role, "\n".join(filter(None, [message.text, calls])))


def tool_names(request: Request) -> set[str]:
    """Those on offer, and those already used."""
    return {tool.name for tool in request.tools} | {call.name for m in request.messages for call in m.calls}


def written_calls(text: str, request: Request) -> list[RawCall]:
    """In a step of work a call counts wherever it stands. Elsewhere, words around it make it an example."""
    if is_step(request):
        names = tool_names(request)
        if calls := calls_within(text, names):
            return calls
        if call_start(text, names) is not None:
            raise Malformed(_BROKEN if request.tools else _no_such_tool("", ()))
        if "`<tool_call>" in text:
            return []
    call = call_written_as_text(text)
    return [call] if call else []


def call_written_as_text(text: str) -> RawCall | None:
    """Small models often write a call out as their reply. Such text is never for people."""
    body = _WRAPPERS.sub("", text).strip()
    try:
        parsed = json.loads(body)
    except (ValueError, RecursionError):
        parsed = None
    if isinstance(parsed, list) and parsed:
        parsed = parsed[0]
    if isinstance(parsed, dict):
        call = parsed["function"] if isinstance(parsed.get("function"), dict) else parsed
        arguments = call.get("arguments", call.get("parameters"))
        if isinstance(call.get("name"), str) and isinstance(arguments, dict | str):
            return RawCall("call_0", call["name"], arguments)
    if _CALL_START.match(body) or "<tool_call>" in text:
        raise Malformed(_BROKEN)
    return None


def checked_call(raw: RawCall, tools: tuple[Tool, ...]) -> ToolCall:
    tool = next((tool for tool in tools if tool.name == raw.name), None)
    if tool is None:
        raise Malformed(_no_such_tool(raw.name, tools))
    subject = f"the JSON for {tool.name}"
    arguments = raw.arguments if isinstance(raw.arguments, dict) else _parse(raw.arguments.strip() or "{}", subject)
    _validate(arguments, tool.parameters if isinstance(arguments, dict) else {"type": "object"}, subject)
    return ToolCall(raw.id, raw.name, arguments)


def checked_json(text: str, schema: Schema) -> Any:
    data = _parse(_WRAPPERS.sub("", text), "that")
    _validate(data, schema, "the JSON")
    return data


def _no_such_tool(name: str, tools: tuple[Tool, ...]) -> str:
    if not tools:
        return "there are no tools here; answer in words"
    nearest = get_close_matches(name[:100], [tool.name for tool in tools], _MOST_NAMES_TOLD, cutoff=0)
    return f"there is no such tool; answer in words, or use one such as {', '.join(nearest)}"


def _parse(text: str, subject: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        raise Malformed(f"{subject} is not valid JSON") from error


def _validate(data: Any, schema: Schema, subject: str) -> None:
    try:
        json.dumps(data, ensure_ascii=False, allow_nan=False).encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise Malformed(f"{subject} holds a number or a character that JSON cannot carry") from error
    from brain.models.validation import misfits  # `brain status` has no time for jsonschema

    if found := misfits(data, schema):
        raise Malformed(f"{subject} does not fit its schema: {'; '.join(found)}")
