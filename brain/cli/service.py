"""Running Brain, and watching it."""

import asyncio
import logging
import signal
import sys
from typing import Annotated

import typer

from brain.cli.models import describe
from brain.cli.output import AsJson, print_json, progress, set_up_logging
from brain.control.api import Control, StatusView
from brain.control.builder import Builder
from brain.control.socket import connect
from brain.core.errors import BrainError
from brain.core.home import Home
from brain.core.ports import no_progress
from brain.core.text import plural

app = typer.Typer()
log = logging.getLogger(__name__)

Headless = Annotated[bool, typer.Option("--headless", help="Run without the TUI, as it does with no terminal.")]
OfDemo = Annotated[bool, typer.Option("--demo", help="The demo's service, and not the real one.")]


@app.command()
def run(context: typer.Context, headless: Headless = False) -> None:
    """Run the service: Slack if there are tokens, and the built-in chat."""
    asyncio.run(_serve(context.obj, demo=False, headless=headless))


@app.command()
def demo(context: typer.Context, headless: Headless = False) -> None:
    """Run on a made-up company, in a home of its own."""
    asyncio.run(_serve(context.obj, demo=True, headless=headless))


@app.command()
def start(context: typer.Context, headless: Headless = False) -> None:
    """Run if there are Slack tokens, and otherwise open the demo."""
    asyncio.run(_serve(context.obj, demo=Home.from_environment().slack_tokens() is None, headless=headless))


@app.command()
def attach(of_demo: OfDemo = False) -> None:
    """Open the TUI on a running service."""

    async def watch() -> None:
        control = await connect(_home(of_demo).socket)
        if not _has_terminal():
            raise BrainError("The TUI needs a terminal; use `brain status` from a script.")
        await _show(control, chat_first=False)

    asyncio.run(watch())


@app.command()
def status(context: typer.Context, of_demo: OfDemo = False, as_json: AsJson = False) -> None:
    """Say what is connected and loaded."""
    builder: Builder = context.obj

    async def ask() -> StatusView:
        async with builder.control(_home(of_demo), no_progress, slack=not of_demo) as control:
            return await control.status()

    found = asyncio.run(ask())
    if as_json:
        print_json(found)
    else:
        print("\n".join(f"{label:<9}{text}" for label, text in _status_lines(found)))


async def _serve(builder: Builder, *, demo: bool, headless: bool) -> None:
    home, headless = Home.from_environment(), headless or not _has_terminal()
    serving = _home(demo)
    stop = asyncio.Event()
    for signal_number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(signal_number) is not signal.SIG_IGN or signal_number != signal.SIGHUP:  # nohup
            asyncio.get_running_loop().add_signal_handler(signal_number, stop.set)
    with progress(bar=False) as report:
        async with builder.service(home, report if headless else no_progress, demo=demo) as control:
            set_up_logging(file=serving.log, terminal=headless)
            if headless:
                name, attach = ("The demo", "brain attach --demo") if demo else ("Brain", "brain attach")
                log.info("%s is running headless on %s; `%s` opens its TUI.", name, serving.path, attach)
                await stop.wait()
            else:
                await _show(control, chat_first=(await control.status())["slack"]["state"] == "off", stop=stop)


async def _show(control: Control, *, chat_first: bool, stop: asyncio.Event | None = None) -> None:
    from brain.tui.app import ControlRoom

    await ControlRoom(control, chat_first=chat_first, stop=stop).run_async()


def _home(of_demo: bool) -> Home:
    home = Home.from_environment()
    return home.for_demo() if of_demo else home


def _has_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stdout.isatty())


def _status_lines(status: StatusView) -> list[tuple[str, str]]:
    slack = status["slack"]
    link = {"off": "off; `brain init` connects it", "configured": "tokens are set; not connected"}.get(slack["state"])
    link = (
        link or f"{slack['state']} ({slack['team'] or 'workspace unknown'}), in {plural(slack['channels'], 'channel')}"
    )
    unindexed = f", {status['unindexed']:,} not yet in the vector index" if status["unindexed"] else ""
    unread = (
        status["unreadable_documents"] and f"; {status['unreadable_documents']:,} not read (`brain memory documents`)"
    ) or ""
    questions = plural(status["open_turns"], "question")
    return [
        ("Service", f"running, as process {status['pid']}" if status["running"] else "not running"),
        ("Home", status["home"]),
        ("Slack", link + (", reading history" if slack["catching_up"] else "")),
        *((model["role"].title(), describe(model)) for model in status["models"]),
        ("Memory", plural(status["messages"], "message") + unindexed),
        ("Knows", f"{plural(status['facts'], 'fact')}, {plural(status['documents'], 'document')}{unread}"),
        ("Waiting", f"{questions}, {status['inbox']:,} in the inbox, {status['outbox']:,} in the outbox"),
        ("Work", f"{plural(status['approvals'], 'request')} to approve, {plural(status['jobs'], 'job')} scheduled"),
        *(("Fault", fault) for fault in status["faults"]),
        *(("Note", note) for note in status["notes"]),
    ]
