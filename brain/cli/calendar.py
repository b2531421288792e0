"""The calendar."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from brain.cli.calling import act, call
from brain.cli.output import AsJson, complain, print_each, print_json
from brain.control.calendar_api import OccurrenceView
from brain.core.errors import BrainError
from brain.core.ics_file import packed, saved
from brain.core.text import plural, shorten

app = typer.Typer(help="The calendar: events, their recurrences, and .ics files.", no_args_is_help=True)

_WHEN = "In ISO or English, as in “2031-03-14T09:00”, “Friday 3-4pm” or “every weekday at 9:15”."
_SCOPES = "organisation, #channel, @person or operator"

Number = Annotated[int, typer.Argument(help="As `brain calendar agenda` shows it.")]
End = Annotated[str | None, typer.Option("--end", "--length", help="An end, or a length such as 45m.")]
Repeat = Annotated[str | None, typer.Option(help="As in “weekly until 1 June” or “monthly on the 31st”, or an RRULE.")]
Zone = Annotated[str | None, typer.Option(help="As in Europe/Berlin, or `floating`. The box's if left out.")]
ShownIn = Annotated[str, typer.Option("--zone", help="The time zone to show times in. The box's if left out.")]
Place = Annotated[str | None, typer.Option(help="Where it is.")]
Notes = Annotated[str | None, typer.Option(help="Its description.")]
Agent = Annotated[str | None, typer.Option(help="The agent to wake. Whichever fits if left out.")]
Brief = Annotated[str | None, typer.Option(help="What an agent is to do at each occurrence.")]
On = Annotated[str | None, typer.Option(help="Only the occurrence on this date, or `next`.")]


@app.command()
def add(
    context: typer.Context,
    title: Annotated[str, typer.Argument(help="What it is called.")],
    time: Annotated[list[str] | None, typer.Argument(metavar="WHEN", help=_WHEN)] = None,
    when: Annotated[str | None, typer.Option("--when", "--at", "--start", help="The same, as an option.")] = None,
    end: End = None,
    repeat: Repeat = None,
    zone: Zone = None,
    place: Place = None,
    notes: Notes = None,
    agent: Agent = None,
    brief: Brief = None,
    scope: Annotated[str | None, typer.Option(help=f"Who may read it: {_SCOPES}. The first if left out.")] = None,
    as_json: AsJson = False,
) -> None:
    """Add an event. A day with no time of day is all day, and a time with no end lasts an hour."""
    if bool(time) == bool(when):
        raise BrainError('Say once when it is, as in: brain calendar add "Review" "Friday at 15:00".')
    details = {"end": end, "repeat": repeat, "zone": zone, "place": place, "notes": notes}
    when = when or " ".join(time or ())
    act(context, "add_event", as_json, title=title, when=when, agent=agent, brief=brief, scope=scope, **details)


@app.command("list", hidden=True)
@app.command()
def agenda(
    context: typer.Context,
    when: Annotated[
        list[str] | None, typer.Argument(help="A day, or a period such as “next week”. Two weeks if left out.")
    ] = None,
    days: Annotated[int | None, typer.Option(help="How many days to show, up to 366.")] = None,
    zone: ShownIn = "",
    channel: Annotated[str | None, typer.Option(help="Only what could be said in this channel.")] = None,
    user: Annotated[str | None, typer.Option(help="Only what this person could be told.")] = None,
    limit: Annotated[int, typer.Option(help="The most occurrences to show.")] = 1000,
    as_json: AsJson = False,
) -> None:
    """List the occurrences, the soonest first. `list` does the same."""
    found = call(
        context,
        lambda control: control.agenda(
            when=" ".join(when or ()), days=days, zone=zone, channel=channel, user=user, limit=limit, reveal=True
        ),
    )
    empty = f"Nothing is on the calendar for {plural(found['days'], 'day')} from {found['first']}."
    print_each(found["occurrences"], _line, as_json, empty=empty)
    if found["more"]:
        complain(f"There are more than these {limit:,}; raise --limit, or show fewer days.")


@app.command()
def show(context: typer.Context, number: Number, zone: ShownIn = "", as_json: AsJson = False) -> None:
    """Show an event, at its next occurrence."""
    view = call(context, lambda control: control.calendar_event(id=number, zone=zone, reveal=True))
    if as_json:
        return print_json(view)
    facts = {
        "When": view["when"] or "no occurrence is left",
        "Repeats": view["repeat"] and f"{view['repeat']} ({view['zone'] or 'in any time zone'})",
        "Place": view["place"],
        "Scope": view["room"],
        "Added by": view["author"],
        "Wakes": view["brief"] and f"{view['agent'] or 'whichever agent fits'}, with: {view['brief']}",
    }
    lines = [f"{name + ':':<10}{value}" for name, value in facts.items() if value]
    return print(
        "\n".join([f"Event {view['id']}: {view['title']}", *lines, *["", view["notes"]] * bool(view["notes"])])
    )


@app.command()
def edit(
    context: typer.Context,
    number: Number,
    title: Annotated[str | None, typer.Option(help="What it is called.")] = None,
    when: Annotated[str | None, typer.Option("--when", "--at", "--start", help=_WHEN)] = None,
    end: End = None,
    repeat: Repeat = None,
    zone: Zone = None,
    place: Place = None,
    notes: Notes = None,
    agent: Agent = None,
    brief: Brief = None,
    on: On = None,
    as_json: AsJson = False,
) -> None:
    """Change an event, or one occurrence. `none` takes away its repeat, place, notes or brief."""
    details = {"end": end, "repeat": repeat, "zone": zone, "place": place, "notes": notes}
    act(
        context,
        "change_event",
        as_json,
        event=number,
        on=on,
        title=title,
        when=when,
        agent=agent,
        brief=brief,
        **details,
    )


@app.command()
def cancel(context: typer.Context, number: Number, on: On = None, as_json: AsJson = False) -> None:
    """Cancel an event with all its occurrences, or one of them."""
    if on is not None and not on.strip():
        raise BrainError("Give --on a date, or leave it out to cancel the whole event.")
    act(context, "cancel_event", as_json, event=number, on=on)


@app.command("import")
def import_(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="An .ics file.")],
    scope: Annotated[str | None, typer.Option(help=f"Who may read them: {_SCOPES}. The first if left out.")] = None,
    as_json: AsJson = False,
) -> None:
    """Import events. Those that are here already are updated, and damaged ones are named and left out."""
    act(context, "import_events", as_json, packed=packed(file), scope=scope)


@app.command()
def export(
    context: typer.Context,
    file: Annotated[Path | None, typer.Argument(help="Where to write. Standard output if left out.")] = None,
    scope: Annotated[str, typer.Option(help=f"Only the events of this scope: {_SCOPES}.")] = "",
    audience: Annotated[str, typer.Option(help="Only what the organisation, a #channel or an @person may read.")] = "",
    as_json: AsJson = False,
) -> None:
    """Export events as an .ics file. An export of private events is audited."""
    done = call(
        context, lambda control: control.act(tool="export_events", arguments={"scope": scope, "audience": audience})
    )
    if file is None or str(file) == "-":
        print_json(done["data"]) if as_json else sys.stdout.buffer.write(done["data"]["ics"].encode())
        return
    path = saved(file, done["data"].pop("ics"))
    print_json({**done["data"], "file": str(path)}) if as_json else print(f"{done['text'][:-1]}, to {path}.")


def _line(view: OccurrenceView) -> str:
    about = [view["place"] and f"at {shorten(view['place'], 40)}", view["repeat"], view["room"]]
    about += [f"wakes {view['agent'] or 'an agent'}"] * view["wakes"]
    return f"{view['id']:>4}  {view['when']}  {shorten(view['title'], 100)}  ({'; '.join(filter(None, about))})"
