"""What `brain models unpack` has installed. It is recorded beside the models, so it holds for every home."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from pydantic import BaseModel, ValidationError

from brain.core.config import Config
from brain.core.errors import ModelError
from brain.core.home import Home

RECORD = "unpacked.json"

pull_is_asked_for = ContextVar("pull_is_asked_for", default=False)


class PackedModel(BaseModel, frozen=True):
    role: str  # empty once a later pack has come
    model: str  # this and `file` are as the settings had them
    file: str | None
    name: str  # another than `model` for the default's fallback
    path: str  # within the models folder: a GGUF, or an encoder's folder
    licence: str | None


class Unpacked(BaseModel, frozen=True):
    models: tuple[PackedModel, ...]


def unpacked_in(folder: Path) -> tuple[PackedModel, ...]:
    try:
        return Unpacked.model_validate_json((folder / RECORD).read_bytes()).models
    except (FileNotFoundError, NotADirectoryError):
        return ()
    except (OSError, ValidationError) as error:
        raise ModelError(f"{folder / RECORD} cannot be read; unpack the models again, or delete it.") from error


def with_unpacked(config: Config, home: Home) -> Config:
    """Where the file names no main model, encoder or reader, that of the latest pack takes the default's place."""
    chosen = {}
    for packed in unpacked_in(home.models):
        section = getattr(config.models, packed.role) if packed.role in ("main", "encoder", "reader") else None
        if section and not {"model", "file"} & section.model_fields_set:
            values = dict(section) | {"model": packed.model, "file": packed.file}
            chosen[packed.role] = section.model_construct(section.model_fields_set, **values)
    return config.model_copy(update={"models": config.models.model_copy(update=chosen)}) if chosen else config


@contextmanager
def asking_for_a_pull() -> Iterator[None]:
    """On a box that was given a pack, nothing else sends Brain to the hub for its usual models."""
    token = pull_is_asked_for.set(True)
    try:
        yield
    finally:
        pull_is_asked_for.reset(token)
