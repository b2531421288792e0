"""Trying Brain on a company's own history."""

import asyncio
import signal
import textwrap
from collections.abc import Awaitable
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from brain.cli.output import AsJson, complain, print_json, progress
from brain.control.builder import Builder, ReplayOptions, ReplayRow, ReplaySummary
from brain.core.errors import BrainError
from brain.core.home import Home
from brain.core.restraint import mode_called
from brain.core.text import clean, one_line, plural, shorten

app = typer.Typer()


@app.command()
def replay(
    context: typer.Context,
    export: Annotated[Path, typer.Argument(help="A Slack export: a zip or a folder.")],
    answers: Annotated[bool, typer.Option("--answers", help="Run the turns too, with the language model.")] = False,
    mode: Annotated[str | None, typer.Option(help="Play every channel in this mode, and not in its own.")] = None,
    summary: Annotated[bool, typer.Option("--summary", help="Print only how often it would have spoken.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show where Brain would have spoken in an export, why, and how often. It changes nothing, and sends nothing."""
    builder: Builder = context.obj
    try:
        options = ReplayOptions(export.expanduser(), answers, None if mode is None else mode_called(mode))
    except ValueError as error:
        raise BrainError(f"--mode {error}; choose one of those.") from None
    show = (lambda _: None) if summary else print_json if as_json else _print_if_it_speaks
    with progress("Replaying", bar=summary) as report:
        total = asyncio.run(_tidy_if_stopped(builder.replay(Home.from_environment(), options, show, report)))
    for warning in total["warnings"]:
        complain(f"Warning: {warning}")
    if as_json:
        print_json(total) if summary else complain(_table(total))
    else:
        print(_table(total))


async def _tidy_if_stopped(work: Awaitable[ReplaySummary]) -> ReplaySummary:
    """Left to the signal, the replay's copy of the export would stay on the disk."""
    task = asyncio.ensure_future(work)
    for stop in (signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(stop, lambda: task.cancelling() or task.cancel())
    await asyncio.wait([task])
    if task.cancelled():
        raise BrainError("The replay was stopped before its end.")
    return task.result()


def _print_if_it_speaks(row: ReplayRow) -> None:
    if not (row["spoke"] or row["emoji"] or row["reply"]):
        return
    when = datetime.fromtimestamp(float(row["ts"] or row["thread_ts"] or 0)).astimezone()
    lines = [f"{row['action']}{' :' + row['emoji'] + ':' if row['emoji'] else ''}: {row['reason']}"]
    lines += filter(None, [row["outcome"] and f"Then: {row['outcome']}", row["reply"] and f"Reply: {row['reply']}"])
    print(f"{when:%Y-%m-%d %H:%M} {row['room']} {row['author']}: {shorten(one_line(row['text']), 200)}")
    print(textwrap.indent(clean("\n".join(lines)), "  ") + "\n", flush=True)


def _table(total: ReplaySummary) -> str:
    lines = [
        f"{plural(total['messages'], 'message')} on {plural(total['days'], 'day')}; {total['asked']:,} put to Brain, "
        "which it answers in every mode but off. Unprompted:",
        f"  {'mode':<10} {'posts':>7} {'a day':>7} {'reactions':>10} {'a day':>7} {'looked into':>12}  most in",
    ]
    for mode, n in total["modes"].items():
        rooms = ", ".join(f"{room} {posts}" for room, posts in list(n["posts_by_room"].items())[:3])
        figures = f"{n['posts']:>7,} {n['posts_a_day']:>7.2f} {n['reactions']:>10,} {n['reactions_a_day']:>7.2f}"
        lines.append(f"  {mode:<10} {figures} {n['investigations']:>12,}  {rooms}".rstrip())
    lines.append(
        f"Shadow mode drafts what reserved posts. As played, it also nudged {plural(total['nudges'], 'quiet thread')}."
    )
    if total["answers"]:
        lines.append(
            f"{total['reached_a_model']:,} of {plural(total['passive'], 'passive message')} reached a generative model."
        )
    else:
        lines.append("Posts are estimated from the evidence alone; --answers has the language model decide and write.")
    return "\n".join(lines)
