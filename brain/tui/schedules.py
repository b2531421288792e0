"""Jobs, reminders and wakeups, the soonest first."""

from dataclasses import dataclass
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from brain.control.api import Control, EventView
from brain.control.base_api import HIDDEN
from brain.control.work_api import JobView, WakeupView, moment
from brain.tui.detail import Detail
from brain.tui.dialogs import Form
from brain.tui.keys import bindings
from brain.tui.listing import Column, Listing
from brain.tui.pane import Pane
from brain.tui.text import BAD, GOOD, NOTE, REVEALS, WARN, Piece, by, heading, lines, now, span, text

_EMPTY = (
    "Nothing is scheduled. Jobs and reminders appear here when someone asks Brain, say, “remind me in 10 minutes to "
    "stretch” or “every weekday at 9, post a digest of #general”.\n\nA wakeup appears while people get the first "
    "chance to answer an open question."
)
_COLUMNS = (Column("Next", 10), Column("What", 12), Column("Room", 12), Column("Text"))
_OUTCOMES = {"posted": ("✓", GOOD), "failed": ("✕", BAD), "running": ("◌", WARN)}
_RUNS_SHOWN = 10


@dataclass(frozen=True)
class Due:
    view: JobView | WakeupView
    who: str
    job: JobView | None = None  # None for a wakeup

    @property
    def label(self) -> str:
        return f"{self.job['kind'] if self.job else 'wakeup'} {self.view['id']}"


class SchedulesPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = bindings("schedules")
    scope = "schedules"
    gather_seconds = 0.5

    def __init__(self, control: Control) -> None:
        super().__init__(control)
        self._list = Listing[Due]("Schedules", lambda due: due.label, _cells, _COLUMNS, empty=_EMPTY)
        self._detail = Detail("Details")

    def compose(self) -> ComposeResult:
        yield self._list
        yield self._detail

    def on_mount(self) -> None:
        self.set_interval(1, self._count_down)

    def leave(self) -> None:
        if self.revealed:
            self._list.show([], afresh=True)
            self._detail.hint("")
        super().leave()

    def is_changed_by(self, event: EventView) -> bool:
        return bool(event["reason"]) and not (event["kind"] == "message" and event.get("act") == "PASS")

    def hides_something(self) -> bool:
        return any(due.view["text"] == HIDDEN for due in self._list.items)

    def label_of(self, action: str) -> str | None:
        paused = self._list.chosen and self._list.chosen.view["paused"]
        return "Resume it" if action == "hold" and paused else super().label_of(action)

    async def load(self) -> None:
        found = [Due(job, job["owner"], job) for job in await self.control.jobs(reveal=self.revealed)]
        found += [Due(each, each["author"]) for each in await self.control.wakeups(reveal=self.revealed)]
        self._list.show(sorted(found, key=lambda due: due.view["next_at"]))
        self._draw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self._list.chosen) and super().check_action(action, parameters)

    async def action_hold(self) -> None:
        if due := self.meant(self._list):
            id_, paused = due.view["id"], not due.view["paused"]
            if due.job:
                await self.attempt(self.control.pause_job(id=id_, paused=paused, reveal=False))
            else:
                await self.attempt(self.control.change_wakeup(id=id_, change="pause" if paused else "resume"))

    async def action_run(self) -> None:
        if due := self.meant(self._list):
            id_, control = due.view["id"], self.control
            call = control.run_job(id=id_, reveal=False) if due.job else control.change_wakeup(id=id_, change="run")
            if await self.attempt(call):
                self.tell(f"Brain will run {due.label} as soon as it can.")

    def action_cancel(self) -> None:
        if due := self._list.chosen:
            id_, control = due.view["id"], self.control

            async def cancel(_: object) -> None:
                await (
                    control.cancel_job(id=id_, reveal=False)
                    if due.job
                    else control.change_wakeup(id=id_, change="cancel")
                )

            about = by(f"{due.who} in {due.view['room']}", due.view["text"], 300)
            self.app.push_screen(Form(f"Cancel {due.label}?", about, "Cancel it", cancel))

    @on(Listing.Moved)
    def _draw(self) -> None:
        if due := self._list.chosen:
            foot = REVEALS if due.view["text"] == HIDDEN else ""
            self._detail.show(_described(due), title=due.label.capitalize(), subtitle=foot)
        else:
            self._detail.hint("When it runs, for whom, and how its last runs went.", title="Details")
        self.refresh_bindings()

    def _count_down(self) -> None:
        if self.display and self._list.items:
            self._list.redraw()


def _cells(due: Due) -> list[Piece]:
    view = due.view
    left = view["next_at"] - now()
    when = ("‖ paused", WARN) if view["paused"] else (f"in {span(left)}" if left > 0 else "now", NOTE)
    return [when, due.label, view["room"], by(due.who, view["text"], 200)]


def _described(due: Due) -> Content:
    view, job = due.view, due.job
    shown: list[Piece] = [by(f"{due.who} in {view['room']}", view["text"][:4000])]
    if job is None:
        stale = "Ten minutes after that it is stale, and is dropped."
        return lines(
            [
                *shown,
                (
                    f"An open question. Unless a person answers, Brain looks at {moment(view['next_at'])}. {stale}",
                    "dim",
                ),
            ]
        )
    shown += [(job["when"], "dim"), heading("Last runs") if job["runs"] else ("It has not run yet.", "dim")]
    for run in reversed(job["runs"][-_RUNS_SHOWN:]):
        shown.append(text(_OUTCOMES.get(run["outcome"], ("·", "dim")), f" {moment(run['at'])}  {run['outcome']}"))
    return lines(shown)
