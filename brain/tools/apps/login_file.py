"""Where an app's OAuth login is kept. A running service and the `brain apps` commands share it."""

from pathlib import Path
from urllib.parse import quote

from brain.core.home import write_atomically


class LoginFile:
    def __init__(self, home: Path, name: str) -> None:
        self.path = home / "logins" / f"{quote(name, safe='')}.json"
        self.lock = self.path.with_suffix(".lock")

    def read(self) -> bytes:
        try:
            return self.path.read_bytes()
        except FileNotFoundError:
            return b""

    def write(self, text: str) -> None:
        for folder in (self.path.parent.parent, self.path.parent):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(self.path, text)

    def remove(self) -> bool:
        existed = self.path.exists()
        self.path.unlink(missing_ok=True)
        return existed
