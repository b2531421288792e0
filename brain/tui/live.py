"""Messages as they arrive, each with its class, and the turn that is running."""

from datetime import datetime

from rich.cells import set_cell_size
from textual.app import ComposeResult
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from brain.control.api import EventView, MessageView
from brain.core.text import one_line, plural, shorten

_ROWS = 200
_CALLS_SHOWN = 12
_CLASS_STYLES = {
    "explicit": "bold $text-accent",
    "passive": "$text-primary",
    "turn": "$text-success",
    "call": "$text-success",
    "approval": "bold $text-warning",
}
_PHASES = {
    "loading": "waiting for the model to load…",
    "recalling": "searching memory…",
    "reading": "reading the evidence…",
    "writing": "writing…",
    "calling": "using a tool…",
}


class LivePane(Vertical):
    def compose(self) -> ComposeResult:
        self._feed, self._turn = Feed(), TurnPanel()
        yield self._feed
        yield self._turn

    def take_focus(self) -> None:
        self._feed.focus().scroll_end(animate=False)

    def start_over(self) -> None:
        self._feed.start_over()

    def show(self, event: EventView) -> None:
        if event["reason"]:
            self._feed.add(event)
        if event["kind"] in ("turn", "call"):
            self._turn.show(event)


class Feed(VerticalScroll):
    BORDER_TITLE = "Live"

    def __init__(self) -> None:
        super().__init__()
        self._unshown: list[EventView] = []

    def start_over(self) -> None:
        self._unshown.clear()
        self.remove_children()
        self.mount(Static("Each message appears here as it arrives, with what Brain made of it.", classes="hint"))

    def add(self, event: EventView) -> None:
        """Rows are mounted in batches, so that reading a long history costs one layout and not thousands."""
        if not self._unshown:
            self.set_timer(0.1, self._flush)
        self._unshown = [*self._unshown[-_ROWS:], event]

    async def _flush(self) -> None:
        events, self._unshown = self._unshown, []
        following = self.scroll_y >= self.max_scroll_y - 1
        await self.remove_children(".hint")
        await self.mount_all(
            Static(_row(event), classes="row" if event["kind"] == "message" else "") for event in events
        )
        await self.remove_children(self.children[:-_ROWS])
        if following:
            self.scroll_end(animate=False)


class TurnPanel(VerticalScroll):
    BORDER_TITLE = "Turn"

    def __init__(self) -> None:
        super().__init__()
        self._key = ("", "")
        self._evidence: list[MessageView] = []
        self._calls: list[tuple[str, str]] = []
        self._draft = ""

    def compose(self) -> ComposeResult:
        self._body = Static("Ask Brain something to see its evidence, and its answer as it is written.", classes="hint")
        yield self._body

    def show(self, event: EventView) -> None:
        phase = event.get("phase", "")
        if phase == "queued":
            return
        if self._key != (event["channel"], event["ts"]):
            self._key, self._evidence, self._draft = (event["channel"], event["ts"]), [], ""
            self._calls = []
        if "tool" in event and "state" in event:
            self._note_call(event["tool"], event["state"])
        self._evidence = event.get("evidence") or self._evidence or event.get("sources", [])
        self._draft = event.get("draft", self._draft)
        self.border_subtitle = Content(_figures(event) or _PHASES.get(phase) or str(self.border_subtitle or ""))
        lines = [
            Content.assemble((f"{event['author']} in {event['room']}  ", "bold"), shorten(one_line(event["text"]), 200))
        ]
        lines += [_evidence_line(number, message) for number, message in enumerate(self._evidence, 1)]
        lines += [Content.assemble((f"› {tool} ", "$text-primary"), (state, "dim")) for tool, state in self._calls]
        if self._draft:
            lines.append(
                Content.assemble("\n", (self._draft[-3000:], "$text-success"), "▍" if phase == "writing" else "")
            )
        self._body.remove_class("hint").update(Content("\n").join(lines))
        self.scroll_end(animate=False)

    def _note_call(self, tool: str, state: str) -> None:
        self._calls = [*self._calls[1 - _CALLS_SHOWN :], (tool, state)]


def _row(event: EventView) -> Content:
    label = event.get("verdict", event["kind"])
    act = event.get("act", "PASS")
    time = f"{datetime.fromtimestamp(event['at']).astimezone():%H:%M:%S} "
    head = ((time, "dim"), (f"{label:<9}", _CLASS_STYLES.get(label, "dim")))
    room = set_cell_size(shorten(event["room"], 13), 14) if event["room"] else ""
    if event["kind"] != "message" or not event["text"]:
        return Content.assemble(*head, room, (event["reason"], "dim"))
    said = Content.assemble((f"{event['author']}: ", "bold"), one_line(event["text"]))
    emoji = f" :{event['emoji']}:" if event.get("emoji") else ""
    ruling = (f"\n{'':9}{act + emoji:<22} ", "dim" if act == "PASS" else "bold $text-success")
    return Content.assemble(*head, room, said, ruling, (event["reason"], "dim"))


def _evidence_line(number: int, message: MessageView) -> Content:
    text = shorten(one_line(message["text"]), 160) or "(deleted)"
    return Content.assemble((f"[{number}] {message['room']} {message['author']}: ", "$text-primary"), (text, "dim"))


def _figures(event: EventView) -> str:
    if "seconds" not in event:
        return event["reason"] and event.get("phase", "")
    tokens = f"{event.get('prompt_tokens', 0):,} tokens read, {event.get('completion_tokens', 0):,} written"
    return f"{event.get('phase')} · {plural(event.get('model_calls', 0), 'call')} · {tokens} · {event['seconds']:.1f} s"
