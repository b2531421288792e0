"""`brain backup`, `restore` and `export`."""

import asyncio
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from brain.cli.output import AsJson, complain, print_json, progress
from brain.cli.terminal import confirm
from brain.core.home import Home
from brain.core.text import clean, plural, shorten

if TYPE_CHECKING:
    from brain.control.backups import RestoreView

app = typer.Typer()


@app.command()
def backup(
    file: Annotated[Path | None, typer.Argument(help="A file or a folder; `backup.folder` if left out.")] = None,
    as_json: AsJson = False,
) -> None:
    """Back up the database, the settings without their secrets, and the skills. The service may be running."""
    from brain.control import backups

    with progress("Backing up"):
        made = asyncio.run(backups.back_up(Home.from_environment(), file and _full(file)))
    if as_json:
        return print_json(made)
    print(f"Backed up to {made['file']} ({made['bytes'] / 1e6:,.1f} MB), and verified it.")
    if made["left_out"]:
        print(f"Left out: {_listed(made['left_out'])}.")
    return None


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="A file that `brain backup` wrote.")],
    check: Annotated[bool, typer.Option("--check", help="Only verify the file.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask. Without a terminal it never does.")] = False,
    as_json: AsJson = False,
) -> None:
    """Replace the database with a backup's, and keep the one replaced. Stop the service first; it starts paused."""
    from brain.control import backups

    home, file = Home.from_environment(), _full(file)
    if check:
        with progress("Verifying"):
            found = asyncio.run(backups.check(home, file))
        return print_json(found) if as_json else print(f"{file} is a sound backup, of {_when(found['made_at'])}.")
    if home.database.exists() and sys.stdin and sys.stdin.isatty() and sys.stderr.isatty():
        confirm(f"This will replace {home.database} with {file}.", yes)
    with progress("Restoring"):
        done = asyncio.run(backups.restore(home, file))
    for unreadable in done["unreadable"]:
        complain(f"{unreadable} is damaged, so erasures that only it knew of were not applied again.")
    if not done["erasures_from"]:
        complain("No record of later erasures was found; repeat any that were made after the backup.")
    return print_json(done) if as_json else print(_account(done))


@app.command()
def export(
    file: Annotated[Path | None, typer.Argument(help="Standard output if left out, or `-`.")] = None,
    as_json: AsJson = False,
) -> None:
    """Write everything as JSON Lines, private text included. The read is audited."""
    from brain.control import backups

    home = Home.from_environment()
    if file is None or str(file) in ("-", "/dev/stdout"):
        asyncio.run(backups.export_all(home, sys.stdout.write))
        sys.stdout.flush()
        return
    with progress("Exporting"):
        done = asyncio.run(backups.export_all(home, _full(file)))
    print_json(done) if as_json else print(f"Exported {plural(done['rows'], 'row')} to {done['file']}.")


def _account(done: "RestoreView") -> str:
    voided = [
        plural(count, name.removesuffix("s").replace("_", " ")) for name, count in done["voided"].items() if count
    ]
    lines = [
        f"Restored the backup of {_when(done['made_at'])}, with {plural(done['messages'], 'message')}.",
        done["erased"] and f"Erased again: {plural(done['erased'], 'message')}.",
        voided and f"Voided: {', '.join(voided)}.",
        done["files"] and f"Also restored: {', '.join(done['files'])}.",
        done["files"] and done["left_out"] and f"Not in the backup, and to be set again: {_listed(done['left_out'])}.",
        done["replaced"] and f"The replaced database is kept as {done['replaced']}.",
        "Brain is paused. Start it, look it over, and run `brain resume`.",
    ]
    return "\n".join(str(line) for line in lines if line)


def _full(path: Path) -> Path:
    return path.expanduser().absolute()


def _when(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M %Z", time.localtime(at))


def _listed(names: list[str]) -> str:
    return shorten(clean(", ".join(names)), 1000)
