"""Reads config.toml, and turns whatever is wrong with it into one sentence."""

from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args

import tomlkit
from pydantic import ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails
from tomlkit.exceptions import TOMLKitError

from brain.core.config import Config, Section
from brain.core.errors import ConfigError
from brain.core.text import decode, redact

MAX_CONFIG_BYTES = 256_000


def load_config(path: Path) -> Config:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_CONFIG_BYTES + 1)
    except FileNotFoundError:
        return Config()
    except OSError as error:
        raise ConfigError(f"Could not read {path} ({error.strerror}); check its permissions.") from error
    if len(data) > MAX_CONFIG_BYTES:
        raise ConfigError(f"{path} is over {MAX_CONFIG_BYTES:,} bytes; check that it is the right file.")
    try:
        table = tomlkit.parse("\n".join(decode(data).replace("\xa0", " ").splitlines())).unwrap()
    except (TOMLKitError, RecursionError) as error:
        raise ConfigError(f"{path} is not valid TOML ({redact(str(error))}); correct that line.") from error
    try:
        return Config.model_validate(_fold_keys(table, Config, path))
    except ValidationError as error:
        raise ConfigError(f"In {path}, {_explain(error.errors()[0])}") from None


def settings(section: type[Section] = Config, prefix: str = "") -> Iterator[tuple[str, FieldInfo]]:
    """Every setting, by its dotted name."""
    for name, field in section.model_fields.items():
        if inner := _section_of(field):
            yield from settings(inner, f"{prefix}{name}.")
        else:
            yield prefix + name, field


def _section_of(field: FieldInfo | None) -> type[Section] | None:
    kinds = (field.annotation, *get_args(field.annotation)) if field else ()
    return next((kind for kind in kinds if isinstance(kind, type) and issubclass(kind, Section)), None)


def _fold_keys(table: dict[str, Any], section: type[Section], path: Path) -> dict[str, Any]:
    folded: dict[str, Any] = {}
    for written, value in table.items():
        key = written.strip().lower().replace("-", "_")
        if key in folded:
            raise ConfigError(f"In {path}, {key} is set twice; remove one.")
        inner = _section_of(section.model_fields.get(key))
        folded[key] = _fold_within(value, inner, path) if inner else value
    return folded


def _fold_within(value: Any, section: type[Section], path: Path) -> Any:
    if isinstance(value, list):
        return [_fold_within(item, section, path) for item in value]
    return _fold_keys(value, section, path) if isinstance(value, dict) else value


def _explain(problem: ErrorDetails) -> str:
    key = ".".join(part for part in problem["loc"] if isinstance(part, str))
    if problem["type"] == "missing":
        return f"{key} is missing; add it."
    if problem["type"] == "tuple_type":
        how = f"as [[{key}]], once for each" if isinstance(problem["input"], dict) else "in square brackets"
        return f"{key} should be a list; write it {how}."
    if problem["type"] == "extra_forbidden":
        guess = _nearest_setting(key)
        return f"{key} is not a setting; " + (f"did you mean {guess}?" if guess else "remove it.")
    if problem["type"] == "model_type":
        return f"{key} should be a table; write it as [{key}], with its settings beneath."
    complaint = problem["msg"].removeprefix("Value error, ").removeprefix("Input ").removeprefix("String ")
    return f"{key} {complaint}; correct it."


def _nearest_setting(key: str) -> str | None:
    names = [name for name, _ in settings()]
    table, _, leaf = key.rpartition(".")
    paths = {".".join(name.split(".")[:depth]) for name in names for depth in (1, 2, 3)}
    siblings = sorted(path.rpartition(".")[2] for path in paths if path.rpartition(".")[0] == table)
    if close := get_close_matches(leaf, siblings, n=1):
        return f"{table}.{close[0]}".lstrip(".")
    return next((name for name in names if name.rpartition(".")[2] == leaf), None)
