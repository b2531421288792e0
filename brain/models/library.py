"""The model files on this box: finds them, and pulls those that are missing."""

import hashlib
import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from brain.core.config import (
    DEFAULT_ENCODER_FILE,
    DEFAULT_MODEL,
    DEFAULT_MODEL_FILE,
    FALLBACK_MODEL,
    EncoderConfig,
    ModelConfig,
    ReaderConfig,
)
from brain.core.errors import ModelError, ModelMissing
from brain.core.home import write_atomically
from brain.core.ports import OnProgress, Progress

if TYPE_CHECKING:
    from brain.models.hub import Hub

TOKENIZER = "tokenizer.json"
_CHECKPOINT_FILES = ("config.json", TOKENIZER, "tokenizer_config.json", "chat_template.jinja")
_ENCODER_SETTINGS = ("config.json", "modules.json", "1_Pooling/config.json")
_ENCODER_WEIGHTS = "model.safetensors"
_REPO = re.compile(r"\w[\w.-]*/\w[\w.-]*")


@dataclass(frozen=True)
class Installed:
    name: str
    path: Path
    note: str | None = None


class Library:
    """Methods block, so call those that pull from a thread."""

    def __init__(self, folder: Path, offline: bool, base: Path, hub_endpoint: str | None = None) -> None:
        self.folder = folder
        self._offline = offline
        self._base = base  # relative paths in the config start here
        self._hub_endpoint = hub_endpoint

    def find_model(self, config: ModelConfig) -> Installed | None:
        path = self._local(config.model)
        if path and not path.is_dir():
            return Installed(path.name, path) if path.is_file() else None
        if path:
            return self._find_gguf(path.name, path, config.file) or self._find_gguf(path.name, self._converted(path))
        found = self._find_gguf(config.model, self._shelf(config.model), _file_of(config))
        return found or (self._find_fallback() if config.model == DEFAULT_MODEL else None)

    def find_encoder(self, config: EncoderConfig) -> Installed | None:
        folder = self._local(config.model) or self._shelf(config.model)
        if _is_encoder_checkpoint(folder, config) and self._local(config.model):
            folder = self._converted(folder)
        complete = (folder / config.file).is_file() and (folder / TOKENIZER).is_file()
        return Installed(config.model, folder) if complete else None

    def check_available(self, config: ModelConfig | EncoderConfig) -> None:
        """Raises at once if the model is neither here nor to be had."""
        if self.find_model(config) if isinstance(config, ModelConfig) else self.find_encoder(config):
            return
        if path := self._local(config.model):
            if isinstance(config, ModelConfig) and any(path.glob("*.safetensors")):
                return
            if isinstance(config, EncoderConfig) and _is_encoder_checkpoint(path, config):
                return
            raise ModelMissing(f"There is no model at {path}; correct the path in config.toml.")
        if self._offline:
            raise ModelMissing(
                f"The model {config.model} is not in {self._shelf(config.model)}, and offline = true forbids "
                "pulling it; copy it there from a box that has run `brain models pull`."
            )

    def model(self, config: ModelConfig, on_progress: OnProgress, *, retry_default: bool = False) -> Installed:
        found = self.find_model(config)
        if found and not (found.note and retry_default and not self._offline):
            return found
        self.check_available(config)
        from brain.models.hub import HubRefused

        if path := self._local(config.model):
            with self._locked(self._converted(path), on_progress) as shelf:
                return self._find_gguf(path.name, shelf) or self._convert(path.name, path, shelf, on_progress)
        try:
            return self._pull_model(config.model, _file_of(config), on_progress)
        except HubRefused:
            if config.model != DEFAULT_MODEL:
                raise
        self._pull_model(FALLBACK_MODEL, None, lambda step: on_progress(replace(step, fallback=FALLBACK_MODEL)))
        record = {"refused": DEFAULT_MODEL, "using": FALLBACK_MODEL}
        write_atomically(self.folder / "fallback.json", json.dumps(record), 0o644)
        return self.model(config, on_progress)

    def encoder(self, config: EncoderConfig, on_progress: OnProgress) -> Installed:
        """The reader is kept in the same way."""
        if found := self.find_encoder(config):
            return found
        self.check_available(config)
        path = self._local(config.model)
        with self._locked(self._converted(path) if path else self._shelf(config.model), on_progress) as shelf:
            if not path:
                self._pull_encoder(config, shelf, on_progress)
            elif not self.find_encoder(config):
                shelf.mkdir(exist_ok=True)
                shutil.copyfile(path / TOKENIZER, shelf / TOKENIZER)
                _record_checksum(shelf, TOKENIZER)
                _convert_encoder(config, path, shelf, on_progress)
        return Installed(config.model, shelf)

    def discard_damaged(self, installed: Installed, on_progress: OnProgress) -> list[str]:
        """Removes the pulled files that no longer match their recorded checksums, and names them."""
        shelf = installed.path if installed.path.is_dir() else installed.path.parent
        on_progress(Progress(f"Checking {installed.name}"))
        recorded = _checksums(shelf) if shelf.parent == self.folder else {}
        damaged = [name for name, sum_ in recorded.items() if (shelf / name).exists() and _sha256(shelf / name) != sum_]
        for name in damaged:
            (shelf / name).unlink()
        return damaged

    def _find_fallback(self) -> Installed | None:
        # Offline, a fallback that was copied in without its record serves too: the default cannot be asked for.
        refused = (self.folder / "fallback.json").is_file()
        found = self._find_gguf(FALLBACK_MODEL, self._shelf(FALLBACK_MODEL)) if refused or self._offline else None
        why = f"the hub refused {DEFAULT_MODEL}" if refused else f"{DEFAULT_MODEL} is not on this box"
        return found and Installed(found.name, found.path, f"fallback, as {why}; `brain models pull` tries again")

    def _pull_model(self, repo: str, file: str | None, on_progress: OnProgress) -> Installed:
        with self._locked(self._shelf(repo), on_progress) as shelf:
            if found := self._find_gguf(repo, shelf, file):
                return found
            names = [file] if file else self._hub().files(repo)
            if gguf := file or _choose_gguf(repo, names):
                self._download(repo, gguf, shelf, on_progress)
                if repo == DEFAULT_MODEL:
                    (self.folder / "fallback.json").unlink(missing_ok=True)
                return Installed(repo, shelf / gguf)
            return self._pull_checkpoint(repo, names, shelf, on_progress)

    def _pull_checkpoint(self, repo: str, names: list[str], shelf: Path, on_progress: OnProgress) -> Installed:
        from brain.models.convert import check_convertible

        weights = [name for name in names if re.fullmatch(r"model[\w-]*\.safetensors", name)]
        if not weights:
            raise ModelError(f"{repo} holds neither a GGUF nor safetensors weights; choose another model.")
        checkpoint = shelf / "checkpoint"
        for name in [name for name in _CHECKPOINT_FILES if name in names] + weights:
            if name == weights[0]:
                check_convertible(checkpoint)
            if not (checkpoint / name).exists():
                self._hub().download(repo, name, checkpoint / name, on_progress)
        installed = self._convert(repo, checkpoint, shelf, on_progress)
        shutil.rmtree(checkpoint)
        return installed

    def _pull_encoder(self, config: EncoderConfig, shelf: Path, on_progress: OnProgress) -> None:
        from brain.models.hub import HubRefused

        self._download(config.model, TOKENIZER, shelf, on_progress)
        try:
            self._download(config.model, config.file, shelf, on_progress)
        except HubRefused:
            names = self._hub().files(config.model) if config.file == DEFAULT_ENCODER_FILE else []
            if _ENCODER_WEIGHTS not in names:
                raise
            self._pull_encoder_checkpoint(config, names, shelf, on_progress)

    def _pull_encoder_checkpoint(
        self, config: EncoderConfig, names: list[str], shelf: Path, on_progress: OnProgress
    ) -> None:
        from brain.models.convert_encoder import check_convertible

        checkpoint = shelf / "checkpoint"
        for name in [*(name for name in _ENCODER_SETTINGS if name in names), _ENCODER_WEIGHTS]:
            if name == _ENCODER_WEIGHTS:
                check_convertible(checkpoint, reader=isinstance(config, ReaderConfig))
            if not (checkpoint / name).exists():
                self._hub().download(config.model, name, checkpoint / name, on_progress)
        _convert_encoder(config, checkpoint, shelf, on_progress)
        shutil.rmtree(checkpoint)

    def _convert(self, name: str, checkpoint: Path, shelf: Path, on_progress: OnProgress) -> Installed:
        from brain.models.convert import convert

        path = convert(checkpoint, shelf, name.rpartition("/")[2], on_progress)
        _record_checksum(shelf, path.name)
        return Installed(name, path)

    def _download(self, repo: str, name: str, shelf: Path, on_progress: OnProgress) -> None:
        if not (shelf / name).resolve().is_relative_to(shelf.resolve()):
            raise ModelError(f"{name} is not a file inside {repo}; correct it in config.toml.")
        if not (shelf / name).exists():
            self._hub().download(repo, name, shelf / name, on_progress)
            _record_checksum(shelf, name)

    @contextmanager
    def _locked(self, shelf: Path, on_progress: OnProgress) -> Iterator[Path]:
        """Homes share the library, so two processes may want the same model at once."""
        self.folder.mkdir(parents=True, exist_ok=True)
        on_progress(Progress(f"Getting {shelf.name.replace('--', '/')}"))
        with FileLock(self.folder / f".{shelf.name}.lock"):
            yield shelf

    def _hub(self) -> "Hub":
        from brain.models.hub import Hub

        return Hub(self._hub_endpoint)

    def _local(self, model: str) -> Path | None:
        path = self._base / Path(model).expanduser()
        is_repo = _REPO.fullmatch(model) and not model.lower().endswith(".gguf") and not path.exists()
        return None if is_repo else path

    def _shelf(self, repo: str) -> Path:
        return self.folder / repo.replace("/", "--")

    def _converted(self, checkpoint: Path) -> Path:
        weights = sorted((str(p), p.stat().st_mtime_ns) for p in checkpoint.glob("*.safetensors"))
        return self.folder / f"local--{checkpoint.name}-{hashlib.sha256(repr(weights).encode()).hexdigest()[:8]}"

    @staticmethod
    def _find_gguf(name: str, shelf: Path, file: str | None = None) -> Installed | None:
        file = file or _choose_gguf(name, [str(path.relative_to(shelf)) for path in sorted(shelf.rglob("*.gguf"))])
        return Installed(name, shelf / file) if file and (shelf / file).is_file() else None


