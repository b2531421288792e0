"""Putting Brain under systemd, and finding out what is wrong with a box."""

import asyncio
from pathlib import Path
from typing import Annotated

import typer

from brain.cli.output import AsJson, complain, print_json
from brain.control.builder import Builder, FindingView, UnitOptions
from brain.core.errors import BrainError
from brain.core.home import Home
from brain.core.text import plural

app = typer.Typer()
service = typer.Typer(help="Run Brain under systemd.", no_args_is_help=True)
app.add_typer(service, name="service")


@app.command()
def doctor(
    context: typer.Context,
    quick: Annotated[bool, typer.Option("--quick", help="Do not time the model.")] = False,
    as_json: AsJson = False,
) -> None:
    """Check this box, time its model, and say how to mend each fault. It exits with 1 if there is one."""
    builder: Builder = context.obj

    async def examine() -> int:
        faults = 0
        async for finding in builder.doctor(Home.from_environment(), measure=not quick):
            print_json(finding) if as_json else print(_shown(finding), flush=True)
            faults += not finding["ok"]
        return faults

    if faults := asyncio.run(examine()):
        raise BrainError(f"The doctor found {plural(faults, 'fault')}; each is listed with its remedy.")
    if not as_json:
        print("No fault was found.")


@service.command()
def install(
    context: typer.Context,
    user: Annotated[bool, typer.Option("--user", help="For your own systemd, which needs no root.")] = False,
    account: Annotated[str | None, typer.Option(help="Who Brain runs as; the home's owner if unset.")] = None,
    writable: Annotated[list[Path] | None, typer.Option(help="A further folder that apps may write to.")] = None,
    to: Annotated[Path | None, typer.Option("--to", "--output", help="Write it to this file or folder.")] = None,
    printed: Annotated[bool, typer.Option("--print", help="Print it, and change nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write a hardened systemd unit for this home. It starts nothing."""
    builder: Builder = context.obj
    if printed and to:
        raise BrainError("Give --print or --to, and not both.")
    options = UnitOptions(user, account, tuple(writable or ()), to and to.expanduser(), write=not printed)
    view = builder.install_service(Home.from_environment(), options)
    for warning in view["warnings"]:
        complain(warning)
    if as_json:
        print_json(view)
    elif printed:
        print(view["unit"], end="")
    else:
        print(f"Wrote {view['path']}, which runs Brain as {view['account']}. To start it, now and at each boot:")
        print("\n".join(f"  {step}" for step in view["next"]))


def _shown(finding: FindingView) -> str:
    state = "FAULT" if finding["state"] == "fault" else finding["state"]
    remedy = f"\n{'':<24}→ {finding['remedy']}" if finding["remedy"] else ""
    return f"{state:<9}{finding['check']:<15}{finding['detail']}{remedy}"
