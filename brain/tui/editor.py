"""Writing a document. What was typed stays until it is saved, or given up twice."""

import asyncio
import sys
from collections.abc import Callable
from typing import Any, ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import Button, Input, Static, TextArea

from brain.control.api import Control
from brain.control.pages_api import HELD, PageTextView
from brain.core.diffs import CONFLICT, diff, is_unsettled, merged
from brain.core.drafts import draft_of
from brain.core.errors import BrainError
from brain.core.text import unescaped
from brain.tui.detail import Detail
from brain.tui.dialogs import Dialog
from brain.tui.text import BAD, GOOD, WARN, Piece, lines, text

_DIFF_STYLES = {"+": GOOD, "-": BAD, "@": "dim"}


def diff_lines(hunks: str) -> Content:
    return lines((line, _DIFF_STYLES.get(line[:1], "")) for line in (hunks or "No line differs.").split("\n"))


class Editor(Dialog):
    DEFAULT_CSS = """
    Editor > Vertical { padding: 0 1; background: $surface; border: round $primary; border-title-style: bold; }
    Editor TextArea { height: 1fr; }
    Editor .field .label { max-width: 7; }
    Editor #theirs { display: none; height: 40%; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+s", "save", priority=True),
        Binding("escape", "leave", priority=True),
    ]
    AUTO_FOCUS = "Input, TextArea"

    def __init__(
        self, control: Control, base: PageTextView | None, saved: Callable[[int], None], start: str = ""
    ) -> None:
        """`base` is the latest version, and `start` the text to begin with."""
        super().__init__()
        self._control, self._base, self._saved = control, base, saved
        self._area = TextArea(start, compact=True, placeholder="Markdown")
        self._title = Input(placeholder="A few words", compact=True)
        self._scope = Input("organisation", "organisation, #channel, @person or operator", compact=True)
        self._theirs, self._outcome = Detail(id="theirs"), Static(markup=False, id="outcome")
        self._given_up = start  # the text that Esc may drop without a warning
        self._needs_no_copy = start
        self._busy = False

    def compose(self) -> ComposeResult:
        with Vertical() as self._box:
            for label, field in () if self._base else (("Title", self._title), ("Scope", self._scope)):
                with Horizontal(classes="field"):
                    yield from (Static(label, classes="label"), field)
            yield from (self._area, self._theirs, self._outcome)
            with Horizontal(classes="buttons"):
                yield Button(Content("[Ctrl+S] Save"), "primary", id="save", compact=True)
                yield Button(Content("[Esc] Back"), id="back", compact=True)
        self._name_it()

    def on_unmount(self) -> None:
        """The TUI may end under it."""
        if self._area.text != self._needs_no_copy:
            told = f"The text that was not saved is in {draft_of(self._area.text)}."
            self.notify(told, markup=False, timeout=60) if self.app.is_running else print(told, file=sys.__stderr__)

    @on(Input.Submitted)
    def _next_field(self) -> None:
        self.focus_next()

    @on(Button.Pressed, "#back")
    def action_leave(self) -> None:
        if self._area.text == self._given_up:
            self._close()
        else:
            self._given_up = self._area.text
            self._say(("! This is not saved. Esc again drops it; Ctrl+S saves it.", WARN))

    @on(Button.Pressed, "#save")
    def action_save(self) -> None:
        if not self._busy:
            self._busy = self._area.read_only = True
            self._save()

    @work
    async def _save(self) -> None:
        base, typed = self._base, self._area.text
        named: dict[str, Any] = {"title": self._title.value, "scope": self._scope.value}
        named = {"id": base["id"], "version": base["version"]} if base else named
        try:
            if is_unsettled(typed, base["text"] if base else ""):
                raise BrainError(f"Settle the part that begins with “{CONFLICT}” first.")
            done = await self._control.act(tool="write_document", arguments={"text": typed, **named})
        except BrainError as error:
            await self._not_saved(str(error))
        else:
            self.notify(unescaped(done["text"]), markup=False)
            self._saved(done["data"]["id"])
            while self.app.screen is not self:  # the palette may have been opened meanwhile
                await self.app.pop_screen()
            self._close()
        finally:
            self._busy = self._area.read_only = False

    async def _not_saved(self, why: str) -> None:
        if not why.startswith(HELD):
            return self._say((f"✕ {why}", BAD))
        if self._base is None:
            return self._say(("! Held: a document in that scope has this title. Choose another.", WARN))
        try:
            await self._take_in(self._base)
        except BrainError as error:
            self._say((f"✕ {why} {error}", BAD))
        return None

    async def _take_in(self, base: PageTextView) -> None:
        """Their changes go into the text, and nothing is saved until the writer has looked."""
        latest = await self._control.page(id=base["id"], reveal=True)
        change = await asyncio.to_thread(diff, base["text"], latest["text"])
        together = await asyncio.to_thread(merged, base["text"], self._area.text, latest["text"])
        self._area.replace(together, (0, 0), self._area.document.end, maintain_selection_offset=False)
        self._base, self._theirs.display = latest, True
        self._theirs.show(diff_lines(change.text), title=f"Changed since version {base['version']}")
        rows = together.split("\n")
        self._area.move_cursor((rows.index(CONFLICT) if CONFLICT in rows else 0, 0))
        step = "Where you both wrote, both stand: settle that," if CONFLICT in rows else "Look it over,"
        who = latest["author"] or "someone"
        self._say(
            (f"! Held: {who} wrote version {latest['version']}, which is now in your text. {step} and save.", WARN)
        )
        self._name_it()

    def _close(self) -> None:
        self._needs_no_copy = self._area.text
        self.dismiss(True)

    def _name_it(self) -> None:
        base = self._base
        named = f"{base['title']} ({base['scope']}), on version {base['version']}" if base else "New document"
        self._box.border_title = text(named)

    def _say(self, words: Piece) -> None:
        self._outcome.update(text(words))
