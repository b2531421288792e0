"""The model files on this box: finds them, and pulls those that are missing."""

import hashlib
import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from brain.core.config import (
    DEFAULT_ENCODER,
    DEFAULT_ENCODER_FILE,
    DEFAULT_MODEL,
    DEFAULT_READER,
    FALLBACK_MODEL,
    EncoderConfig,
    ModelConfig,
    ReaderConfig,
)
from brain.core.errors import ModelError, ModelMissing
from brain.core.home import write_atomically
from brain.core.ports import OnProgress, Progress
from brain.core.unpacked import pull_is_asked_for, unpacked_in
from brain.models import licences
from brain.models.checksums import checksums, record_checksum, sha256
from brain.models.model_files import ENCODER_WEIGHTS, choose_gguf, file_of, is_encoder_checkpoint, make_onnx
from brain.models.model_files import TOKENIZER as TOKENIZER

if TYPE_CHECKING:
    from brain.models.hub import Hub

FALLBACK_RECORD = "fallback.json"
_CHECKPOINT_FILES = ("config.json", TOKENIZER, "tokenizer_config.json", "chat_template.jinja")
_ENCODER_SETTINGS = ("config.json", "modules.json", "1_Pooling/config.json")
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
        self._pull_is_asked_for = pull_is_asked_for.get()
        self._hub_is_silent = False

    def find_model(self, config: ModelConfig) -> Installed | None:
        if unpacked := self._find_unpacked(config):
            return unpacked if unpacked.path.is_file() else None
        path = self._local(config.model)
        if path and not path.is_dir():
            return Installed(path.name, path) if path.is_file() else None
        if path:
            return self._find_gguf(path.name, path, config.file) or self._find_gguf(path.name, self._converted(path))
        found = self._find_gguf(config.model, self._shelf(config.model), file_of(config))
        return found or (self._find_fallback() if config.model == DEFAULT_MODEL else None)

    def find_encoder(self, config: EncoderConfig) -> Installed | None:
        folder = self._encoder_folder(config)
        complete = (folder / config.file).is_file() and (folder / TOKENIZER).is_file()
        return Installed(config.model, folder) if complete else None

    def check_available(self, config: ModelConfig | EncoderConfig) -> None:
        """Raises at once if the model is neither here nor to be had."""
        if self.find_model(config) if isinstance(config, ModelConfig) else self.find_encoder(config):
            return
        if path := self._local(config.model):
            if isinstance(config, ModelConfig) and any(path.glob("*.safetensors")):
                return
            if isinstance(config, EncoderConfig) and is_encoder_checkpoint(path, config):
                return
            lacking = f" ({self._lacking(config)} is missing)" if path.is_dir() else ""
            raise ModelMissing(f"There is no model at {path}{lacking}; correct the path in config.toml.")
        absent = f"The model {config.model} is not in {self._shelf(config.model)} ({self._lacking(config)} is missing)"
        if self._offline:
            raise ModelMissing(
                f"{absent}, and offline = true forbids pulling it; "
                "copy it there, or bring it with `brain models pack` and `unpack`."
            )
        if self._comes_by_pack(config.model) and not self._pull_is_asked_for:
            raise ModelMissing(
                f"{absent}, and this box gets its models from packs; "
                "unpack one that holds it, or run `brain models pull`."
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
            return self._pull_model(config.model, file_of(config), on_progress)
        except HubRefused:
            if config.model != DEFAULT_MODEL:
                raise
        self._pull_model(FALLBACK_MODEL, None, lambda step: on_progress(replace(step, fallback=FALLBACK_MODEL)))
        record = {"refused": DEFAULT_MODEL, "using": FALLBACK_MODEL}
        write_atomically(self.folder / FALLBACK_RECORD, json.dumps(record), 0o644)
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
                self._keep_licence(config.model, shelf)
            elif not self.find_encoder(config):
                shelf.mkdir(exist_ok=True)
                shutil.copyfile(path / TOKENIZER, shelf / TOKENIZER)
                record_checksum(shelf, TOKENIZER)
                make_onnx(config, path, shelf, on_progress)
        return Installed(config.model, shelf)

    def is_path(self, model: str) -> bool:
        return self._local(model) is not None

    def shelf_of(self, installed: Installed) -> Path | None:
        """Its folder in the library, if it has one."""
        return next((each for each in (installed.path, *installed.path.parents) if each.parent == self.folder), None)

    def licence_from_hub(self, repo: str) -> licences.Licence | None:
        """A hub that does not answer is not asked again."""
        if self._offline or self._hub_is_silent:
            return None
        from brain.models.hub import HubRefused

        try:
            return self._hub().licence(repo)
        except ModelError as error:
            self._hub_is_silent = not isinstance(error, HubRefused)
            return None

    def discard_damaged(self, installed: Installed, on_progress: OnProgress) -> list[str]:
        """Removes the pulled files that no longer match their recorded checksums, and names them."""
        shelf = self.shelf_of(installed) or installed.path.parent
        on_progress(Progress(f"Checking {installed.name}"))
        recorded = checksums(shelf) if shelf.parent == self.folder else {}
        damaged = [name for name, sum_ in recorded.items() if (shelf / name).exists() and sha256(shelf / name) != sum_]
        for name in damaged:
            (shelf / name).unlink()
        return damaged

    def _find_unpacked(self, config: ModelConfig | EncoderConfig) -> Installed | None:
        """Where a pack put it, which for a model given as a path serves if nothing is at that path."""
        path = self._local(config.model)
        for each in () if path and path.exists() else unpacked_in(self.folder):
            is_fallback = (each.model, each.name) == (DEFAULT_MODEL, FALLBACK_MODEL)
            is_same = (each.model, each.file) == (config.model, config.file) and not is_fallback
            if is_same and (self.folder / each.path).exists():
                return Installed(each.name, self.folder / each.path)
        return None

    def _comes_by_pack(self, model: str) -> bool:
        """A box that was given a pack is taken to have no hub, but for a model that its operator has named since."""
        packed = [each.model for each in unpacked_in(self.folder)]
        return bool(packed) and model in (DEFAULT_MODEL, DEFAULT_ENCODER, DEFAULT_READER, *packed)

    def _encoder_folder(self, config: EncoderConfig) -> Path:
        if unpacked := self._find_unpacked(config):
            return unpacked.path
        path = self._local(config.model)
        if path and is_encoder_checkpoint(path, config):
            return self._converted(path)
        return path or self._shelf(config.model)

    def _lacking(self, config: ModelConfig | EncoderConfig) -> str:
        if isinstance(config, ModelConfig):
            return file_of(config) or "a GGUF file"
        return TOKENIZER if (self._encoder_folder(config) / config.file).is_file() else config.file

    def _keep_licence(self, repo: str, shelf: Path) -> None:
        """Now, as there may be no hub when the model is packed."""
        if licence := self.licence_from_hub(repo):
            with suppress(OSError):
                licences.record(shelf, licence)

    def _find_fallback(self) -> Installed | None:
        # Offline, a fallback that was copied in without its record serves too: the default cannot be asked for.
        refused = (self.folder / FALLBACK_RECORD).is_file()
        serves = refused or self._offline or self._comes_by_pack(DEFAULT_MODEL)
        found = self._find_gguf(FALLBACK_MODEL, self._shelf(FALLBACK_MODEL)) if serves else None
        why = f"the hub refused {DEFAULT_MODEL}" if refused else f"{DEFAULT_MODEL} is not on this box"
        return found and Installed(found.name, found.path, f"fallback, as {why}; `brain models pull` tries again")

    def _pull_model(self, repo: str, file: str | None, on_progress: OnProgress) -> Installed:
        with self._locked(self._shelf(repo), on_progress) as shelf:
            if found := self._find_gguf(repo, shelf, file):
                return found
            names = [file] if file else self._hub().files(repo)
            if gguf := file or choose_gguf(repo, names):
                self._download(repo, gguf, shelf, on_progress)
                if repo == DEFAULT_MODEL:
                    (self.folder / FALLBACK_RECORD).unlink(missing_ok=True)
            found = Installed(repo, shelf / gguf) if gguf else self._pull_checkpoint(repo, names, shelf, on_progress)
            self._keep_licence(repo, shelf)
            return found

    def _pull_checkpoint(self, repo: str, names: list[str], shelf: Path, on_progress: OnProgress) -> Installed:
        from brain.models.convert import check_convertible

        weights = [name for name in names if re.fullmatch(r"model[\w-]*\.safetensors", name)]
        if not weights:
            raise ModelError(f"{repo} holds neither a GGUF nor safetensors weights; choose another model.")
        checkpoint = shelf / "checkpoint"
        self._download_lacking(repo, [name for name in _CHECKPOINT_FILES if name in names], checkpoint, on_progress)
        check_convertible(checkpoint)
        self._download_lacking(repo, weights, checkpoint, on_progress)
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
            if ENCODER_WEIGHTS not in names:
                raise
            self._pull_encoder_checkpoint(config, names, shelf, on_progress)

    def _pull_encoder_checkpoint(
        self, config: EncoderConfig, names: list[str], shelf: Path, on_progress: OnProgress
    ) -> None:
        from brain.models.convert_encoder import check_convertible

        checkpoint, settings = shelf / "checkpoint", [name for name in _ENCODER_SETTINGS if name in names]
        self._download_lacking(config.model, settings, checkpoint, on_progress)
        check_convertible(checkpoint, reader=isinstance(config, ReaderConfig))
        self._download_lacking(config.model, [ENCODER_WEIGHTS], checkpoint, on_progress)
        make_onnx(config, checkpoint, shelf, on_progress)
        shutil.rmtree(checkpoint)

    def _download_lacking(self, repo: str, names: list[str], folder: Path, on_progress: OnProgress) -> None:
        for name in names:
            if not (folder / name).exists():
                self._hub().download(repo, name, folder / name, on_progress)

    def _convert(self, name: str, checkpoint: Path, shelf: Path, on_progress: OnProgress) -> Installed:
        from brain.models.convert import convert

        path = convert(checkpoint, shelf, name.rpartition("/")[2], on_progress)
        record_checksum(shelf, path.name)
        return Installed(name, path)

    def _download(self, repo: str, name: str, shelf: Path, on_progress: OnProgress) -> None:
        if not (shelf / name).resolve().is_relative_to(shelf.resolve()):
            raise ModelError(f"{name} is not a file inside {repo}; correct it in config.toml.")
        if not (shelf / name).exists():
            self._hub().download(repo, name, shelf / name, on_progress)
            record_checksum(shelf, name)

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
        file = file or choose_gguf(name, [str(path.relative_to(shelf)) for path in sorted(shelf.rglob("*.gguf"))])
        return Installed(name, shelf / file) if file and (shelf / file).is_file() else None
