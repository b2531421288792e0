"""Reads config.toml, and turns whatever is wrong with it into one sentence."""

from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args, get_origin
from urllib.parse import urlsplit

import tomlkit
from pydantic import ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails
from tomlkit.exceptions import TOMLKitError

from brain.core.agents import AgentConfig
from brain.core.config import ChannelConfig, Config, ModelConfig, Section
from brain.core.errors import ConfigError
from brain.core.home import write_atomically
from brain.core.restraint import Mode
from brain.core.section import setting_called
from brain.core.text import decode, redact
from brain.core.work_settings.mail import MailboxConfig

MAX_CONFIG_BYTES = 256_000

_OF_THE_SERVER = {"api_key", "parallel", "timeout_seconds", "spacing_seconds", "threads", "gpu_layers"}
_OF_THE_SERVER |= {"batch_tokens", "health_seconds", "local", "fallback"}


def load_config(path: Path) -> Config:
    try:
        return Config.model_validate(_fold_keys(_document(path).unwrap(), Config, path))
    except ValidationError as error:
        raise ConfigError(f"In {path}, {_explain(error.errors()[0])}") from None


def channel_settings(values: Mapping[str, object]) -> dict[str, object]:
    """Settings made at run time, checked as the file's are."""
    try:
        return ChannelConfig.model_validate(values).model_dump(mode="json", exclude_none=True)
    except ValidationError as error:
        raise ConfigError(_explain(error.errors()[0])) from None


def model_settings(values: Mapping[str, object], in_file: ModelConfig) -> ModelConfig:
    """A main model chosen at run time. The file's key goes to the file's server, and to no other."""
    try:
        chosen = ModelConfig.model_validate(values)
    except ValidationError as error:
        raise ConfigError(_explain({**error.errors()[0], "loc": ("models.main", *error.errors()[0]["loc"])})) from None
    among_the_files = set(chosen.urls) <= set(in_file.urls) if chosen.urls else not in_file.urls
    if chosen.provider != in_file.provider or not among_the_files:
        is_relay = in_file.local is False and _hosts(chosen) & _hosts(in_file)
        return chosen.model_copy(update={"local": False}) if is_relay else chosen
    carried = in_file.model_fields_set if chosen.model == in_file.model else _OF_THE_SERVER
    return chosen.model_copy(update={key: getattr(in_file, key) for key in carried - chosen.model_fields_set})


def _hosts(config: ModelConfig) -> set[str | None]:
    return {urlsplit(url).hostname for url in config.urls}


def agent_settings(table: Mapping[str, object], main: ModelConfig) -> AgentConfig:
    """A model that is given by name alone is one of the `main` model's provider."""
    values = _fold_keys(dict(table), AgentConfig, Path("[[agents]]"))
    if isinstance(model := values.get("model"), str):
        named: dict[str, object] = {"provider": main.provider, "url": main.urls or None, "model": model}
        named |= {} if model.strip() == main.model else {"fallback": None}  # that was chosen for the main one alone
        values["model"] = None if model.strip().lower() in ("", "main") else model_settings(named, main)
    try:
        return AgentConfig.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        if problem["type"] == "extra_forbidden":
            *within, key = map(str, problem["loc"])
            guesses = get_close_matches(key, (ModelConfig if within else AgentConfig).model_fields, n=1)
            advice = f"did you mean {guesses[0]}?" if guesses else "remove it."
            raise ConfigError(f"{'.'.join([*within, key])} is not a setting of an agent; {advice}") from None
        raise ConfigError(_explain(problem)) from None


def mailbox_settings(table: Mapping[str, object]) -> MailboxConfig:
    try:
        return MailboxConfig.model_validate(_fold_keys(dict(table), MailboxConfig, Path("[mail.boxes]")))
    except ValidationError as error:
        problem = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        if problem["type"] != "extra_forbidden":
            raise ConfigError(_explain(problem)) from None
        if (key := str(problem["loc"][0])) == "password":
            raise ConfigError("a password does not go in config.toml; move it to secrets.env in the home.") from None
        guesses = get_close_matches(key, MailboxConfig.model_fields, n=1)
        advice = f"did you mean {guesses[0]}?" if guesses else "remove it."
        raise ConfigError(f"{key} is not a setting of a mailbox; {advice}") from None


