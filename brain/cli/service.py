"""Running Brain, and watching it."""

import asyncio
import gc
import logging
import os
import signal
from concurrent.futures import Future
from contextlib import suppress
from typing import Annotated

import typer

from brain.cli.calling import THROUGH, call
from brain.cli.hosting import hosted
from brain.cli.models import describe
from brain.cli.output import AsJson, print_json, progress_through, set_up_logging
from brain.cli.stopping import leave_if_signalled, stopped_by_signal
from brain.cli.terminal import draw_on_the_terminal, has_terminal
from brain.control.api import Control, StatusView
from brain.control.builder import Builder
from brain.control.socket import connect
from brain.control.watch_api import resumed
from brain.control.work_api import moment
from brain.core.errors import BrainError
from brain.core.home import Home
from brain.core.text import plural

app = typer.Typer()
log = logging.getLogger(__name__)
_progress = logging.getLogger("brain.progress")
_progress.setLevel(logging.INFO)  # shown even before the log has its file

Headless = Annotated[bool, typer.Option("--headless", help="Run without the TUI, as it does with no terminal.")]
OfDemo = Annotated[bool, typer.Option("--demo", help="The demo's service, and not the real one.")]


@app.command()
def run(context: typer.Context, headless: Headless = False) -> None:
    """Run the service: Slack if there are tokens, the built-in chat, and any mailboxes."""
    _serve(context.obj, demo=False, headless=headless)


@app.command()
def demo(context: typer.Context, headless: Headless = False) -> None:
    """Play a two-minute day at a made-up company, in a home of its own."""
    _serve(context.obj, demo=True, headless=headless)


@app.command()
def start(context: typer.Context, headless: Headless = False) -> None:
    """Run if there are Slack tokens, and otherwise open the demo."""
    _serve(context.obj, demo=Home.from_environment().slack_tokens() is None, headless=headless)


@app.command()
def attach(of_demo: OfDemo = False) -> None:
    """Open the TUI on a running service."""

    async def watch() -> None:
        control = await connect(_home(of_demo).socket)
        if not has_terminal():
            raise BrainError("The TUI needs a terminal; use `brain status` from a script.")
        await _show(control)

    asyncio.run(watch())


@app.command()
def status(context: typer.Context, of_demo: OfDemo = False, as_json: AsJson = False) -> None:
    """Say what is connected and loaded. It exits with 1 while a fault stands."""
    builder: Builder = context.obj
    gc.disable()  # the process is short, and nearly all imports
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # else numpy starts a spinning thread for each core
    found = asyncio.run(builder.status(_home(of_demo), slack=not of_demo))
    gc.freeze()
    if as_json:
        print_json(found)
    else:
        print("\n".join(f"{label:<9}{text}" for label, text in _status_lines(found)), flush=True)
    if faults := found["faults"]:
        raise BrainError(f"Brain has {plural(len(faults), 'fault')}; `brain doctor` says how to mend each.")


@app.command()
def pause(context: typer.Context, as_json: AsJson = False) -> None:
    """Stop all of Brain's speech and actions until it is resumed. It goes on reading."""
    view = call(context, lambda control: control.set_paused(paused=True, through=THROUGH))
    print_json(view) if as_json else print("Paused. Brain says and does nothing until `brain resume`.")


@app.command()
def resume(context: typer.Context, as_json: AsJson = False) -> None:
    """End a pause. What nobody asked for and has gone stale meanwhile is dropped."""
    view = call(context, lambda control: control.set_paused(paused=False, through=THROUGH))
    print_json(view) if as_json else print(resumed(view))


@app.command()
def logs(
    context: typer.Context,
    lines: Annotated[int, typer.Option("-n", "--lines", help="How many.")] = 50,
    as_json: AsJson = False,
) -> None:
    """Show the end of the service's log."""
    for line in call(context, lambda control: control.logs(lines=lines)):
        print_json({"line": line}) if as_json else print(line)


def _serve(builder: Builder, *, demo: bool, headless: bool) -> None:
    if headless or not has_terminal():
        _serve_headless(builder, demo=demo)
        return leave_if_signalled()
    while True:
        with hosted(builder, Home.from_environment(), demo=demo) as ended:
            set_up_logging(file=_home(demo).log, terminal=False, most_bytes=_log_settings()[1])
            wanted = asyncio.run(_attend(_home(demo), ended))
        leave_if_signalled()
        if wanted is None:
            return None
        demo = wanted == "demo"


def _serve_headless(builder: Builder, *, demo: bool) -> None:
    async def serve() -> None:
        serving, (structured, most_bytes) = _home(demo), _log_settings()
        set_up_logging(structured=structured)
        async with builder.service(Home.from_environment(), progress_through(_progress.info), demo=demo):
            set_up_logging(file=serving.log, structured=structured, most_bytes=most_bytes)
            name, attach = ("The demo", "brain attach --demo") if demo else ("Brain", "brain attach")
            log.info("%s is running headless on %s; `%s` opens its TUI.", name, serving.path, attach)
            await asyncio.Event().wait()

    with asyncio.Runner() as runner:
        loop = runner.get_loop()
        service = loop.create_task(serve())

        def stop() -> None:
            with suppress(RuntimeError):  # it has ended already
                loop.call_soon_threadsafe(service.cancel)

        # A signal may land on any thread, and Python handles it only once the main one wakes. This wakes it.
        loop.add_signal_handler(signal.SIGCONT, lambda: None)
        with stopped_by_signal(stop), suppress(asyncio.CancelledError):
            loop.run_until_complete(service)


def _log_settings() -> tuple[bool, int]:
    """Whether stderr gets JSON, and the size of the file."""
    from brain.core.config_file import load_config

    logs = load_config(Home.from_environment().config).logs
    return logs.format == "json", int(logs.megabytes * 1e6)


async def _attend(home: Home, ended: Future[None]) -> str | None:
    """What the guide asks to be started next, if anything."""
    stop = asyncio.Event()
    asyncio.gather(asyncio.wrap_future(ended), return_exceptions=True).add_done_callback(lambda _: stop.set())
    return await _show(await connect(home.socket), stop)


async def _show(control: Control, stop: asyncio.Event | None = None) -> str | None:
    from brain.tui.app import ControlRoom

    draw_on_the_terminal()
    room = ControlRoom(control, stop=stop, guide=stop is not None)
    wanted = await room.run_async()
    if room.return_code:
        raise BrainError("The TUI hit an unexpected fault, which is shown above.")
    return wanted


def _home(of_demo: bool) -> Home:
    home = Home.from_environment()
    return home.for_demo() if of_demo else home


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
        *([("Paused", f"since {moment(at)}; `brain resume` ends that")] if (at := status.get("paused_at")) else []),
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
