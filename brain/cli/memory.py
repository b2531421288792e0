"""Filling memory, and asking it."""

import asyncio
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from brain.cli.calling import call
from brain.cli.output import AsJson, cited, complain, print_json, progress
from brain.control.api import SearchView
from brain.control.builder import Builder
from brain.core.citations import SOURCES_LABEL
from brain.core.home import Home
from brain.core.tasks import in_daemon_thread
from brain.core.text import decode, plural

app = typer.Typer()

Channel = Annotated[str | None, typer.Option("--channel", help="Use only what this channel may, by name or id.")]
User = Annotated[str | None, typer.Option("--user", help="Ask as this person; with no channel, in their DM.")]


@app.command("import")
def import_(
    context: typer.Context, path: Annotated[Path, typer.Argument(help="A zip or a folder.")], as_json: AsJson = False
) -> None:
    """Import a Slack export. Doing it twice gives the same as once."""
    builder: Builder = context.obj
    with progress("Importing") as report:
        done = asyncio.run(
            builder.import_export(
                Home.from_environment(), path.expanduser(), report, lambda w: complain(f"Warning: {w}")
            )
        )
    if as_json:
        print_json(done)
    else:
        print(
            f"Read {plural(done['messages'], 'message')} in {plural(done['rooms'], 'room')}, "
            f"{done['new']:,} of them new, in {done['seconds']:.0f} s."
        )


@app.command()
def ask(
    context: typer.Context,
    text: Annotated[list[str], typer.Argument(help="The question or request.")],
    channel: Channel = None,
    user: User = None,
    as_json: AsJson = False,
) -> None:
    """Ask a question, and get an answer with its sources."""
    found = call(context, lambda c: c.ask(text=" ".join(text), channel=channel, user=user), waiting_for="Thinking")
    if as_json:
        print_json(found)
        return
    print(found["answer"])
    if found["sources"]:
        print(f"\n{SOURCES_LABEL}")
    for source in found["sources"]:
        print(f"  {cited(source)}" + (f"\n  {source['url']}" if source["url"] else ""))


@app.command()
def search(
    context: typer.Context,
    text: Annotated[list[str] | None, typer.Argument(help="Without it, one query a line from stdin.")] = None,
    limit: Annotated[int, typer.Option("-k", "--limit", help="How many hits.")] = 10,
    channel: Channel = None,
    user: User = None,
    as_json: AsJson = False,
) -> None:
    """Search memory, by words and by meaning."""
    builder: Builder = context.obj
    queries = iter([" ".join(text)]) if text else _lines_of_stdin()

    async def answer_each() -> None:
        with progress(bar=False) as report:
            async with builder.control(Home.from_environment(), report) as control:
                while (query := await in_daemon_thread(lambda: next(queries, None))) is not None:
                    found = await control.search(query=query, limit=limit, channel=channel, user=user)
                    print_json(found) if as_json else _print_hits(found, heading=not text)

    asyncio.run(answer_each())


def _lines_of_stdin() -> Iterator[str]:
    # Unbuffered, because a thread left waiting in a buffered read would abort the interpreter at exit.
    stdin = sys.stdin.buffer.raw  # type: ignore[union-attr]
    for line in stdin:
        if line[:2] in (b"\xff\xfe", b"\xfe\xff"):  # UTF-16, as PowerShell saves it
            line += stdin.read()
        yield from filter(None, map(str.strip, decode(line).replace("\r", "\n").split("\n")))


def _print_hits(found: SearchView, *, heading: bool) -> None:
    if heading:
        print(f"\n{found['query']}")
    print("\n".join(f"{hit['score']:.2f}  {cited(hit)}" for hit in found["hits"]) or "Nothing found.", flush=True)
