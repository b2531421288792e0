"""The shared documents, each with its versions and what they changed."""

from collections.abc import Callable
from pathlib import Path
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from brain.control.api import Control, EventView
from brain.control.base_api import HIDDEN
from brain.control.pages_api import PageTextView, PageView, signed
from brain.core.errors import BrainError
from brain.core.text import plural, unescaped
from brain.tui.detail import Detail
from brain.tui.dialogs import Field, Form
from brain.tui.editor import Editor, diff_lines
from brain.tui.keys import bindings
from brain.tui.listing import Column, Listing
from brain.tui.pane import Pane
from brain.tui.text import NOTE, Piece, clock, lines, said, text

_EMPTY = (
    "No documents yet. Press a to write one, or say in chat “create a document called Launch plan: …”.\n\n"
    "People and agents write them together. Every version is kept, and Brain answers from the latest."
)
_COLUMNS = (
    Column("Title"),
    Column("Scope", 14),
    Column("Version", 7),
    Column("By", 12, from_width=60),
    Column("When", 6),
)
_LINES_SHOWN, _CHARS_SHOWN = 400, 20_000  # more would slow every move of the cursor


class DocumentsPane(Pane):
    DEFAULT_CSS = """
    .-wide DocumentsPane { layout: horizontal; }
    .-narrow DocumentsPane > Listing.panel { max-height: 35%; }
    """
    SCOPED_CSS = False
    BINDINGS: ClassVar[list[BindingType]] = bindings("documents")
    scope = "documents"
    every_seconds = 5  # a deleted message may change a document, with no event about that

    def __init__(self, control: Control) -> None:
        super().__init__(control)
        self._list = Listing[PageView]("Documents", lambda page: page["id"], _cells, _COLUMNS, empty=_EMPTY)
        self._detail = Detail("Text")
        self._page: PageTextView | None = None
        self._drawn_for: object = None
        self._older: tuple[int, int] | None = None  # the document and the version, unless the latest is shown
        self._as_diff = False
        self._just_saved: int | None = None
        self._folder = ""

    def compose(self) -> ComposeResult:
        yield self._list
        yield self._detail

    def leave(self) -> None:
        if self.revealed:
            self._list.show([], afresh=True)
            self._clear()
        super().leave()

    def is_changed_by(self, event: EventView) -> bool:
        return event["kind"] == "audit"

    def hides_something(self) -> bool:
        return any(page["title"] == HIDDEN for page in self._list.items)

    def label_of(self, action: str) -> str | None:
        return "Text" if action == "diff" and self._as_diff else super().label_of(action)

    async def load(self) -> None:
        self._list.show(await self.control.pages(reveal=self.revealed, refreshing=self.is_looking_again()))
        if self._just_saved:
            self._list.choose(self._just_saved)
            self._just_saved = self._older = None
        if (chosen := self._list.chosen) is None:
            return self._clear()
        if self._older and self._older[0] != chosen["id"]:
            self._older = None
        if self._drawn_for != (wanted := (chosen, self._older, self._as_diff)):
            await self._draw(chosen["id"], self._older[1] if self._older else None)
            self._drawn_for = wanted
        return None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        chosen = self._list.chosen
        possible = {
            "add": True,
            "open": bool(chosen and chosen["title"] != HIDDEN),
            "version": self._neighbour(int(str(parameters[0]))) is not None if action == "version" else False,
        }
        return possible.get(action, bool(chosen) and super().check_action(action, parameters))

    def action_add(self) -> None:
        self.app.push_screen(Editor(self.control, None, self._saved))

    @on(Listing.Opened)
    async def action_open(self) -> None:
        """An older version's text is the start of a new one, which is how to go back to it."""
        if not (chosen := self._list.chosen) or chosen["title"] == HIDDEN:
            return
        if latest := await self.attempt(self.control.page(id=chosen["id"], reveal=True)):
            shown = self._page if self._older and self._page and self._page["id"] == latest["id"] else latest
            self.app.push_screen(Editor(self.control, latest, self._saved, shown["text"]))

    def action_version(self, by: int) -> None:
        if self._page and (number := self._neighbour(by)):
            self._older = None if number == self._page["latest"] else (self._page["id"], number)
            self.reload()

    def action_diff(self) -> None:
        self._as_diff = not self._as_diff
        self.reload()

    def action_read_on(self) -> None:
        at_end = self._detail.scroll_y >= self._detail.max_scroll_y
        self._detail.scroll_home(animate=False) if at_end else self._detail.scroll_page_down(animate=False)

    def action_export_folder(self) -> None:
        async def export(given: dict[str, str]) -> None:
            if not given["folder"]:
                raise BrainError("Give a folder.")
            self._folder = given["folder"]
            arguments = given | {"folder": str(Path(self._folder).expanduser().absolute())}
            done = await self.control.act(tool="export_documents", arguments=arguments)
            if done["data"]["kept"]:
                raise BrainError(unescaped(done["text"]))
            self.tell(unescaped(done["text"]))

        about = "Each document's latest version becomes a Markdown file. Private ones go under private/."
        fields = [Field("folder", "Folder", self._folder), Field("scope", "Only this scope", hint="all of them")]
        self.app.push_screen(Form("Export the documents", about, "Export", export, fields))

    def action_remove(self) -> None:
        if chosen := self._list.chosen:
            arguments = {"id": chosen["id"], "version": chosen["version"]}
            about = text(said(chosen["title"], 200, "bold"), f" ({chosen['scope']}) goes for good, with every version.")

            async def remove(_: object) -> None:
                await self.control.act(tool="remove_document", arguments=arguments)
                self.reload()

            self.app.push_screen(Form(f"Remove document {chosen['id']}?", about, "Remove it", remove))

    @on(Listing.Moved)
    def _moved(self) -> None:
        self.reload()

    def _saved(self, id_: int) -> None:
        self._just_saved = id_
        self.reload()

    def _neighbour(self, by: int) -> int | None:
        if (page := self._page) is None:
            return None
        numbers = [each["version"] for each in page["versions"] if (each["version"] - page["version"]) * by > 0]
        return min(numbers, key=lambda number: number * by, default=None)

    def _clear(self) -> None:
        self._page = self._drawn_for = None
        self._detail.hint("A document's text, its earlier versions, and what each changed.", title="Text")

    async def _draw(self, id_: int, version: int | None) -> None:
        try:
            self._page = page = await self.control.page(id=id_, version=version, reveal=self.revealed)
        except BrainError:
            self._older = None  # its history may have been removed
            raise
        title, body = f"Version {page['version']} of {page['latest']}", _marked(page["text"])
        if page["text"] == HIDDEN:
            body = text(said(HIDDEN), ("  v reveals it, and is audited.", "dim"))
        elif self._as_diff:
            change = await self.control.page_diff(id=id_, version=page["version"], reveal=self.revealed)
            title += f": +{change['added']:,} −{change['removed']:,} lines"
            body = _bounded(change["diff"], diff_lines, "brain docs diff")
        self._detail.show(body, title=title, subtitle=signed(page))
        self._detail.scroll_home(animate=False)


def _cells(page: PageView) -> list[Piece]:
    return [said(page["title"], 200), page["scope"], (str(page["version"]), NOTE), page["author"], clock(page["at"])]


def _marked(markdown: str) -> Content:
    def with_headings(shown: str) -> Content:
        return lines((line, "bold" if line.startswith("#") else "") for line in shown.split("\n"))

    return _bounded(markdown, with_headings, "Enter") if markdown else text(("It is empty.", "dim"))


def _bounded(whole: str, styled: Callable[[str], Content], opener: str) -> Content:
    whole = whole.rstrip("\n")
    head = "\n".join(whole[:_CHARS_SHOWN].split("\n")[:_LINES_SHOWN])
    rest = (f"\n… {plural(len(whole) - len(head), 'more character')}; {opener} shows all.", "dim")
    return text(styled(head), rest if head != whole else "")
