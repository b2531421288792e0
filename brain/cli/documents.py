"""The documents that people and agents write together."""

import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from brain.cli import editing
from brain.cli.calling import act, call
from brain.cli.keeping import Yes
from brain.cli.output import AsJson, complain, print_each, print_json
from brain.cli.terminal import confirm
from brain.control.api import Control
from brain.control.pages_api import HELD, PageTextView, PageView, VersionView, signed
from brain.core.diffs import CONFLICT, is_unsettled, merged
from brain.core.drafts import draft_of
from brain.core.errors import BrainError
from brain.core.text import plural, shorten

T = TypeVar("T")

app = typer.Typer(help="Markdown that people and agents write together, with versions.", no_args_is_help=True)

Title = Annotated[str, typer.Argument(help="Its title, in any letter case, or its number in `brain docs list`.")]
Scope = Annotated[str, typer.Option(help="organisation, #channel, @person or operator, if the title alone is unclear.")]
NewScope = Annotated[str, typer.Option(help="Who may read it: organisation, #channel, @person or operator.")]
Version = Annotated[int | None, typer.Option(min=1, help="By default the latest.")]
Source = Annotated[Path | None, typer.Argument(help="A Markdown file. Without it, or with -, stdin is read.")]
Text = Annotated[str | None, typer.Option(help="The text itself.")]


@app.command("list")
def list_(context: typer.Context, as_json: AsJson = False) -> None:
    """List them, the last written first."""
    found = call(context, lambda control: control.pages(reveal=True))
    print_each(found, _listed, as_json, empty="There are no documents. Start one with `brain docs edit TITLE`.")


@app.command()
def show(
    context: typer.Context, title: Title, version: Version = None, scope: Scope = "", as_json: AsJson = False
) -> None:
    """Print one's Markdown. Its version goes to stderr."""
    page = _about(context, title, scope, lambda c, id_: c.page(id=id_, version=version, reveal=True))
    if as_json:
        print_json({name: value for name, value in page.items() if name != "versions"})
    else:
        complain(f"{page['title']} ({page['scope']}), version {page['version']} of {page['latest']}, {signed(page)}")
        print(page["text"], end="")


@app.command()
def write(
    context: typer.Context,
    title: Title,
    file: Source = None,
    text: Text = None,
    version: Annotated[int | None, typer.Option(min=1, help="The one that this was written on, if it exists.")] = None,
    scope: NewScope = "",
    as_json: AsJson = False,
) -> None:
    """Start a document, or replace its text. Unless --version is its latest, the write is held."""
    given = editing.text_from(file, text)
    id_ = call(context, lambda control: _number(control, title, scope, by_number=version is not None))
    try:
        _write(context, title, scope, id_, version, given, as_json)
    except BrainError as error:
        latest = (
            _changes_since(context, title, scope, id_, version) if version and str(error).startswith(HELD) else None
        )
        remedy = f" Give --version {latest['version']} once your text has the changes above." if latest else ""
        remedy = remedy or " Read it, and give the --version that you read." * str(error).startswith(HELD)
        is_piped = text is None and file in (None, editing.STDIN)
        kept = f" Your text is in {draft_of(given)}." if is_piped else ""
        raise BrainError(f"{error}{remedy}{kept}") from None


@app.command()
def add(
    context: typer.Context,
    title: Title,
    file: Source = None,
    text: Text = None,
    scope: Scope = "",
    as_json: AsJson = False,
) -> None:
    """Add text at its end. That overwrites nothing, so it needs no version."""
    id_ = _existing(context, title, scope)
    act(context, "add_to_document", as_json, id=id_, text=editing.text_from(file, text))


@app.command()
def edit(context: typer.Context, title: Title, scope: NewScope = "", as_json: AsJson = False) -> None:
    """Write one in $VISUAL or $EDITOR. A new title starts a document."""
    id_ = call(context, lambda control: _number(control, title, scope))
    base = call(context, lambda control: control.page(id=id_, reveal=True)) if id_ else None
    draft = draft_of(base["text"] if base else "")
    try:
        while not _save_edited(context, title, scope, base, text := editing.edited(draft), as_json):
            latest = _changes_since(context, title, scope, base["id"] if base else None, base and base["version"])
            if latest is None:
                raise BrainError("Nothing was written, as the document has just been removed.")
            if not (sys.stdin.isatty() and typer.confirm("Open your text again, with these changes?", True, err=True)):
                remedy = f"brain docs write {latest['id']} FILE --version {latest['version']}"
                raise BrainError(f"Held, and nothing was written; take in those changes, and run `{remedy}`.")
            draft.write_text(merged(base["text"] if base else "", text, latest["text"]), "utf-8")
            base = latest
    except (BrainError, typer.Abort, KeyboardInterrupt) as error:
        raise BrainError(f"{str(error) or 'Nothing was written.'} Your text is in {draft}.") from None
    draft.unlink(missing_ok=True)


@app.command()
def history(context: typer.Context, title: Title, scope: Scope = "", as_json: AsJson = False) -> None:
    """List its versions, the newest first."""
    page = _about(context, title, scope, lambda control, id_: control.page(id=id_, reveal=False))
    print_each(page["versions"], _versioned, as_json, empty="")


