"""Where log records go. No fault in writing one, a full disk least of all, reaches the code that logged it."""

import logging
import os
import sys
from contextlib import suppress
from pathlib import Path

from brain.core.log_lines import as_json
from brain.core.text import clean

LOG_BYTES = 5_000_000


class ToStderr(logging.Handler):
    def __init__(self, *, structured: bool = False) -> None:
        super().__init__()
        self._structured = structured

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError, ValueError, TypeError):
            print(as_json(record) if self._structured else clean(self.format(record)), file=sys.stderr, flush=True)


class ToFile(logging.Handler):
    """Unbuffered, and opened for each line: nothing piles up while the disk is full, and the file may be moved."""

    def __init__(self, path: Path, most_bytes: int = LOG_BYTES) -> None:
        super().__init__()
        self._path, self._most_bytes = path, most_bytes
        self._lost = 0

    def emit(self, record: logging.LogRecord) -> None:
        try:
            self._append(as_json(record, lost=self._lost).encode() + b"\n")
            self._lost = 0
        except (OSError, ValueError, TypeError):
            self._lost += 1

    def _append(self, line: bytes) -> None:
        with suppress(FileNotFoundError):
            if self._path.stat().st_size + len(line) > self._most_bytes:
                self._path.replace(f"{self._path}.1")
        descriptor = os.open(self._path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            before = os.fstat(descriptor).st_size
            if os.write(descriptor, line) < len(line):
                os.ftruncate(descriptor, before)  # half a line would spoil the next one too
                raise OSError("the disk is full")
        finally:
            os.close(descriptor)
