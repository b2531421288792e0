"""Writes the models in use into one file, to be carried across an air gap. Everything here blocks."""

import fcntl
import hashlib
import logging
import os
import re
import shutil
import tarfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from brain import __version__
from brain.core.config import EncoderConfig, ModelConfig, ReaderConfig
from brain.core.errors import ModelError
from brain.core.ports import OnProgress, Progress
from brain.core.unpacked import PackedModel
from brain.models import licences
from brain.models.checksums import SUMS, as_listing, checksums
from brain.models.library import FALLBACK_RECORD, TOKENIZER, Installed, Library
from brain.models.pack_format import CHUNK, FORMAT, MANIFEST, Manifest, PackedFile, shown, stays_inside

log = logging.getLogger(__name__)

Wanted = tuple[str, ModelConfig | EncoderConfig]  # with its role
Contents = dict[str, Path | bytes]  # by name in the pack

_PART = re.compile(r"-\d{5}(-of-\d{5}\.gguf)$")


@dataclass(frozen=True)
class LeftOut:
    role: str
    model: str
    why: str


class Packer:
    def __init__(self, library: Library, base: Path, on_progress: OnProgress) -> None:
        self.left_out: list[LeftOut] = []
        self._library, self._base, self._on_progress = library, base, on_progress
        self._contents: Contents = {}
        self._licences: dict[str, licences.Licence] = {}  # by folder in the pack
        self._expected: dict[str, str] = {}  # the checksums recorded when the files were pulled

    def pack(self, wanted: Sequence[Wanted], target: Path) -> Manifest:
        """`target` appears only once it is whole."""
        _check_target(target)
        partial = target.with_name(f".{target.name}.partial")
        try:
            with partial.open("ab") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                try:
                    models = [model for role, config in wanted if (model := self._gather(role, config))]
                    manifest = self._write(models, partial)
                    partial.replace(target)
                finally:
                    partial.unlink(missing_ok=True)
        except BlockingIOError:
            raise ModelError(f"Another `brain models pack` is writing {target}; wait for it to end.") from None
        except OSError as error:
            cause = f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}"
            raise ModelError(f"Could not pack into {target} ({cause}); mend that, and pack again.") from error
        return manifest

    def _gather(self, role: str, config: ModelConfig | EncoderConfig) -> PackedModel | None:
        if isinstance(config, ModelConfig):
            installed = self._library.model(config, self._on_progress)
            folder, files = installed.path.parent, _parts_of(installed.path)
        else:
            try:
                installed = self._library.encoder(config, self._on_progress)
            except ModelError as error:
                if not isinstance(config, ReaderConfig):
                    raise
                self.left_out.append(LeftOut(role, config.model, f"Brain works without it. {error}"))
                return None
            folder, graph = installed.path, installed.path / config.file
            weights = (graph.with_name(graph.name + ending) for ending in ("_data", ".data"))
            files = [graph, folder / TOKENIZER, *filter(Path.is_file, weights)]
        is_own = self._library.is_path(config.model)
        root = self._library.shelf_of(installed) or folder
        shelf = root.name if root.parent == self._library.folder and "--" in root.name else _shelf_for(config.model)
        recorded = checksums(root)
        for file in files:
            within = file.relative_to(root).as_posix()
            if not stays_inside(name := f"{shelf}/{within}"):
                raise ModelError(f"{shown(str(file))} cannot be packed under that name; rename it.")
            self._contents[name] = file
            self._expected |= {name: recorded[within]} if within in recorded else {}
        if shelf not in self._licences:
            self._licences[shelf] = self._licence_of(config, installed, root, files[0], is_own=is_own)
        licence = self._licences[shelf]
        self._contents[f"{shelf}/{licences.READABLE}"] = licence.readable(installed.name).encode()
        self._contents[f"{shelf}/{licences.RECORD}"] = licence.model_dump_json(indent=1).encode()
        if installed.note and (record := self._library.folder / FALLBACK_RECORD).is_file():
            self._contents[FALLBACK_RECORD] = record
        path = Path(shelf, installed.path.relative_to(root)).as_posix()
        return PackedModel(
            role=role, model=config.model, file=config.file, name=installed.name, path=path, licence=licence.name
        )

    def _licence_of(
        self, config: ModelConfig | EncoderConfig, installed: Installed, root: Path, weights: Path, *, is_own: bool
    ) -> licences.Licence:
        known = licences.recorded(root) if root.parent == self._library.folder or installed.path.is_dir() else None
        known = known or (None if is_own else self._library.licence_from_hub(installed.name))
        if known and known.name:
            return known
        source = self._base / Path(config.model).expanduser()  # a checkpoint's terms stay in its own folder
        found = licences.found_on_disk(installed.name, source if is_own and source.is_dir() else root, weights)
        if not found.name and not found.texts:
            log.warning("The licence of %s is not known; put its LICENSE file beside it to pack that.", installed.name)
        return known.model_copy(update={"name": found.name}) if known and known.texts else found

    def _write(self, models: list[PackedModel], partial: Path) -> Manifest:
        total = sum(len(each) if isinstance(each, bytes) else each.stat().st_size for each in self._contents.values())
        if total + CHUNK > shutil.disk_usage(partial.parent).free:
            raise ModelError(f"The pack needs {total / 1e6:,.0f} MB in {partial.parent}; free some, or pack elsewhere.")
        files: dict[str, PackedFile] = {}
        with partial.open("wb") as output:

            def report() -> None:
                self._on_progress(Progress("Packing", min(output.tell(), total), total, "bytes"))

            with tarfile.TarFile(fileobj=output, mode="w", format=tarfile.GNU_FORMAT, copybufsize=CHUNK) as archive:
                for name, content in self._contents.items():
                    files[name] = _add(archive, name, content, report)
                    if self._expected.get(name, files[name].sha256) != files[name].sha256:
                        raise ModelError(f"{content!s} no longer matches its checksum; run `brain models pull` first.")
                manifest = Manifest(format=FORMAT, brain=__version__, models=tuple(models), files=files)
                listed = files | {
                    MANIFEST: _add(archive, MANIFEST, manifest.model_dump_json(indent=1).encode(), report)
                }
                _add(archive, SUMS, as_listing({name: file.sha256 for name, file in listed.items()}).encode(), report)
            output.flush()
            os.fsync(output.fileno())
        return manifest


