"""The control room. It knows Brain only through `Control`."""

import asyncio
import gc
import sys
from contextlib import aclosing, suppress
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container
from textual.reactive import Reactive
from textual.screen import Screen
from textual.widget import Widget

from brain.control.api import Control, EventView
from brain.control.socket import NotRunning
from brain.control.watch_api import PulseView, resumed
from brain.core.errors import BrainError
from brain.core.tasks import Bell
from brain.core.text import clean
from brain.tui.bars import Banner, Footer, Tabs, WorkTabs
from brain.tui.base_app import BaseApp
from brain.tui.commands import EVERYWHERE, Commands, help_for
from brain.tui.dialogs import Dialog, Form, Page
from brain.tui.keys import WORK_SCREENS, bindings
from brain.tui.live import LivePane
from brain.tui.pane import THROUGH, Pane
from brain.tui.panel import Panel
from brain.tui.panes import pane_called
from brain.tui.status_bar import StatusBar

_RECENT_EVENTS = 200
_RETRY_SECONDS = 0.5
_OBJECTS_A_COLLECTION = 5_000  # fewer would collect in every frame, and more would make each a visible pause
_SWITCH_SECONDS = 0.001  # Textual's key and frame threads, and the engine's, may each wait this long for drawing
_CALM_SECONDS, _BUSY_SECONDS, _GATHER_SECONDS = 3.0, 0.5, 0.25
_GONE = "The service is not running. Reconnecting when it is back…"


class Backdrop(Screen[None], Panel):
    """Textual draws the screen under every frame, though it is covered."""

    focused: Reactive[Widget | None] = Reactive(None, repaint=False)  # else each change of focus draws all again


