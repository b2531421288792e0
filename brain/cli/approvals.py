"""Deciding the requests that wait for approval, and granting tools so that fewer do."""

import re
from typing import Annotated

import typer

from brain.cli.calling import call
from brain.cli.output import AsJson, print_each, print_json
from brain.control.api import Control
from brain.control.work_api import ApprovalView, GrantView, moment
from brain.core.clock import DAY, HOUR
from brain.core.errors import BrainError
from brain.core.text import clean, one_line

app = typer.Typer(help="Decide requests for approval, and grant tools.", no_args_is_help=True)

_SETTLED_SHOWN = 100
_SPAN = r"(\d{1,9}(?:\.\d{1,9})?) ?(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?) ?"
_SECONDS = {"s": 1, "m": 60, "h": HOUR, "d": DAY}

Id = Annotated[str, typer.Argument(help="As `brain approvals list` shows it.")]
Reason = Annotated[str, typer.Option("--reason", help="Shown on the card. After a denial, the model is told it too.")]
Tool = Annotated[str, typer.Argument(help="A tool's name, or a pattern such as 'github_*'.")]
Channel = Annotated[str, typer.Option("--channel", help="By name or id.")]


@app.command("list")
def list_(
    context: typer.Context,
    everything: Annotated[bool, typer.Option("--all", help=f"The last {_SETTLED_SHOWN} settled ones too.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the requests that wait, oldest first, with their exact arguments."""
    found = call(context, lambda c: c.approvals(settled=_SETTLED_SHOWN if everything else 0, reveal=True))
    print_each(found, lambda view: f"{_described(view)}\n", as_json, empty="Nothing is waiting for approval.")


@app.command()
def approve(context: typer.Context, id: Id, reason: Reason = "", as_json: AsJson = False) -> None:
    """Let a call run, once, with the arguments that its request shows."""
    _decide(context, id, approves=True, reason=reason, as_json=as_json)


@app.command()
def deny(context: typer.Context, id: Id, reason: Reason = "", as_json: AsJson = False) -> None:
    """Refuse a call."""
    _decide(context, id, approves=False, reason=reason, as_json=as_json)


@app.command()
def grant(
    context: typer.Context,
    tool: Tool,
    channel: Channel,
    duration: Annotated[str, typer.Option("--for", help="How long, as in 30m, 2h or 7d.")] = "1h",
    as_json: AsJson = False,
) -> None:
    """Let a tool run in a room without asking, for an hour or the time given."""
    seconds = seconds_in(duration)
    view = call(context, lambda c: c.grant(channel=channel, tool=tool, seconds=seconds))
    print_json(view) if as_json else print(_granted(view))


@app.command()
def grants(context: typer.Context, as_json: AsJson = False) -> None:
    """List the grants in force."""
    print_each(call(context, lambda control: control.grants()), _granted, as_json, empty="No grant is in force.")


@app.command()
def revoke(context: typer.Context, tool: Tool, channel: Channel, as_json: AsJson = False) -> None:
    """End a grant now."""
    view = call(context, lambda control: control.revoke(channel=channel, tool=tool))
    if as_json:
        print_json(view)
    else:
        print(f"Revoked {view['tool']} in {view['room']}.")


def seconds_in(duration: str) -> float:
    words = one_line(duration.lower())
    if not re.fullmatch(f"(?:{_SPAN}){{1,4}}", words):
        raise BrainError("--for takes a number and a unit, as in 30m, 2h or 7d.")
    return sum(float(count) * _SECONDS[unit[0]] for count, unit in re.findall(_SPAN, words))


def _decide(context: typer.Context, id_: str, *, approves: bool, reason: str, as_json: bool) -> None:
    async def work(control: Control) -> tuple[ApprovalView, bool]:
        return await control.decide(id=id_, approves=approves, reason=reason), await control.is_running()

    view, running = call(context, work)
    if as_json:
        print_json(view)
    else:
        later = "" if running else " Brain is not running; the turn goes on when it next starts."
        print(f"{view['state'].capitalize()} {view['tool']} for {view['asker']} in {view['room']}.{later}")


def _described(view: ApprovalView) -> str:
    lines = [
        f"{view['id']}  {view['tool']}, for {view['asker']} in {view['room']}",
        clean(view["about"]),
        view["arguments_text"] or "The arguments are gone, with a message that they drew on.",
        clean(f"May carry what is private to: {', '.join(view['carries'])}") if view["carries"] else "",
        f"It asks, as {view['why']}." if view["why"] else "",
        view["outcome"] or f"Expires {moment(view['expires_at'])}.",
    ]
    return "\n".join(filter(None, lines)).replace("\n", "\n  ")


def _granted(view: GrantView) -> str:
    return f"{view['tool']} is granted in {view['room']} until {moment(view['until'])}."
