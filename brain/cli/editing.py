"""A text from a file, from stdin, or from the user's editor."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

from brain.core.errors import BrainError
from brain.core.text import decode

STDIN = Path("-")

_MOST_BYTES = 1_000_000


def text_from(file: Path | None, text: str | None) -> str:
    if text is not None and file:
        raise BrainError("Give either a file or --text, and not both.")
    if text is not None:
        return text
    if file and file != STDIN:
        return _read(file.expanduser())
    if not sys.stdin or (sys.stdin.isatty() and not file):
        raise BrainError("There is no text; give a file or --text, pipe it in, or use `brain docs edit`.")
    if not (piped := _decoded(sys.stdin.buffer.read(_MOST_BYTES + 1), "stdin")).strip():
        raise BrainError("Nothing came on stdin, so nothing was written; to empty a document, give --text ''.")
    return piped


def edited(draft: Path) -> str:
    """Through the shell, as git does, since an editor's setting often has arguments."""
    editor = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip() or "vi"
    screen = None if sys.stdout.isatty() else sys.stderr  # stdout is for the result
    if code := subprocess.run(f"{editor} {shlex.quote(str(draft))}", shell=True, stdout=screen, check=False).returncode:
        raise BrainError(f"Nothing was written, as the editor `{editor}` ended with status {code}; check $EDITOR.")
    return _read(draft)


def _read(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return _decoded(file.read(_MOST_BYTES + 1), str(path))
    except OSError as error:
        raise BrainError(f"Could not read {path} ({error.strerror}); give a Markdown file.") from None


def _decoded(data: bytes, name: str) -> str:
    if len(data) > _MOST_BYTES:
        raise BrainError(f"There is over {_MOST_BYTES / 1e6:g} MB in {name}, too much for a document; split it.")
    if "\0" in (text := decode(data)) or data.startswith(b"%PDF"):
        raise BrainError(f"What is in {name} is not text; give Markdown, or put the file in a watched folder.")
    return text
