"""Connecting Slack, and choosing its channels."""

import asyncio
import getpass
import json
import sys
from typing import Annotated

import typer

from brain.cli.calling import call
from brain.cli.output import AsJson, complain, print_each, print_json
from brain.control.api import RoomView
from brain.control.builder import Builder
from brain.core.errors import BrainError
from brain.core.home import APP_TOKEN, BOT_TOKEN, Home, SlackTokens
from brain.core.text import decode

app = typer.Typer()
channels = typer.Typer(
    help="List channels, join public ones, and set how freely Brain speaks in each.", no_args_is_help=True
)

_STEPS = """
1. At https://api.slack.com/apps choose Create New App, From a manifest, and paste the JSON above.
2. Install it to your workspace. OAuth & Permissions then shows the bot token.
3. Under Basic Information, make an app-level token with the scope connections:write.
"""


@app.command()
def init(
    context: typer.Context,
    manifest_only: Annotated[bool, typer.Option("--manifest", help="Only print the manifest.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print the Slack app's manifest, check and store its tokens, and make shadow the default mode.

    The tokens come from the environment, or else from a prompt or two lines of stdin.
    """
    builder: Builder = context.obj
    home = Home.from_environment()
    manifest = builder.manifest(home)
    print_json({"manifest": manifest}) if as_json else print(
        json.dumps(manifest, indent=2, ensure_ascii=False), flush=True
    )
    if manifest_only:
        return
    complain(_STEPS)
    tokens = _read_tokens()
    found = asyncio.run(builder.check_tokens(home, tokens))
    home.store_slack_tokens(tokens)
    from brain.core.config_file import start_in_shadow  # slow to import

    shadow = start_in_shadow(home.config)
    for warning in found["warnings"]:
        complain(f"Warning: {warning}")
    if as_json:
        print_json({**found, "stored": str(home.secrets)})
        return
    if not found["scopes_known"]:
        print(
            "The app's scopes are unknown, as Slack's reply did not list them. Brain will say so if a call needs one."
        )
    print(f"The tokens work for {found['team']}, and are stored in {home.secrets}, which only you can read.")
    if shadow:
        print(f"{home.config} now makes shadow the default mode: Brain answers when asked, and otherwise only drafts.")
    print("Next: `brain channels join '*'` or /invite in Slack, and then `brain run`.")


@channels.command("list")
def list_(context: typer.Context, as_json: AsJson = False) -> None:
    """List the channels that Brain knows of."""
    print_each(call(context, lambda control: control.channels()), _described, as_json)


@channels.command()
def join(
    context: typer.Context,
    pattern: Annotated[str, typer.Argument(help="A name, or a pattern such as 'eng-*'.")],
    as_json: AsJson = False,
) -> None:
    """Join the public channels whose names match."""
    rooms = call(context, lambda control: control.join_channels(pattern=pattern), slack=True)
    print_each(rooms, _described, as_json)
    if refused := [room["name"] for room in rooms if not room["joined"]]:
        raise BrainError(f"Slack would not let Brain join {', '.join(refused)}; use /invite there.")


def _read_tokens() -> SlackTokens:
    from brain.core.environment import Environment

    environment = Environment()
    given = {"xoxb-": environment.slack_bot_token, "xapp-": environment.slack_app_token}
    wanted = [prefix for prefix, token in given.items() if not token]
    if wanted and sys.stdin.isatty():
        given |= {prefix: getpass.getpass(f"The token that starts with {prefix} ").strip() for prefix in wanted}
    elif wanted:
        typed = decode(sys.stdin.buffer.read(4096)).split()
        if not typed and len(wanted) == 2:
            raise BrainError(f"No tokens were given; run this in a terminal, or set {BOT_TOKEN} and {APP_TOKEN}.")
        given |= dict(zip(wanted, sorted(typed, key=lambda token: token.startswith("xapp-")), strict=False))
    return SlackTokens(*given.values())


def _described(room: RoomView) -> str:
    state = room.get("outcome") or ("joined" if room["joined"] else "")
    return f"{room['name']:<32} {room['channel']:<14} {room['kind']:<9} {state}".rstrip()
