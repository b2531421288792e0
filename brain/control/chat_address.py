"""Where the colleagues' socket is, and how each end knows who is at the other."""

import os
import pwd
import socket
import stat
import struct
import sys
from pathlib import Path

from brain.core.errors import BrainError

SYSTEM_SOCKET = Path("/run/brain/chat.sock")
SHARED_FOLDER = Path("/tmp")  # not TMPDIR, which differs from one account to the next

_FOLDER_PREFIX = "brain-chat-"
_CREDENTIALS = struct.Struct("iII")  # pid, uid, gid


def socket_of(uid: int) -> Path:
    """For a service that has no folder in /run."""
    return SHARED_FOLDER / f"{_FOLDER_PREFIX}{uid}" / SYSTEM_SOCKET.name


def hosts() -> list[int]:
    """The other accounts that have opened a chat there. Any account could have."""
    found = []
    for folder in SHARED_FOLDER.glob(f"{_FOLDER_PREFIX}*"):
        if (uid := owner_of(folder)) is not None and uid != os.geteuid() and folder == socket_of(uid).parent:
            found.append(uid)
    return sorted(found)


def owner_of(path: Path) -> int | None:
    try:
        return path.lstat().st_uid
    except OSError:
        return None


def name_of(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return str(uid)


def peer_uid(connection: socket.socket) -> int:
    """The kernel's word on who connected, or on who listens."""
    if sys.platform != "linux":
        raise BrainError("The chat can tell accounts apart only on Linux, so here it is the operator's alone.")
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
    return int(_CREDENTIALS.unpack(credentials)[1])


def stands_for_strangers(uid: int) -> bool:
    """Inside a user namespace, the kernel gives every account that is not mapped one and the same uid."""
    try:
        overflow = int(Path("/proc/sys/kernel/overflowuid").read_text())
    except OSError:
        overflow = 65534
    try:
        return uid == overflow and Path("/proc/self/uid_map").read_text().split() != ["0", "0", str(2**32 - 1)]
    except FileNotFoundError:  # a kernel with no such namespaces
        return False


def only_they_could_make(path: Path, uid: int) -> bool:
    """Whether root gave that account this place: nobody else can write to any folder on the way to it."""
    for way in {path.absolute(), path.resolve()}:
        for step in (way, *way.parents[:-1]):
            folder = step.parent.stat()
            roots_own = folder.st_mode & stat.S_ISVTX and owner_of(step) == 0
            if folder.st_uid not in (0, uid) or (folder.st_mode & (stat.S_IWGRP | stat.S_IWOTH) and not roots_own):
                return False
    return True


def command_for(path: Path) -> str:
    """What a colleague types the first time, to reach this account's socket."""
    if path == SYSTEM_SOCKET:
        return "brain chat"
    where = "" if path == socket_of(os.geteuid()) else f" --socket {path}"
    return f"brain chat --host {name_of(os.geteuid())}{where}"