def start_in_shadow(path: Path) -> bool:
    """Makes shadow the default mode, unless the file names one. The rest of the file stays as it is."""
    if "mode" in load_config(path).triage.model_fields_set:
        return False
    document = _document(path)
    name = next((key for key in document if key.strip().lower() == "triage"), "triage")
    document.setdefault(name, tomlkit.table())["mode"] = Mode.SHADOW.value
    target = path.resolve()
    write_atomically(target, tomlkit.dumps(document), target.stat().st_mode & 0o777 if target.exists() else 0o600)
    return True


def _document(path: Path) -> tomlkit.TOMLDocument:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_CONFIG_BYTES + 1)
    except FileNotFoundError:
        return tomlkit.document()
    except OSError as error:
        raise ConfigError(f"Could not read {path} ({error.strerror}); check its permissions.") from error
    if len(data) > MAX_CONFIG_BYTES:
        raise ConfigError(f"{path} is over {MAX_CONFIG_BYTES:,} bytes; check that it is the right file.")
    try:
        return tomlkit.parse("".join(f"{line}\n" for line in decode(data).replace("\xa0", " ").splitlines()))
    except (TOMLKitError, RecursionError) as error:
        raise ConfigError(f"{path} is not valid TOML ({redact(str(error))}); correct that line.") from error


def settings(section: type[Section] = Config, prefix: str = "") -> Iterator[tuple[str, FieldInfo]]:
    """Every setting, by its dotted name."""
    for name, field in section.model_fields.items():
        if (inner := _section_of(field)) and inner is not section and not _is_by_name(field):
            yield from settings(inner, f"{prefix}{name}.")
        else:
            yield prefix + name, field


def _section_of(field: FieldInfo | None) -> type[Section] | None:
    kinds = (field.annotation, *get_args(field.annotation)) if field else ()
    return next((kind for kind in kinds if isinstance(kind, type) and issubclass(kind, Section)), None)


def _is_by_name(field: FieldInfo) -> bool:
    """A table of sections, under names of the operator's choosing."""
    return get_origin(field.annotation) is dict


def _fold_keys(table: dict[str, Any], section: type[Section], path: Path) -> dict[str, Any]:
    folded: dict[str, Any] = {}
    for written, value in table.items():
        key = setting_called(written)
        if key in folded:
            raise ConfigError(f"In {path}, {key} is set twice; remove one.")
        inner = _section_of(section.model_fields.get(key))
        if inner and _is_by_name(section.model_fields[key]) and isinstance(value, dict):
            folded[key] = {name: _fold_within(each, inner, path) for name, each in value.items()}
        else:
            folded[key] = _fold_within(value, inner, path) if inner else value
    return folded


def _fold_within(value: Any, section: type[Section], path: Path) -> Any:
    if isinstance(value, list):
        return [_fold_within(item, section, path) for item in value]
    return _fold_keys(value, section, path) if isinstance(value, dict) else value


def _explain(problem: ErrorDetails) -> str:
    key = ".".join(part for part in problem["loc"] if isinstance(part, str))
    key = key.removesuffix("s") if problem["loc"][-2:-1] == ("urls",) else key  # it is written as a list in `url`
    if problem["type"] == "missing":
        return f"{key} is missing; add it."
    if problem["type"] == "tuple_type":
        how = f"as [[{key}]], once for each" if isinstance(problem["input"], dict) else "in square brackets"
        return f"{key} should be a list; write it {how}."
    if problem["type"] == "extra_forbidden":
        guess = _nearest_setting(key)
        table, _, leaf = key.rpartition(".")
        if table.endswith(".fallback"):
            guess = next(iter(get_close_matches(leaf, ModelConfig.model_fields)), None)
        if key.startswith("triage.channels."):
            guess = next(iter(get_close_matches(leaf, ChannelConfig.model_fields)), None)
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
