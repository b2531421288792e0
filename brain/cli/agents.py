"""Agents, and what they spend."""

from typing import Annotated, Any

import typer

from brain.cli.calling import THROUGH, call
from brain.cli.output import AsJson, print_each, print_json
from brain.control.team_api import AgentView, PaperView, role_of, spent
from brain.control.work_api import moment
from brain.core.text import one_line, plural, shorten

app = typer.Typer(help="The agents that share Brain's rooms.", no_args_is_help=True)
spending = typer.Typer()

Name = Annotated[str, typer.Argument(help="The agent's name.")]


def _setting(about: str) -> Any:
    return typer.Option(help=about, show_default=False)


@app.command("list")
def list_(context: typer.Context, as_json: AsJson = False) -> None:
    """List them, with what each is on and has spent today."""
    found = call(context, lambda control: control.agents())
    empty = "No agents are defined, so Brain is one agent. Add one with `brain agents set NAME --role …`."
    print_each(found, _described, as_json, empty=empty)


@app.command("set")
def set_(
    context: typer.Context,
    name: Name,
    role: Annotated[str | None, _setting("What it looks after.")] = None,
    icon: Annotated[str | None, _setting("An emoji, or an image's URL.")] = None,
    persona: Annotated[str | None, _setting("A sentence or two on its manner.")] = None,
    model: Annotated[str | None, _setting("Another model of the main one's provider.")] = None,
    tools: Annotated[str | None, _setting("Groups of tools, with commas.")] = None,
    rooms: Annotated[str | None, _setting("Channels, with commas; dm for DMs.")] = None,
    budget: Annotated[str | None, _setting("A day's tokens, or dollars as in '$2'.")] = None,
    reset: Annotated[list[str] | None, _setting("A setting to take from config.toml again.")] = None,
    as_json: AsJson = False,
) -> None:
    """Add an agent, or change one. This beats config.toml."""
    given = {
        "role": role,
        "icon": icon,
        "persona": persona,
        "model": model,
        "tools": tools,
        "rooms": rooms,
        "budget": budget,
    }
    settings = dict.fromkeys(key.lower() for key in reset or ()) | {k: v for k, v in given.items() if v is not None}
    view = call(context, lambda control: control.set_agent(name=name, settings=settings, through=THROUGH))
    print_json(view) if as_json else print(_described(view))


@app.command()
def pause(context: typer.Context, name: Name, as_json: AsJson = False) -> None:
    """Make it absent. Its work goes to the next agent."""
    _set_paused(context, name, as_json, paused=True)


@app.command()
def resume(context: typer.Context, name: Name, as_json: AsJson = False) -> None:
    """Bring a paused one back."""
    _set_paused(context, name, as_json, paused=False)


@app.command()
def remove(context: typer.Context, name: Name, as_json: AsJson = False) -> None:
    """Remove one that is not in config.toml, with its notes, letters and credentials."""
    call(context, lambda control: control.remove_agent(name=name, through=THROUGH))
    print_json({"removed": name}) if as_json else print(f"Removed {name}.")


@app.command()
def notes(context: typer.Context, name: Name, as_json: AsJson = False) -> None:
    """Show its notes and its letters. Reading what is private is audited."""
    found = call(context, lambda control: control.agent_papers(name=name, reveal=True))
    print_each(found, _written, as_json, empty="It has no notes and no letters.")


@app.command()
def forget(
    context: typer.Context,
    number: Annotated[int, typer.Argument(help="As `brain agents notes` shows it.")],
    as_json: AsJson = False,
) -> None:
    """Remove a note or a letter."""
    call(context, lambda control: control.remove_paper(id=number))
    print_json({"removed": number}) if as_json else print(f"Removed {number}.")


@app.command()
def activity(context: typer.Context, as_json: AsJson = False) -> None:
    """Show the claims that stand, and the last day's holds and nudges."""
    found = call(context, lambda control: control.team_activity())
    print_each(
        found,
        lambda view: f"{moment(view['at'])}  {view['kind']:<5}  {view['agent']} in {view['room']}: {view['what']}",
        as_json,
        empty="There are no claims, and there has been no hold or nudge for a day.",
    )


@spending.command()
def spend(
    context: typer.Context,
    by: Annotated[str, typer.Option(help="agent, room, turn or cause.")] = "agent",
    days: Annotated[int, typer.Option(help="Today, and the days before it.")] = 1,
    as_json: AsJson = False,
) -> None:
    """Show where tokens and money went."""
    found = call(context, lambda control: control.spend(by=by, days=days))
    print_each(
        found,
        lambda view: f"{view['name']:<24} {plural(view['calls'], 'call'):>12}  {spent(view)}",
        as_json,
        empty="No model has been called.",
    )


def _set_paused(context: typer.Context, name: str, as_json: bool, *, paused: bool) -> None:
    view = call(context, lambda control: control.pause_agent(name=name, paused=paused, through=THROUGH))
    print_json(view) if as_json else print(f"{view['name']} is {view['status']}.")


def _described(view: AgentView) -> str:
    on = (
        f"\n  on turn {view['turn']} in {view['room']}: {shorten(one_line(view['request']), 100)}"
        if view["turn"]
        else ""
    )
    cap = f" of {view['budget']}" if view["budget"] else ""
    return f"{view['name']:<14} {view['status']:<11} {role_of(view) or '(no role)'} · today {spent(view)}{cap}{on}"


def _written(view: PaperView) -> str:
    kind = f"from {view['sender']}" if view["sender"] else "note"
    return f"{view['id']:>4}  {kind}, {view['room']}, until {moment(view['expires_at'])}: {one_line(view['text'])}"