class ControlRoom(BaseApp[str | None], inherit_bindings=False):
    """It ends with what the guide wants started next, `demo` or `run`, or else with None."""

    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (140, "-wide")]  # noqa: RUF012
    VERTICAL_BREAKPOINTS = [(0, "-short"), (34, "-tall")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [*bindings(EVERYWHERE), ("ctrl+c", "help_quit")]
    COMMANDS = {Commands}  # noqa: RUF012
    scope = EVERYWHERE

    def __init__(
        self, control: Control, *, chat_first: bool = False, stop: asyncio.Event | None = None, guide: bool = False
    ) -> None:
        """With `stop`, the service lasts only as long as this does."""
        super().__init__()
        self.pulse: PulseView | None = None
        self._control, self._stop, self._guide = control, stop, guide
        self._shown = "chat" if chat_first else "live"
        self._work = next(iter(WORK_SCREENS))
        self._panes: dict[str, Pane] = {}
        self._announced: set[str] | None = None
        self._pulse_due = Bell()

    def get_default_screen(self) -> Screen[None]:
        return Backdrop(id="_default")

    def compose(self) -> ComposeResult:
        self._bar, self._tabs, self._banner, self._footer = StatusBar(), Tabs(), Banner(), Footer()
        self._panes["live"] = self._live = LivePane(self._control)
        self._stage = Container(self._live, id="stage")
        self._work_tabs = WorkTabs()
        yield from (self._bar, self._tabs, self._work_tabs, self._stage, self._banner, self._footer)

    async def on_mount(self) -> None:
        self._main = self.screen
        self._main.bindings_updated_signal.subscribe(self, self._draw_footer)
        await self.action_show(self._shown)
        self._follow_events()
        self._follow_pulse()
        if self._stop:
            self._leave_on(self._stop)
        if self._guide:
            self._welcome()

    def on_ready(self) -> None:
        if not self.is_headless:
            gc.freeze()  # a full collection over the libraries' objects would hold up a key
            gc.set_threshold(_OBJECTS_A_COLLECTION)
            sys.setswitchinterval(_SWITCH_SECONDS)

    def label_of(self, action: str) -> str | None:
        return "Resume" if action == "pause" and self.pulse and self.pulse["paused_at"] else None

    async def action_show(self, pane: str) -> None:
        if any(isinstance(screen, Dialog) for screen in self.screen_stack):
            return
        while self.screen is not self._main:
            await self.pop_screen()
        if pane not in self._panes:
            self._panes[pane] = pane_called(pane)(self._control)
        shown, self._shown = self._panes[pane], pane
        self._work = pane if pane in WORK_SCREENS else self._work
        with self.batch_update():
            for other in self._panes.values():
                if other is not shown and other.display:
                    other.leave()
                other.display = other is shown
            if not shown.parent:
                await self._stage.mount(shown)
            self._main.call_after_refresh(shown.reload)  # the key is answered first, with what is already drawn
            shown.take_focus()
            self._tabs.show(pane, waiting=bool(self.pulse and self.pulse["requests"]))
            self._work_tabs.show(pane)
            self._main.refresh(layout=True, repaint=False)  # else the screen that is being left is drawn once more

    async def action_show_work(self) -> None:
        names = list(WORK_SCREENS)
        await self.action_show(names[(names.index(self._work) + (self._shown == self._work)) % len(names)])

    async def action_pause(self) -> None:
        """By what the bar shows, so that two operators who press it at once do not undo each other."""
        try:
            view = await self._control.set_paused(paused=not (self.pulse and self.pulse["paused_at"]), through=THROUGH)
            self._draw(await self._control.pulse())
        except BrainError as error:
            return self.notify(str(error), severity="error", markup=False)
        self.clear_notifications()
        return self.notify("Paused. Brain reads along, and says and does nothing." if view["paused"] else resumed(view))

    def action_help(self) -> None:
        self.push_screen(Page("Keys", help_for(self._shown if self.screen is self._main else "guide")))

    def action_leave(self, ask: bool = False) -> None:
        async def leave(_: object) -> None:
            self.exit()

        if ask and self._stop:
            about = "Brain stops with this terminal. To keep it up, use `brain run --headless` and `brain attach`."
            self.push_screen(Form("Stop Brain?", about, "Stop", leave))
        else:
            self.exit()

    @on(Pane.TurnWanted)
    async def _open_turn(self, wanted: Pane.TurnWanted) -> None:
        await self.action_show("turn")
        self._panes["turn"].post_message(Pane.TurnGiven(wanted.turn))

    def _draw(self, pulse: PulseView) -> None:
        self.pulse = pulse
        self._bar.show(pulse)
        self._banner.show(pulse)
        self._tabs.show(self._shown, waiting=bool(pulse["requests"]))
        self._draw_footer()
        known = self._announced
        if new := [each for each in pulse["requests"] if known is not None and each["id"] not in known]:
            words = f"{new[-1]['asker']} in {new[-1]['room']} asks for {new[-1]['tool']}."
            self.notify(clean(words), title="Approval needed (F4)", severity="warning", markup=False)
            self.bell()
        self._announced = {each["id"] for each in pulse["requests"]}

    @work
    async def _follow_events(self) -> None:
        while True:
            with suppress(BrainError):
                await self._control.is_running()
                async with aclosing(self._control.events(recent=_RECENT_EVENTS)) as stream:
                    self._live.start_over()
                    self._panes[self._shown].reload()
                    self._pulse_due.ring()
                    async for event in stream:
                        self._show_event(event)
            self._pulse_due.ring()
            await asyncio.sleep(_RETRY_SECONDS)

    def _show_event(self, event: EventView) -> None:
        for pane in self._panes.values():
            if pane.is_mounted:
                pane.show(event)
        if event["kind"] != "message" or event.get("act", "PASS") != "PASS":
            self._pulse_due.ring()

    @work
    async def _follow_pulse(self) -> None:
        while True:
            busy = False
            try:
                self._draw(pulse := await self._control.pulse())
                busy = (
                    any(model["state"] == "loading" for model in pulse["models"]) or (pulse["demo"] or "")[:1].isdigit()
                )
            except BrainError as error:
                self._bar.show_fault(_GONE if isinstance(error, NotRunning) else str(error))
            await asyncio.sleep(_GATHER_SECONDS)
            await self._pulse_due.wait(_BUSY_SECONDS if busy else _CALM_SECONDS)

    @work
    async def _welcome(self) -> None:
        from brain.tui.guide import Guide

        with suppress(BrainError):
            welcome, in_demo = await self._control.welcome(), bool((await self._control.pulse())["demo"])
            first_run = welcome["first_run"] and not in_demo
            if first_run or welcome["missing_models"]:
                await self.push_screen(Guide(self._control, welcome["manifest"], choices=first_run))

    @work
    async def _leave_on(self, stop: asyncio.Event) -> None:
        await stop.wait()
        self.exit()
