"""One message with what Brain made of it: its seven scores as bars, and the rule that decided."""

from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.widgets import Static

from brain.control.watch_api import DecisionView
from brain.tui.detail import Detail
from brain.tui.panel import Panel
from brain.tui.text import GOOD, NOTE, OWN, REVEALS, WARN, Piece, bar, cited, lines, said, text, unmarked

_SCORES = {
    "usefulness": "usefulness",
    "confidence": "confidence",
    "urgency": "urgency",
    "noise_risk": "noise risk",
    "interruption_cost": "interruption",
    "investigation_value": "investigation",
    "emoji_fit": "emoji fit",
}
_AGAINST = ("noise_risk", "interruption_cost")
_ACTS = {"ANSWER": "Answer", "INVESTIGATE": "Look into it", "ACK": "React", "PASS": "Keep silent"}
_BESIDE_THE_BAR = 23
_SHOWN_CHARS = 4000


class DecisionPanel(Container, Panel):
    def __init__(self) -> None:
        super().__init__(classes="panel")
        self.border_title = "Decision"
        self.view: DecisionView | None = None
        self._bars, self._words = Static(markup=False, id="bars"), Detail(bare=True)
        self._words.can_focus = False

    def compose(self) -> ComposeResult:
        yield self._bars
        yield self._words

    def show(self, view: DecisionView) -> None:
        if self.view is None or self.view["message"]["ts"] != view["message"]["ts"]:
            self._words.scroll_home(animate=False, immediate=True)
        if view != self.view:
            self.view = view
            self.on_resize()

    def say(self, words: Piece) -> None:
        """In place of a decision."""
        self.view, self.border_subtitle = None, ""
        self._bars.display = False
        self._words.show(text(words))

    def on_resize(self) -> None:
        if view := self.view:
            beside = self.size.height < 16
            self.set_class(beside, "-beside")
            self._bars.display = True
            self._bars.update(_bars(view, (35 if beside else self.size.width - 1) - _BESIDE_THE_BAR), layout=False)
            self._words.show(_words(view, brief=beside))
            scored = "scored just now, as a rule came first" if view["scored_afterwards"] else ""
            self.border_subtitle = REVEALS if view["hidden"] else scored


def _bars(view: DecisionView, width: int) -> Content:
    shown = []
    for name, label in _SCORES.items():
        score, bound = (view["scores"] or {}).get(name), view["bars"][name]
        past = score is not None and score >= bound
        style = "$foreground 45%" if not past else WARN if name in _AGAINST else GOOD
        number = ("   –", "dim") if score is None else (f"{score:>4}", "bold" if past else "")
        limit = f" {'<' if name in _AGAINST else '≥'}{bound}"
        shown.append(text((f"{label:<14}", ""), bar((score or 0) / 100, max(width, 4), style), number, (limit, "dim")))
    return lines(shown)


def _words(view: DecisionView, *, brief: bool) -> Content:
    message = view["message"]
    who = (f"{message['author'] or 'Someone'} in {message['room']}", f"bold {OWN}" if view["own"] else "bold")
    written = unmarked(message["text"][:_SHOWN_CHARS]) if view["own"] else message["text"][:_SHOWN_CHARS]
    words = text(
        who, ": " if brief else "\n", said(written, 100 if brief and view["sources"] else 300 if brief else None)
    )
    rule = text(("No decision is on record.", "dim"))
    if view["action"]:
        emoji = f" with :{view['emoji']}:" if view["emoji"] else ""
        mode = (f" ({view['mode']} mode)", "dim") if view["mode"] and not brief else ""
        rule = text((f"{_ACTS[view['action']]}{emoji}: ", f"bold {NOTE}"), view["reason"], mode)
    outcome = text(("Then: ", f"bold {NOTE}"), view["outcome"]) if view["outcome"] else None
    posts = [
        text(
            (f"{post['author']}: ", f"bold {OWN}"), said(unmarked(post["text"][:_SHOWN_CHARS]), 100 if brief else None)
        )
        for post in view["posts"]
        if post["ts"] != message["ts"]
    ]
    sources = [cited(source) for source in view["sources"]]
    if brief:  # the list above has its words, and there is little room
        return lines([*([words, *sources, rule] if view["own"] else [rule, outcome, *posts, *sources, words])])
    return lines([lines([rule, outcome]), words, *posts, lines(sources)], "\n\n")
