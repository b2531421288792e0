"""The commands that take things away. Each that cannot be undone shows what will go, and asks."""

from typing import Annotated

import typer

from brain.cli.calling import call
from brain.cli.knowledge import app as memory
from brain.cli.knowledge import described
from brain.cli.output import AsJson, cited, print_json
from brain.cli.terminal import confirm
from brain.control.api import RetentionView
from brain.control.pages_api import after_forgetting
from brain.core.errors import BrainError
from brain.core.text import plural

app = typer.Typer()

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]


@memory.command()
def forget(
    context: typer.Context,
    text: Annotated[list[str] | None, typer.Argument(help="What to forget, in words.")] = None,
    fact: Annotated[int | None, typer.Option(help="A fact's number.")] = None,
    message: Annotated[str, typer.Option(help="One message's link, or CHANNEL/TS.")] = "",
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Forget the messages on a subject, and the facts drawn from them. Slack keeps its copies."""
    doomed = call(context, lambda c: c.to_forget(text=" ".join(text or ()), fact=fact, message=message))
    keeping = doomed["documents_keeping"]
    if not doomed["messages"] and keeping:
        raise BrainError(" ".join(["No message matches that.", *after_forgetting((), keeping)]))
    if not doomed["messages"]:
        raise BrainError("Nothing that can be forgotten matches that; a watched folder's file goes when it is removed.")
    lines = [*map(cited, doomed["messages"]), *map(described, doomed["facts"])]
    warnings = after_forgetting(doomed["documents_losing"], keeping)
    confirm("\n".join(["\n  ".join(["This will be forgotten:", *lines]), *warnings]), yes)
    gone = call(context, lambda c: c.forget(keys=doomed["keys"]))
    if as_json:
        print_json({"forgotten": gone, **{name: value for name, value in doomed.items() if name != "keys"}})
    else:
        more = " More matches; run this again." if doomed["more"] else ""
        print(f"Forgot {plural(gone, 'message')} and {plural(len(doomed['facts']), 'fact')}.{more}")
        for warning in after_forgetting((), keeping):
            print(warning)


@memory.command()
def erase(
    context: typer.Context,
    person: Annotated[list[str], typer.Argument(help="By name or id.")],
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Erase a person: their messages, files and DM with Brain, and every fact by them or about them."""
    found = call(context, lambda c: c.erase(person=" ".join(person)))
    amounts = f"{plural(found['messages'], 'message')} and {plural(found['facts'], 'fact')}"
    naming = ["These facts of other people's are among them:", *map(described, found["naming"])] * bool(found["naming"])
    confirm("\n".join([f"This will erase {found['name']} ({found['person']}): {amounts}.", *naming]), yes)
    done = call(context, lambda c: c.erase(person=found["person"], confirmed=True), waiting_for="Erasing")
    print_json(done) if as_json else print(f"Erased {done['name']}: {amounts}.")


@memory.command()
def retention(
    context: typer.Context,
    channel: Annotated[str | None, typer.Argument(help="Without it, every channel is listed.")] = None,
    days: Annotated[str | None, typer.Argument(help="A number, `forever`, or `default` for the file's.")] = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Show or set how long a channel's messages are kept."""
    if channel is None or days is None:
        named = channel and call(context, lambda c: c.set_retention(channel=channel, days=0))["channel"]
        periods = [period for period in call(context, lambda c: c.retention()) if named in (None, period["channel"])]
    else:
        wanted = _days(days)
        if expired := call(context, lambda c: c.set_retention(channel=channel, days=wanted))["expired"]:
            confirm(f"This will delete {plural(expired, 'message')} now.", yes)
        periods = [call(context, lambda c: c.set_retention(channel=channel, days=wanted, confirmed=True))]
    for period in periods:
        print_json(period) if as_json else print(_period(period))


@app.command()
def retract(
    context: typer.Context,
    post: Annotated[list[str], typer.Argument(help="A link, or a channel and a ts.")],
    source: Annotated[
        bool, typer.Option("--source", help="Take down every post that cites this message, or this file by name.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Delete one of Brain's posts from Slack, or with --source all that cite a message or file."""
    done = call(context, lambda c: c.retract(target=" ".join(post), citing=source), slack=True)
    for post_ in done:
        print_json(post_) if as_json else print(f"{post_['channel']} {post_['ts']}: {post_['outcome']}")
    if not done and not as_json:
        print("No post that still stands cites that.")
    if standing := sum(not post_["deleted"] for post_ in done):
        raise BrainError(f"{plural(standing, 'post')} could not be deleted; mend the cause, and run this again.")


def _days(written: str) -> float | None:
    word = written.strip().lower()
    try:
        return None if word == "default" else 0 if word == "forever" else float(word.removesuffix("d"))
    except ValueError:
        raise BrainError(f"{written} is not a retention; give a number of days, forever or default.") from None


def _period(period: RetentionView) -> str:
    kept = f"{period['days']:g} days" if period["days"] else "for ever"
    return f"{period['name']}: {kept} (from {period['set_by']})"
