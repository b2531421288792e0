"""What the control room and the chat alone have in common: themes, the footer, and how they end."""

import traceback
from typing import Any, TypeVar

from rich.text import Text
from textual.app import App
from textual.screen import Screen

from brain.core.text import clean
from brain.tui import themes
from brain.tui.bars import Footer
from brain.tui.commands import footer_of

T = TypeVar("T")


class BaseApp(App[T], inherit_bindings=False):
    TITLE = "Brain"
    CSS_PATH = "app.tcss"
    AUTO_FOCUS = None
    NOTIFICATION_TIMEOUT = 4

    _main: Screen[Any]
    _footer: Footer

    def __init__(self) -> None:
        super().__init__()
        self.animation_level = "none"
        for theme in (themes.DARK, themes.LIGHT):
            self.register_theme(theme)
        self.theme = themes.first_theme().name

    def on_resize(self) -> None:
        self.call_after_refresh(self._draw_footer)

    def action_help_quit(self) -> None:
        self.notify("Press Ctrl+Q to quit.")

    def action_change_theme(self) -> None:
        self.theme = (themes.LIGHT if self.current_theme.dark else themes.DARK).name

    def _fatal_error(self) -> None:
        """Textual's own report prints local variables, which may hold tokens and private text."""
        fault = getattr(self._exception, "error", self._exception)  # a worker's is wrapped
        self.panic(Text(clean("".join(traceback.format_exception(fault)))))

    def _draw_footer(self, _: Screen[Any] | None = None) -> None:
        if self._footer.is_attached:
            self._footer.set(*footer_of(self._main))