@app.command()
def diff(
    context: typer.Context,
    title: Title,
    version: Version = None,
    since: Annotated[int | None, typer.Option(min=0, help="By default the version before.")] = None,
    scope: Scope = "",
    as_json: AsJson = False,
) -> None:
    """Show what a version changed, as a unified diff."""
    found = _about(context, title, scope, lambda c, id_: c.page_diff(id=id_, version=version, since=since, reveal=True))
    head = f"--- version {found['since']}\n+++ version {found['version']}\n"
    print_json(found) if as_json else print(head + found["diff"] if found["diff"] else "No line differs.")


@app.command()
def revert(
    context: typer.Context,
    title: Title,
    to: Annotated[int, typer.Argument(min=1, help="The version to go back to.")],
    scope: Scope = "",
    as_json: AsJson = False,
) -> None:
    """Save an earlier version's text as a new version."""
    act(context, "revert_document", as_json, id=_existing(context, title, scope), to=to)


@app.command()
def rename(
    context: typer.Context,
    title: Title,
    to: Annotated[str, typer.Argument(help="The new title.")],
    scope: Scope = "",
    as_json: AsJson = False,
) -> None:
    """Change its title."""
    act(context, "rename_document", as_json, id=_existing(context, title, scope), to=to)


@app.command()
def remove(
    context: typer.Context,
    title: Title,
    only_history: Annotated[bool, typer.Option("--history", help="Keep the latest version.")] = False,
    scope: Scope = "",
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Remove it for good, with all its versions."""
    page = _about(context, title, scope, lambda control, id_: control.page(id=id_, reveal=True))
    versions = plural(len(page["versions"]) - only_history, "earlier version" if only_history else "version")
    confirm(f"This removes {versions} of “{page['title']}” ({page['scope']}) for good.", yes)
    act(context, "remove_document", as_json, id=page["id"], version=page["version"], history=only_history)


@app.command()
def export(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(help="It is made if need be.")],
    scope: Annotated[str, typer.Option(help="Only those of organisation, a #channel, a @person or operator.")] = "",
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace files that someone has changed.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write each one's latest version into a folder. Private ones go under private/."""
    path = str(folder.expanduser().absolute())
    if kept := act(context, "export_documents", as_json, folder=path, scope=scope, overwrite=overwrite)["data"]["kept"]:
        raise BrainError(f"The export is not whole: it left {plural(len(kept), 'file')} alone.")


async def _number(control: Control, title: str, scope: str, *, by_number: bool = True) -> int | None:
    """A title comes before a number."""
    id_ = await control.page_called(title=title, scope=scope)
    if id_ is None and by_number and title.isdecimal():
        return next((page["id"] for page in await control.pages(reveal=False) if page["id"] == int(title)), None)
    return id_


def _about(context: typer.Context, title: str, scope: str, work: Callable[[Control, int], Awaitable[T]]) -> T:
    async def found(control: Control) -> T:
        if (id_ := await _number(control, title, scope)) is None:
            raise BrainError(f"There is no document called “{shorten(title, 80)}”; see `brain docs list`.")
        return await work(control, id_)

    return call(context, found)


def _existing(context: typer.Context, title: str, scope: str) -> int:
    return _about(context, title, scope, lambda control, id_: control.page(id=id_, reveal=False))["id"]


def _write(
    context: typer.Context, title: str, scope: str, id_: int | None, version: int | None, text: str, as_json: bool
) -> None:
    named = {"id": id_} if id_ else {"title": title, "scope": scope}
    act(context, "write_document", as_json, text=text, version=version, **named)


def _save_edited(
    context: typer.Context, title: str, scope: str, base: PageTextView | None, text: str, as_json: bool
) -> bool:
    """False if it was held."""
    if base is None and not text.strip():
        complain("The text is empty, so no document was started.")
        return True
    if is_unsettled(text, base["text"] if base else ""):
        raise BrainError(f"Nothing was written, as the text still has a line “{CONFLICT}”; settle that part.")
    try:
        _write(context, title, scope, base["id"] if base else None, base["version"] if base else None, text, as_json)
    except BrainError as error:
        if not str(error).startswith(HELD):
            raise
        return False
    return True


def _changes_since(
    context: typer.Context, title: str, scope: str, id_: int | None, version: int | None
) -> PageTextView | None:
    """Prints them, and returns the latest version if that is another."""

    async def look(control: Control) -> PageTextView | None:
        if (number := id_ or await control.page_called(title=title, scope=scope)) is None:
            return None
        if (page := await control.page(id=number, reveal=True))["version"] == version:
            return None
        since = next((each["version"] for each in page["versions"] if each["version"] == version), 0)
        change = await control.page_diff(id=number, version=page["version"], since=since, reveal=True)
        complain(f"--- version {since}\n+++ version {page['version']}, {signed(page)}\n{change['diff']}")
        return page

    return call(context, look)


def _listed(page: PageView) -> str:
    return f"{page['id']:>4}  {page['title']} ({page['scope']}): version {page['version']}, {signed(page)}"


def _versioned(version: VersionView) -> str:
    return f"{version['version']:>4}  {signed(version)}"
