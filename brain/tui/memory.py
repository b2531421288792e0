"""Memory, as the operator or any room or person would find it."""

from dataclasses import dataclass
from math import inf
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widgets import Input

from brain.control.api import Control, EventView, FactHistoryView, FactView, MessageView, source_of
from brain.control.base_api import HIDDEN
from brain.control.pages_api import after_forgetting
from brain.core.citations import day
from brain.core.errors import BrainError
from brain.core.text import plural
from brain.tui.detail import Detail
from brain.tui.dialogs import Field, Form
from brain.tui.keys import bindings
from brain.tui.listing import Column, Listing
from brain.tui.pane import Pane
from brain.tui.text import GOOD, NOTE, REVEALS, WARN, Piece, cited, heading, lines, said, text

_FACTS, _FACTS_FOUND, _HITS, _HITS_A_FACT = 30, 8, 20, 3
_NO_FACTS = (
    "Press / to search every message and document.\n\nFacts are listed here as Brain draws them from conversations "
    "that have settled, or is told “@Brain remember that…”."
)
_COLUMNS = (Column("Kind", 8), Column("Room", 13), Column("Text"), Column("Date", 11, from_width=70))
_READERS = {
    "organisation": "every room of full members",
    "room": "that room, and its members' DMs",
    "person": "that person",
    "operator": "the operator alone",
}


@dataclass(frozen=True)
class Found:
    message: MessageView
    fact: FactView | None = None

    @property
    def text(self) -> str:
        return (self.fact or self.message)["text"]

    @property
    def origin(self) -> tuple[str, str]:
        return self.message["channel"], self.message["ts"]

    @property
    def key(self) -> object:
        return self.fact["id"] if self.fact else (*self.origin, self.message["place"])


class MemoryPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = bindings("memory")
    scope = "memory"

    def __init__(self, control: Control) -> None:
        super().__init__(control)
        self._search = Input(placeholder="/ searches memory", compact=True)
        self._as = Input(placeholder="@ as #room or person", compact=True, id="as")
        self._list = Listing[Found]("Facts", lambda found: found.key, _cells, _COLUMNS, empty=_NO_FACTS)
        self._detail = Detail("Source")
        self._asked: tuple[str, str] = ("", "")
        self._listed: tuple[str, str] | None = None
        self._list_stale = True

    def compose(self) -> ComposeResult:
        yield Vertical(Horizontal(self._search, self._as, id="asking"), self._list, id="finder")
        yield self._detail

    def reload(self) -> None:
        self._list_stale = True
        super().reload()

    def leave(self) -> None:
        if self.revealed:
            self._list.show([])
            self._detail.hint("")
        super().leave()

    def is_changed_by(self, event: EventView) -> bool:
        changed = event["kind"] == "audit" or event["reason"] == "deleted"
        self._list_stale |= changed
        return changed

    def hides_something(self) -> bool:
        return any(found.text == HIDDEN for found in self._list.items)

    async def load(self) -> None:
        if self._list_stale:
            self._list_stale = False
            await self._load_list()
        chosen, (channel, user) = self._list.chosen, _standpoint(self._asked[1])
        if chosen and chosen.fact:
            fact = await self.control.fact(id=chosen.fact["id"], channel=channel, user=user, reveal=self.revealed)
            self._detail.show(_history(fact), title=f"Fact {fact['id']}", subtitle=self._foot(chosen))
        elif chosen:
            about = lines([(source_of(chosen.message), NOTE), said(chosen.text[:8000])])
            self._detail.show(
                about, title="Passage" if chosen.message["file"] else "Message", subtitle=self._foot(chosen)
            )
        else:
            self._detail.hint("A fact's sources, and what it replaced, appear here.", title="Source")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        chosen = self._list.chosen
        readable = chosen is not None and chosen.text != HIDDEN
        possible = {
            "correct": readable and bool(chosen and chosen.fact),
            "forget": readable and bool(chosen and (chosen.fact or not chosen.message["file"])),
            "back": not self._list.has_focus,
        }
        return possible.get(action, super().check_action(action, parameters))

    def action_search(self) -> None:
        self._search.focus()

    def action_search_as(self) -> None:
        self._as.focus()

    def action_back(self) -> None:
        self._list.focus()

    def action_correct(self) -> None:
        if (chosen := self._list.chosen) and (fact := chosen.fact):
            about = "Your note takes its place, for the same readers. The message that stated it stays, as its history."
            fields = [Field("text", value=fact["text"])]
            self.app.push_screen(
                Form(
                    f"Correct fact {fact['id']}",
                    (about, "dim"),
                    "Correct",
                    lambda typed: self.control.correct(id=fact["id"], text=typed["text"]),
                    fields,
                )
            )

    async def action_forget(self) -> None:
        if (chosen := self._list.chosen) is None:
            return
        target = "" if chosen.fact else f"{chosen.message['channel']} {chosen.message['ts']}"
        try:
            doomed = await self.control.to_forget(fact=chosen.fact["id"] if chosen.fact else None, message=target)
        except BrainError as error:
            self.complain(str(error))
            return
        facts = f", and {plural(len(doomed['facts']), 'fact')} with it" if doomed["facts"] else ""
        warning = f"It goes for good{facts}. Slack keeps its own copy."
        documents = after_forgetting(doomed["documents_losing"], doomed["documents_keeping"])
        about = lines([*map(cited, doomed["messages"]), "", (warning, "dim"), *documents])
        self.app.push_screen(Form("Forget this?", about, "Forget", lambda _: self.control.forget(keys=doomed["keys"])))

    @on(Input.Submitted)
    def _submitted(self) -> None:
        self._asked, self.revealed = (self._search.value.strip(), self._as.value.strip()), False
        self._list.focus()
        self.reload()

    @on(Listing.Moved)
    def _moved(self) -> None:
        self._detail.scroll_home(animate=False)
        self.nudge(urgent=True)

    async def _load_list(self) -> None:
        asked, reveal = self._asked, self.revealed
        query, (channel, user) = asked[0], _standpoint(asked[1])
        self._list.border_title = text(f"{'Found' if query else 'Latest facts'} as {asked[1] or 'the operator'}")
        try:
            limit = _FACTS_FOUND if query else _FACTS
            facts = await self.control.facts(query=query, limit=limit, channel=channel, user=user, reveal=reveal)
            found = [Found(fact["sources"][-1], fact) for fact in facts]
            if query:
                search = await self.control.search(query=query, limit=_HITS, channel=channel, user=user, reveal=reveal)
                found = in_one_order(found, [Found(hit) for hit in search["hits"]])
            self._list.empty = "Nothing that could be read from there matches." if query else _NO_FACTS
        except BrainError as error:
            found, self._list.empty = [], f"✕ {error}"
        self._list.show(found, afresh=asked != self._listed or not found)
        self._listed = asked

    def _foot(self, chosen: Found) -> str:
        return REVEALS if chosen.text == HIDDEN else ""


