"""Turns: listing, reading, stopping and steering them."""

from textwrap import indent
from typing import Annotated

import typer

from brain.cli.calling import call
from brain.cli.output import AsJson, cited, print_each, print_json
from brain.control.api import Control
from brain.control.watch_api import TurnView, figures
from brain.core.text import one_line, shorten

app = typer.Typer(help="Search turns, read their steps, and stop or steer one.", no_args_is_help=True)

Number = Annotated[int, typer.Argument(help="As `brain turns list` shows it.")]


@app.command("list")
def list_(
    context: typer.Context,
    text: Annotated[list[str] | None, typer.Argument(help="Of a request, reply, room, asker, tool or state.")] = None,
    limit: Annotated[int, typer.Option("-k", "--limit", help="How many.")] = 20,
    as_json: AsJson = False,
) -> None:
    """List turns, newest first, or search them."""
    found = call(context, lambda control: control.turns(query=" ".join(text or ()), limit=limit, reveal=True))
    none = "No turn matches." if text else "There are no turns yet. Each question to Brain is one."
    print_each(found, _described, as_json, empty=none)


@app.command()
def show(context: typer.Context, number: Number, as_json: AsJson = False) -> None:
    """Show a turn's timeline: evidence, prompts, calls and results, with tokens, time and cost."""
    view = call(context, lambda control: control.turn(id=number, reveal=True))
    if as_json:
        return print_json(view)
    print(f"{_described(view)}\n      {figures(view)}".rstrip())
    for step in view["timeline"]:
        since = step["at"] - view["timeline"][0]["at"]
        print(f"\n{since:6.1f} s  {step['kind']}: {step['title']}  {figures(step)}".rstrip())
        for text in filter(None, (step["text"], *map(cited, step["messages"]))):
            print(indent(text, " " * 10))
    if view["wiped"]:
        print("\nIts prompts and results are not kept: a message in them changed, or turns.trace_days has passed.")
    return None


@app.command()
def stop(context: typer.Context, number: Number, as_json: AsJson = False) -> None:
    """Stop a turn. Whoever asked is told what was done."""

    async def work(control: Control) -> tuple[TurnView, bool]:
        return await control.stop_turn(id=number), await control.is_running()

    view, running = call(context, work)
    later = "" if running else " Brain is not running; it tells the asker when it next starts."
    print_json(view) if as_json else print(f"Stopped turn {number}.{later}")


@app.command()
def steer(
    context: typer.Context,
    number: Number,
    text: Annotated[list[str], typer.Argument(help="What it should take in.")],
    as_json: AsJson = False,
) -> None:
    """Add to a running turn's request. It reads that before its next step."""
    view = call(context, lambda control: control.steer_turn(id=number, text=" ".join(text)))
    print_json(view) if as_json else print(f"Turn {number} will read that before its next step.")


def _described(view: TurnView) -> str:
    request = shorten(one_line(view["request"]), 100) or "(not kept)"
    who = f"{view['agent']} for {view['asker']}" if view["agent"] else view["asker"]
    return f"{view['id']:>4}  {view['phase'] or view['state']:<9} {who} in {view['room']}: {request}"
