"""The `brain` command."""

import os
import sys
from typing import Annotated

import typer

from brain import __version__
from brain.cli import (
    agents,
    approvals,
    backups,
    board,
    bridge,
    calendar,
    chat,
    credentials,
    documents,
    keeping,
    knowledge,
    mail,
    memory,
    models,
    operating,
    replay,
    service,
    slack,
    speaking,
    tooling,
    turns,
    wakeups,
)
from brain.cli.output import complain, set_up_logging
from brain.control.builder import Builder
from brain.core.errors import BrainError

app = typer.Typer(
    name="brain",
    help="An AI teammate for Slack that runs on one box of your own.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for group in (service.app, memory.app, keeping.app, replay.app, speaking.app, slack.app, agents.spending):
    app.add_typer(group)
app.add_typer(operating.app)
app.add_typer(backups.app)
app.add_typer(knowledge.app, name="memory")
slack.channels.add_typer(speaking.channels)
app.add_typer(slack.channels, name="channels")
app.add_typer(approvals.app, name="approvals")
for name in ("tools", "apps", "jobs", "skills"):
    app.add_typer(getattr(tooling, name), name=name)
app.add_typer(agents.app, name="agents")
app.add_typer(bridge.app)
bridge.agent.add_typer(credentials.app, name="credentials")
app.add_typer(bridge.agent, name="agent")
for name, shared in (("board", board), ("calendar", calendar), ("docs", documents), ("mail", mail)):
    app.add_typer(shared.app, name=name)
app.add_typer(wakeups.app, name="wakeups")
app.add_typer(turns.app, name="turns")
app.add_typer(chat.app, name="chat")
app.add_typer(models.app, name="models")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"brain {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    set_up_logging()


def run(builder: Builder) -> None:
    arguments = sys.argv[1:]
    if arguments[:1] == ["--json"] and arguments[1:]:  # people put it on either side of the command
        arguments = [*arguments[1:], "--json"]
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app(arguments, prog_name="brain", obj=builder)
    except BrainError as error:
        complain(str(error))
        sys.exit(1)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except OSError as error:
        complain(f"Could not use {error.filename or 'a file'} ({error.strerror}); check its permissions and the disk.")
        sys.exit(1)
