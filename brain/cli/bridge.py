"""Agents from outside: their bridge, and starting them when there is work."""

import asyncio
import signal
import sys
from collections.abc import Coroutine
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TextIO

import typer

from brain.cli.output import AsJson, complain, print_json
from brain.cli.stopping import stopping_signals
from brain.control.builder import AgentRunEvent, AgentRunOptions, Builder
from brain.control.door_api import LONGEST_WAIT_SECONDS
from brain.core.home import Home
from brain.core.work_settings.bridge import WAIT_SECONDS

app = typer.Typer()
agent = typer.Typer(help="Agents from outside.", no_args_is_help=True)

_ENDINGS = {
    "done": "finished",
    "failed": "failed with status {status}",
    "out_of_time": "ran out of time, and was stopped",
    "undone": "left its work undone",
}


def _option(about: str, *flags: str) -> Any:
    return typer.Option(*flags, help=about, show_default=False)


CredentialFile = Annotated[Path | None, _option("A file with the credential. This beats BRAIN_CREDENTIAL.")]


@app.command()
def mcp(
    context: typer.Context,
    credential_file: CredentialFile = None,
    wait_seconds: Annotated[
        int, typer.Option(min=1, max=LONGEST_WAIT_SECONDS, help="The longest wait; under the client's tool timeout.")
    ] = WAIT_SECONDS,
) -> None:
    """Serve MCP on stdin and stdout, for an agent from outside."""
    from brain.control.bridge.stdio import serve_stdio

    builder: Builder = context.obj
    home = Home.from_environment()
    if sys.stdin.isatty():
        complain("This speaks MCP on stdin and stdout, so it is for a client to start. Ctrl-C leaves.")
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the thread that reads stdin would hold up any other exit
    asyncio.run(serve_stdio(home, partial(builder.door, home), credential_file, wait_seconds))


@agent.command()
def run(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="The agent's name.")],
    command: Annotated[list[str], typer.Argument(help="Its client, after `--`.")],
    room: Annotated[str | None, _option("A private room, for a credential and a folder of its own.")] = None,
    env: Annotated[list[str] | None, _option("The name of a variable to pass on, such as its provider's key.")] = None,
    login: Annotated[list[Path] | None, _option("A file to copy to the same place in its own home.")] = None,
    read_only: Annotated[list[Path] | None, _option("A further file or folder that it may read.")] = None,
    seconds: Annotated[int, typer.Option(min=1, max=7 * 86_400, help="How long one run may take.")] = 1800,
    once: Annotated[bool, _option("Leave after one run, with the client's exit status.", "--once")] = False,
    now: Annotated[bool, _option("Start the first run without waiting for work.", "--now")] = False,
    credential_file: CredentialFile = None,
    new_credential: Annotated[bool, _option("Replace the credential that is kept for it.", "--new-credential")] = False,
    no_sandbox: Annotated[bool, _option("Give it all your access, to Brain's home too.", "--no-sandbox")] = False,
    as_json: AsJson = False,
) -> None:
    """Start an agent's client, in a sandbox, whenever there is work for it."""
    from brain.control.bridge.running import Watcher, run_agent

    def tell(event: AgentRunEvent) -> None:
        print_json(event) if as_json else complain(_described(event))

    options = AgentRunOptions(
        name=name,
        command=tuple(command),
        room=room,
        credential_file=credential_file,
        new_credential=new_credential,
        variables=tuple(env or ()),
        logins=tuple(login or ()),
        read_only=tuple(read_only or ()),
        sandbox=not no_sandbox,
        seconds=seconds,
        once=once,
        now=now,
    )
    watcher = Watcher(tell, partial(_write, sys.stderr if as_json else sys.stdout), partial(_write, sys.stderr))
    status = asyncio.run(_until_signalled(run_agent(context.obj, Home.from_environment(), options, watcher)))
    if status is None:
        tell({"event": "stopped"})
    raise typer.Exit(status or 0)


async def _until_signalled(work: Coroutine[Any, Any, int]) -> int | None:
    """A second signal cuts short the client's time to leave."""
    task = asyncio.create_task(work)
    for number in stopping_signals():
        asyncio.get_running_loop().add_signal_handler(number, task.cancel)
    await asyncio.wait([task])
    return None if task.cancelled() else task.result()


def _write(stream: TextIO, text: str) -> None:
    stream.write(text)
    stream.flush()


def _described(event: AgentRunEvent) -> str:
    if event["event"] == "ready":
        walls = "in a sandbox" if event["sandbox"] else "with NO sandbox"
        return (
            f"{event['agent']} waits for work, {walls}, with credential {event['credential']} ({event['audience']}). "
            f"Its folder is {event['folder']}."
        )
    if event["event"] == "started":
        return f"Starting {event['agent']}'s client."
    if event["event"] == "ended":
        again = f" It is not started again for {event['pause']:g} s." if event["pause"] else ""
        return f"After {event['seconds']:g} s, the client {_ENDINGS[event['outcome']].format_map(event)}.{again}"
    return "Stopped."
