"""Writing a mail. Enter never sends it, and what was typed stays until it is in the outbox, or given up twice."""

from collections.abc import Sequence
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import Button, Input, Static, TextArea

from brain.core.errors import BrainError
from brain.tui.dialogs import Dialog, Field, Submit
from brain.tui.text import BAD, WARN, text


class MailWriter(Dialog):
    DEFAULT_CSS = """
    MailWriter TextArea { height: 1fr; max-height: 30; margin-top: 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+s", "send", priority=True),
        Binding("escape", "leave", priority=True),
    ]
    AUTO_FOCUS = "Input, TextArea"

    def __init__(self, title: str, send: Submit, fields: Sequence[Field] = ()) -> None:
        """`send` gets the fields, and the `body`."""
        super().__init__()
        self._title, self._send, self._fields = title, send, fields
        self._body = TextArea(compact=True, placeholder="Plain text")
        self._outcome = Static(markup=False, id="outcome")
        self._given_up = ""
        self._busy = False

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as box:
            box.border_title = text(self._title)
            for field in self._fields:
                with Horizontal(classes="field"):
                    yield Static(field.label, markup=False, classes="label")
                    yield Input(field.value, field.hint, name=field.name, compact=True)
            yield from (self._body, self._outcome)
            with Horizontal(classes="buttons"):
                yield Button(Content("[Ctrl+S] Send"), "primary", id="send", compact=True)
                yield Button(Content("[Esc] Back"), id="back", compact=True)

    @on(Input.Submitted)
    def _next_field(self) -> None:
        self.focus_next()

    @on(Button.Pressed, "#back")
    def action_leave(self) -> None:
        if self._body.text == self._given_up:
            self.dismiss()
        else:
            self._given_up = self._body.text
            self._outcome.update(text(("! This is not sent. Esc again drops it; Ctrl+S sends it.", WARN)))

    @on(Button.Pressed, "#send")
    def action_send(self) -> None:
        if not self._busy:
            self._busy = True
            self._try()

    @work
    async def _try(self) -> None:
        try:
            await self._send({each.name or "": each.value for each in self.query(Input)} | {"body": self._body.text})
        except BrainError as error:
            self._outcome.update(text((f"✕ {error}", BAD)))
            self._busy = False
        else:
            while self.app.screen is not self:  # the palette may have been opened meanwhile
                await self.app.pop_screen()
            self.dismiss()
