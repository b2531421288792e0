"""Makes the colleagues' socket, in a folder that they can enter and only the service can write to."""

import fcntl
import os
import socket
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from brain.control import chat_address
from brain.control.socket import address_of
from brain.core.box_settings.chat import ChatConfig
from brain.core.errors import ConfigError

_REMEDY = "set chat.socket to a path in a folder of this account's own"


def socket_for(config: ChatConfig) -> Path:
    if config.socket:
        return Path(config.socket)
    folder = chat_address.SYSTEM_SOCKET.parent
    if chat_address.owner_of(folder) == os.geteuid() or (not folder.exists() and os.access(folder.parent, os.W_OK)):
        return chat_address.SYSTEM_SOCKET
    return chat_address.socket_of(os.geteuid())


@contextmanager
def door(path: Path) -> Iterator[socket.socket]:
    """Anyone may connect, so that an account that is not let in can be told so."""
    with ExitStack() as stack:
        try:
            _prepare(path.parent)
            lock = os.open(f"{path}.lock", os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
            stack.callback(os.close, lock)
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if path.is_socket():  # a dead one, as the lock was free
                path.unlink()
            listener = stack.enter_context(socket.socket(socket.AF_UNIX))
            with address_of(path) as address:
                listener.bind(address)
            stack.callback(_remove, path)
            path.chmod(0o666)
        except BlockingIOError:
            raise ConfigError(f"Another Brain has its chat on {path}; give this one its own chat.socket.") from None
        except OSError as error:
            raise ConfigError(f"Could not open the chat on {path} ({error.strerror or error}); {_REMEDY}.") from None
        yield listener


def _prepare(folder: Path) -> None:
    with suppress(FileExistsError):
        folder.mkdir()
        folder.chmod(0o755)  # whatever the umask
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.geteuid() or found.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
        raise ConfigError(f"Another account could replace a socket in {folder}, so the chat stays shut; {_REMEDY}.")
    if not found.st_mode & (stat.S_IXGRP | stat.S_IXOTH):
        raise ConfigError(f"No other account can enter {folder}; set chat.socket to a path in a folder of mode 755.")


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
