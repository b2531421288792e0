"""The credentials by which agents from outside are known."""

import sys
from typing import Annotated

import typer

from brain.cli.calling import THROUGH, call
from brain.cli.output import AsJson, print_each, print_json
from brain.control.door_api import CREDENTIAL_VARIABLE
from brain.control.outside_api import CredentialView
from brain.control.work_api import moment

app = typer.Typer(help="The credentials by which agents from outside are known.", no_args_is_help=True)


@app.command()
def new(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="The agent's name. It is added if there is none.")],
    room: Annotated[
        str | None, typer.Option(help="The one room that it is for. Without this, public channels.", show_default=False)
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Make a credential, and print it this once."""
    view = call(context, lambda control: control.new_credential(name=name, room=room, through=THROUGH))
    if as_json:
        return print_json(view)
    print(
        f"Credential {view['id']} is {view['agent']}'s, for {view['audience']}. It is shown only now: "
        f"give it to `brain mcp` as {CREDENTIAL_VARIABLE}.",
        file=sys.stderr,
    )
    return print(view["secret"])


@app.command("list")
def list_(context: typer.Context, as_json: AsJson = False) -> None:
    """List those that are in force."""
    found = call(context, lambda control: control.credentials())
    empty = "There are no credentials. Make one with `brain agent credentials new NAME`."
    print_each(found, _described, as_json, empty=empty)


@app.command()
def revoke(
    context: typer.Context,
    number: Annotated[int, typer.Argument(metavar="ID", help="As `brain agent credentials list` shows it.")],
    as_json: AsJson = False,
) -> None:
    """End one, at once and for good."""
    call(context, lambda control: control.revoke_credential(id=number, through=THROUGH))
    print_json({"revoked": number}) if as_json else print(f"Revoked credential {number}.")


def _described(view: CredentialView) -> str:
    used = "present" if view["present"] else f"last used {moment(view['used_at'])}" if view["used_at"] else "never used"
    fault = f"\n      It can do nothing, as {view['fault']}." if view["fault"] else ""
    return f"{view['id']:>4}  {view['agent']:<14} {view['audience']} · {used}{fault}"