def in_one_order(facts: list[Found], hits: list[Found]) -> list[Found]:
    """A fact takes the place of the hit that states it. The nearest facts may be far off, so no other comes first."""
    rank = {hit.origin: place for place, hit in enumerate(hits)}
    stated = {fact.origin for fact in facts}
    placed = [(min(rank.get(fact.origin, inf), n * _HITS_A_FACT), fact) for n, fact in enumerate(facts, 1)]
    placed += [(place, hit) for place, hit in enumerate(hits) if hit.origin not in stated]
    return [found for _, found in sorted(placed, key=lambda pair: pair[0])]


def _standpoint(typed: str) -> tuple[str | None, str | None]:
    """A channel and a person."""
    return (typed, None) if typed.startswith("#") else (None, typed or None)


def _cells(found: Found) -> list[Piece]:
    message, fact = found.message, found.fact
    if fact:
        kind = ("◇ former", "dim") if fact["current"] is False else ("◆ fact", GOOD)
        return [kind, message["room"], said(fact["text"], 300), (day(fact["at"]), "dim")]
    words = text((f"{message['author']}: ", "bold") if message["author"] else "", said(message["text"], 300))
    return [
        ("file" if message["file"] else "message", "dim"),
        message["room"],
        words,
        (day(float(message["ts"])), "dim"),
    ]


def _history(fact: FactHistoryView) -> Content:
    standing = ("current", GOOD) if fact["current"] else ("no longer current", WARN)
    readers = _READERS.get(fact["scope"], fact["scope"])
    origin = f" · {fact['kind']}, {'told' if fact['told'] else 'distilled'} · for {readers}"
    shown = [said(fact["text"], style="bold"), text(standing, (origin, "dim"))]
    for title, messages in (
        ("Sources", fact["sources"]),
        ("Replaced by", fact["later"]),
        ("It replaced", fact["earlier"]),
        ("It conflicts with", fact["differing"]),
    ):
        shown += [heading(title), *(cited(message, 600) for message in messages)] if messages else []
    return lines(shown)
