"""Any JSON Schema, however it is written, as a small and well-formed tree with no references."""

import json
import math
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from brain.models.chat import Schema

_MOST_NODES, _DEEPEST, _MOST_RECURRENCES = 2000, 24, 3
_REFERENCE_DEPTHS = (12, 6, 4, 3, 2, 1, 0)  # tried in turn, until the tree is small enough
_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
    "null": (type(None),),
}
_ONE_SCHEMA = ("items", "additionalProperties", "propertyNames", "contains", "not", "if", "then", "else")
_MANY_SCHEMAS = ("anyOf", "oneOf", "allOf", "prefixItems")
_UNCHECKED = ("patternProperties", "unevaluatedProperties", "unevaluatedItems", "dependentSchemas", "$dynamicRef")


def _is_number(value: Any) -> bool:
    return type(value) is int or (type(value) is float and math.isfinite(value))


def _is_names(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(name, str) for name in value)


_WELL_FORMED: dict[str, Callable[[Any], bool]] = {
    "type": lambda value: _is_names(names := _listed(value)) and bool(names) and set(names) <= set(_TYPES),
    "enum": lambda value: isinstance(value, list) and bool(value),
    "required": _is_names,
    "dependentRequired": lambda value: isinstance(value, dict) and all(map(_is_names, value.values())),
    "uniqueItems": lambda value: isinstance(value, bool),
    "multipleOf": lambda value: _is_number(value) and value > 0,
    **dict.fromkeys(("const", "default"), lambda _: True),
    **dict.fromkeys(("description", "format", "pattern"), lambda value: isinstance(value, str)),
    **dict.fromkeys(("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"), _is_number),
    **dict.fromkeys(
        ("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"),
        lambda value: type(value) is int and value >= 0,
    ),
}


def inline_references(schema: Schema) -> Schema:
    """Each definition is put where it is used. What is unknown, ill-formed or too deep is left out, and so allowed.

    The result is shared between callers, and must not be changed.
    """
    try:
        return _tidied(json.dumps(schema))
    except (TypeError, ValueError, RecursionError):
        return {}


def types_of(schema: Schema) -> list[str]:
    """Those stated, or else the one that its other keywords imply. None, if any value will do."""
    implied = ["object"] if {"properties", "required"} & schema.keys() else ["array"] if "items" in schema else []
    return _listed(schema.get("type", implied))


def values_of(schema: Schema) -> list[Any]:
    """The only values that it allows, if it lists them."""
    return [schema["const"]] if "const" in schema else schema.get("enum", [])


def alternatives(schema: Schema | bool) -> list[Schema]:
    """The shapes that a value may take, each with no `anyOf`, `oneOf` or `allOf` at its top."""
    if not isinstance(schema, dict):
        return [{}]
    shapes = [{key: value for key, value in schema.items() if key not in ("anyOf", "oneOf", "allOf")}]
    choices = [[part] for part in schema.get("allOf", [])] + [schema.get("anyOf"), schema.get("oneOf")]
    for choice in filter(None, choices):
        options = [option for part in choice for option in alternatives(part)]
        if len(shapes) * len(options) <= max(len(options), 32):
            shapes = [_merged(shape, option) for shape in shapes for option in options]
    return shapes


def members(schema: Schema) -> list[tuple[str, Schema | bool, bool]]:
    """An object's properties, and whether each is required. The required come first."""
    properties, required = schema.get("properties", {}), dict.fromkeys(schema.get("required", []), True)
    every = [(name, inner, name in required) for name, inner in (properties | required | properties).items()]
    return sorted((member for member in every if member[1] is not False), key=lambda member: not member[2])


def as_one_object(schema: Schema) -> Schema:
    """With the properties of all its shapes, of which those are required that every shape requires."""
    shapes = [members(shape) for shape in alternatives(inline_references(schema))]
    needed = set.intersection(*({name for name, _, required in shape if required} for shape in shapes))
    properties = {name: inner for shape in shapes for name, inner, _ in shape}
    return {"type": "object", "properties": properties, "required": [name for name in properties if name in needed]}


