"""The built-in chat: its own TUI, and the same from a script. Both are for the operator and for colleagues."""

import asyncio
import base64
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from brain.cli.calling import call
from brain.cli.chat_finding import remember, shared_chat
from brain.cli.output import AsJson, print_json
from brain.cli.terminal import draw_on_the_terminal, has_terminal
from brain.control.api import ChatMessageView, RoomView
from brain.control.chat_api import ChatControl, ColleagueControl
from brain.control.chat_client import Place, colleague_at
from brain.control.socket import connect
from brain.core.errors import BrainError
from brain.core.home import Home
from brain.core.text import clean

T = TypeVar("T")

app = typer.Typer(help="Talk in the built-in chat. With no command, it opens in the terminal.")

Room = Annotated[str, typer.Argument(help="A channel's name or id, or `dm`.")]
Thread = Annotated[str | None, typer.Option("--thread", help="The ts of a thread's first message.")]
Words = Annotated[list[str], typer.Argument()]
Host = Annotated[str | None, typer.Option("--host", help="The account that runs Brain, if the operator names one.")]
Socket = Annotated[Path | None, typer.Option("--socket", help="The chat's socket, if the operator has moved it.")]

_PLACE = "brain.chat.place"


@app.callback(invoke_without_command=True)
def _open(context: typer.Context, host: Host = None, socket: Socket = None) -> None:
    context.meta[_PLACE] = (host, socket)
    if context.invoked_subcommand is None:
        asyncio.run(_show(_place(context)))


@app.command()
def rooms(context: typer.Context, as_json: AsJson = False) -> None:
    """List the rooms that you are in."""
    for view in _call(context, lambda control: control.chat())["rooms"]:
        print_json(view) if as_json else print(clean(f"{view['name']:<24} {view['kind']}"))


@app.command()
def read(context: typer.Context, room: Room, thread: Thread = None, as_json: AsJson = False) -> None:
    """Show a room's latest messages, or one thread."""

    async def work(control: ChatControl) -> list[ChatMessageView]:
        return await control.chat_messages(channel=await _channel(control, room), thread_ts=thread)

    for view in _call(context, work):
        lead = "  " if view["thread_ts"] else ""
        words = "\n    ".join(view["text"].splitlines())  # so that no line of it passes for another's message
        print_json(view) if as_json else print(clean(f"{view['ts']} {lead}{view['author']}: {words}"))


@app.command()
def send(context: typer.Context, room: Room, text: Words, thread: Thread = None, as_json: AsJson = False) -> None:
    """Say something. The operator can while the service is down: it is read at the next start."""

    async def work(control: ChatControl) -> dict[str, str]:
        channel = await _channel(control, room)
        return {
            "channel": channel,
            "ts": await control.chat_send(channel=channel, text=" ".join(text), thread_ts=thread),
        }

    sent = _call(context, work)
    print_json(sent) if as_json else print(sent["ts"])


@app.command()
def react(context: typer.Context, room: Room, ts: str, emoji: str, as_json: AsJson = False) -> None:
    """Add a reaction, such as thumbsup, thumbsdown or mute, or take it back."""

    async def work(control: ChatControl) -> dict[str, str]:
        await control.chat_react(channel=(channel := await _channel(control, room)), ts=ts, emoji=emoji)
        return {"channel": channel, "ts": ts, "emoji": emoji}

    done = _call(context, work)
    print_json(done) if as_json else print("Done.")


@app.command()
def new(
    context: typer.Context,
    name: str,
    private: Annotated[bool, typer.Option("--private", help="Only those who are invited can read it.")] = False,
    as_json: AsJson = False,
) -> None:
    """Make a channel."""

    async def work(control: ChatControl) -> RoomView:
        if not private:
            return await control.chat_create_channel(name=name)
        await control.chat_command(channel=await _channel(control, "dm"), text=f"new {name} private")
        return await _room(control, "#" + "-".join(name.strip().removeprefix("#").split()))

    view = _call(context, work)
    print_json(view) if as_json else print(f"Made {view['name']}.")


