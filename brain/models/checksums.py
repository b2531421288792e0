"""The SHA256SUMS that each model's folder holds, as `sha256sum -c` reads it."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from brain.core.home import write_atomically
from brain.core.text import decode

SUMS = "SHA256SUMS"


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def checksums(shelf: Path) -> dict[str, str]:
    lines = decode((shelf / SUMS).read_bytes()).splitlines() if (shelf / SUMS).exists() else []
    return {name: checksum.lower() for checksum, _, name in (line.partition("  ") for line in lines) if name}


def as_listing(sums: Mapping[str, str]) -> str:
    return "".join(f"{checksum}  {name}\n" for name, checksum in sums.items())


def record_checksum(shelf: Path, name: str) -> None:
    write_atomically(shelf / SUMS, as_listing(checksums(shelf) | {name: sha256(shelf / name)}), 0o644)
