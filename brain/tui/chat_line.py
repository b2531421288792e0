"""One message in the chat."""

from dataclasses import dataclass
from datetime import datetime
from typing import ClassVar

from rich.markdown import Markdown
from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import VerticalGroup
from textual.message import Message
from textual.widgets import Static

from brain.control.api import ChatMessageView
from brain.core.text import clean, shorten
from brain.tui.keys import bindings
from brain.tui.text import OWN, WARN, cited, lines, text

_SHOWN_CHARS = 20_000


class ChatLine(VerticalGroup, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = bindings("chat messages")
    scope = "chat messages"

    @dataclass
    class Opened(Message):
        root_ts: str

    @dataclass
    class Reacted(Message):
        ts: str
        emoji: str

    def __init__(self, message: ChatMessageView, brain: str) -> None:
        super().__init__(classes="-reply" if message["thread_ts"] else "")
        self.ts = message["ts"]
        self.root_ts = message["thread_ts"] or message["ts"]
        self._message = message
        self._brain = brain
        self._body, self._foot = Static(markup=False), Static(markup=False, classes="foot")
        self._draft = ""

    def compose(self) -> ComposeResult:
        moment = datetime.fromtimestamp(float(self._message["ts"])).astimezone()
        author = (self._message["author"], f"bold {OWN}" if self._message["own"] else "bold")
        yield Static(text(author, (f"  {moment.day} {moment:%b %H:%M}", "dim")))
        yield self._body
        yield self._foot

    def on_mount(self) -> None:
        self._draw_body()
        self._draw_foot()

    def on_click(self, event: events.Click) -> None:
        if event.chain == 2:
            self.action_open()

    def action_open(self) -> None:
        self.post_message(self.Opened(self.root_ts))

    def action_react(self, emoji: str) -> None:
        self.post_message(self.Reacted(self._message["ts"], emoji))

    def show(self, message: ChatMessageView) -> None:
        if message != self._message:
            self._message = message
            self._draw_body()
            self._draw_foot()

    def show_draft(self, draft: str, agent: str = "") -> None:
        self._draft, self._brain = draft, agent or self._brain
        self._draw_foot()

    def _draw_body(self) -> None:
        words = clean(shorten(self._message["text"], _SHOWN_CHARS))
        self._body.update(_written(words) if self._message["own"] else text(words))

    def _draw_foot(self) -> None:
        shown = [cited(source, 120) for source in self._message["sources"]]
        if self._message["reactions"]:
            shown.append(text(" ".join(self._message["reactions"])))
        if self._message["working"]:
            doing = f"is writing: {self._draft[-600:]}▍" if self._draft else "is on it…"
            shown.append(text((f"◌ {self._brain} {doing}", WARN)))
        self._foot.display = bool(shown)
        self._foot.update(lines(shown))


def _written(words: str) -> Markdown:
    """Markdown can spell a control character as an entity, so what it has parsed is cleaned too."""
    parsed = Markdown(words, hyperlinks=False)
    for token in (inner for outer in parsed.parsed for inner in (outer, *(outer.children or ()))):
        token.content = clean(token.content)
    return parsed