@app.command()
def channels(context: typer.Context, as_json: AsJson = False) -> None:
    """List the public channels."""
    _command(context, "dm", "channels", as_json)


@app.command()
def join(context: typer.Context, name: str, as_json: AsJson = False) -> None:
    """Join a public channel."""
    _command(context, "dm", f"join {name}", as_json)


@app.command()
def invite(context: typer.Context, room: Room, account: str, as_json: AsJson = False) -> None:
    """Bring a colleague, or `Operator`, into a channel that you are in. They can read what was said before."""
    _command(context, room, f"invite {account}", as_json)


@app.command()
def leave(context: typer.Context, room: Room, as_json: AsJson = False) -> None:
    """Leave a channel."""
    _command(context, room, "leave", as_json)


@app.command()
def retire(context: typer.Context, account: str, as_json: AsJson = False) -> None:
    """As the operator, part an account from its DM and rooms for good, before it goes to someone else."""
    _command(context, "dm", f"retire {account}", as_json)


@app.command()
def do(context: typer.Context, room: Room, words: Words, as_json: AsJson = False) -> None:
    """Give one of the chat's commands in a room, such as `who`, `stop`, `approve ID`, `why` or `help`."""
    _command(context, room, " ".join(words).removeprefix("/brain ").removeprefix("/"), as_json)


@app.command()
def save(context: typer.Context, id: str, as_json: AsJson = False) -> None:
    """As a colleague, copy a file that Brain made into this folder."""
    if (place := _place(context)) is None:
        raise BrainError("The operator needs no copy: the file is at the path that Brain's message gives.")
    file = asyncio.run(colleague_at(place).chat_file(id=id))
    path = Path.cwd() / (Path(file["name"]).name.lstrip(".") or "file")
    try:
        with path.open("xb") as copy:
            copy.write(base64.b64decode(file["base64"]))
    except FileExistsError:
        raise BrainError(f"There is already a {path}; move it, or save from another folder.") from None
    print_json({"path": str(path)}) if as_json else print(clean(f"Saved {path}."))


async def _show(place: Place | None) -> None:
    control = await _enter(place) if place else await connect(Home.from_environment().socket)
    if not has_terminal():
        raise BrainError("The chat needs a terminal; use `ssh -t`, or from a script `brain chat send` and `read`.")
    from brain.tui.chat_app import ChatApp

    draw_on_the_terminal()
    chat = ChatApp(control)
    await chat.run_async()
    if chat.return_code:
        raise BrainError("The chat hit an unexpected fault, which is shown above.")


def _place(context: typer.Context) -> Place | None:
    return shared_chat(*context.meta[_PLACE])


async def _enter(place: Place) -> ColleagueControl:
    await (control := colleague_at(place)).chat()
    remember(place)
    return control


def _call(context: typer.Context, work: Callable[[ChatControl], Awaitable[T]]) -> T:
    async def as_colleague(place: Place) -> T:
        return await work(await _enter(place))

    return asyncio.run(as_colleague(place)) if (place := _place(context)) else call(context, work)


def _command(context: typer.Context, room: str, text: str, as_json: bool) -> None:
    async def work(control: ChatControl) -> str:
        return await control.chat_command(channel=await _channel(control, room), text=text)

    reply = _call(context, work)
    print_json({"reply": reply}) if as_json else print(clean(reply))


async def _channel(control: ChatControl, wanted: str) -> str:
    return (await _room(control, wanted))["channel"]


async def _room(control: ChatControl, wanted: str) -> RoomView:
    """`dm` is always their DM, and `#dm` a channel if there is one."""
    name, theirs = wanted.strip().casefold(), (await control.chat())["rooms"]
    exact = [view for view in theirs if name in (view["channel"].casefold(), view["name"].casefold())]
    bare = name.removeprefix("#")
    loose = [view for view in theirs if bare in (view["channel"].casefold(), view["name"].removeprefix("#").casefold())]
    if exact or loose:
        return (exact or loose)[0]
    raise BrainError(f"The built-in chat has no room {wanted} that you are in; see `brain chat rooms`.")
