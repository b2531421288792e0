"""When Brain speaks: each channel's mode and quotas, shadow mode's drafts, and the reason for a decision."""

from typing import Annotated

import typer

from brain.cli.calling import THROUGH, call
from brain.cli.output import AsJson, cited, print_each, print_json
from brain.control.api import ChannelView, DraftView
from brain.core.errors import BrainError
from brain.core.text import one_line, plural

app = typer.Typer()
channels = typer.Typer()

Channel = Annotated[str, typer.Argument(help="By name or id.")]


@channels.command()
def show(
    context: typer.Context,
    channel: Annotated[str | None, typer.Argument(help="By name or id; without it, every channel.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show modes, quotas and thresholds, and where each was set."""
    for view in call(context, lambda control: control.channel_rules(channel=channel)):
        _print(view, as_json)


@channels.command("set")
def set_(
    context: typer.Context,
    channel: Channel,
    mode: Annotated[str | None, typer.Option(help="off, mentions, shadow, reserved or eager.")] = None,
    posts_an_hour: Annotated[str | None, typer.Option(help="Unprompted posts in any hour.")] = None,
    spacing_seconds: Annotated[str | None, typer.Option(help="The least time between two of them.")] = None,
    investigations: Annotated[str | None, typer.Option(help="Investigations at once.")] = None,
    reactions_an_hour: Annotated[str | None, typer.Option(help="Unprompted reactions in any hour.")] = None,
    quiet_hours: Annotated[str | None, typer.Option(help="As in 22:00-07:00, or none.")] = None,
    timezone: Annotated[str | None, typer.Option(help="Of the quiet hours, as in Europe/Berlin.")] = None,
    reset_threshold: Annotated[bool, typer.Option("--reset-threshold", help="Undo what thumbs have moved.")] = False,
    as_json: AsJson = False,
) -> None:
    """Set a channel's mode, quotas or quiet hours. The value `default` goes back to the file's."""
    given = {
        "mode": mode,
        "posts_an_hour": posts_an_hour,
        "spacing_seconds": spacing_seconds,
        "investigations": investigations,
        "reactions_an_hour": reactions_an_hour,
        "quiet_hours": quiet_hours,
        "timezone": timezone,
    }
    settings = {
        name: None if value.lower() == "default" else value for name, value in given.items() if value is not None
    }
    if not settings and not reset_threshold:
        raise BrainError("Say what to set, as in --mode shadow; `brain channels set --help` lists the rest.")
    view = call(
        context,
        lambda c: c.set_channel(channel=channel, settings=settings, reset_threshold=reset_threshold, through=THROUGH),
    )
    _print(view, as_json)
    if mode and view["mode"] == "off" and not as_json:
        print("What was kept before stays; `brain memory retention` can make it expire.")


@channels.command()
def forecast(context: typer.Context, channel: Channel, as_json: AsJson = False) -> None:
    """Estimate how often each mode would have spoken unprompted there last week."""
    found = call(context, lambda control: control.forecast(channel=channel), waiting_for="Reading the last week")
    if as_json:
        return print_json(found)
    print(
        f"{found['name']}, {found['days']:g} days: {plural(found['messages'], 'message')}, {found['asked']:,} to Brain"
    )
    for mode, count in found["modes"].items():
        drafted = f", {plural(count['drafts'], 'draft')}" if mode == "shadow" else ""
        print(f"  {mode:<9} {plural(count['posts'], 'post')}, {plural(count['reactions'], 'reaction')}{drafted}")
    return None


@app.command()
def mark(
    context: typer.Context,
    draft: Annotated[int, typer.Argument(help="As `brain drafts` shows it.")],
    verdict: Annotated[str, typer.Argument(help="good, bad or none.")],
    as_json: AsJson = False,
) -> None:
    """Mark a shadow draft good or bad, which moves its channel's threshold as a thumb does."""
    word = verdict.strip().lower()
    view = call(context, lambda control: control.mark_draft(id=draft, mark=None if word == "none" else word))
    print_json(view) if as_json else print(f"Draft {view['id']} is {view['mark'] or 'not marked'}.")


@app.command()
def drafts(
    context: typer.Context,
    channel: Annotated[str | None, typer.Option("--channel", help="Only this channel's, by name or id.")] = None,
    limit: Annotated[int, typer.Option("-k", "--limit", help="How many.")] = 20,
    as_json: AsJson = False,
) -> None:
    """List what Brain would have said in shadow mode, newest first."""
    found = call(context, lambda control: control.drafts(channel=channel, limit=limit, reveal=True))
    none = "There are no drafts. One appears when Brain would have answered in a channel that is in shadow mode."
    print_each(found, _drafted, as_json, empty=none)


@app.command()
def why(
    context: typer.Context,
    message: Annotated[list[str], typer.Argument(help="Its link, or its channel and ts.")],
    as_json: AsJson = False,
) -> None:
    """Explain what Brain decided about a message, or why it made a post."""
    found = call(context, lambda control: control.why(target=" ".join(message)))
    if as_json:
        print_json(found)
        return
    print(f"{found['action']}: {found['reason']}" + (f" (:{found['emoji']}:)" if found["emoji"] else ""))
    if found["outcome"]:
        print(f"Then: {found['outcome']}")
    for name, score in (found["scores"] or {}).items():
        print(f"  {name.replace('_', ' '):<20} {score:>3} {'#' * (score // 5)}".rstrip())


def _print(view: ChannelView, as_json: bool) -> None:
    if as_json:
        print_json(view)
        return
    values = dict(view)
    print(view["name"])
    for name, set_by in view["set_by"].items():
        value = f"{values[name]:g}" if isinstance(values[name], float) else str(values[name]) or "none"
        print(f"  {name:<18} {value:<16} {set_by}")
    moved = f"moved {view['moved_by_thumbs']:+} by thumbs" if view["moved_by_thumbs"] else "the mode's"
    print(f"  {'threshold':<18} {view['threshold']:<16} {moved}")
    print(f"  {'posts this hour':<18} {view['posts_this_hour']}")


def _drafted(draft: DraftView) -> str:
    sources = "".join(f"\n  Source: {cited(source)}" for source in draft["sources"])
    label = f"Draft {draft['id']}" + (f", marked {draft['mark']}" if draft["mark"] else "")
    return f"{cited(draft['question'])}\n  {label}: {one_line(draft['draft'])}{sources}\n"
