"""The times at which Brain will look at a question that nobody put to it."""

from typing import Annotated

import typer

from brain.cli.calling import call
from brain.cli.output import AsJson, print_each, print_json
from brain.control.work_api import WakeupView, moment
from brain.core.text import one_line, shorten

app = typer.Typer(
    help="Open questions that Brain will look at once people have had their chance.", no_args_is_help=True
)

Number = Annotated[int, typer.Argument(help="As `brain wakeups list` shows it.")]


@app.command("list")
def list_(context: typer.Context, as_json: AsJson = False) -> None:
    """List them, the soonest first."""
    found = call(context, lambda control: control.wakeups(reveal=True))
    print_each(found, _described, as_json, empty="There are no wakeups.")


@app.command()
def run(context: typer.Context, number: Number, as_json: AsJson = False) -> None:
    """Look at the question now."""
    _change(context, number, "run", "Will run", as_json)


@app.command()
def pause(context: typer.Context, number: Number, as_json: AsJson = False) -> None:
    """Hold one back. Ten minutes after its time it is stale, and is dropped."""
    _change(context, number, "pause", "Paused", as_json)


@app.command()
def resume(context: typer.Context, number: Number, as_json: AsJson = False) -> None:
    """Let a paused one go on."""
    _change(context, number, "resume", "Resumed", as_json)


@app.command()
def cancel(context: typer.Context, number: Number, as_json: AsJson = False) -> None:
    """Leave the question alone."""
    _change(context, number, "cancel", "Cancelled", as_json)


def _change(context: typer.Context, number: int, change: str, done: str, as_json: bool) -> None:
    view = call(context, lambda control: control.change_wakeup(id=number, change=change))
    print_json(view) if as_json else print(f"{done} wakeup {view['id']}, in {view['room']}.")


def _described(view: WakeupView) -> str:
    when = "paused" if view["paused"] else moment(view["next_at"])
    return f"{view['id']:>4}  {when}  {view['author']} in {view['room']}: {shorten(one_line(view['text']), 100)}"
