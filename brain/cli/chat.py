"""The built-in chat, from a script."""

from typing import Annotated

import typer

from brain.cli.calling import call
from brain.cli.output import AsJson, print_json
from brain.control.api import ChatMessageView, Control
from brain.core.errors import BrainError

app = typer.Typer(help="Talk in the built-in chat.", no_args_is_help=True)

Room = Annotated[str, typer.Argument(help="A channel's name or id, or `dm`.")]
Thread = Annotated[str | None, typer.Option("--thread", help="The ts of a thread's first message.")]
Words = Annotated[list[str], typer.Argument()]


@app.command()
def rooms(context: typer.Context, as_json: AsJson = False) -> None:
    """List the rooms that you are in."""
    for view in call(context, lambda control: control.chat())["rooms"]:
        print_json(view) if as_json else print(f"{view['name']:<24} {view['kind']}")


@app.command()
def read(context: typer.Context, room: Room, thread: Thread = None, as_json: AsJson = False) -> None:
    """Show a room's latest messages, or one thread."""

    async def work(control: Control) -> list[ChatMessageView]:
        return await control.chat_messages(channel=await _channel(control, room), thread_ts=thread)

    for view in call(context, work):
        lead = "  " if view["thread_ts"] else ""
        print_json(view) if as_json else print(f"{view['ts']} {lead}{view['author']}: {view['text']}")


@app.command()
def send(context: typer.Context, room: Room, text: Words, thread: Thread = None, as_json: AsJson = False) -> None:
    """Say something. The service reads it, now or when it next starts."""

    async def work(control: Control) -> dict[str, str]:
        channel = await _channel(control, room)
        return {
            "channel": channel,
            "ts": await control.chat_send(channel=channel, text=" ".join(text), thread_ts=thread),
        }

    sent = call(context, work)
    print_json(sent) if as_json else print(sent["ts"])


@app.command()
def react(context: typer.Context, room: Room, ts: str, emoji: str, as_json: AsJson = False) -> None:
    """Add a reaction, such as thumbsup, thumbsdown or mute, or take it back."""

    async def work(control: Control) -> dict[str, str]:
        await control.chat_react(channel=(channel := await _channel(control, room)), ts=ts, emoji=emoji)
        return {"channel": channel, "ts": ts, "emoji": emoji}

    done = call(context, work)
    print_json(done) if as_json else print("Done.")


@app.command()
def new(context: typer.Context, name: str, as_json: AsJson = False) -> None:
    """Make a channel."""
    view = call(context, lambda control: control.chat_create_channel(name=name))
    print_json(view) if as_json else print(f"Made {view['name']}.")


async def _channel(control: Control, wanted: str) -> str:
    name = wanted.strip().removeprefix("#").casefold()
    for view in (await control.chat())["rooms"]:
        if name in (view["channel"].casefold(), view["name"].removeprefix("#").casefold()):
            return view["channel"]
    raise BrainError(f"The built-in chat has no room {wanted} that you are in; see `brain chat rooms`.")
