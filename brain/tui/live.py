"""Messages as they arrive, each with its verdict; the turns that are running; and the chosen message's decision."""

import time
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical

from brain.control.api import Control, EventView
from brain.control.watch_api import DecisionView
from brain.tui import intervening
from brain.tui.decision import DecisionPanel
from brain.tui.keys import bindings
from brain.tui.listing import Column, Listing
from brain.tui.live_rows import Row, Rows
from brain.tui.pane import Pane
from brain.tui.running import TurnPanel
from brain.tui.text import Piece, clock, said, text

_DRAW_SECONDS, _HELD_SECONDS = 0.2, 1.0
_CHECK_SECONDS = 30
_SETTLED_SECONDS = 0.4  # on one message, before it is worth scoring
_EMPTY = (
    "Each message appears here as it arrives, with what Brain made of it.\n\n"
    "Say something in Chat (F2), or invite Brain to a channel in Slack."
)


class Feed(Listing[Row]):
    def __init__(self) -> None:
        columns = (
            Column("", 8),
            Column("", 11),
            Column("", 12),
            Column("", share=3),
            Column("", share=2, from_width=110),
        )
        super().__init__("Live", lambda row: row.key, _cells, columns, empty=_EMPTY)


class LivePane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = bindings("live")
    scope = "live"
    gather_seconds = _DRAW_SECONDS

    def __init__(self, control: Control) -> None:
        super().__init__(control)
        self._rows, self._feed, self._turns, self._decision = Rows(), Feed(), TurnPanel(), DecisionPanel()
        self._turns_stale = self._decision_stale = True
        self._target: str | None = None
        self._target_since = 0.0
        self._check_at = 0.0  # whether any row's text has gone

    def compose(self) -> ComposeResult:
        yield Vertical(self._feed, self._turns)
        yield self._decision

    def on_mount(self) -> None:
        self._feed.follow()

    def start_over(self) -> None:
        self._rows = Rows()

    def reload(self) -> None:
        self._turns_stale = self._decision_stale = True
        super().reload()

    def leave(self) -> None:
        if self.revealed:
            self._decision.say("")
        super().leave()

    def show(self, event: EventView) -> None:
        if "draft" in event and event.get("phase") == "writing":
            return self._stream(event)
        self._rows.hear(event)
        if (event["kind"] == "audit" and "read" not in event) or (event["kind"] == "message" and "act" not in event):
            self._check_at = min(self._check_at, time.monotonic() + _DRAW_SECONDS)
        if not self.display:
            self._rows.all(self._feed.chosen)
        self._turns_stale |= event["kind"] != "message" or event.get("act", "PASS") != "PASS"
        self._decision_stale |= event["kind"] != "message" or not event["text"] or _target(event) == self._target
        return self.nudge()

    async def load(self) -> None:
        if time.monotonic() >= self._check_at:
            self._check_at = time.monotonic() + _CHECK_SECONDS
            self._rows.withdraw(gone := await self.control.withdrawn(keys=self._rows.readable()))
            self._decision_stale |= bool(gone)
        self._feed.show(self._rows.all(self._feed.chosen))
        self._feed.border_subtitle = "" if self._feed.following else "held · f follows"
        await self._load_decision()
        if self._turns_stale or self._turns.items:
            self._turns_stale = False
            self._turns.show(turns := await self.control.running_turns())
            self._turns.border_title = f"Running ({len(turns)})" if turns else "Running"
        view = self._decision.view
        unscored = view and view["kept"] and not (view["scores"] or view["own"]) and self._decision_stale
        calm = min(1 if self._turns.items else _CHECK_SECONDS, max(self._check_at - time.monotonic(), 0))
        self.every_seconds = _SETTLED_SECONDS if unscored else calm
        self.gather_seconds = _DRAW_SECONDS if self._feed.following or self._turns.items or unscored else _HELD_SECONDS

    def hides_something(self) -> bool:
        return bool(self._view and self._view["hidden"])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        view = self._view
        possible = {
            "open": bool(view and view["turn"]),
            "stop": bool(view and view["running"]),
            "steer": bool(view and view["running"]),
            "retract": bool(view and (view["posts"] or view["own"])),
            "follow": not self._feed.following,
        }
        if action in ("stop", "steer") and self._turns.items:
            return True
        return possible.get(action, super().check_action(action, parameters))

    @on(Listing.Opened)
    def action_open(self) -> None:
        if self._view and self._view["turn"]:
            self.post_message(self.TurnWanted(self._view["turn"]))

    def action_follow(self) -> None:
        self._feed.focus().follow()

    def action_reveal(self) -> None:
        self._feed.following = False
        super().action_reveal()

    def action_stop(self) -> None:
        self.app.push_screen(intervening.stopping(self.control, *self._running_turn()))

    def action_steer(self) -> None:
        self.app.push_screen(intervening.steering(self.control, *self._running_turn()))

    def action_retract(self) -> None:
        if view := self._view:
            post = view["message"] if view["own"] else view["posts"][0]
            form = intervening.retracting(self.control, f"{post['channel']} {post['ts']}", post["room"], post["text"])
            self.app.push_screen(form)

    @on(Listing.Moved)
    def _moved(self) -> None:
        if self._wanted != self._target or self._feed.following == bool(self._feed.border_subtitle):
            self.nudge(urgent=not self._feed.following)

    def on_descendant_focus(self) -> None:
        self.nudge(urgent=True)

    @property
    def _wanted(self) -> str | None:
        if self._turns.has_focus and (turn := self._turns.chosen):
            return f"{turn['channel']} {turn['ts']}"
        return self._feed.chosen.target if self._feed.chosen else None

    @property
    def _view(self) -> DecisionView | None:
        return self._decision.view

    def _running_turn(self) -> tuple[int, str, str]:
        """The chosen message's if that is running, and otherwise the one that is chosen among those that are."""
        if (view := self._view) and view["running"] and view["turn"] and not view["own"]:
            message = view["message"]
            return view["turn"], f"{message['author']} in {message['room']}", message["text"]
        turn = next((each for each in self._turns.items if view and each["id"] == view["turn"]), self._turns.chosen)
        if turn is None:
            assert view
            return view["turn"] or 0, view["message"]["room"], view["message"]["text"]
        return turn["id"], f"{turn['asker']} in {turn['room']}", turn["request"]

    async def _load_decision(self) -> None:
        if self._wanted != self._target:
            self._target, self._target_since, self._decision_stale = self._wanted, time.monotonic(), True
            self.revealed = False
        if self._target is None:
            row = self._feed.chosen
            hint = ("Choose a message to see its seven scores, and the rule that decided.", "dim")
            return self._decision.say(row.reason if row else hint)
        if self._decision_stale:
            settled = time.monotonic() - self._target_since >= _SETTLED_SECONDS
            self._decision_stale = False
            view = await self.control.decision(
                target=self._target, reveal=self.revealed, score=settled, refreshing=self.is_looking_again()
            )
            self._decision_stale |= not (settled or view["scores"])
            self._decision.show(view)
        return None

    def _stream(self, event: EventView) -> None:
        key = (event["channel"], event["ts"])
        self._turns.show(
            [
                {**turn, "phase": "writing", "tool": "", "text": event["draft"]}
                if (turn["channel"], turn["ts"]) == key
                else turn
                for turn in self._turns.items
            ]
        )


def _target(event: EventView) -> str:
    return f"{event['channel']} {event['ts']}"


def _cells(row: Row) -> list[Piece]:
    if row.text is None:
        return [(clock(row.at, seconds=True), "dim"), row.verdict, (row.room, "dim"), said(row.reason, 400, "dim"), ""]
    author = (f"{row.author}: ", "bold") if row.author else ""
    words = said(row.text, 300)
    return [(clock(row.at, seconds=True), "dim"), row.verdict, row.room, text(author, words), (row.reason, "dim")]
