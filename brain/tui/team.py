"""Who is awake and on what; each agent's notes and letters; holds, claims and nudges; and spend."""

from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content

from brain.control.api import Control, EventView
from brain.control.base_api import HIDDEN
from brain.control.team_api import AgentView, PaperView, SpendView, TeamEventView, role_of, spent
from brain.control.watch_api import dollars
from brain.control.work_api import moment
from brain.tui.detail import Detail
from brain.tui.dialogs import Field, Form, Page
from brain.tui.keys import bindings
from brain.tui.listing import Column, Listing
from brain.tui.pane import THROUGH, Pane
from brain.tui.text import BAD, GOOD, NOTE, OWN, WARN, Piece, bar, clock, lines, said, text

_NO_AGENTS = (
    "No agents are defined, so Brain is one agent. Press a to add one: it posts under its own name, and questions "
    "on its role go to it."
)
_STATUS = {
    "idle": ("· idle", "dim"),
    "queued": ("◌ queued", WARN),
    "working": ("● working", GOOD),
    "waiting": ("! approval", f"bold {WARN}"),
    "away": ("○ away", "dim"),
    "paused": ("‖ paused", WARN),
    "over budget": ("✕ no budget", BAD),
}
_KINDS = {"claim": GOOD, "hold": WARN, "nudge": NOTE}
_AGENT_COLUMNS = (Column("Agent", 12), Column("Status", 11), Column("Today", 14), Column("On, or its role"))
_EVENT_COLUMNS = (Column("When", 6), Column("What", 5), Column("Who and why"))
_HINTS = {
    "role": "what it looks after",
    "icon": ":deciduous_tree:",
    "persona": "a sentence on its manner",
    "model": "empty for the main model",
    "tools": "groups, with commas; empty for all; none",
    "rooms": "#eng, dm; empty for everywhere",
    "budget": "a day's tokens, or as in $2",
}


class TeamPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = bindings("team")
    scope = "team"
    gather_seconds = 0.3
    every_seconds = 5

    def __init__(self, control: Control) -> None:
        super().__init__(control)
        self._agents = Listing[AgentView]("Agents", lambda a: a["name"], _agent_cells, _AGENT_COLUMNS, empty=_NO_AGENTS)
        self._events = Listing[TeamEventView](
            "Claims, holds and nudges",
            lambda event: (event["kind"], event["at"], event["agent"]),
            _event_cells,
            _EVENT_COLUMNS,
            empty="None in the last day.",
        )
        self._papers = Listing[PaperView](
            "Notes and letters", lambda p: p["id"], _paper_cells, (Column(""),), empty="None."
        )
        self._spend = Detail("Today, by cause", id="spend")
        self._papers_of = ""

    def compose(self) -> ComposeResult:
        yield self._agents
        yield Horizontal(self._events, Vertical(self._papers, self._spend))

    def leave(self) -> None:
        if self.revealed:
            self._papers.show([], afresh=True)
        super().leave()

    def is_changed_by(self, event: EventView) -> bool:
        return event["kind"] in ("team", "turn", "audit", "system", "approval") and "draft" not in event

    def hides_something(self) -> bool:
        return any(paper["text"] == HIDDEN for paper in self._papers.items)

    def label_of(self, action: str) -> str | None:
        paused = self._agents.chosen and self._agents.chosen["status"] == "paused"
        return "Resume it" if action == "hold" and paused else super().label_of(action)

    async def load(self) -> None:
        self._agents.show(await self.control.agents())
        self._events.show(await self.control.team_activity())
        self._spend.show(_by_cause(await self.control.spend(by="cause")))
        name = self._agents.chosen["name"] if self._agents.chosen else ""
        again = self.revealed and self.is_looking_again()
        papers = await self.control.agent_papers(name=name, reveal=self.revealed, refreshing=again) if name else []
        self._papers.border_title = text(f"{name}'s notes and letters" if name else "Notes and letters")
        self._papers.show(papers, afresh=name != self._papers_of)
        self._papers_of = name

    @on(Listing.Moved)
    def _follow_agent(self) -> None:
        if self._agents.chosen and self._agents.chosen["name"] != self._papers_of:
            self.revealed = False  # a reveal is of one agent's papers
            self.reload()
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        agent = self._agents.chosen if self._agents.has_focus else None
        paper = self._papers.chosen if self._papers.has_focus else None
        can = {
            "open": bool(agent or paper or self._turn),
            "turn": bool(self._turn),
            "hold": bool(agent),
            "remove": bool(paper or (agent and not agent["in_file"])),
        }
        return can.get(action, True) and super().check_action(action, parameters)

    @property
    def _turn(self) -> int | None:
        chosen = (
            self._agents.chosen if self._agents.has_focus else self._events.chosen if self._events.has_focus else None
        )
        return chosen["turn"] if chosen else None

    def action_add(self) -> None:
        self._edit(None)

    @on(Listing.Opened)
    def action_open(self) -> None:
        if self._agents.has_focus:
            self._edit(self._agents.chosen)
        elif self._papers.has_focus and (paper := self._papers.chosen):
            about = f"{paper['room']}, {moment(paper['at'])}. It expires {moment(paper['expires_at'])}."
            self.app.push_screen(
                Page(_kind_of(paper).capitalize(), lines([text(paper["text"]), (about, "dim")], "\n\n"))
            )
        else:
            self.action_turn()

    def action_turn(self) -> None:
        if self._turn:
            self.post_message(self.TurnWanted(self._turn))

    async def action_hold(self) -> None:
        if agent := self.meant(self._agents):
            paused = agent["status"] != "paused"
            await self.attempt(self.control.pause_agent(name=agent["name"], paused=paused, through=THROUGH))

    def action_remove(self) -> None:
        control = self.control
        if self._papers.has_focus and (paper := self._papers.chosen):
            about = said(paper["text"], 300)
            self.app.push_screen(Form("Remove this?", about, "Remove", lambda _: control.remove_paper(id=paper["id"])))
        elif agent := self._agents.chosen:
            name, warning = (
                agent["name"],
                "Its notes, letters and credentials go with it, and its work goes to the next agent.",
            )
            self.app.push_screen(
                Form(f"Remove {name}?", warning, "Remove", lambda _: control.remove_agent(name=name, through=THROUGH))
            )

    def _edit(self, agent: AgentView | None) -> None:
        before = _typed(agent) if agent else dict.fromkeys(_HINTS, "")

        async def save(typed: dict[str, str]) -> None:
            name = agent["name"] if agent else typed.pop("name")
            settings: dict[str, object] = {key: value for key, value in typed.items() if value != before[key]}
            if "tools" in settings:
                settings["tools"] = {"": "all", "none": ""}.get(typed["tools"].lower(), typed["tools"])
            await self.control.set_agent(name=name, settings=settings, through=THROUGH)

        fields = [Field(key, key.capitalize(), before[key], hint) for key, hint in _HINTS.items()]
        title, verb = (agent["name"], "Save") if agent else ("Add an agent", "Add")
        about = f"Set through {agent['set_by']}. " if agent else ""
        named = [] if agent else [Field("name", "Name", hint="what it is called by")]
        self.app.push_screen(
            Form(title, (f"{about}What is set here beats config.toml.", "dim"), verb, save, named + fields)
        )


def _typed(agent: AgentView) -> dict[str, str]:
    tools = "" if agent["tools"] is None else ", ".join(agent["tools"]) or "none"
    plain = {"role": agent["role"], "icon": agent["icon"], "persona": agent["persona"], "model": agent["model"]}
    return plain | {"tools": tools, "rooms": ", ".join(agent["rooms"]), "budget": agent["budget"]}


def _agent_cells(agent: AgentView) -> list[Piece]:
    share, more = agent["budget_share"], f" +{agent['turns'] - 1}" if agent["turns"] > 1 else ""
    today = dollars(agent["cost"]) if agent["cost"] else f"{agent['tokens']:,} tok" if agent["tokens"] else ""
    used = today if share is None else text(bar(min(share, 1), 8, BAD if share >= 1 else NOTE), f" {share:.0%}")
    doing = text((f"{agent['room']}, {agent['cause']}{more}: ", "bold"), said(agent["request"], 200))
    return [
        (agent["name"], f"bold {OWN}"),
        _STATUS[agent["status"]],
        used,
        doing if agent["turn"] else (role_of(agent), "dim"),
    ]


def _event_cells(event: TeamEventView) -> list[Piece]:
    who = text((f"{event['agent']} ", "bold"), event["what"], (f", {event['room']}", "dim"))
    return [(clock(event["at"]), "dim"), (event["kind"], _KINDS[event["kind"]]), who]


def _paper_cells(paper: PaperView) -> list[Piece]:
    return [text((f"{_kind_of(paper)}: ", "bold"), said(paper["text"], 200))]


def _kind_of(paper: PaperView) -> str:
    return f"from {paper['sender']}" if paper["sender"] else "note"


def _by_cause(causes: list[SpendView]) -> Content:
    return lines([text((f"{each['name']} ", "bold"), spent(each)) for each in causes] or [("No model calls.", "dim")])
