"""Results go to stdout. Progress, warnings and errors go to stderr."""

import json
import logging
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from brain.cli.logs import LOG_BYTES, ToFile, ToStderr
from brain.control.api import MessageView, source_of
from brain.core.ports import OnProgress, Progress
from brain.core.text import amount, clean, one_line, shorten

V = TypeVar("V", bound=Mapping[str, object])
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]

_LINE_EVERY_SECONDS = 5


def print_json(value: Mapping[str, object]) -> None:
    print(json.dumps(value), flush=True)


def print_each(views: Sequence[V], described: Callable[[V], str], as_json: bool, *, empty: str = "") -> None:
    for view in views:
        print_json(view) if as_json else print(described(view))
    if empty and not views and not as_json:
        print(empty)


def cited(message: MessageView) -> str:
    return f"{source_of(message)}: {shorten(one_line(message['text']), 160)}"


def complain(sentence: str) -> None:
    print(clean(sentence), file=sys.stderr, flush=True)


def set_up_logging(
    *, file: Path | None = None, terminal: bool = True, structured: bool = False, most_bytes: int = LOG_BYTES
) -> None:
    """Libraries log only their warnings: below that, some of them print whole messages."""
    handlers: list[logging.Handler] = [ToStderr(structured=structured)] if terminal else []
    if file:
        handlers.append(ToFile(file, most_bytes))
    logging.basicConfig(level=logging.WARNING, handlers=handlers, format="%(message)s", force=True)
    logging.getLogger("brain").setLevel(logging.INFO if file else logging.WARNING)


@contextmanager
def progress(waiting_for: str | None = None, *, bar: bool = True) -> Iterator[OnProgress]:
    """A bar on a terminal; elsewhere a line now and then."""
    if not (bar and sys.stderr.isatty()):
        yield _Lines()
        return
    from rich.console import Console
    from rich.progress import BarColumn, SpinnerColumn, TextColumn, TimeElapsedColumn
    from rich.progress import Progress as Bar

    text = TextColumn("{task.description}", markup=False)
    columns = (SpinnerColumn(), text, BarColumn(), TextColumn("{task.fields[amount]}"), TimeElapsedColumn())
    with Bar(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as shown:
        current, task = waiting_for, shown.add_task(waiting_for or "", total=None, amount="", visible=bool(waiting_for))

        def update(step: Progress) -> None:
            nonlocal current, task
            if (what := step.what or waiting_for or "") != current:
                shown.remove_task(task)
                current, task = what, shown.add_task(what, total=step.total, amount="", visible=bool(what))
            shown.update(task, completed=step.done, amount=amount(step.done, step.total, step.unit))

        yield update


def progress_through(say: Callable[[str], None]) -> OnProgress:
    return _Lines(say)


class _Lines:
    def __init__(self, say: Callable[[str], None] = complain) -> None:
        self._say = say
        self._what = ""
        self._due = 0.0

    def __call__(self, step: Progress) -> None:
        if step.total and (step.what != self._what or time.monotonic() >= self._due):
            with suppress(OSError):  # stderr may be a file on a full disk
                self._say(f"{step.what}: {amount(step.done, step.total, step.unit)}")
            self._what, self._due = step.what, time.monotonic() + _LINE_EVERY_SECONDS
