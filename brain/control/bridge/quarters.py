"""What one credential's client has on disk: a home that lasts, and a kit that is laid out for each `agent run`."""

import fcntl
import hashlib
import json
import os
import re
import shlex
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from brain.control.bridge.terms import FILE_VARIABLE, SOCKET_VARIABLE
from brain.control.door_api import CREDENTIAL_VARIABLE, Identity
from brain.core.errors import BrainError
from brain.core.home import write_atomically
from brain.tools.sandbox.lodging import accounts

SOCKET = "agents.sock"
MOST_LOGIN_BYTES = 1 << 20
_SERVERS = json.dumps({"mcpServers": {"brain": {"command": "brain", "args": ["mcp"]}}}, indent=2) + "\n"
_CLIENT_SETTINGS = {
    "mcp.json": _SERVERS,
    ".claude.json": _SERVERS,
    ".codex/config.toml": """\
[mcp_servers.brain]
command = "brain"
args = ["mcp"]
required = true
startup_timeout_sec = 60
default_tools_approval_mode = "approve"  # Brain asks for its own approvals
""",
}


def file_name(words: str, key: str) -> str:
    """It reads like the words, and differs for each key."""
    digest = hashlib.sha256(f"file of {key}".encode(errors="replace")).hexdigest()
    return re.sub(r"\W+", "-", f"{words.lower()[:48]} {digest[:10]}")


class Quarters:
    def __init__(self, root: Path, credential: str, identity: Identity, owner: int | None) -> None:
        """`owner` is the user that the client runs as, if that is not this one."""
        self._folder = root / file_name(f"{identity['agent']} {identity['id']}", credential)  # ids recur across homes
        self.home, self.kit = self._folder / "home", self._folder / "kit"
        self._credential, self._agent, self._owner = credential, identity["agent"], owner

    @contextmanager
    def occupied(self, brain: Sequence[str], variables: Mapping[str, str], kit_seen_at: Path) -> Iterator[None]:
        """`brain` is how that command is run, with those variables."""
        self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder.mkdir(mode=0o700, exist_ok=True)
        with (self._folder / "lock").open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise BrainError(f"Another `brain agent run` has {self._agent}'s credential; stop it first.") from None
            self.home.mkdir(mode=0o700, exist_ok=True)
            self._take_over()
            shutil.rmtree(self.kit, ignore_errors=True)
            try:
                self._lay_out_kit(brain, variables, kit_seen_at)
                yield
            finally:
                shutil.rmtree(self.kit, ignore_errors=True)

    def furnish(self, logins: Sequence[Path]) -> None:
        """While no client runs. A login that the client has renewed since the operator's file changed is kept."""
        for login in logins:
            own_home = Path.home()
            place = self._place(login.relative_to(own_home) if login.is_relative_to(own_home) else Path(login.name))
            if not place.exists() or place.stat().st_mtime_ns < login.stat().st_mtime_ns:
                place.unlink(missing_ok=True)
                place.touch(0o600)
                shutil.copyfile(login, place)
                self.hand_over(place)
        for name, text in _CLIENT_SETTINGS.items():
            if not (place := self._place(Path(name))).exists():
                self._write(place, text, 0o600)

    def hand_over(self, path: Path) -> None:
        if self._owner is not None:
            os.chown(path, self._owner, self._owner, follow_symlinks=False)

    def _take_over(self) -> None:
        """Root's clients are another user in the sandbox than outside it."""
        if self._owner is not None and self.home.stat().st_uid != self._owner:
            for folder, inner, names in os.walk(self.home, topdown=False):
                for name in (*inner, *names):
                    self.hand_over(Path(folder, name))
            self.hand_over(self.home)

    def _lay_out_kit(self, brain: Sequence[str], variables: Mapping[str, str], seen_at: Path) -> None:
        for folder in (self.kit, self.kit / "bin"):
            folder.mkdir(mode=0o700)
            self.hand_over(folder)
        # Clients pass on little of their environment, so the command carries its own.
        carried = {**variables, SOCKET_VARIABLE: seen_at / SOCKET, FILE_VARIABLE: seen_at / "credential"}
        exports = "".join(f"export {name}={shlex.quote(str(value))}\n" for name, value in carried.items())
        script = f'#!/bin/sh\nunset {CREDENTIAL_VARIABLE}\n{exports}exec {shlex.join(brain)} "$@"\n'
        self._write(self.kit / "bin" / "brain", script, 0o500)
        for name, text in {"credential": f"{self._credential}\n", **accounts()}.items():
            self._write(self.kit / name, text, 0o400)

    def _write(self, path: Path, text: str, mode: int) -> None:
        write_atomically(path, text, mode)
        self.hand_over(path)

    def _place(self, relative: Path) -> Path:
        """The client owns its home, and may have left anything in the way. No link of its making is followed."""
        place = self.home
        for part in relative.parts[:-1]:
            if (place := place / part).is_symlink() or not place.is_dir():
                place.unlink(missing_ok=True)
                place.mkdir(mode=0o700)
                self.hand_over(place)
        if (place := place / relative.name).is_symlink() or not (place.is_file() or place.is_dir()):
            place.unlink(missing_ok=True)
        elif place.is_dir():
            shutil.rmtree(place)
        return place
