"""The requests that wait for approval, the last that were settled, and the exact arguments of the chosen one."""

import asyncio
from typing import ClassVar

from rich.text import Text
from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.widgets import DataTable, Static

from brain.control.api import Control, EventView
from brain.control.work_api import ApprovalView, moment
from brain.core.errors import BrainError
from brain.core.text import clean, shorten

_SETTLED_SHOWN = 20
_NONE = "When a tool needs approval, its request appears here and in the asker's thread."


class ApprovalsPane(Vertical):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("a", "decide(True)", "Approve"),
        Binding("d", "decide(False)", "Deny"),
        Binding("space", "read_on", "Read on"),
    ]

    def __init__(self, control: Control) -> None:
        super().__init__()
        self._control = control
        self._requests: list[ApprovalView] = []
        self._in_view: ApprovalView | None = None  # as it was listed
        self._just_opened = False
        self._stale = asyncio.Event()

    def compose(self) -> ComposeResult:
        self._table: DataTable[Text] = DataTable(cursor_type="row", id="approvals")
        self._table.border_title = "Approvals"
        self._body = Static(_NONE, classes="hint", markup=False)
        self._box = VerticalScroll(self._body, id="request")
        yield self._table
        yield self._box

    def on_mount(self) -> None:
        self._keep_current()

    def take_focus(self) -> None:
        self._table.focus()
        self._just_opened = True
        self._stale.set()

    def reload(self) -> None:
        if self.display:  # a request that nobody looks at is not read, and so not audited
            self._stale.set()

    def show(self, event: EventView) -> None:
        if event["kind"] == "approval" or (event["kind"] in ("message", "audit") and event["reason"]):
            self.reload()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "decide" or bool(self._in_view and self._in_view["state"] == "waiting")

    def action_read_on(self) -> None:
        if self._box.scroll_y >= self._box.max_scroll_y:
            self._box.scroll_home(animate=False)
        else:
            self._box.scroll_page_down(animate=False)

    async def action_decide(self, approves: bool) -> None:
        """Only ever the request whose arguments are on the screen."""
        try:
            if self._in_view and self._in_view == self._chosen:
                await self._control.decide(id=self._in_view["id"], approves=approves)
        except BrainError as error:
            self.notify(str(error), severity="error", markup=False)
        self._stale.set()

    @property
    def _chosen(self) -> ApprovalView | None:
        return self._requests[self._table.cursor_row] if self._table.cursor_row < len(self._requests) else None

    @on(DataTable.RowHighlighted)
    def _moved(self) -> None:
        self._stale.set()

    @work
    async def _keep_current(self) -> None:
        while True:
            await self._stale.wait()
            self._stale.clear()
            try:
                self._draw_list(await self._control.approvals(settled=_SETTLED_SHOWN))
                if (chosen := self._chosen) != self._in_view:
                    self._draw_request(await self._control.approval(id=chosen["id"]) if chosen else None)
                    self._in_view = chosen
                    self.refresh_bindings()
            except BrainError:
                continue  # the status bar says why, and reconnecting reloads

    def _draw_list(self, requests: list[ApprovalView]) -> None:
        """The cursor stays with its request, so a key that comes late or twice decides no other."""
        chosen = None if self._just_opened else self._chosen
        if requests != self._requests:
            self._table.clear(columns=True).add_columns("State", "Tool", "For", "In", "Id")
            self._table.add_rows([Text(cell) for cell in _cells(view)] for view in requests)
        self._requests, self._just_opened = requests, False
        self._table.move_cursor(row=next((n for n, v in enumerate(requests) if chosen and v["id"] == chosen["id"]), 0))

    def _draw_request(self, view: ApprovalView | None) -> None:
        self._body.set_class(view is None, "hint").update(_request(view) if view else _NONE)
        self._box.border_title = Content(view["tool"] if view else "")
        self._box.border_subtitle = Content(view["outcome"] or f"expires {moment(view['expires_at'])}") if view else ""
        self._box.scroll_home(animate=False)


def _cells(view: ApprovalView) -> tuple[str, ...]:
    return view["state"], shorten(view["tool"], 22), shorten(view["asker"], 12), shorten(view["room"], 13), view["id"]


def _request(view: ApprovalView) -> Content:
    carries = f"! May carry what is private to: {', '.join(view['carries'])}\n" if view["carries"] else ""
    return Content.assemble(
        (f"For {view['asker']} in {view['room']}. ", "bold"),
        clean(view["about"]),
        "\n",
        (clean(carries), "bold $text-warning"),
        view["arguments_text"] or ("The arguments are gone, with a message that they drew on.", "dim"),
    )
