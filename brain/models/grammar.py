"""A GBNF grammar for the rest of a call, after its opening `{"name":`.

llama-cpp-python's own converter knows no numeric bounds, and raises on many schemas that servers really send.
What a grammar cannot say (patterns, `uniqueItems`, the bounds of fractions) is left to the validator.
"""

import json
import math
from typing import Any

from brain.models.chat import Schema, Tool
from brain.models.schemas import alternatives, inline_references, members, types_of, values_of

_MOST_REPEATS = 200  # llama.cpp spells each one out, and refuses a grammar with too many
_MOST_VALUES, _MOST_SHAPES = 500, 3000  # past these, a value is any of its type, and a tool's arguments any object
_LARGEST = 10**18 - 1
_JSON = r"""
any ::= object | array | string | number | boolean | null
object ::= "{" (string ": " any (", " string ": " any)*)? "}"
array ::= "[" (any (", " any)*)? "]"
string ::= "\"" char* "\""
char ::= [^"\\\x00-\x1F\x7F] | "\\" (["\\/bfnrt] | "u" [0-9a-fA-F]{4})
whole ::= "0" | [1-9] [0-9]{0,17}
integer ::= "-"? whole
unsigned ::= whole ("." [0-9]{1,17})? ([eE] [-+]? [0-9]{1,2})?
number ::= "-"? unsigned
boolean ::= "true" | "false"
null ::= "null"
date ::= [0-9]{4} "-" ("0" [1-9] | "1" [0-2]) "-" ("0" [1-9] | [12] [0-9] | "3" [01])
clock ::= ([01] [0-9] | "2" [0-3]) ":" [0-5] [0-9]
date-time ::= date "T" clock ":" [0-5] [0-9] ("." [0-9]{1,6})? ("Z" | [-+] clock)
"""


def call_grammar(tools: tuple[Tool, ...], *, loose: bool = False) -> str:
    """A `loose` one holds only the tool's name, and that its arguments are a JSON object."""
    rules = _Rules()
    calls = [
        f"""{_literal(f' {_json(tool.name)}, "arguments": ')} {"object" if loose else rules.arguments(tool)} "}}\""""
        for tool in tools
    ]
    # Anything may follow, since the token that a model closes a call with often runs on past it.
    return "\n".join([rf"root ::= ({' | '.join(calls)}) [^\x00]*", *rules.lines, _JSON])


class _TooIntricate(Exception):
    pass


class _Rules:
    """Each method returns an expression that can stand in a sequence."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        self._shapes = 0

    @property
    def lines(self) -> list[str]:
        return [f"{name} ::= {body}" for body, name in self._names.items()]

    def arguments(self, tool: Tool) -> str:
        self._shapes = 0
        shapes = alternatives(inline_references(tool.parameters))
        try:
            return self._either([self._object(shape, closed="properties" in shape) for shape in shapes])
        except _TooIntricate:
            return "object"

    def _rule(self, body: str) -> str:
        return self._names.setdefault(body, f"r{len(self._names)}")

    def _either(self, options: list[str]) -> str:
        distinct = list(dict.fromkeys(options))
        return distinct[0] if len(distinct) == 1 else self._rule(" | ".join(distinct))

    def _value(self, schema: Schema | bool) -> str:
        options = []
        for shape in alternatives(schema):
            self._shapes += 1
            if self._shapes > _MOST_SHAPES:
                raise _TooIntricate
            if 0 < len(values := values_of(shape)) <= _MOST_VALUES:
                options += [_literal(_json(value)) for value in values]
            else:
                options += [self._typed(kind, shape) for kind in types_of(shape)] or ["any"]
        return "any" if "any" in options else self._either(options)

    def _typed(self, kind: str, schema: Schema) -> str:
        match kind:
            case "object":
                return self._object(schema, closed=bool(schema.get("properties")))
            case "array":
                return self._array(schema)
            case "string" if schema.get("format") in ("date", "date-time"):
                return self._rule(rf'"\"" {schema["format"]} "\""')
            case "string" if {"minLength", "maxLength"} & schema.keys():
                return self._rule(rf'"\"" char{_times(schema.get("minLength", 0), schema.get("maxLength"))} "\""')
            case "integer":
                return self._integer(schema)
            case "number" if max(schema.get("minimum", -1), schema.get("exclusiveMinimum", -1)) >= 0:
                return "unsigned"
        return kind

    def _object(self, schema: Schema, *, closed: bool) -> str:
        """Built from its end: `first` is what may follow the brace, and `later` what may follow a member."""
        first = later = '""'
        if (others := schema.get("additionalProperties", not closed)) is not False:
            pair = f'string ": " {self._value(others)}'
            later = self._rule(f'(", " {pair})*')
            first = self._rule(f"({pair} {later})?")
        for name, inner, required in reversed(members(schema)):
            onward = self._rule(f"{_literal(f'{_json(name)}: ')} {self._value(inner)} {later}")
            first = onward if required else self._rule(f"{onward} | {first}")
            later = self._rule(f'", " {onward}' + ("" if required else f" | {later}"))
        return self._rule(f'"{{" {first} "}}"')

    def _array(self, schema: Schema) -> str:
        if "prefixItems" in schema:
            items = ' ", " '.join(map(self._value, schema["prefixItems"]))
            return self._rule(f'"[" {items} "]"')
        least, most, item = schema.get("minItems", 0), schema.get("maxItems"), self._value(schema.get("items", True))
        if most == 0:
            return '"[]"'
        further = self._rule(f'", " {item}') + _times(max(least - 1, 0), most and most - 1)
        return self._rule(f'"[" ({item} {further}){"" if least else "?"} "]"')

    def _integer(self, schema: Schema) -> str:
        low = max(math.ceil(schema.get("minimum", -_LARGEST)), -_LARGEST)
        low = max(low, math.floor(schema.get("exclusiveMinimum", low - 1)) + 1)
        high = min(math.floor(schema.get("maximum", _LARGEST)), _LARGEST)
        high = min(high, math.ceil(schema.get("exclusiveMaximum", high + 1)) - 1)
        if low > high or (low, high) == (-_LARGEST, _LARGEST):
            return "integer"
        negative = [f'"-" {digits}' for digits in _between(max(-high, 1), -low)]
        return self._rule(" | ".join([*negative, *_between(max(low, 0), high)]))


def _between(low: int, high: int) -> list[str]:
    """The whole numbers from `low` to `high`, in blocks such as 120 to 129 and 200 to 299."""
    blocks = []
    while low <= high:
        free = 0
        while low and low % 10 ** (free + 1) == 0 and low + 10 ** (free + 1) - 1 <= high:
            free += 1
        stem, digit = divmod(low // 10**free, 10)
        count = min(10 - digit, (high - low + 1) // 10**free)
        blocks.append(f'"{stem or ""}" [{digit}-{digit + count - 1}]' + " [0-9]" * free)
        low += count * 10**free
    return blocks


def _times(least: int, most: int | None) -> str:
    least = min(least, _MOST_REPEATS)
    return f"{{{least},{most if most is not None and least <= most <= _MOST_REPEATS else ''}}}"


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace").decode()


def _literal(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped}"'
