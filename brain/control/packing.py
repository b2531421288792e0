"""Carries the models in use across an air gap. It needs no running service, and changes nothing in the home."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypedDict

from brain.core.agents import AgentConfig, name_in
from brain.core.config import Config, ModelConfig
from brain.core.config_file import agent_settings, load_config
from brain.core.errors import ConfigError
from brain.core.home import Home
from brain.core.network import apply_network
from brain.core.ports import OnProgress
from brain.core.unpacked import asking_for_a_pull, with_unpacked
from brain.engine.model_choice import with_choice
from brain.models.library import Library
from brain.models.pack import LeftOut, Packer, Wanted
from brain.models.pack_format import Manifest
from brain.models.providers.server import server_url
from brain.models.unpack import unpack
from brain.store.agents import settings_in


class PackedView(TypedDict):
    role: str
    model: str
    state: str  # packed, installed or left out
    path: str | None  # in the pack, or where it was installed
    bytes: int | None
    sha256: str | None  # of its weights
    licence: str | None
    note: str | None


def pack_models(home: Home, target: Path, on_progress: OnProgress) -> list[PackedView]:
    config = with_unpacked(load_config(home.config), home)
    apply_network(config, home)
    config = asyncio.run(with_choice(config, home.database))
    wanted: list[Wanted] = []
    on_servers = []
    for role, model in _in_use(config, home):
        if isinstance(model, ModelConfig) and model.provider != "llama-cpp":
            on_servers.append(LeftOut(role, model.model, f"The server at {server_url(model)} holds it."))
        else:
            wanted.append((role, model))
    with asking_for_a_pull():
        packer = Packer(Library(home.models, config.offline, home.path), home.path, on_progress)
    manifest = packer.pack(wanted, target)
    return [*_views(manifest, "packed", Path()), *map(_left_out, [*on_servers, *packer.left_out])]


def unpack_models(home: Home, path: Path, on_progress: OnProgress) -> list[PackedView]:
    return list(_views(unpack(path, home.models, on_progress), "installed", home.models))


def _in_use(config: Config, home: Home) -> Iterator[Wanted]:
    models = config.models
    yield from _with_fallback("main", models.main)
    yield "encoder", models.encoder
    if models.reader.enabled and models.main.is_small:
        yield "reader", models.reader
    if models.triage:
        yield from _with_fallback("triage", models.triage)
    for agent in _agents(config, home):
        if agent.model and agent.model != models.main:
            yield from _with_fallback(f"agent {agent.name}", agent.model)


def _with_fallback(role: str, model: ModelConfig) -> Iterator[Wanted]:
    yield role, model
    if model.fallback:
        yield f"{role} fallback", model.fallback


def _agents(config: Config, home: Home) -> Iterator[AgentConfig]:
    """The file's, with what was set at run time laid over them."""
    tables: dict[str, dict[str, Any]] = {}
    for written in config.agents:
        table = {key.strip().lower(): value for key, value in written.items()}
        tables.setdefault(name_in(str(table.get("name"))).casefold(), table)
    for key, settings in settings_in(home.database).items():
        tables[key] = tables.get(key, {}) | settings
    for table in tables.values():
        with suppress(ConfigError):  # that agent is off, and `brain status` says why
            yield agent_settings(table, config.models.main)


def _views(manifest: Manifest, state: str, folder: Path) -> Iterator[PackedView]:
    for model in manifest.models:
        is_gguf = model.path in manifest.files
        weights = manifest.files[model.path if is_gguf else f"{model.path}/{model.file}"]
        beside = (file.bytes for name, file in manifest.files.items() if name.startswith(f"{model.path}/"))
        is_fallback = model.name != model.model and "/" in model.name
        yield {
            "role": model.role,
            "model": model.name,
            "state": state,
            "path": str(folder / model.path),
            "bytes": weights.bytes if is_gguf else sum(beside),
            "sha256": weights.sha256,
            "licence": model.licence,
            "note": f"The fallback for {model.model}." if is_fallback else None,
        }


def _left_out(each: LeftOut) -> PackedView:
    return {
        "role": each.role,
        "model": each.model,
        "state": "left out",
        "path": None,
        "bytes": None,
        "sha256": None,
        "licence": None,
        "note": each.why,
    }
