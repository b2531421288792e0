"""Writes documents into a folder, as Markdown files. It overwrites and deletes only what it wrote itself."""

import asyncio
import hashlib
import json
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from brain.core.audience import OPERATOR
from brain.core.home import write_atomically
from brain.core.text import literal, plural
from brain.core.values import Room
from brain.memory.scopes import ORGANISATION, scope_of
from brain.store.pages import Page
from brain.tools.action import Arguments, Result, ToolError, Workbench
from brain.tools.documents.finding import scope_name
from brain.tools.workplace import Workplace

MANIFEST = ".brain-export.json"
PRIVATE = "private"

_NAME_BYTES = 180
_UNSAFE = re.compile(r'[\\/:*?"<>|]')
_RESERVED = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)", re.IGNORECASE)
_NAMED = 10


@dataclass(frozen=True)
class _File:
    channel: str
    text: str


async def export(place: Workplace, bench: Workbench, arguments: Arguments) -> Result:
    store, folder = place.store, Path(arguments["folder"]).expanduser()
    if not folder.is_absolute() or "\0" in arguments["folder"]:
        raise ToolError("give the folder's whole path.")
    channel = await place.scope_for(bench, arguments["scope"]) if arguments.get("scope") else None
    pages = sorted(await store.pages.listed(OPERATOR), key=lambda page: page.id)
    paths = paths_of(pages, {page.channel: await store.directory.room(page.channel) for page in pages})
    texts = {page: await store.pages.text(page) for page in pages if channel in (None, page.channel)}
    files = {paths[page]: _File(page.channel, text) for page, text in texts.items() if text is not None}
    watched = [store.db.path.parent / Path(each.path).expanduser() for each in place.config.documents.folders]
    try:
        await asyncio.to_thread(_check_unwatched, folder, files, watched)
        for room, count in Counter(file.channel for file in files.values()).items():
            await place.audit(bench.caller, f"exported {plural(count, 'document')}", room)
        done = await asyncio.to_thread(_write, folder, files, channel, overwrite=arguments.get("overwrite", False))
    except OSError as error:
        raise ToolError(
            f"could not write in {folder} ({error.strerror}); check its permissions and the disk."
        ) from None
    told = (
        f"In {literal(str(folder))}: " + ", ".join(f"{len(done[how]):,} {how}" for how in done if how != "kept") + "."
    )
    if kept := done["kept"]:
        told += f" Left alone, as Brain did not write them so: {literal(', '.join(kept[:_NAMED]))}"
        told += f"{' and more' if kept[_NAMED:] else ''}. Move them away, or export with --overwrite."
    return Result(told, data={"folder": str(folder), **done})


def paths_of(pages: list[Page], rooms: dict[str, Room]) -> dict[Page, str]:
    """Distinct on a disk that ignores letter case. The earlier of two keeps the plain name."""
    taken: set[str] = set()

    def free(parent: str, name: str, suffix: str = "") -> str:
        number, path = 1, f"{parent}/{_safe(name)}{suffix}"
        while (key := unicodedata.normalize("NFKD", path.casefold())) in taken:
            number += 1
            path = f"{parent}/{_safe(name)} ({number}){suffix}"
        taken.add(key)
        return path

    folders = {ORGANISATION.id: "organisation"}
    for room in (room for room in rooms.values() if room.id not in folders):
        name = scope_name(room).removeprefix("#")
        name = f"{name} {room.id}" if name in ("DM", "group DM") else name
        folders[room.id] = free("public" if scope_of(room) == "organisation" else PRIVATE, name)
    return {page: free(folders[page.channel], page.title, ".md") for page in pages}


def _safe(name: str) -> str:
    name = "".join(filter(str.isprintable, _UNSAFE.sub("-", unicodedata.normalize("NFC", name))))
    name = name.encode()[:_NAME_BYTES].decode(errors="ignore").lstrip(". -~").rstrip(". ") or "untitled"
    return f"_{name}" if _RESERVED.match(name) else name


def _check_unwatched(folder: Path, paths: Iterable[str], watched: list[Path]) -> None:
    """There the files would be read under the folder's scope, and recalled after their documents had changed."""
    places = {Path(os.path.realpath(path)) for path in (folder, *((folder / path).parent for path in paths))}
    for each in watched:
        if any(place.is_relative_to(os.path.realpath(each)) for place in places):
            raise ToolError(f"Brain watches {each}, and would read the files under its scope; export somewhere else.")


def _write(folder: Path, files: dict[str, _File], channel: str | None, *, overwrite: bool) -> dict[str, list[str]]:
    done: dict[str, list[str]] = {"written": [], "unchanged": [], "removed": [], "kept": []}
    folder.mkdir(parents=True, exist_ok=True)
    ours = _manifest(folder)
    try:
        for name, (room, digest) in list(ours.items()):
            if name not in files and channel in (None, room):
                if (found := _digest_at(folder, name)) == digest:
                    (folder / name).unlink()
                    done["removed"].append(name)
                    with suppress(OSError):
                        (folder / name).parent.rmdir()
                if found in (digest, None):
                    del ours[name]
                else:
                    done["kept"].append(name)
        for name, file in files.items():
            found, digest = _digest_at(folder, name), hashlib.sha256(file.text.encode()).hexdigest()
            if found == "" or not (overwrite or found in (None, digest, *ours.get(name, ())[1:])):
                done["kept"].append(name)
                continue
            _put(folder, name, None if found == digest else file.text)
            ours[name] = [file.channel, digest]
            done["unchanged" if found == digest else "written"].append(name)
    finally:
        write_atomically(folder / MANIFEST, json.dumps(ours, indent=1))
    return done


def _put(folder: Path, name: str, text: str | None) -> None:
    path, is_private = folder / name, name.startswith(f"{PRIVATE}/")
    for parent in reversed(PurePosixPath(name).parents[:-1]):
        (folder / parent).mkdir(0o700 if is_private else 0o777, exist_ok=True)
        if is_private:
            (folder / parent).chmod(0o700)
    if text is not None:
        write_atomically(path, text, 0o600 if is_private else 0o644)
    elif is_private:
        path.chmod(0o600)


def _digest_at(folder: Path, name: str) -> str | None:
    """None where there is nothing; empty for what is no plain file, or lies behind a link."""
    path = folder / name
    if any((folder / part).is_symlink() for part in (PurePosixPath(name), *PurePosixPath(name).parents[:-1])):
        return ""
    if not path.is_file():
        return "" if path.exists() else None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _manifest(folder: Path) -> dict[str, list[str]]:
    """By path: its room, and the digest of what was written. If it is damaged, every file is someone else's."""
    with suppress(FileNotFoundError, ValueError, TypeError, AttributeError):
        listed = {name: [room, digest] for name, (room, digest) in json.loads((folder / MANIFEST).read_bytes()).items()}
        return {
            name: entry
            for name, entry in listed.items()
            if re.fullmatch(r"(?:[^./\0][^/\0]*/){1,2}[^./\0][^/\0]*", name)
        }
    return {}
