"""Checks JSON against a schema, and says what to mend. No schema can make that slow."""

import json
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators
from jsonschema.exceptions import best_match
from pydantic_core import SchemaError, SchemaValidator, core_schema

from brain.core.text import shorten
from brain.models.chat import Schema
from brain.models.schemas import inline_references

_MOST_TOLD, _LONGEST_PATTERN = 3, 1000
_NEEDS = {
    "type": "must be of type {}",
    "enum": "must be one of {}",
    "const": "must be {}",
    "pattern": "must match {}",
    "minimum": "must be at least {}",
    "maximum": "must be at most {}",
    "exclusiveMinimum": "must be more than {}",
    "exclusiveMaximum": "must be less than {}",
    "minLength": "must have at least {} characters",
    "maxLength": "must have at most {} characters",
    "minItems": "must have at least {} items",
    "maxItems": "must have at most {} items",
}


def misfits(data: Any, schema: Schema) -> list[str]:
    """The first few. They quote the schema and no value, since they may be journaled."""
    errors = islice(_Validator(inline_references(schema)).iter_errors(data), _MOST_TOLD)
    try:
        return list(dict.fromkeys(_told(best_match([error]) or error) for error in errors))
    except (RecursionError, OverflowError):
        return ["it is too deep or too large"]


def _told(error: ValidationError) -> str:
    rule: Any = error.validator_value
    schema: Any = error.schema
    given: Any = error.instance
    if error.validator == "required":
        need = f"lacks {_quoted([name for name in rule if name not in given])}"
    elif error.validator == "additionalProperties":
        need = f"may have only {_quoted(list(schema.get('properties', {})))}"
    elif error.validator in _NEEDS:
        need = _NEEDS[str(error.validator)].format(_quoted(rule))
    else:
        need = f"must keep to {_quoted({str(error.validator): rule})}" if error.validator else "has a forbidden part"
    return f"{shorten(error.json_path, 80).removeprefix('$').removeprefix('.') or 'it'} {need}"


def _quoted(value: Any) -> str:
    return shorten(json.dumps(value, ensure_ascii=False), 200)


@lru_cache(maxsize=256)
def _matcher(pattern: str) -> SchemaValidator | None:
    """Pydantic's engine takes linear time, where `re` can take for ever. What it cannot read goes unchecked."""
    if len(pattern) > _LONGEST_PATTERN:
        return None
    try:
        return SchemaValidator(core_schema.str_schema(pattern=pattern, regex_engine="rust-regex"))
    except (SchemaError, ValueError):
        return None


def _pattern(validator: Any, pattern: str, instance: Any, schema: Any) -> Iterator[ValidationError]:
    if isinstance(instance, str) and (matcher := _matcher(pattern)) and not matcher.isinstance_python(instance):
        yield ValidationError("does not match")


_Validator: Any = validators.extend(Draft202012Validator, {"pattern": _pattern})  # type: ignore[no-untyped-call]
