"""The chat alone, as `brain chat` opens it. It makes no call that a colleague may not."""

import asyncio
import traceback
from contextlib import aclosing
from typing import Any, ClassVar, cast

from rich.text import Text
from textual import work
from textual.app import App, ComposeResult
from textual.binding import BindingType
from textual.screen import Screen
from textual.widgets import Static

from brain.control.api import Control
from brain.control.chat_api import COMMANDS, ChatControl
from brain.control.socket import NotRunning
from brain.core.errors import BrainError
from brain.core.text import clean
from brain.tui import themes
from brain.tui.bars import Footer
from brain.tui.chat import ChatPane
from brain.tui.commands import footer_of, keys_of
from brain.tui.dialogs import Page
from brain.tui.keys import CHAT_ALONE, bindings
from brain.tui.text import BAD, NOTE, heading, lines, text

_RETRY_SECONDS = 1.0
_GONE = "Brain is not running. Reconnecting when it is back…"


class ChatApp(App[None], inherit_bindings=False):
    TITLE = "Brain"
    CSS_PATH = "app.tcss"
    AUTO_FOCUS = None
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [*bindings(CHAT_ALONE), ("ctrl+c", "help_quit")]
    NOTIFICATION_TIMEOUT = 4
    scope = CHAT_ALONE

    def __init__(self, control: ChatControl) -> None:
        super().__init__()
        self._control = control
        self.animation_level = "none"
        for theme in (themes.DARK, themes.LIGHT):
            self.register_theme(theme)
        self.theme = themes.first_theme().name

    def compose(self) -> ComposeResult:
        self._pane = ChatPane(cast(Control, self._control), alone=True)
        self._link, self._footer = Static(markup=False, id="link"), Footer()
        yield from (self._pane, self._link, self._footer)

    def on_mount(self) -> None:
        self._main = self.screen
        self._main.bindings_updated_signal.subscribe(self, self._draw_footer)
        self._pane.take_focus()
        self._pane.reload()
        self._follow_events()

    def on_resize(self) -> None:
        self.call_after_refresh(self._draw_footer)

    def action_help(self) -> None:
        if self.screen is not self._main:
            return
        commands = [text((f"  {usage:<22}", NOTE), does) for usage, does in COMMANDS.items()]
        keys = [*keys_of("chat"), *keys_of("chat messages"), *keys_of(CHAT_ALONE)]
        asking = "Brain also takes “remember that…”, “forget…” and “remind me…”."
        self.push_screen(Page("Help", lines([text(("Commands", "bold")), *commands, asking, heading("Keys"), *keys])))

    def action_help_quit(self) -> None:
        self.notify("Press Ctrl+Q to quit.")

    def action_change_theme(self) -> None:
        self.theme = (themes.LIGHT if self.current_theme.dark else themes.DARK).name

    def action_leave(self) -> None:
        self.exit()

    def _fatal_error(self) -> None:
        """Textual's own report prints local variables, which may hold private text."""
        fault = getattr(self._exception, "error", self._exception)
        self.panic(Text(clean("".join(traceback.format_exception(fault)))))

    def _draw_footer(self, _: Screen[Any] | None = None) -> None:
        if self._footer.is_attached:
            self._footer.set(*footer_of(self._main))

    @work
    async def _follow_events(self) -> None:
        while True:
            try:
                await self._control.chat()
                self._link.display = False
                self._pane.reload()
                async with aclosing(self._control.events()) as stream:
                    async for event in stream:
                        self._pane.show(event)
            except BrainError as error:
                self._link.update(text((f"✕ {_GONE if isinstance(error, NotRunning) else error}", BAD)))
                self._link.display = True
            await asyncio.sleep(_RETRY_SECONDS)
