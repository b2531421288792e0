"""Reads skills: folders with a SKILL.md. One that cannot be read is named, and spoils no other."""

import asyncio
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from brain.core.text import clean, decode, one_line, shorten
from brain.tools.action import ToolError

MAX_SKILLS = 500
MAX_FILE_BYTES = 100_000

_FILE = "skill.md"
_FRESH_SECONDS = 2.0
_MAX_FRONT_CHARS, _DESCRIPTION_CHARS = 4000, 1024
_FRONT = re.compile(r"\A\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    body: str
    folder: Path

    @property
    def spaced_name(self) -> str:
        return re.sub("[-_]", " ", self.name)

    def file(self, name: str) -> str:
        try:
            path = (self.folder / name).resolve()
            inside = path.relative_to(self.folder.resolve())
            if any(part.startswith(".") for part in inside.parts):
                raise ValueError(name)
            return _text_of(path)
        except (OSError, ValueError) as error:
            raise ToolError(f"That skill has no such text file of up to {MAX_FILE_BYTES:,} bytes.") from error


class Shelf:
    def __init__(self, folders: Sequence[Path]) -> None:
        self.skills: Sequence[Skill] = ()
        self.faults: list[str] = []
        self._folders = folders
        self._known: dict[tuple[Path, int, int], Skill] = {}
        self._fresh_until = 0.0

    async def current(self) -> Sequence[Skill]:
        """A change on disk counts with no restart."""
        if time.monotonic() >= self._fresh_until:
            self.skills, self.faults = await asyncio.to_thread(self._scan)
            self._fresh_until = time.monotonic() + _FRESH_SECONDS
        return self.skills

    def _scan(self) -> tuple[list[Skill], list[str]]:
        skills: dict[str, Skill] = {}
        known, faults = {}, []
        paths = sorted(path for folder in self._folders for path in folder.glob("*/*") if path.name.lower() == _FILE)
        if paths[MAX_SKILLS:]:
            faults.append(f"There are over {MAX_SKILLS} skills, and the rest are left out.")
        for path in paths[:MAX_SKILLS]:
            try:
                key = (path, path.stat().st_mtime_ns, path.stat().st_size)
                known[key] = skill = self._known.get(key) or _skill(path)
                if skills.setdefault(skill.name.casefold(), skill) is not skill:
                    raise ValueError(f"another is called {skill.name} too")
            except (OSError, ValueError) as error:
                cause = error.strerror if isinstance(error, OSError) else error
                faults.append(clean(f"The skill in {path.parent.name} is left out: {cause}."))
        self._known = known
        return list(skills.values()), faults


def _text_of(path: Path) -> str:
    if not path.is_file() or path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"{path.name} should be a file of at most {MAX_FILE_BYTES:,} bytes")
    return clean(decode(path.read_bytes()))


def _skill(path: Path) -> Skill:
    """With no front matter, its folder names it and its first lines describe it."""
    text = _text_of(path)
    front = _FRONT.match(text)
    fields, body = (_fields(front[1]), text[front.end() :].strip()) if front else ({}, text.strip())
    if not body:
        raise ValueError(f"{path.name} has no instructions")
    description = fields.get("description") or body.replace("#", "")[:300]
    name = shorten(one_line(fields.get("name") or path.parent.name), 64)
    return Skill(name, shorten(one_line(description), _DESCRIPTION_CHARS), body, path.parent)


def _fields(front: str) -> dict[str, str]:
    if len(front) > _MAX_FRONT_CHARS:
        raise ValueError(f"its front matter is over {_MAX_FRONT_CHARS:,} characters")
    import yaml

    try:
        parsed = yaml.load(front, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):  # most often a colon in a description that has no quotes
        parsed = dict(re.findall(r"^(\w+):[ \t]*(.+)$", front, re.MULTILINE))
    pairs = parsed.items() if isinstance(parsed, dict) else ()
    return {key.lower(): value for key, value in pairs if isinstance(value, str)}
