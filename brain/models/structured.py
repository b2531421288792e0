"""Tool calls and JSON: asking a plain chat model for them, and checking what any model sends back."""

import json
import re
from dataclasses import replace
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from referencing import Registry

from brain.models.chat import ChatMessage, RawCall, Request, Schema, Tool, ToolCall

_MAX_SCHEMA_DEPTH = 12
_WRAPPERS = re.compile(r"\A\s*(?:```(?:json)?|<tool_call>|\[TOOL_CALLS\])|(?:```|</tool_call>)\s*\Z")
_CALL_START = re.compile(
    r'\[?\s*\{\s*(?:"type"\s*:\s*"function"\s*,\s*)?(?:"function"\s*:\s*\{\s*)?'
    r'"(?:name|tool)"\s*:\s*"[^"]*"\s*,\s*"(?:arguments|parameters)"\s*:'
)


class Malformed(ValueError):
    """The model's output is not what was asked for."""


def inline_references(schema: Schema) -> Schema:
    """Grammars and Ollama drop `$ref`, so put each definition where it is used."""

    def resolve(node: Any, depth: int) -> Any:
        if isinstance(node, list):
            return [resolve(item, depth) for item in node]
        if not isinstance(node, dict):
            return node
        rest = {key: resolve(value, depth) for key, value in node.items() if key not in ("$ref", "$defs")}
        reference = node.get("$ref")
        if not isinstance(reference, str) or not reference.startswith("#") or depth >= _MAX_SCHEMA_DEPTH:
            return rest
        target: Any = schema
        for step in reference.split("/")[1:]:
            target = target.get(step, {})
        return resolve(target, depth + 1) | rest

    resolved: Schema = resolve(schema, 0)
    return resolved


def call_schema(tools: tuple[Tool, ...]) -> Schema:
    return {
        "anyOf": [
            {
                "type": "object",
                "properties": {"name": {"const": tool.name}, "arguments": inline_references(tool.parameters)},
                "required": ["name", "arguments"],
                "additionalProperties": False,
            }
            for tool in tools
        ]
    }


def spelled_out(request: Request) -> Request:
    """The request as plain chat, for a model whose template knows nothing of tools or schemas."""
    system = request.system
    if request.tools:
        listing = "\n".join(f"{t.name}: {t.description} {json.dumps(t.parameters)}" for t in request.tools)
        system += f'\n\nTo use a tool, reply only with {{"name": ..., "arguments": {{...}}}}. Tools:\n{listing}'
    if request.schema:
        system += f"\n\nReply only with JSON that fits this schema: {json.dumps(request.schema)}"
    return replace(request, system=system, messages=tuple(_as_plain_text(m) for m in request.messages))


def _as_plain_text(message: ChatMessage) -> ChatMessage:
    if message.answers:
        return ChatMessage("user", f"Result of {message.answers.name}:\n{message.text}")
    calls = [json.dumps({"name": call.name, "arguments": call.arguments}) for call in message.calls]
    return ChatMessage(message.role, "\n".join(filter(None, [message.text, *calls])))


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
        raise Malformed("the tool call is not valid JSON")
    return None


def checked_call(raw: RawCall, tools: tuple[Tool, ...]) -> ToolCall:
    tool = next((tool for tool in tools if tool.name == raw.name), None)
    if tool is None:
        raise Malformed("there is no such tool" if tools else "there are no tools here")
    arguments = raw.arguments if isinstance(raw.arguments, dict) else _parse(raw.arguments or "{}")
    _validate(arguments, {"type": "object"} | tool.parameters)
    return ToolCall(raw.id, raw.name, arguments)


def checked_json(text: str, schema: Schema) -> Any:
    data = _parse(_WRAPPERS.sub("", text))
    _validate(data, schema)
    return data


def _parse(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        raise Malformed("that is not valid JSON") from error


def _validate(data: Any, schema: Schema) -> None:
    # An empty registry, because the default one would fetch a remote `$ref`.
    if error := best_match(Draft202012Validator(schema, registry=Registry()).iter_errors(data)):
        raise Malformed(f"the JSON does not fit its schema at {error.json_path} ({error.validator})")
