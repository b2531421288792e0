"""The requests that wait for approval, the last that were settled, and the exact arguments of the chosen one."""

import json
import re
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from brain.control.api import Control, EventView
from brain.control.base_api import HIDDEN
from brain.control.work_api import ApprovalView
from brain.tui.detail import Detail
from brain.tui.dialogs import Field, Form
from brain.tui.keys import bindings
from brain.tui.listing import Column, Listing
from brain.tui.pane import Pane
from brain.tui.text import BAD, GOOD, NOTE, WARN, Piece, clock, lines, now, said, span, text

_SETTLED_SHOWN = 20
_NONE = (
    "Nothing waits. When Brain wants to change something, its request appears here and in the asker's thread.\n"
    'To see one, say in Chat (F2): post "hello" in #general'
)
_STATES = {"waiting": ("! waiting", f"bold {WARN}"), "approved": ("✓ approved", GOOD), "denied": ("✕ denied", BAD)}
_COLUMNS = (Column("State", 11), Column("Asked", 6), Column("Tool"), Column("For"), Column("In", 13), Column("Id", 7))


class ApprovalsPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = bindings("approvals")
    scope = "approvals"
    every_seconds = 30

    def __init__(self, control: Control) -> None:
        super().__init__(control)
        self._list = Listing[ApprovalView]("Approvals", lambda view: view["id"], _cells, _COLUMNS, empty=_NONE)
        self._request = Detail("Request")
        self._in_view: ApprovalView | None = None
        self._just_opened = True

    def compose(self) -> ComposeResult:
        yield self._list
        yield self._request

    def leave(self) -> None:
        super().leave()
        self._in_view, self._just_opened = None, True
        self._request.hint("")

    def is_changed_by(self, event: EventView) -> bool:
        return event["kind"] in ("approval", "audit") or (event["kind"] == "message" and "act" not in event)

    def hides_something(self) -> bool:
        return bool(self._in_view and self._in_view["arguments_text"] == HIDDEN)

    async def load(self) -> None:
        """No row moves while the screen is open, and a new request never takes the cursor from another."""
        found = await self.control.approvals(settled=_SETTLED_SHOWN)
        afresh, self._just_opened = self._just_opened, False
        self._list.show(found if afresh else _in_place(list(self._list.items), found), afresh=afresh)
        waiting, chosen = sum(view["state"] == "waiting" for view in found), self._list.chosen
        self._list.border_subtitle = f"{waiting} waiting" if waiting else ""
        if not (chosen and self._in_view and chosen["id"] == self._in_view["id"]):
            self.revealed = False
            self._request.scroll_home(animate=False)
        if chosen and self.revealed and chosen["arguments_text"] == HIDDEN:
            known = self._in_view if self._in_view and not self.hides_something() else None
            same = known and known["state"] == chosen["state"]
            chosen = known if same else await self.control.approval(id=chosen["id"])
        self._draw(chosen)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        view = self._in_view
        possible = {
            "approve": bool(view and view["state"] == "waiting"),
            "decide": bool(view and view["state"] == "waiting"),
            "read_on": self._request.max_scroll_y > 0,
            "open": bool(view),
        }
        return possible.get(action, super().check_action(action, parameters))

    def action_read_on(self) -> None:
        if self._request.scroll_y >= self._request.max_scroll_y:
            self._request.scroll_home(animate=False)
        else:
            self._request.scroll_page_down(animate=False)

    async def action_approve(self) -> None:
        if view := self._to_decide(approves=True):
            await self.attempt(self.control.decide(id=view["id"], approves=True))

    def action_decide(self, approves: bool) -> None:
        if view := self._to_decide(approves=approves):
            verb, id_ = "Approve" if approves else "Deny", view["id"]
            about = lines([f"For {view['asker']} in {view['room']}:", said(view["arguments_text"], 300, "dim")])
            form = Form(
                f"{verb} {view['tool']}?",
                about,
                verb,
                lambda typed: self.control.decide(id=id_, approves=approves, reason=typed["reason"]),
                [Field("reason", hint="A reason, for the card in the thread (optional)")],
            )
            self.app.push_screen(form)

    @on(Listing.Opened)
    def action_open(self) -> None:
        if self._in_view:
            self.post_message(self.TurnWanted(self._in_view["turn"]))

    @on(Listing.Moved)
    def _moved(self) -> None:
        self.reload()

    def _to_decide(self, *, approves: bool) -> ApprovalView | None:
        """Only ever the request whose arguments are on the screen."""
        chosen, view = self.meant(self._list), self._in_view
        if not (chosen and view and chosen["id"] == view["id"]):
            return None
        if approves and self.hides_something():
            self.notify("Its arguments are private. Press v to read them before you approve.", severity="warning")
            return None
        return view

    def _draw(self, view: ApprovalView | None) -> None:
        self._in_view = view
        if view is None:
            return self._request.hint("Who asked, the exact arguments, and why it needs approval.", title="Request")
        foot = f"{view['id']} · expires in {span(view['expires_at'] - now())}" if not view["outcome"] else view["id"]
        self._request.show(_described(view), title=view["tool"], subtitle=foot)
        self.call_after_refresh(self.refresh_bindings)
        return None


def _in_place(before: list[ApprovalView], found: list[ApprovalView]) -> list[ApprovalView]:
    """New ones go beneath the last that waits, where they push down only what is settled."""
    latest = {view["id"]: view for view in found}
    kept = [latest.pop(view["id"]) for view in before if view["id"] in latest]
    place = max((number for number, view in enumerate(kept, 1) if view["state"] == "waiting"), default=0)
    return [*kept[:place], *latest.values(), *kept[place:]]


def _cells(view: ApprovalView) -> list[Piece]:
    state = _STATES.get(view["state"], (f"· {view['state']}", "dim"))
    return [state, (clock(view["asked_at"]), "dim"), view["tool"], view["asker"], view["room"], (view["id"], "dim")]


def _described(view: ApprovalView) -> Content:
    def row(label: str, value: Piece) -> Content | None:
        return text((f"{label:<7}", NOTE), value) if value else None

    carries = (f"! It may carry what is private to {', '.join(view['carries'])}", f"bold {WARN}")
    return lines(
        [
            row("State", (view["outcome"], "bold") if view["outcome"] else ""),
            row("Who", text((view["asker"], "bold"), f" in {view['room']}")),
            row("What", view["about"]),
            row("Why", f"It needs approval, as {view['why']}." if view["why"] else ""),
            carries if view["carries"] else None,
            "",
            _arguments(view),
        ]
    )


def _arguments(view: ApprovalView) -> Piece:
    if view["arguments_text"] == HIDDEN:
        return "(private) Press v to reveal its arguments. That is audited.", "italic dim"
    if view["arguments"] is None:
        return "The arguments are gone, with a message that they drew on.", "dim"
    laid_out = json.dumps(view["arguments"], indent=2, ensure_ascii=False)
    # A mail's body reads as its lines, and each line break stays in sight.
    laid_out = re.sub(r"\\.", lambda escape: escape[0] + "\n    " * (escape[0] == "\\n"), laid_out)
    return "".join(c if c.isprintable() or c == "\n" else json.dumps(c)[1:-1] for c in laid_out)
