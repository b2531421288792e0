"""Whose chat `brain chat` means: that of this account's own Brain, or one that the operator has opened to it."""

import json
import os
import pwd
from contextlib import suppress
from pathlib import Path

import platformdirs

from brain.control import chat_address
from brain.control.chat_client import Place
from brain.core.errors import BrainError
from brain.core.home import Home, write_atomically


def shared_chat(host: str | None = None, socket: Path | None = None) -> Place | None:
    """None for their own, in which they are the operator."""
    if host or socket:
        return _named(_uid_of(host) if host else None, socket)
    home, system = Home.from_environment(), chat_address.SYSTEM_SOCKET
    is_given, is_theirs = bool(os.environ.get("BRAIN_HOME", "").strip()), _is_theirs(home.path)
    if is_theirs and (is_given or _exists(home.socket)):
        return None
    last, runs_it = _last_place(), chat_address.owner_of(system.parent)
    if last and (_exists(last.path) or not _exists(system)):
        return last
    has_own = is_theirs and _exists(home.database)
    if runs_it not in (None, os.geteuid()) and (_exists(system) or not has_own):
        return Place(system)
    if has_own:
        return None
    if hosts := [chat_address.name_of(uid) for uid in chat_address.hosts()]:
        raise BrainError(
            f"A chat is offered by {' and by '.join(hosts[:5])}, as any account could do; "
            "ask the operator which account runs Brain, and run `brain chat --host ACCOUNT` once."
        )
    raise BrainError(
        "No Brain on this box has its chat open just now; ask the operator, or for your own run `brain run` "
        "or set BRAIN_HOME."
    )


def remember(place: Place) -> None:
    """So that they name a host once, and are told when it is down. An account with no home of its own goes without."""
    if place != _last_place():
        with suppress(OSError):
            _memo().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(_memo(), json.dumps({"socket": str(place.path), "host": place.host}))


def _named(host: int | None, socket: Path | None) -> Place:
    if socket:
        return Place(socket.expanduser().absolute(), host)
    assert host is not None
    system = chat_address.SYSTEM_SOCKET
    return Place(system if chat_address.owner_of(system) == host else chat_address.socket_of(host), host)


def _uid_of(account: str) -> int:
    try:
        return int(account) if account.isdecimal() else pwd.getpwnam(account).pw_uid
    except (KeyError, ValueError):
        raise BrainError(f"This box has no account {account[:80]}; --host takes the one that runs Brain.") from None


def _is_theirs(home: Path) -> bool:
    """Or could be made so."""
    nearest = next(path for path in (home, *home.parents) if _exists(path))
    return os.access(nearest, os.W_OK | os.X_OK)


def _exists(path: Path) -> bool:
    """As far as this account can see."""
    return chat_address.owner_of(path) is not None


def _last_place() -> Place | None:
    try:
        if chat_address.owner_of(_memo()) != os.geteuid():  # as under `su`, with another's HOME
            return None
        kept = json.loads(_memo().read_bytes())
        return Place(Path(kept["socket"]), None if kept["host"] is None else int(kept["host"]))
    except (OSError, ValueError, TypeError, KeyError):
        return None


def _memo() -> Path:
    return platformdirs.user_state_path("brain") / "chat.json"
