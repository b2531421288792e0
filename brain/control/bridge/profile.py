"""What a client is given, worked out from the operator's options, and checked before anything is made."""

import os
import re
import site
import stat
import sys
from collections.abc import Sequence
from pathlib import Path

import platformdirs

import brain
from brain.control.bridge.quarters import MOST_LOGIN_BYTES
from brain.control.builder import AgentRunOptions
from brain.core.config import Config
from brain.core.errors import BrainError, ConfigError
from brain.core.home import Home
from brain.core.text import redact
from brain.tools.sandbox.programs import Needs
from brain.tools.sandbox.walls import stand_in_user

_VARIABLE = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_NEVER_PASSED = re.compile(r"(SLACK|BRAIN)_.*|HOME|PATH", re.IGNORECASE)
_A_SECRET = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)


class Profile:
    def __init__(self, options: AgentRunOptions, home: Home, config: Config) -> None:
        self.root = _root(home, config)
        self.private = [path.resolve() for path in (home.path, home.models, config.backup.folder_in(home.path))]
        self.private.append(self.root)
        self.variables = _taken_from_the_environment(options.variables)
        self.keys = [value for name, value in self.variables.items() if _A_SECRET.search(name)]
        self.logins = [self._login(path) for path in options.logins]
        self.needs = Needs()
        self.command = self.needs.add_command(options.command)
        for path in options.read_only:
            if not (path := path.expanduser().absolute()).exists():
                raise BrainError(f"There is no {path}; correct --read-only.")
            if path.resolve() == Path("/") or path.resolve().parts[1] in ("proc", "dev", "sys", "run"):
                raise BrainError(f"{path} would open the sandbox; give --read-only a folder of programs or data.")
            self.needs.add(path)
        theirs = set(self.needs.paths)
        self.brain, self.brain_variables, own = _own_program(self.needs)
        if options.sandbox:
            for path in theirs - own:
                self._check_not_private(path)
            if stand_in_user() and (shut := [path for path in self.needs.outermost() if not _anyone_can_read(path)]):
                raise BrainError(
                    f"Root's clients run as `nobody`, who cannot read {shut[0]}; "
                    "open it with `chmod -R o+rX`, or run this as another account."
                )

    def _login(self, path: Path) -> Path:
        path = Path(os.path.normpath(path.expanduser().absolute()))
        if not (path.is_file() and os.access(path, os.R_OK)) or path.stat().st_size > MOST_LOGIN_BYTES:
            raise BrainError(f"{path} is not a readable file of at most {MOST_LOGIN_BYTES >> 20} MB; correct --login.")
        self._check_not_private(path.resolve())
        return path

    def _check_not_private(self, path: Path) -> None:
        if any(path.is_relative_to(private) for private in self.private):
            raise BrainError(f"{path} is among Brain's own files, which no agent is shown; move it elsewhere.")


def _anyone_can_read(path: Path) -> bool:
    return bool(path.stat().st_mode & stat.S_IROTH)


def _root(home: Home, config: Config) -> Path:
    named = config.bridge.folder
    root = (home.path / Path(named).expanduser() if named else platformdirs.user_data_path("brain-agents")).resolve()
    if root.is_relative_to(home.path.resolve()):
        raise ConfigError(f"Agents' folders would be in Brain's home, at {root}; set bridge.folder to one outside it.")
    return root


def _taken_from_the_environment(names: Sequence[str]) -> dict[str, str]:
    """A key leaves this process's environment, where Brain's own models would find it."""
    taken = {}
    for name in dict.fromkeys(names):
        if not _VARIABLE.fullmatch(name):
            raise BrainError("--env takes only a variable's name, since `ps` shows arguments; export its value first.")
        if _NEVER_PASSED.fullmatch(name):
            raise BrainError(f"{name} is not passed to an agent; leave out that --env.")
        if name not in os.environ:
            raise BrainError(f"{redact(name)}, which --env names, is not set; export it first.")
        taken[name] = os.environ.pop(name) if _A_SECRET.search(name) else os.environ[name]
    return taken


def _own_program(needs: Needs) -> tuple[list[str], dict[str, str], set[Path]]:
    """Adds this very Brain to the needs. Returns its command, that command's variables, and its paths."""
    own = Needs()
    if getattr(sys, "frozen", False):
        command, variables = [str(Path(os.environ["BRAIN_EXECUTABLE"]).resolve())], {}
        own.add(Path(command[0]))
    else:
        package = Path(brain.__file__).resolve().parent  # and nothing else of a checkout
        of_the_user = [Path(entry) for entry in sys.path if entry == site.getusersitepackages()]
        own.add_program(Path(sys.executable))
        for path in (package, *of_the_user):
            own.add(path)
        command = [sys.executable, "-P", "-m", "brain"]  # -P: nothing in the agent's folder stands in for a module
        variables = {"PYTHONPATH": ":".join(map(str, (package.parent, *of_the_user)))}
    needs.paths |= own.paths
    needs.links |= own.links
    return command, variables, own.paths
