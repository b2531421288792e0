"""Makes a small, valid schema of whatever a server sent. It is never stricter than the server's own.

References are resolved here, since model servers drop them and a validator would fetch those that are addresses.
Patterns go, since they are in another dialect and can take for ever to match.
"""

import json
import math
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

from brain.models.chat import Schema

MAX_SCHEMA_CHARS = 12_000
MAX_DEPTH = 12
_MAX_NODES = 2000
_NOTE_CHARS = 300
_TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_COUNTS = ("minLength", "maxLength", "minItems", "maxItems")
_LABELS = ("format", "x-mcp-header")  # by the second, the SDK copies an argument into a header


def tidy_schema(raw: object, line: Callable[[str, int], str]) -> Schema:
    """`line` makes a server's text safe and short."""
    for depth, note_chars in ((MAX_DEPTH, _NOTE_CHARS), (MAX_DEPTH, 60), (4, 0), (1, 0)):
        schema = _Tidier(raw, line, note_chars).tidy(raw, depth, ())
        if len(json.dumps(schema)) <= MAX_SCHEMA_CHARS:
            return {"properties": {}} | schema | {"type": "object"}
    return {"type": "object", "properties": {}}


class _Tidier:
    def __init__(self, root: object, line: Callable[[str, int], str], note_chars: int) -> None:
        self._root, self._line, self._note_chars = root, line, note_chars
        self._nodes_left = _MAX_NODES

    def tidy(self, raw: object, depth: int, within: tuple[str, ...]) -> Schema:
        self._nodes_left -= 1
        if not isinstance(raw, dict) or self._nodes_left < 0:
            return {}
        if isinstance(reference := raw.get("$ref"), str):
            target = {} if reference in within or len(within) > MAX_DEPTH else self._resolve(reference)
            beside = {key: value for key, value in raw.items() if key != "$ref"}
            return self.tidy(target | beside, depth, (*within, reference))
        schema = self._own_keywords(raw)
        return schema | self._inner_schemas(raw, depth - 1, within) if depth else schema

    def _resolve(self, reference: str) -> dict[str, Any]:
        node = self._root if reference.startswith("#/") else None
        for part in reference.split("/")[1:]:
            key = unquote(part).replace("~1", "/").replace("~0", "~")
            if isinstance(node, list):
                node = {str(index): each for index, each in enumerate(node)}
            node = node.get(key) if isinstance(node, dict) else None
        return node if isinstance(node, dict) else {}

    def _own_keywords(self, raw: dict[str, Any]) -> Schema:
        schema: Schema = {}
        named = raw["type"] if isinstance(raw.get("type"), list) else [raw.get("type")]
        if named and all(kind in _TYPES for kind in named):
            kinds = list(dict.fromkeys([*named, "null"] if raw.get("nullable") is True else named))
            schema["type"] = kinds if len(kinds) > 1 else kinds[0]
        if self._note_chars and isinstance(raw.get("description"), str):
            schema["description"] = self._line(raw["description"], self._note_chars)
        if isinstance(raw.get("enum"), list) and 0 < len(raw["enum"]) <= 300 and all(map(self._is_plain, raw["enum"])):
            schema["enum"] = raw["enum"]
        schema |= {key: raw[key] for key in ("const", "default") if key in raw and self._is_plain(raw[key])}
        schema |= {key: raw[key] for key in _LABELS if isinstance(raw.get(key), str) and self._is_plain(raw[key])}
        schema |= {key: raw[key] for key in _BOUNDS if type(raw.get(key)) in (int, float) and self._is_plain(raw[key])}
        return schema | {key: raw[key] for key in _COUNTS if type(raw.get(key)) is int and raw[key] >= 0}

    def _inner_schemas(self, raw: dict[str, Any], depth: int, within: tuple[str, ...]) -> Schema:
        schema: Schema = {}
        whole = "patternProperties" not in raw
        if isinstance(given := raw.get("properties"), dict):
            kept = {key: self.tidy(each, depth, within) for key, each in given.items() if self._is_plain(key)}
            schema["properties"], whole = kept, whole and len(kept) == len(given)
        if isinstance(raw.get("required"), list):
            names = (name for name in raw["required"] if isinstance(name, str) and self._is_plain(name))
            schema["required"] = list(dict.fromkeys(names))
        if whole and (others := raw.get("additionalProperties")) is not None:
            schema["additionalProperties"] = others if isinstance(others, bool) else self.tidy(others, depth, within)
        if raw.get("type") == "array" or "items" in raw:
            schema["items"] = {} if "prefixItems" in raw else self.tidy(raw.get("items"), depth, within)
        # Loosened choices may overlap, so "exactly one" becomes "any".
        for key, kept_as in (("oneOf", "anyOf"), ("anyOf", "anyOf"), ("allOf", "allOf")):
            if isinstance(raw.get(key), list) and raw[key]:
                schema[kept_as] = [self.tidy(each, depth, within) for each in raw[key]]
        return schema

    def _is_plain(self, value: object) -> bool:
        if isinstance(value, str):
            return self._line(value, _NOTE_CHARS) == value
        return math.isfinite(value) if isinstance(value, float) else value is None or isinstance(value, int)
