"""`brain memory`: what Brain holds."""

from typing import Annotated

import typer

from brain.cli.calling import call
from brain.cli.memory import Channel, User
from brain.cli.output import AsJson, cited, print_each, print_json
from brain.control.api import DocumentView, FactView
from brain.core.citations import day
from brain.core.text import plural

app = typer.Typer(help="See, add to and take from what Brain remembers.", no_args_is_help=True)


@app.command()
def facts(
    context: typer.Context,
    text: Annotated[list[str] | None, typer.Argument(help="Without it, the latest.")] = None,
    limit: Annotated[int, typer.Option("-k", "--limit", help="How many.")] = 50,
    channel: Channel = None,
    user: User = None,
    as_json: AsJson = False,
) -> None:
    """List facts, or search them."""
    found = call(context, lambda c: c.facts(query=" ".join(text or ()), limit=limit, channel=channel, user=user))
    none = "No facts. They come from conversations that have settled, and from “remember that…”."
    print_each(found, described, as_json, empty=none)


@app.command()
def show(
    context: typer.Context,
    number: Annotated[int, typer.Argument(help="From `brain memory facts`.")],
    channel: Channel = None,
    user: User = None,
    as_json: AsJson = False,
) -> None:
    """Show a fact with its sources, what it replaced, and what has replaced it."""
    fact = call(context, lambda c: c.fact(id=number, channel=channel, user=user))
    if as_json:
        return print_json(fact)
    print(described(fact))
    for heading, messages in (
        ("Sources", fact["sources"]),
        ("It replaced", fact["earlier"]),
        ("Replaced by", fact["later"]),
        ("It conflicts with", fact["differing"]),
    ):
        _section(heading, [cited(message) for message in messages])
    return None


@app.command()
def about(
    context: typer.Context,
    name: Annotated[list[str], typer.Argument(help="A person, team or project, by name or alias.")],
    channel: Channel = None,
    user: User = None,
    as_json: AsJson = False,
) -> None:
    """Look up a person, team or project: who owns what, who knows it, and who reports to whom."""
    profile = call(context, lambda c: c.about(name=" ".join(name), channel=channel, user=user))
    if as_json:
        return print_json(profile)
    first, *others = profile["names"]
    print(first + (f" (also {', '.join(others)})" if others else ""))
    relations = [
        f"{r['subject']} {r['relation']} {r['target']} ({r['source']['room']}, {day(float(r['source']['ts']))})"
        for r in profile["relations"]
    ]
    _section("On record", relations)
    _section("Facts", [described(fact) for fact in profile["facts"]])
    _section("Those who wrote most about it", [cited(message) for message in profile["writers"]])
    if not (relations or profile["facts"] or profile["writers"]):
        print("Nothing is on record.")
    return None


@app.command()
def remember(
    context: typer.Context,
    text: Annotated[list[str], typer.Argument(help="The fact.")],
    scope: Annotated[
        str, typer.Option(help="Who may read it: organisation, #channel, @person or operator.")
    ] = "organisation",
    as_json: AsJson = False,
) -> None:
    """Add a fact, for the whole organisation unless a scope is given."""
    fact = call(context, lambda c: c.remember(text=" ".join(text), scope=scope))
    print_json(fact) if as_json else print(described(fact))


@app.command()
def correct(
    context: typer.Context,
    number: Annotated[int, typer.Argument(help="From `brain memory facts`.")],
    text: Annotated[list[str], typer.Argument(help="What is true.")],
    as_json: AsJson = False,
) -> None:
    """Put a note in a fact's place, for the same readers. The message that stated it stays, as its history."""
    fact = call(context, lambda c: c.correct(id=number, text=" ".join(text)))
    print_json(fact) if as_json else print(described(fact))


@app.command()
def documents(
    context: typer.Context,
    unreadable: Annotated[bool, typer.Option("--unreadable", help="Only those that were not read.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the files of watched folders and those shared in Slack, with the cause for each that was not read."""
    found = [document for document in call(context, lambda c: c.documents()) if document["cause"] or not unreadable]
    none = "No documents. Share a file in Slack, or add [[documents.folders]] to config.toml."
    print_each(found, _document, as_json, empty="None." if unreadable else none)


@app.command()
def distil(
    context: typer.Context,
    calls: Annotated[int, typer.Option(help="The most model calls to make. They count towards the day's budget.")] = 20,
    as_json: AsJson = False,
) -> None:
    """Draw facts from settled conversations now. The service also does this by itself."""
    done = call(context, lambda c: c.distil(calls=calls), waiting_for="Distilling")
    if as_json:
        return print_json(done)
    print(
        f"{plural(done['facts'], 'fact')} from {plural(done['model_calls'], 'model call')}. "
        f"{plural(done['waiting'], 'message')} waiting; {plural(done['calls_left_today'], 'call')} left today."
    )
    return None


def described(fact: FactView) -> str:
    source = fact["sources"][-1]
    where = fact["scope"] if source["file"] and fact["scope"] != "room" else f"{source['room']}, {fact['scope']}"
    text = fact["text"] + (" (no longer current)" if fact["current"] is False else "")
    return f"{fact['id']:>4}  {text}  [{fact['kind']}; {source['author']}, {day(fact['at'])}; {where}]"


def _section(heading: str, lines: list[str]) -> None:
    if lines:
        print("\n  ".join([f"\n{heading}:", *lines]))


def _document(document: DocumentView) -> str:
    outcome = plural(document["passages"], "passage") if document["state"] == "read" else document["state"]
    outcome = f"not read, as {document['cause']}" if document["cause"] else outcome
    return f"{document['name']} ({document['room']}): {outcome}"
