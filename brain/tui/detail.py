"""A panel of text that scrolls."""

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from brain.tui.panel import Panel
from brain.tui.text import Piece, text


class Detail(VerticalScroll, Panel):
    def __init__(self, title: str = "", *, id: str | None = None, bare: bool = False) -> None:
        super().__init__(id=id, classes="" if bare else "panel")
        self.border_title = title
        self._body, self._shown = Static(markup=False), Content()

    def compose(self) -> ComposeResult:
        yield self._body

    def show(self, content: Content, *, title: Piece | None = None, subtitle: Piece = "") -> None:
        if not content.is_same(self._shown):
            self._shown = content
            self._body.update(content)
        if title is not None:
            self.border_title = text(title)
        self.border_subtitle = text(subtitle)

    def hint(self, words: str, *, title: str | None = None) -> None:
        self.show(text((words, "dim")), title=title)
