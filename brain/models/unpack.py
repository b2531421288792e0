"""Installs a pack of models: all of it once all of it has been checked, or none. Everything here blocks."""

import fcntl
import hashlib
import json
import os
import shutil
import tarfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from pydantic import ValidationError

from brain.core.errors import ModelError
from brain.core.home import write_atomically
from brain.core.ports import OnProgress, Progress
from brain.core.unpacked import RECORD, PackedModel, Unpacked, unpacked_in
from brain.models.checksums import SUMS, as_listing, checksums
from brain.models.library import TOKENIZER
from brain.models.pack_format import CHUNK, FORMAT, MANIFEST, BadPack, Manifest, damaged, opened, shown

_STAGING = ".unpacking"

Members = dict[str, tarfile.TarInfo]


def unpack(path: Path, folder: Path, on_progress: OnProgress) -> Manifest:
    try:
        with opened(path) as (archive, members):
            manifest = _manifest_of(path, archive, members)
            with _staging(folder) as staging:
                _extract(path, archive, members, manifest, staging / "new", on_progress)
                _install(_with_records(manifest, staging / "new", folder), staging, folder)
    except tarfile.TarError:
        raise damaged(path, "it changed while it was read") from None
    except OSError as error:
        raise ModelError(
            f"Could not unpack {path} into {folder} ({error.strerror}), so nothing was installed; "
            "check their permissions and the disk."
        ) from error
    return manifest


def _manifest_of(path: Path, archive: tarfile.TarFile, members: Members) -> Manifest:
    if not {MANIFEST, SUMS} <= members.keys():
        raise BadPack(path, f"has no {MANIFEST} with its {SUMS}, and is not a pack of models")
    written, sums = (b"".join(_chunks(archive, members[name])) for name in (MANIFEST, SUMS))
    if not sums.endswith(as_listing({MANIFEST: (own := hashlib.sha256(written).hexdigest())}).encode()):
        raise damaged(path, f"{MANIFEST} does not match its checksum")
    try:
        if json.loads(written)["format"] > FORMAT:
            raise BadPack(path, "was made by a newer Brain", "upgrade this one")
        manifest = Manifest.model_validate_json(written)
    except (ValidationError, ValueError, TypeError, KeyError, RecursionError):
        raise BadPack(path, f"has a {MANIFEST} that cannot be read") from None
    if sums != as_listing({name: file.sha256 for name, file in manifest.files.items()} | {MANIFEST: own}).encode():
        raise damaged(path, f"its {SUMS} and {MANIFEST} disagree")
    held = {name: member.size for name, member in members.items() if name not in (MANIFEST, SUMS)}
    if odd := held.items() ^ {name: file.bytes for name, file in manifest.files.items()}.items():
        raise damaged(path, f"{shown(min(odd)[0])} is not as its manifest lists it")
    if not manifest.models or not all(_is_among(model, held) for model in manifest.models):
        raise BadPack(path, "lacks the files of a model that it lists, or lists none")
    return manifest


def _is_among(model: PackedModel, files: dict[str, int]) -> bool:
    if "/" in model.path:  # a GGUF
        return model.path in files and model.role not in ("encoder", "reader")
    return {f"{model.path}/{model.file}", f"{model.path}/{TOKENIZER}"} <= files.keys()


def _chunks(archive: tarfile.TarFile, member: tarfile.TarInfo) -> Iterator[bytes]:
    file = archive.extractfile(member)
    while file and (chunk := file.read(CHUNK)):
        yield chunk


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    """On the models' own disk, so that installing is renaming. One unpack at a time has it."""
    made, staging = [each for each in (folder, *folder.parents) if not each.exists()], folder / _STAGING
    with ExitStack() as stack:
        for each in reversed(made):
            each.mkdir(exist_ok=True)
            stack.callback(_remove_if_empty, each)
        stack.callback(os.close, lock := os.open(folder, os.O_RDONLY))
        fcntl.flock(lock, fcntl.LOCK_EX)
        shutil.rmtree(staging, ignore_errors=True)  # of one that was killed
        stack.callback(shutil.rmtree, staging, ignore_errors=True)
        staging.mkdir()
        yield staging


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _extract(
    path: Path, archive: tarfile.TarFile, members: Members, manifest: Manifest, into: Path, on_progress: OnProgress
) -> None:
    done, total = 0, sum(file.bytes for file in manifest.files.values())
    if total + CHUNK > (free := shutil.disk_usage(into.parent).free):
        where = f"needs {total / 1e6:,.0f} MB where {free / 1e6:,.0f} MB are free"
        raise BadPack(path, where, "free some, or set BRAIN_MODELS to a folder on another disk")
    for name, listed in manifest.files.items():
        digest = hashlib.sha256()
        (into / name).parent.mkdir(parents=True, exist_ok=True)
        with (into / name).open("xb") as file:
            for chunk in _chunks(archive, members[name]):
                digest.update(chunk)
                done += file.write(chunk)
                on_progress(Progress("Checking the pack", done, total, "bytes"))
            file.flush()
            os.fsync(file.fileno())
        if digest.hexdigest() != listed.sha256:
            raise damaged(path, f"{shown(name)} does not match its checksum")


def _with_records(manifest: Manifest, staged: Path, folder: Path) -> list[str]:
    """Adds what this box keeps about its models, and names all that is to be installed, in order."""
    shelves: dict[str, dict[str, str]] = {}
    for name, file in manifest.files.items():
        shelf, _, within = name.partition("/")
        if within:
            shelves.setdefault(shelf, checksums(folder / shelf))[within] = file.sha256
    for shelf, sums in shelves.items():
        write_atomically(staged / shelf / SUMS, as_listing(sums), 0o644)
    renewed, earlier = {(model.model, model.file) for model in manifest.models}, []
    with suppress(ModelError):  # a record that cannot be read is what this mends
        earlier = [each for each in unpacked_in(folder) if (each.model, each.file) not in renewed]
    record = Unpacked(models=(*manifest.models, *(each.model_copy(update={"role": ""}) for each in earlier)))
    write_atomically(staged / RECORD, record.model_dump_json(indent=1), 0o644)
    return [*manifest.files, *(f"{shelf}/{SUMS}" for shelf in shelves), RECORD]


def _install(names: list[str], staging: Path, folder: Path) -> None:
    """A folder that is new here moves in whole. Any fault, or Ctrl-C, puts back what was there."""
    with ExitStack() as undo:
        for number, name in enumerate(names):
            if not (staging / "new" / name).exists():
                continue  # it came with its folder
            outermost_new = next((each for each in reversed(Path(name).parents) if not (folder / each).exists()), name)
            source, target = staging / "new" / outermost_new, folder / outermost_new
            if target.is_file():
                undo.callback(os.replace, _kept(target, staging / f"old-{number}"), target)
                source.replace(target)
            else:
                source.replace(target)
                undo.callback(os.replace, target, source)
        undo.pop_all()


def _kept(file: Path, aside: Path) -> Path:
    """By a second link if the disk has those, so that the file is never absent."""
    try:
        os.link(file, aside, follow_symlinks=False)
    except OSError:
        file.replace(aside)
    return aside
