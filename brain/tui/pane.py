"""What every screen of the control room shares: it loads only while it is seen, and a failed call ends nothing."""

from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import dataclass
from typing import ClassVar, TypeVar

from textual import work
from textual.containers import Container
from textual.message import Message
from textual.widget import Widget

from brain.control.api import Control, EventView
from brain.control.socket import NotRunning
from brain.core.errors import BrainError
from brain.core.tasks import Bell
from brain.core.text import clean
from brain.tui.listing import Listing

T = TypeVar("T")

THROUGH = "the TUI"


class Pane(Container):
    scope: ClassVar[str]  # in the table of keys
    gather_seconds = 0.1
    every_seconds: float | None = None  # it loads this often by itself

    @dataclass
    class TurnWanted(Message):
        turn: int

    @dataclass
    class TurnGiven(Message, bubble=False):
        turn: int

    def __init__(self, control: Control) -> None:
        super().__init__()
        self.control = control
        self.revealed = False
        self._has_looked = False
        self._stale = Bell()
        self._urgent = Bell()
        self._fault = ""

    def on_mount(self) -> None:
        self._keep_current()

    async def load(self) -> None:
        """Asks for what it shows, and draws it."""

    def is_changed_by(self, event: EventView) -> bool:
        return False

    def hides_something(self) -> bool:
        return False

    def take_focus(self) -> None:
        """At once, where `focus()` would leave the next key to a screen that is no longer seen."""
        self.screen.set_focus(self.first_focus(), scroll_visible=False)

    def first_focus(self) -> Widget:
        return self.query(Listing).first()

    def leave(self) -> None:
        """What was revealed does not outlast a visit."""
        self.revealed = False

    def label_of(self, action: str) -> str | None:
        """Where the footer should say something other than the table of keys does."""
        return "Hide" if action == "reveal" and self.revealed else None

    def show(self, event: EventView) -> None:
        if self.display and "read" not in event and self.is_changed_by(event):
            self.nudge()

    def nudge(self, *, urgent: bool = False) -> None:
        """Loads are gathered, unless the operator is waiting for this one."""
        self._stale.ring()
        if urgent:
            self._urgent.ring()

    def reload(self) -> None:
        self.nudge(urgent=True)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "reveal" or self.revealed or self.hides_something()

    def action_reveal(self) -> None:
        self.revealed, self._has_looked = not self.revealed, False
        self.reload()

    def is_looking_again(self) -> bool:
        """False for the first read after each reveal, which is always audited."""
        again, self._has_looked = self._has_looked, True
        return again

    async def attempt(self, call: Awaitable[T]) -> T | None:
        try:
            return await call
        except BrainError as error:
            self.complain(str(error))
            return None
        finally:
            self.reload()

    def meant(self, listing: Listing[T]) -> T | None:
        """The chosen item, unless it came under the cursor too lately for the key to have been meant for it."""
        if listing.is_steady:
            return listing.chosen
        self.notify("That has only just come under the cursor. Look at it, and press again.", severity="warning")
        return None

    def tell(self, words: str) -> None:
        self.notify(clean(words), markup=False)

    def complain(self, words: str) -> None:
        self.notify(clean(words), severity="error", markup=False)

    @work
    async def _keep_current(self) -> None:
        while True:
            await self._stale.wait(self.every_seconds if self.display else None)
            if not self.display:
                continue
            try:
                with suppress(NotRunning):  # the status bar says so, and reconnecting reloads
                    await self.load()
                self._fault = ""
            except Exception as error:  # under `brain run`, the TUI's end is the service's too
                if self.app.is_headless and not isinstance(error, BrainError):
                    raise
                fault = str(error) if isinstance(error, BrainError) else f"This screen could not be drawn: {error!r}"
                if self._fault != fault:
                    self._fault = fault
                    self.complain(fault)
            self.refresh_bindings()
            await self._urgent.wait(self.gather_seconds)
