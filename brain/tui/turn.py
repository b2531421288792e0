"""Past and running turns, and the chosen one's timeline."""

from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical
from textual.widgets import Input

from brain.control.api import Control, EventView
from brain.control.watch_api import TimelineView, TurnView, figures
from brain.tui import intervening
from brain.tui.detail import Detail
from brain.tui.keys import bindings
from brain.tui.listing import Column, Listing
from brain.tui.pane import Pane
from brain.tui.text import REVEALS, Piece, clock, said, text
from brain.tui.timeline import state_of, timeline

_LISTED = 50
_EMPTY = (
    "Each question to Brain is a turn, and so is each job's run and each open question that it looks into. "
    "Ask one in Chat (F2)."
)
_COLUMNS = (Column("Turn", 5), Column("When", 6), Column("State", 11), Column("Room", 12), Column("Request"))


class TurnPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = bindings("turn")
    scope = "turn"
    gather_seconds = 0.5

    def __init__(self, control: Control) -> None:
        super().__init__(control)
        self._search = Input(placeholder="/ searches requests, replies, rooms, people and tools", compact=True)
        self._list = Listing[TurnView]("Turns", lambda turn: turn["id"], _cells, _COLUMNS, empty=_EMPTY)
        self._timeline = Detail("Timeline")
        self._view: TimelineView | None = None
        self._given: int | None = None  # by another screen, and perhaps not among those listed
        self._query: str | None = None
        self._list_stale, self._expanded = True, False

    def compose(self) -> ComposeResult:
        yield Vertical(self._search, self._list, id="finder")
        yield self._timeline

    def take_focus(self) -> None:
        self.remove_class("-reading")
        super().take_focus()

    def reload(self) -> None:
        self._list_stale = True
        super().reload()

    def leave(self) -> None:
        super().leave()
        self._view = self._given = None
        self._timeline.hint("")

    def is_changed_by(self, event: EventView) -> bool:
        quiet = event["kind"] == "message" and event["text"] and event.get("act", "PASS") == "PASS"
        changed = not quiet and "draft" not in event
        self._list_stale |= changed
        return changed

    def hides_something(self) -> bool:
        return bool(self._view and self._view["hidden"])

    def label_of(self, action: str) -> str | None:
        return "Fold" if action == "expand" and self._expanded else super().label_of(action)

    async def load(self) -> None:
        if self._list_stale:
            self._list_stale, query = False, self._search.value
            found = await self.control.turns(query=query, limit=_LISTED)
            self._list.empty = "No turn matches. Private text is not searched." if query.strip() else _EMPTY
            self._list.show(found, afresh=query != self._query)
            self._query = query
            if self._given:
                self._list.choose(self._given)
        wanted = self._given or (self._list.chosen and self._list.chosen["id"])
        if not self._view or self._view["id"] != wanted:
            self.revealed = False
            self._timeline.scroll_home(animate=False)
        again = self.is_looking_again()
        self._view = await self.control.turn(id=wanted, reveal=self.revealed, refreshing=again) if wanted else None
        self.every_seconds = 1 if self._view and self._view["state"] == "open" else None
        self._draw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        view = self._view
        possible = {
            "open": bool(view) and self._list.has_focus,
            "back": not self._list.has_focus,
            "expand": bool(view),
            "stop": bool(view and view["state"] == "open"),
            "steer": bool(view and view["state"] == "open"),
            "retract": bool(view and view["post"]),
        }
        return possible.get(action, super().check_action(action, parameters))

    def action_search(self) -> None:
        self.remove_class("-reading")
        self._search.focus()

    @on(Listing.Opened)
    def action_open(self) -> None:
        self.add_class("-reading")
        self._timeline.focus()

    @on(Input.Submitted)
    def action_back(self) -> None:
        self.remove_class("-reading")
        self._list.focus()

    def action_expand(self) -> None:
        self._expanded = not self._expanded
        self._draw()
        self.refresh_bindings()

    def action_stop(self) -> None:
        if view := self._view:
            self.app.push_screen(intervening.stopping(self.control, view["id"], _who(view), view["request"]))

    def action_steer(self) -> None:
        if view := self._view:
            self.app.push_screen(intervening.steering(self.control, view["id"], _who(view), view["request"]))

    def action_retract(self) -> None:
        if self._view and (post := self._view["post"]):
            form = intervening.retracting(self.control, f"{post['channel']} {post['ts']}", post["room"], post["text"])
            self.app.push_screen(form)

    @on(Pane.TurnGiven)
    def _take(self, given: Pane.TurnGiven) -> None:
        self._given = given.turn
        self.action_open()
        self.reload()

    @on(Input.Changed)
    def _searched(self) -> None:
        self._given, self._list_stale = None, True
        self.nudge()

    @on(Listing.Moved)
    def _moved(self) -> None:
        if self._list.has_focus:
            self._given = None
        self.nudge(urgent=True)

    def on_resize(self) -> None:
        self.call_after_refresh(self._draw)

    def _draw(self) -> None:
        if view := self._view:
            foot = REVEALS if view["hidden"] else figures(view)
            steps = timeline(view, self._timeline.size.width - 2, expanded=self._expanded)
            self._timeline.show(steps, title=f"Turn {view['id']}, {view['cause']} in {view['room']}", subtitle=foot)
        else:
            self._timeline.hint("A turn's evidence, prompts, calls and results appear here.", title="Timeline")


def _who(turn: TurnView) -> str:
    return f"{turn['agent']} for " * bool(turn["agent"]) + f"{turn['asker']} in {turn['room']}"


def _cells(turn: TurnView) -> list[Piece]:
    request = text(
        (f"{turn['agent']} for " * bool(turn["agent"]), "dim"),
        (f"{turn['asker']}: ", "bold") if turn["asker"] else "",
        said(turn["request"], 200),
    )
    return [(str(turn["id"]), "dim"), (clock(turn["started_at"]), "dim"), state_of(turn), turn["room"], request]
