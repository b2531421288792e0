"""Checks one `[mcp.NAME]` table, and turns whatever is wrong with it into one sentence."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from brain.core.errors import ConfigError
from brain.core.section import setting_called
from brain.core.tool_settings.apps import AppConfig, OAuthConfig
from brain.tools.apps.presets import with_preset


def read_table(name: str, table: Mapping[str, Any]) -> AppConfig:
    where = f"mcp.{name}"
    folded = _fold_keys(where, table)
    if isinstance(folded.get("oauth"), Mapping):
        folded["oauth"] = _fold_keys(f"{where}.oauth", folded["oauth"])
    try:
        return AppConfig.model_validate(with_preset(folded))
    except ValidationError as error:
        raise ConfigError(_explain(where, error.errors()[0])) from None


def _fold_keys(where: str, table: Mapping[str, Any]) -> dict[str, Any]:
    folded: dict[str, Any] = {}
    for written, value in table.items():
        key = setting_called(written)
        if key in folded:
            raise ConfigError(f"{where}.{key} is set twice; remove one.")
        folded[key] = value
    return folded


def _explain(where: str, problem: ErrorDetails) -> str:
    path = [part for part in problem["loc"] if isinstance(part, str)]
    key = ".".join([where, *path])
    if problem["type"] == "extra_forbidden":
        guesses = get_close_matches(path[-1], (OAuthConfig if len(path) > 1 else AppConfig).model_fields, n=1)
        return f"{key} is not a setting; " + (f"did you mean {guesses[0]}?" if guesses else "remove it.")
    if problem["type"] == "tuple_type":
        return f"{key} should be a list; write it in square brackets."
    if problem["type"] in ("model_type", "dict_type"):
        return f"{key} should be a table; write it as [{key}], with its settings beneath."
    complaint = problem["msg"].removeprefix("Value error, ").removeprefix("Input ").removeprefix("String ")
    return f"{key} {complaint}; correct it."