def _check_target(target: Path) -> None:
    if target.is_dir() or not target.parent.is_dir():
        raise ModelError(f"{target} is no place for a file; name one in a folder that exists, as in models.tar.")
    if not target.exists() or (target.is_file() and not target.stat().st_size):
        return
    with suppress(OSError), target.open("rb") if target.is_file() else BytesIO() as file:
        if re.match(rb"\w[\w.-]*--[\w.-]+/", file.read(100)):  # how a pack starts, even one that was cut short
            return
    raise ModelError(f"{target} exists and is not a pack of models; name another file, or remove it.")


def _parts_of(gguf: Path) -> list[Path]:
    """llama.cpp is given the first part of a split model, and finds the rest beside it."""
    if not _PART.search(gguf.name):
        return [gguf]
    return sorted(path for path in gguf.parent.iterdir() if _PART.sub(r"\1", path.name) == _PART.sub(r"\1", gguf.name))


def _shelf_for(path: str) -> str:
    name = re.sub(r"[^\w.-]+", "-", Path(path).stem, flags=re.ASCII)[:40]
    return f"local--{name}-{hashlib.sha256(path.encode()).hexdigest()[:8]}"


def _add(archive: tarfile.TarFile, name: str, content: Path | bytes, report: Callable[[], None]) -> PackedFile:
    """With no time and no owner, so that the same models make the same pack."""
    member = tarfile.TarInfo(name)
    with BytesIO(content) if isinstance(content, bytes) else content.open("rb") as file:
        member.size = file.seek(0, os.SEEK_END)
        file.seek(0)
        archive.addfile(member, reading := _Hashing(file, report))
    return PackedFile(bytes=member.size, sha256=reading.digest.hexdigest())


class _Hashing:
    def __init__(self, file: BinaryIO, report: Callable[[], None]) -> None:
        self.digest = hashlib.sha256()
        self._file, self._report = file, report

    def read(self, size: int = -1, /) -> bytes:
        self.digest.update(chunk := self._file.read(size))
        self._report()
        return chunk
