"""The calendar's occurrences, day by day."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from brain.control.api import Control, EventView
from brain.control.base_api import HIDDEN
from brain.control.calendar_api import AgendaView, OccurrenceView
from brain.core.errors import BrainError
from brain.core.ics_file import packed, saved
from brain.core.text import unescaped
from brain.tui.detail import Detail
from brain.tui.dialogs import Field, Form, Page
from brain.tui.keys import bindings
from brain.tui.listing import Column, Listing
from brain.tui.pane import Pane
from brain.tui.text import NOTE, OWN, REVEALS, Piece, lines, said, text

_EMPTY = (
    "Nothing is on the calendar in these weeks. Press a to add an event, or i to import an .ics file from Google, "
    "Outlook or Apple.\n\nIn chat, a member can say “add Design review to the calendar on Friday at 15:00”."
)
_COLUMNS = (Column("Day", 10), Column("Time", 13), Column("Event"), Column("Scope", 14, from_width=70))
_DAYS = 28
_SCOPES = "organisation, #channel, @person or operator"
_FIELDS = {
    "title": ("Title", ""),
    "when": ("When", "Friday 3-4pm, or 2031-03-14T09:00"),
    "end": ("End", "a time or a length; an hour if empty"),
    "repeat": ("Repeat", "weekly, or monthly on the 31st"),
    "zone": ("Time zone", "Europe/Berlin; the box's if empty"),
    "place": ("Place", ""),
    "agent": ("Agent", "whichever fits if empty"),
    "brief": ("Brief", "what an agent is to do then, if anything"),
}
_WHICH = Field("which", "Which", "this", "this, or all")


@dataclass(frozen=True)
class Row:
    view: OccurrenceView
    day: str  # empty after a day's first


class AgendaPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = bindings("agenda")
    DEFAULT_CSS = """
    .-narrow.-short AgendaPane > Detail { max-height: 7; }
    .-wide AgendaPane { layout: horizontal; }
    """
    SCOPED_CSS = False
    scope = "agenda"
    gather_seconds = 0.5
    every_seconds = 60.0

    def __init__(self, control: Control) -> None:
        super().__init__(control)
        self._list = Listing[Row]("Agenda", _key, _cells, _COLUMNS, empty=_EMPTY)
        self._detail = Detail("Details")
        self._first: date | None = None  # None follows today
        self._shown: AgendaView | None = None

    def compose(self) -> ComposeResult:
        yield self._list
        yield self._detail

    def leave(self) -> None:
        if self.revealed:
            self._list.show([], afresh=True)
            self._detail.hint("")
        super().leave()

    def is_changed_by(self, event: EventView) -> bool:
        return bool(event["reason"]) and event["kind"] in ("audit", "system")

    def hides_something(self) -> bool:
        return any(row.view["title"] == HIDDEN for row in self._list.items)

    async def load(self) -> None:
        when, again = self._first.isoformat() if self._first else "", self.revealed and self.is_looking_again()
        found = await self.control.agenda(when=when, days=_DAYS, reveal=self.revealed, refreshing=again)
        before, self._shown = self._shown, found
        first = date.fromisoformat(found["first"])
        last = first + timedelta(_DAYS - 1)
        self._list.border_title = text(f"Agenda · {first.day} {first:%b} to {last.day} {last:%b %Y} · {found['zone']}")
        self._list.border_subtitle = text(f"only the first {len(found['occurrences']):,}" if found["more"] else "")
        self._list.show(_rows(found), afresh=before is None or before["first"] != found["first"])
        self._draw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        has_subject = action not in ("open", "cancel") or self._list.chosen is not None
        return has_subject and super().check_action(action, parameters)

    def action_period(self, by: int) -> None:
        if self._shown:
            self._first = (
                (self._first or date.fromisoformat(self._shown["first"])) + timedelta(by * _DAYS) if by else None
            )
            self.reload()

    def action_add(self) -> None:
        async def add(typed: dict[str, str]) -> None:
            await self._act(
                "add_event", {name: value for name, value in typed.items() if value or name in ("title", "when")}
            )

        fields = [Field(name, label, hint=hint) for name, (label, hint) in _FIELDS.items()]
        about = "A day with no time of day is all day."
        self.app.push_screen(
            Form("Add an event", about, "Add it", add, [*fields, Field("scope", "Scope", hint=_SCOPES)])
        )

    @on(Listing.Opened)
    def action_open(self) -> None:
        if (row := self._list.chosen) is None:
            return
        view = row.view
        if view["title"] == HIDDEN:
            self.tell("Press v to reveal it first, which is audited.")
            return
        shown = {"title": view["title"], "place": view["place"], "agent": view["agent"], "brief": view["brief"]}
        fields = [
            Field(name, label, shown.get(name, ""), hint if name in shown else "as it is, if empty")
            for name, (label, hint) in _FIELDS.items()
        ]

        async def change(typed: dict[str, str]) -> None:
            changed = {name: typed[name] for name in _FIELDS if typed[name] != shown.get(name, "")}
            if changed:
                await self._act("change_event", {"event": view["id"], **_which(view, typed), **changed})

        about = text(view["when"], (f"; {view['repeat']}" * bool(view["repeat"]), "dim"))
        self.app.push_screen(
            Form(f"Change event {view['id']}", about, "Change it", change, fields + [_WHICH] * bool(view["repeat"]))
        )

    def action_cancel(self) -> None:
        if row := self._list.chosen:
            view = row.view

            async def cancel(typed: dict[str, str]) -> None:
                await self._act(
                    "cancel_event", {"event": view["id"], **_which(view, typed)}, quietly=view["title"] == HIDDEN
                )

            about = lines(
                [said(view["title"], 200, "bold"), view["when"], (view["repeat"], "dim") if view["repeat"] else None]
            )
            self.app.push_screen(
                Form(f"Cancel event {view['id']}?", about, "Cancel it", cancel, [_WHICH] * bool(view["repeat"]))
            )

    def action_import_file(self) -> None:
        async def take(typed: dict[str, str]) -> None:
            arguments = {"packed": await asyncio.to_thread(packed, _path(typed)), "scope": typed["scope"]}
            done = await self.control.act(tool="import_events", arguments=arguments)
            reports.append((unescaped(done["text"]), bool(done["data"]["problems"])))
            self.reload()

        def report(_: object) -> None:
            for words, has_problems in reports:
                self.app.push_screen(Page("Import", text(words))) if has_problems else self.tell(words)

        reports: list[tuple[str, bool]] = []
        fields = [Field("file", "File", hint="calendar.ics"), Field("scope", "Scope", hint=_SCOPES)]
        about = "Events that are here already are updated. Those marked private are kept for the operator alone."
        self.app.push_screen(Form("Import an .ics file", about, "Import it", take, fields), report)

    def action_export_file(self) -> None:
        async def give(typed: dict[str, str]) -> None:
            path = _path(typed)
            done = await self.control.act(tool="export_events", arguments={"audience": typed["audience"]})
            self.tell(f"{done['text'][:-1]}, to {await asyncio.to_thread(saved, path, done['data']['ics'])}.")

        fields = [Field("file", "File", "calendar.ics"), Field("audience", "For", "organisation", _SCOPES)]
        about = "It has what they may read, and replaces a file of that name. An export of private events is audited."
        self.app.push_screen(Form("Export an .ics file", about, "Export it", give, fields))

    @on(Listing.Moved)
    def _draw(self) -> None:
        if row := self._list.chosen:
            foot = REVEALS if row.view["title"] == HIDDEN else ""
            self._detail.show(_described(row.view), title=f"Event {row.view['id']}", subtitle=foot)
        else:
            self._detail.hint("When and where an event is, how it repeats, and whom it wakes.", title="Details")
        self.refresh_bindings()

    async def _act(self, tool: str, arguments: Mapping[str, object], *, quietly: bool = False) -> None:
        done = await self.control.act(tool=tool, arguments=arguments)
        self.tell("Done." if quietly else unescaped(done["text"]))
        self.reload()


def _rows(found: AgendaView) -> list[Row]:
    """What began earlier stands under the first day."""
    rows, before = [], ""
    for view in found["occurrences"]:
        day = max(view["start"][:10], found["first"])
        named = "Today" if day == found["today"] else f"{(at := date.fromisoformat(day)):%a} {at.day:>2} {at:%b}"
        rows.append(Row(view, named if day != before else ""))
        before = day
    return rows


def _key(row: Row) -> tuple[int, str]:
    return row.view["id"], row.view["start"]


def _cells(row: Row) -> list[Piece]:
    view = row.view
    start, end = view["start"], view["end"]
    if view["all_day"]:
        days = (date.fromisoformat(end) - date.fromisoformat(start)).days
        hours = "all day" if days == 1 else f"{days} days"
    else:
        hours = start[11:16] + f"–{end[11:16]}" * (end != start) + " +" * (end[:10] != start[:10])
    marks = text((" ↻" * bool(view["repeat"]), "dim"), (f" ▸ {view['agent'] or 'agent'}" * view["wakes"], OWN))
    return [(row.day, "bold"), (hours, NOTE), text(said(view["title"], 200), marks), (_scope(view["room"]), "dim")]


def _scope(room: str) -> str:
    return room.removeprefix("the ").removesuffix("'s shelf")


def _described(view: OccurrenceView) -> Content:
    own_zone = f" ({view['zone']})" * bool(view["zone"])
    return lines(
        [
            said(view["title"], style="bold"),
            (view["when"], NOTE),
            f"↻ Repeats {view['repeat']}{own_zone}" if view["repeat"] else None,
            text("At ", said(view["place"])) if view["place"] else None,
            text((f"▸ Wakes {view['agent'] or 'an agent'}: ", OWN), said(view["brief"])) if view["wakes"] else None,
            (f"Added by {view['author']}, in {view['room']}", "dim"),
            text("\n", said(view["notes"])) if view["notes"] else None,
        ]
    )


def _which(view: OccurrenceView, typed: dict[str, str]) -> dict[str, str]:
    which = typed.get("which", "all").lower()
    if which not in ("this", "all"):
        raise BrainError("Say which: this occurrence, or all.")
    return {"on": view["start"]} if which == "this" else {}


def _path(typed: dict[str, str]) -> Path:
    if not typed["file"]:
        raise BrainError("Give the file's path.")
    return Path(typed["file"])
