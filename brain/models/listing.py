"""Tools in few tokens, since reading is most of what a local model's call costs."""

import json
import re
from typing import Any

from brain.core.text import one_line, shorten
from brain.models.chat import Schema, Tool
from brain.models.schemas import alternatives, as_one_object, members, types_of, values_of

_TOOL_CHARS, _ARGUMENT_CHARS = 600, 200
_DEEPEST, _MOST_VALUES, _MOST_SHAPES = 3, 24, 6
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.) (?=[A-Z])")


def signatures(tools: tuple[Tool, ...]) -> str:
    """A line for each tool, and one for each of its arguments."""
    lines = []
    for tool in tools:
        lines.append(f"{one_line(tool.name)}: {_brief(tool.description, _TOOL_CHARS)}".removesuffix(": "))
        for name, inner, required in members(as_one_object(tool.parameters)):
            note = _brief(_description(inner), _ARGUMENT_CHARS)
            lines.append(f"- {name} ({_kind(inner, 1)}{'' if required else ', optional'}): {note}".removesuffix(": "))
    return "\n".join(lines)


def in_full(tools: tuple[Tool, ...]) -> str:
    """As a server is sent them."""
    return "\n".join(f"{tool.name}: {tool.description} {json.dumps(tool.parameters)}" for tool in tools)


def declaration(tool: Tool) -> dict[str, Any]:
    """As a chat template takes it."""
    parameters = _lean(as_one_object(tool.parameters), 0)
    described = {"name": tool.name, "description": _brief(tool.description, _TOOL_CHARS), "parameters": parameters}
    return {"type": "function", "function": described}


def _description(schema: Schema | bool) -> str:
    return next((shape["description"] for shape in alternatives(schema) if "description" in shape), "")


def _kind(schema: Schema | bool, depth: int) -> str:
    kinds = []
    for shape in alternatives(schema)[:_MOST_SHAPES]:
        if values := values_of(shape):
            kinds += [json.dumps(value, ensure_ascii=False) for value in values[:_MOST_VALUES]]
            kinds += ["…"] * (len(values) > _MOST_VALUES)
        else:
            kinds += [_typed(kind, shape, depth) for kind in types_of(shape)] or ["any"]
    return "|".join(dict.fromkeys(kinds))


def _typed(kind: str, schema: Schema, depth: int) -> str:
    if kind == "array" and depth < _DEEPEST and schema.get("items"):
        return f"list of {_kind(schema['items'], depth + 1)}"
    if kind == "object" and depth < _DEEPEST and (inside := members(schema)):
        fields = (f"{name}{'' if required else '?'}: {_kind(inner, depth + 1)}" for name, inner, required in inside)
        return f"{{{', '.join(fields)}}}"
    return str(schema.get("format", kind)) if kind == "string" else kind


def _lean(schema: Any, depth: int) -> Any:
    if not isinstance(schema, dict):
        return schema
    lean: Schema = {}
    for key, value in schema.items():
        if key == "description":
            lean[key] = _brief(value, _ARGUMENT_CHARS)
        elif key in ("type", "enum", "const", "default", "format", "pattern", "minimum", "maximum", "required"):
            lean[key] = value
        elif depth > _DEEPEST:
            continue
        elif key == "properties":
            lean[key] = {name: _lean(inner, depth + 1) for name, inner in value.items()}
        elif key in ("anyOf", "oneOf", "allOf", "prefixItems"):
            lean[key] = [_lean(inner, depth + 1) for inner in value[:_MOST_SHAPES]]
        elif key in ("items", "additionalProperties") and isinstance(value, dict):
            lean[key] = _lean(value, depth + 1)
    return lean


def _brief(text: str, limit: int) -> str:
    """The first sentences that fit."""
    kept, *others = _SENTENCE_END.split(one_line(text[: 4 * limit]))
    for sentence in others:
        if len(kept) + len(sentence) >= limit:
            break
        kept += f" {sentence}"
    return shorten(kept, limit)