def _file_of(config: ModelConfig) -> str | None:
    return config.file or (DEFAULT_MODEL_FILE if config.model == DEFAULT_MODEL else None)


def _is_encoder_checkpoint(folder: Path, config: EncoderConfig) -> bool:
    wants_converting = config.file == DEFAULT_ENCODER_FILE and not (folder / config.file).is_file()
    return wants_converting and (folder / _ENCODER_WEIGHTS).is_file() and (folder / TOKENIZER).is_file()


def _convert_encoder(config: EncoderConfig, checkpoint: Path, shelf: Path, on_progress: OnProgress) -> None:
    from brain.models.convert_encoder import convert

    convert(
        checkpoint,
        shelf / DEFAULT_ENCODER_FILE,
        Path(config.model).name,
        on_progress,
        reader=isinstance(config, ReaderConfig),
    )
    _record_checksum(shelf, DEFAULT_ENCODER_FILE)


def _choose_gguf(repo: str, names: list[str]) -> str | None:
    ggufs = [name for name in names if name.lower().endswith(".gguf")]
    preferred = [name for name in ggufs if name.lower().endswith("q4_k_m.gguf")] or ggufs
    if len(preferred) > 1:
        raise ModelError(f'{repo} holds several GGUF files; choose one, as in file = "{preferred[0]}".')
    return preferred[0] if preferred else None


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _checksums(shelf: Path) -> dict[str, str]:
    listing = shelf / "SHA256SUMS"
    lines = listing.read_text("utf-8").splitlines() if listing.exists() else []
    return {name: checksum for checksum, _, name in (line.partition("  ") for line in lines) if name}


def _record_checksum(shelf: Path, name: str) -> None:
    checksums = _checksums(shelf) | {name: _sha256(shelf / name)}
    write_atomically(shelf / "SHA256SUMS", "".join(f"{sum_}  {file}\n" for file, sum_ in checksums.items()), 0o644)
