"""What commands need of the person at a terminal."""

import sys

from brain.cli.output import complain
from brain.core.errors import BrainError


def has_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stdout.isatty())


def draw_on_the_terminal() -> None:
    """Textual draws on stderr, which may have been sent elsewhere."""
    if not sys.stderr.isatty():
        sys.__stderr__ = sys.__stdout__  # type: ignore[misc]


def confirm(what: str, yes: bool) -> None:
    """Raises unless `yes`, or they answer so."""
    if yes:
        return
    complain(f"{what}\nGo ahead? [y/N]")
    if (sys.stdin.readline() if sys.stdin else "").strip().lower() not in ("y", "yes"):
        raise BrainError("Nothing was changed; answer y, or pass --yes.")