def _merged(first: Schema, second: Schema) -> Schema:
    merged = second | first | {key: second[key] for key in ("type", "enum") if key in second}
    if "properties" in merged:
        merged["properties"] = first.get("properties", {}) | second.get("properties", {})
    if "required" in merged:
        merged["required"] = [*first.get("required", []), *second.get("required", [])]
    return merged


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


@lru_cache(maxsize=512)
def _tidied(written: str) -> Schema:
    schema = json.loads(written)
    for depth in _REFERENCE_DEPTHS:
        with suppress(_TooLarge):
            tidy = _Tidier(schema, depth).tidy(schema, (), 0)
            return tidy if isinstance(tidy, dict) else {}
    return {}


class _TooLarge(Exception):
    pass


class _Tidier:
    def __init__(self, root: Any, reference_depth: int) -> None:
        self._root, self._reference_depth = root, reference_depth
        self._nodes = self._losses = 0

    def tidy(self, node: Any, within: tuple[str, ...], depth: int, *, optional: bool = False) -> Schema | bool:
        """An `optional` property that no value could satisfy is forbidden. Any other is held only to its type."""
        self._nodes += 1
        if self._nodes > _MOST_NODES:
            raise _TooLarge
        if isinstance(node, bool):
            return node
        if not isinstance(node, dict) or depth > _DEEPEST:
            return self._lost()
        tidy: Schema = {}
        for key, value in node.items():
            if key == "properties" and isinstance(value, dict):
                needed = node["required"] if _is_names(node.get("required")) else []
                tidy[key] = {
                    name: self.tidy(inner, within, depth + 1, optional=name not in needed)
                    for name, inner in value.items()
                }
            else:
                tidy |= self._keyword(key, value, lambda inner: self.tidy(inner, within, depth + 1))
        if "patternProperties" in node:
            tidy.pop("additionalProperties", None)
        if "type" in tidy and node.get("nullable") is True:
            tidy["type"] = list(dict.fromkeys([*_listed(tidy["type"]), "null"]))
        if "type" in tidy and "enum" in tidy:  # real schemas list values that their type forbids, as "1" for 1
            kinds = [kind for name in types_of(tidy) for kind in _TYPES[name]]
            if fitting := [value for value in tidy.pop("enum") if type(value) in kinds]:
                tidy["enum"] = fitting
            elif optional:
                return False
        target = self._followed(node["$ref"], within, depth) if "$ref" in node else None
        return _merged(tidy, target) if isinstance(target, dict) else tidy

    def _keyword(self, key: str, value: Any, tidy: Callable[[Any], Schema | bool]) -> Schema:
        losses = self._losses
        if key == "items" and isinstance(value, list):  # as older drafts wrote it
            key = "prefixItems"
        # A looser part would make `oneOf`, `not` and `if` stricter.
        if key in _MANY_SCHEMAS and isinstance(value, list) and value:
            parts = list(map(tidy, value))
            return {"anyOf" if key == "oneOf" and self._losses > losses else key: parts}
        if key in _ONE_SCHEMA:
            part = tidy(value)
            return {} if key in ("not", "if") and self._losses > losses else {key: part}
        if key in _WELL_FORMED and _WELL_FORMED[key](value):
            return {key: value}
        return self._lost() if key in (*_WELL_FORMED, *_MANY_SCHEMAS, *_UNCHECKED, "properties") else {}

    def _followed(self, reference: Any, within: tuple[str, ...], depth: int) -> Schema | bool:
        is_local = isinstance(reference, str) and (reference == "#" or reference.startswith("#/"))
        if not is_local or len(within) >= self._reference_depth or within.count(reference) >= _MOST_RECURRENCES:
            return self._lost()
        target = self._root
        try:
            for step in unquote(reference).split("/")[1:]:
                target = target[int(step) if isinstance(target, list) else step.replace("~1", "/").replace("~0", "~")]
        except (LookupError, TypeError, ValueError):
            return self._lost()
        return self.tidy(target, (*within, reference), depth)

    def _lost(self) -> Schema:
        self._losses += 1
        return {}
