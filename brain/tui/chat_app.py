"""The chat alone, as `brain chat` opens it. It makes no call that a colleague may not."""

import asyncio
from contextlib import aclosing
from typing import ClassVar, cast

from textual import work
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.widgets import Static

from brain.control.api import Control
from brain.control.chat_api import COMMANDS, ChatControl
from brain.control.socket import NotRunning
from brain.core.errors import BrainError
from brain.tui.bars import Footer
from brain.tui.base_app import BaseApp
from brain.tui.chat import ChatPane
from brain.tui.commands import keys_of
from brain.tui.dialogs import Page
from brain.tui.keys import CHAT_ALONE, bindings
from brain.tui.text import BAD, NOTE, heading, lines, text

_RETRY_SECONDS = 1.0
_GONE = "Brain is not running. Reconnecting when it is back…"


class ChatApp(BaseApp[None], inherit_bindings=False):
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [*bindings(CHAT_ALONE), ("ctrl+c", "help_quit")]
    scope = CHAT_ALONE

    def __init__(self, control: ChatControl) -> None:
        super().__init__()
        self._control = control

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

    def action_help(self) -> None:
        if self.screen is not self._main:
            return
        commands = [text((f"  {usage:<22}", NOTE), does) for usage, does in COMMANDS.items()]
        keys = [*keys_of("chat"), *keys_of("chat messages"), *keys_of(CHAT_ALONE)]
        asking = "Brain also takes “remember that…”, “forget…” and “remind me…”."
        self.push_screen(Page("Help", lines([text(("Commands", "bold")), *commands, asking, heading("Keys"), *keys])))

    def action_leave(self) -> None:
        self.exit()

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
