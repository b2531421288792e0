"""The board's cards."""

from enum import StrEnum
from typing import Annotated

import typer

from brain.cli.calling import THROUGH, act, call
from brain.cli.output import AsJson, complain, print_each, print_json
from brain.control.board_api import BoardCardView, BoardColumnView
from brain.control.work_api import moment
from brain.core.errors import BrainError
from brain.core.text import clean, unescaped

app = typer.Typer(help="The board: cards that people and agents work.", no_args_is_help=True)

Number = Annotated[int, typer.Argument(metavar="ID", help="As `brain board list` shows it.")]
Due = Annotated[str | None, typer.Option(help='As in 2027-03-31, "Friday" or "tomorrow at 15:00"; or "none".')]
Details = Annotated[str | None, typer.Option(help="What is to be done, at more length.")]


class Switch(StrEnum):
    ON = "on"
    OFF = "off"
    DEFAULT = "default"


@app.command()
def add(
    context: typer.Context,
    title: Annotated[str, typer.Argument(help="What is to be done.")],
    details: Details = None,
    owner: Annotated[str | None, typer.Option(help="A person, or an agent, which is woken.")] = None,
    due: Due = None,
    column: Annotated[str | None, typer.Option(help="The first, if left out.")] = None,
    scope: Annotated[
        str | None, typer.Option(help="Who may read it: organisation (the default), #channel, @person or operator.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Add a card. The same title again gives the card that has it."""
    given = {"title": title, "details": details, "owner": owner, "due": due, "column": column, "scope": scope}
    arguments = {name: value for name, value in given.items() if value is not None}
    view = call(context, lambda control: control.act(tool="add_card", arguments=arguments))
    warning = view["data"]["warning"] or ""
    if as_json:
        print_json(view["data"] | {"warning": unescaped(warning) or None})
    else:
        print(unescaped(view["text"].removesuffix(warning).strip()))
    if warning:
        complain(f"Warning: {unescaped(warning)}")


@app.command("list")
def list_(
    context: typer.Context,
    column: Annotated[str, typer.Option(help="Only this column.")] = "",
    owner: Annotated[str, typer.Option(help='Only this owner\'s, or "nobody".')] = "",
    everything: Annotated[bool, typer.Option("--all", help="Also those that were finished long ago.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the cards by column, the soonest due first."""
    found = call(
        context, lambda control: control.board_cards(reveal=True, column=column, owner=owner, everything=everything)
    )
    width = max((len(view["column"]) for view in found), default=0)
    empty = "No card fits that." if column or owner else "There are no cards. Add one with `brain board add TITLE`."
    print_each(
        found, lambda v: f"{v['id']:>4}  {v['column']:<{width}}  {v['title']}  ({_facts(v)})", as_json, empty=empty
    )


@app.command()
def show(context: typer.Context, number: Number, as_json: AsJson = False) -> None:
    """Show a card with its details and comments."""
    view = call(context, lambda control: control.board_card(id=number, reveal=True))
    if as_json:
        return print_json(view)
    head = [f"Card {view['id']}: {view['title']}", f"{view['column']}, {_facts(view)}", *filter(None, [view["link"]])]
    said = [f"{each['author']}, {moment(each['at'])} ({each['kind']}):\n{each['text']}" for each in view["comments"]]
    return print(clean("\n\n".join(filter(None, ["\n".join(head), view["details"], *said]))))


@app.command()
def claim(
    context: typer.Context,
    number: Number,
    agent: Annotated[
        str | None, typer.Option(help="Any name. An agent of the team is woken. You, if left out.")
    ] = None,
    renew: Annotated[bool, typer.Option("--renew", help="Keep the claim that this name has from lapsing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Take a card that nobody has. It exits 0 for the winner only."""
    act(context, "claim_card", as_json, card=number, agent=agent, renew=renew or None)


@app.command()
def assign(
    context: typer.Context,
    number: Number,
    owner: Annotated[str, typer.Argument(help="A person, or an agent, which is woken.")],
    as_json: AsJson = False,
) -> None:
    """Give a card to an owner, whoever has it now."""
    act(context, "assign_card", as_json, card=number, owner=owner)


@app.command()
def release(context: typer.Context, number: Number, as_json: AsJson = False) -> None:
    """Take a card from its owner. An agent's work on it is called off."""
    act(context, "assign_card", as_json, card=number, owner="nobody")


@app.command()
def move(context: typer.Context, number: Number, column: str, as_json: AsJson = False) -> None:
    """Move a card to another column."""
    act(context, "move_card", as_json, card=number, column=column)


@app.command()
def comment(context: typer.Context, number: Number, text: str, as_json: AsJson = False) -> None:
    """Add a comment to a card."""
    act(context, "comment_on_card", as_json, card=number, text=text)


@app.command()
def edit(
    context: typer.Context,
    number: Number,
    title: Annotated[str | None, typer.Option(help="Its new title.")] = None,
    details: Details = None,
    due: Due = None,
    as_json: AsJson = False,
) -> None:
    """Change a card's title, details or due date."""
    act(context, "edit_card", as_json, card=number, title=title, details=details, due=due)


@app.command()
def remove(context: typer.Context, number: Number, as_json: AsJson = False) -> None:
    """Remove a card and its comments for good."""
    act(context, "remove_card", as_json, card=number)


@app.command("pick-up")
def pick_up(
    context: typer.Context,
    column: Annotated[str | None, typer.Argument(help="Leave out to see every column's setting.")] = None,
    switch: Annotated[Switch | None, typer.Argument(help="`default` goes back to config.toml's.")] = None,
    as_json: AsJson = False,
) -> None:
    """Let agents take a column's unassigned cards by themselves, or stop that."""
    if column is None:
        print_each(call(context, lambda control: control.board_columns()), _setting, as_json, empty="")
    elif switch is None:
        raise BrainError("Say on, off or default after the column's name.")
    else:
        on = None if switch is Switch.DEFAULT else switch is Switch.ON
        act(context, "set_pick_up", as_json, column=column, on=on, through=THROUGH)


def _facts(view: BoardCardView) -> str:
    owner = view["owner"] and " ".join(filter(None, [view["owner"], view["state"] and f"[{view['state']}]"]))
    due = view["due"] and f"due {view['due']}{', overdue' * view['overdue']}"
    return ", ".join(filter(None, [owner, due, f"in {view['room']}"]))


def _setting(view: BoardColumnView) -> str:
    return f"{view['column']}: pick-up is {'on' if view['pick_up'] else 'off'} ({view['set_by']})"
