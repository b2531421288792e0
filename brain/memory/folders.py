"""Keeps the store in step with the watched folders."""

import asyncio
import os
import stat
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from brain.core.clock import Clock
from brain.core.config import OPERATOR_SCOPE, DocumentsConfig
from brain.core.text import plural, too_large
from brain.memory.reading.passages import OTHER_KIND, Unreadable, is_readable_kind, read_passages
from brain.memory.scopes import Scopes, UnknownScope
from brain.store.documents import Document
from brain.store.journal import Kind
from brain.store.store import Store

MAX_FILES = 20_000
MAX_DEPTH = 20


@dataclass(frozen=True)
class Found:
    version: str
    written_at: float = 0
    cause: str = ""  # why it will not be read


class Folders:
    def __init__(self, store: Store, config: DocumentsConfig, home: Path, clock: Clock) -> None:
        self.faults: list[str] = []
        self._store = store
        self._documents = store.documents
        self._config = config
        self._clock = clock
        self._scopes = {Path(os.path.realpath(home / Path(f.path).expanduser())): f.scope for f in config.folders}
        self._scanning = asyncio.Lock()

    async def apply_scopes(self) -> dict[Path, str]:
        """Drops what is held under a scope that it no longer has. Returns each folder's room."""
        rooms, faults, scopes = {}, [], Scopes(self._store)
        for folder, scope in self._scopes.items():
            try:
                rooms[folder] = await scopes.room_for(scope)
            except UnknownScope as unknown:
                rooms[folder] = await scopes.room_for(OPERATOR_SCOPE)
                faults.append(f"Only the operator can search {_shown(folder)}, as {unknown}.")
        self.faults = faults
        for document in await self._documents.in_folders():
            within = next((f for f in Path(document.origin, document.locator).parents if f in rooms), None)
            if within is None or (str(within), rooms[within]) != (document.origin, document.channel):
                await self._documents.remove(document)
        return rooms

    async def scan(self) -> None:
        async with self._scanning:
            rooms = await self.apply_scopes()
            known = await self._documents.in_folders()
            for folder, channel in rooms.items():
                await self._follow(folder, channel, {d.locator: d for d in known if d.origin == str(folder)})

    async def _follow(self, folder: Path, channel: str, known: dict[str, Document]) -> None:
        found = await asyncio.to_thread(survey, folder, self._scopes.keys(), self._config.max_bytes)
        gone = known.keys() - found.keys()
        for locator in gone:
            await self._documents.remove(known[locator])
        changed = [name for name, file in found.items() if name not in known or known[name].version != file.version]
        for locator in changed:
            name = _shown(folder) if locator == "." else locator
            document = await self._documents.register(str(folder), locator, name, channel)
            await self._read(document, folder / locator, found[locator])
        if gone or changed:
            did = f"{plural(len(changed), 'file')} new or changed, {len(gone):,} removed"
            await self._store.journal.record(Kind.SYSTEM, f"In {_shown(folder)}: {did}.")
            self._store.keeping.changed.ring()

    async def _read(self, document: Document, path: Path, file: Found) -> None:
        passages, cause = [], file.cause
        try:
            if not cause:
                data = await asyncio.to_thread(_contents, path, self._config.max_bytes)
                passages = await passages_of(path.name, data)
        except Unreadable as unreadable:
            cause = str(unreadable)
            if isinstance(unreadable.__cause__, OSError):  # no fault of the file's, so the next scan tries again
                file = _refused(cause)
        except OSError as error:
            cause = _unopened(error)
        at = min(file.written_at, self._clock.now())
        await self._documents.save(document, passages, version=file.version, at=at, cause=cause)


async def passages_of(name: str, data: bytes) -> list[tuple[str, str]]:
    """Each with its place. The heading above the nearest says what a section called "Owner" is about."""
    return [
        (
            p.place
            if p.place.startswith("page ")
            else " › ".join(dict.fromkeys(filter(None, [*p.outer[-1:], p.place]))),
            p.text,
        )
        for p in await read_passages(name, data)
    ]


def survey(folder: Path, watched: Collection[Path], max_bytes: int) -> dict[str, Found]:
    """By path within the folder. A watched folder inside it keeps its own scope, and so is left out."""
    found: dict[str, Found] = {}
    waiting = [folder]
    while waiting:
        current = waiting.pop()
        try:
            with os.scandir(current) as entries:
                paths = sorted(Path(entry.path) for entry in entries if not entry.name.startswith((".", "~$")))
        except OSError as error:
            found[_shown(current.relative_to(folder))] = _refused(_unopened(error))
            continue
        for path in paths:
            if len(found) >= MAX_FILES:
                return found | {".": _refused(f"it has over {MAX_FILES:,} files, and the rest were not read")}
            if (file := _look_at(path, folder, max_bytes)) is not None:
                found[_shown(path.relative_to(folder))] = file
            elif path not in watched:
                waiting.append(path)
    return found


def _look_at(path: Path, folder: Path, max_bytes: int) -> Found | None:
    """None for a folder to go into."""
    try:
        info = path.lstat()
    except OSError as error:
        return _refused(_unopened(error))
    if _shown(path) != str(path):
        return _refused("its name is not valid UTF-8")
    if stat.S_ISLNK(info.st_mode):
        return _refused("it is a link, and could lead out of the folder's scope")
    if stat.S_ISDIR(info.st_mode):
        too_deep = len(path.relative_to(folder).parts) > MAX_DEPTH
        return _refused(f"it is over {MAX_DEPTH} folders deep") if too_deep else None
    if not stat.S_ISREG(info.st_mode) or not is_readable_kind(path.name):
        return _refused(OTHER_KIND)
    if info.st_size > max_bytes:
        return _refused(too_large(max_bytes))
    # The change time moves with permissions too, and with a copy that keeps the old file's date.
    return Found(f"{info.st_mtime_ns} {info.st_ctime_ns} {info.st_size}", info.st_mtime)


def _contents(path: Path, max_bytes: int) -> bytes:
    """It may have grown, or become a link or a pipe, since it was looked at."""
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        data = file.read(max_bytes + 1) or b""
    if len(data) > max_bytes:
        raise Unreadable(too_large(max_bytes))
    return data


def _refused(cause: str) -> Found:
    return Found(cause, cause=cause)


def _unopened(error: OSError) -> str:
    return f"it cannot be opened ({error.strerror})"


def _shown(path: Path) -> str:
    return os.fsencode(path).decode(errors="replace")
