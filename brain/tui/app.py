"""The control room. It knows Brain only through `Control`."""

import asyncio
from contextlib import aclosing, suppress
from typing import ClassVar

from textual import events, work
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widgets import Footer

from brain.control.api import Control, EventView
from brain.core.errors import BrainError
from brain.tui.approvals import ApprovalsPane
from brain.tui.channels import ChannelsPane
from brain.tui.chat import ChatPane
from brain.tui.live import LivePane
from brain.tui.status_bar import StatusBar

_RECENT_EVENTS = 200
_STATUS_SECONDS = 1.0


class ControlRoom(App[None]):
    TITLE = "Brain"
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (140, "-wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("f1", "show('live')", "Live", priority=True),
        Binding("f2", "show('chat')", "Chat", priority=True),
        Binding("f3", "show('channels')", "Channels", priority=True),
        Binding("f4", "show('approvals')", "Approvals", priority=True),
        Binding("ctrl+q", "quit", "Quit", priority=True),
    ]

    def __init__(self, control: Control, *, chat_first: bool = False, stop: asyncio.Event | None = None) -> None:
        super().__init__()
        self._control = control
        self._first = "chat" if chat_first else "live"
        self._stop = stop
        self._status_changed = asyncio.Event()

    def compose(self) -> ComposeResult:
        self._bar, self._chat, self._live = StatusBar(), ChatPane(self._control), LivePane()
        self._channels, self._approvals = ChannelsPane(self._control), ApprovalsPane(self._control)
        yield self._bar
        with Horizontal(id="panes"):
            yield self._chat
            yield self._channels
            yield self._approvals
            yield self._live
        yield Footer(compact=True)

    def on_ready(self, _: events.Ready) -> None:
        self.action_show(self._first)
        self._follow_events()
        self._follow_status()
        if self._stop:
            self._leave_on(self._stop)

    def action_show(self, pane: str) -> None:
        """A narrow terminal shows one pane, and a wide one Live beside another."""
        panes: dict[str, ChatPane | LivePane | ChannelsPane | ApprovalsPane] = {
            "chat": self._chat,
            "live": self._live,
            "channels": self._channels,
            "approvals": self._approvals,
        }
        for name, each in panes.items():
            each.set_class(name == pane, "-chosen")
        self._chat.set_class(pane in ("channels", "approvals"), "-covered")
        self.call_after_refresh(panes[pane].take_focus)

    @work
    async def _follow_events(self) -> None:
        while True:
            try:
                async with aclosing(self._control.events(recent=_RECENT_EVENTS)) as stream:
                    self._live.start_over()
                    self._chat.reload()
                    self._approvals.reload()
                    async for event in stream:
                        self._show_event(event)
            except BrainError:
                await asyncio.sleep(_STATUS_SECONDS)  # the status bar says why

    def _show_event(self, event: EventView) -> None:
        self._live.show(event)
        self._chat.show(event)
        self._channels.show(event)
        self._approvals.show(event)
        if event["kind"] == "approval":
            self._status_changed.set()

    @work
    async def _follow_status(self) -> None:
        while True:
            self._status_changed.clear()
            try:
                self._bar.show(await self._control.status())
            except BrainError as error:
                self._bar.show_fault(str(error))
            with suppress(TimeoutError):
                await asyncio.wait_for(self._status_changed.wait(), _STATUS_SECONDS)

    @work
    async def _leave_on(self, stop: asyncio.Event) -> None:
        await stop.wait()
        self.exit()
