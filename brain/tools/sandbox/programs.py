"""What a sandbox must show of the box for one program to run, wherever that is installed."""

import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from brain.core.errors import BrainError
from brain.tools.sandbox.walls import SYSTEM

_INTERPRETER = re.compile(r"python[\d.]*|node(js)?|bun|deno|(ba|da|z)?sh|ruby|perl")
_OF_A_PREFIX = ("lib", "lib64", "libexec")
_MOST_LINKS = 40


@dataclass
class Needs:
    paths: set[Path] = field(default_factory=set)  # real ones
    links: dict[Path, Path] = field(default_factory=dict)  # on the way to them
    search: list[Path] = field(default_factory=list)  # for PATH
    _programs: set[Path] = field(default_factory=set)

    def add(self, path: Path) -> None:
        self.links |= dict(_links_on_the_way(path))
        self.paths.add(path.resolve())

    def add_program(self, program: Path) -> None:
        """With its installation, and its interpreter's."""
        if program in self._programs:
            return
        self._programs.add(program)
        self.add(program)
        for place in (program, program.resolve()):
            for folder in _installation(place):
                self.add(folder)
        if interpreter := _interpreter_of(program):
            self.search.append(interpreter.parent)
            self.add_program(interpreter)

    def add_command(self, command: Sequence[str]) -> list[str]:
        """Returns it with the whole paths of its program, and of the script that an interpreter is given."""
        if not (found := shutil.which(command[0])):
            raise BrainError(f"There is no program called {command[0]}; install it, or give its path.")
        program, arguments = Path(found).absolute(), list(command[1:])
        self.search.append(program.parent)
        self.add_program(program)
        first = next((at for at, word in enumerate(arguments) if not word.startswith("-")), None)
        if first is not None and _INTERPRETER.fullmatch(program.name):
            with suppress(OSError):  # it is the text of a script, and too long for a name
                if (script := Path(arguments[first]).absolute()).is_file():
                    arguments[first] = str(script)
                    self.add_program(script)
        return [str(program), *arguments]

    def outermost(self) -> list[Path]:
        """Without what the system's folders, or another of these, show already."""
        return sorted(path for path in self.paths if not self._is_within(path) and str(path) not in SYSTEM)

    def missing_links(self) -> dict[Path, Path]:
        return {at: to for at, to in self.links.items() if not self._is_within(at) and str(at) not in SYSTEM}

    def _is_within(self, path: Path) -> bool:
        return any(parent in self.paths or str(parent) in SYSTEM for parent in path.parents)


def _installation(program: Path) -> Iterator[Path]:
    prefix = program.parent.parent
    if modules := [parent for parent in program.parents if parent.name == "node_modules"]:
        yield modules[-1]
    elif program.parent.name == "shims":  # of pyenv, asdf and their like
        yield prefix
    elif (prefix / "pyvenv.cfg").is_file():
        yield from (each for name in ("bin", "pyvenv.cfg", *_OF_A_PREFIX) if (each := prefix / name).exists())
        if base := re.search(r"^home *= *(/.+)", (prefix / "pyvenv.cfg").read_text(errors="replace"), re.MULTILINE):
            yield from _installation(Path(base[1].strip(), "python"))
    elif program.parent.name == "bin" and prefix != Path.home():
        yield from (each for name in _OF_A_PREFIX if (each := prefix / name).is_dir())


def _interpreter_of(program: Path) -> Path | None:
    with suppress(OSError), program.open("rb") as file:
        if (line := file.readline(512)).startswith(b"#!") and (words := line[2:].decode(errors="replace").split()):
            if Path(words[0]).name == "env":
                words = [word for word in words[1:] if not word.startswith("-") and "=" not in word]
            if words and (found := shutil.which(words[0])):
                return Path(found).absolute()
    return None


def _links_on_the_way(path: Path) -> Iterator[tuple[Path, Path]]:
    reached, ahead, followed = Path("/"), list(path.absolute().parts), 0
    while ahead and followed < _MOST_LINKS:
        step = reached / ahead.pop(0)
        if step.is_symlink():
            yield step, (target := step.readlink())
            ahead, followed = [*target.parts, *ahead], followed + 1
        else:
            reached = reached.parent if step.name == ".." else step
