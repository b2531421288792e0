"""Dialogs: a form, which with no fields is a question; and a page to read."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from textual import events, on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalGroup, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Button, Input, Static

from brain.core.errors import BrainError
from brain.tui.detail import Detail
from brain.tui.text import BAD, Piece, text

Submit = Callable[[dict[str, str]], Awaitable[object]]


@dataclass(frozen=True)
class Field:
    name: str
    label: str = ""
    value: str = ""
    hint: str = ""
    secret: bool = False


class Dialog(ModalScreen[bool]):
    """It may hold what was typed, so no key for another screen closes it."""


class Form(Dialog):
    """It stays open, with what was typed, until `submit` has worked."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,n", "dismiss(False)"),
        Binding("y", "submit"),
        Binding("up,left", "app.focus_previous"),
        Binding("down,right", "app.focus_next"),
    ]
    AUTO_FOCUS = "Input, Button"

    def __init__(self, title: str, about: Piece, verb: str, submit: Submit, fields: Sequence[Field] = ()) -> None:
        super().__init__()
        self._title, self._about, self._verb, self._submit, self._fields = title, about, verb, submit, fields
        self._busy = False

    def compose(self) -> ComposeResult:
        self._outcome = Static(markup=False, id="outcome")
        with VerticalGroup(classes="dialog") as box:
            box.border_title = text(self._title)
            with VerticalScroll(id="about", can_focus=False):
                yield Static(text(self._about))
            for field in self._fields:
                with Horizontal(classes="field"):
                    if field.label:
                        yield Static(field.label, markup=False, classes="label")
                    yield Input(field.value, field.hint, password=field.secret, name=field.name, compact=True)
            yield self._outcome
            with Horizontal(classes="buttons"):
                yield Button(Content(f"[Enter] {self._verb}"), "primary", id="submit", compact=True)
                yield Button(Content("[Esc] Back"), id="back", compact=True)

    @on(Input.Submitted)
    @on(Button.Pressed, "#submit")
    def action_submit(self) -> None:
        if not self._busy:
            self._busy = True
            self._try()

    @on(Button.Pressed, "#back")
    def _back(self) -> None:
        self.dismiss(False)

    @work
    async def _try(self) -> None:
        self._outcome.update(text(("Working…", "dim")))
        try:
            await self._submit({each.name or "": each.value.strip() for each in self.query(Input)})
        except BrainError as error:
            self._outcome.update(text((f"✕ {error}", BAD)))
            self._busy = False
        else:
            await self._on_top()
            self.dismiss(True)

    async def _on_top(self) -> None:
        while self.app.screen is not self:  # the palette may have been opened meanwhile
            await self.app.pop_screen()


class Page(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q,enter,question_mark", "dismiss")]

    def __init__(self, title: str, content: Content) -> None:
        super().__init__()
        self._title, self._content = title, content

    def compose(self) -> ComposeResult:
        page = Detail(id="page")
        page.show(self._content, title=self._title, subtitle="↑↓ scroll · Esc closes")
        yield page

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.dismiss()
