"""The turns that are running, each with its request, phase, budget and the text that it is writing."""

from textual.content import Content

from brain.control.watch_api import TurnView
from brain.core.text import one_line
from brain.tui.listing import Listing
from brain.tui.text import GOOD, OWN, WARN, bar, cited, said, span, text

_PHASES = {
    "grace": "people first",
    "loading": "model loading",
    "recalling": "searching memory",
    "reading": "reading",
    "waiting": "needs approval",
}


def phase_of(turn: TurnView) -> str:
    return f"calling {turn['tool']}" if turn["tool"] else _PHASES.get(turn["phase"], turn["phase"])


class TurnPanel(Listing[TurnView]):
    row_height = 2

    def __init__(self) -> None:
        empty = "Nothing is running. A turn shows here while Brain works on a question; ask one in Chat (F2)."
        super().__init__("Running", lambda turn: turn["id"], empty=empty)

    def on_resize(self) -> None:
        self.row_height = 2 if self.size.height < 6 else min(self.size.height, 5)

    def lines_of(self, item: TurnView, width: int) -> list[Content]:
        who = text(
            (f"{item['agent']} for " if item["agent"] else "", OWN),
            (f"{item['asker']} in {item['room']}: ", "bold"),
            said(item["request"], 400),
        )
        phase = text((f"{'!' if item['phase'] == 'waiting' else '◌'} {phase_of(item)}  ", WARN))
        if self.row_height == 2:
            budget = text((f"  {_budget(item)}", "dim"))
            first = who.truncate(width - budget.cell_length, ellipsis=True, pad=True) + budget
            return [first, phase + next(iter(_doing(item, width - phase.cell_length, 1)), Content())]
        used = max(item["steps"] / item["most_steps"], item["seconds"] / item["most_seconds"])
        tokens = f" · {item['prompt_tokens'] + item['completion_tokens']:,} tokens" if item["model_calls"] else ""
        budget = text(bar(used, 12), (f" {_budget(item)}{tokens}", "dim"))
        return [who, phase + budget, *_doing(item, width, self.row_height - 2)]


def _budget(turn: TurnView) -> str:
    step = min(turn["steps"] + 1, turn["most_steps"])
    return f"step {step}/{turn['most_steps']} · {span(turn['seconds'])}/{span(turn['most_seconds'])}"


def _doing(turn: TurnView, width: int, height: int) -> list[Content]:
    """The end of what it is writing, beneath as much of its evidence as fits."""
    written, width = list[Content](), max(width, 2)
    if turn["text"]:
        tail = text(said(one_line(turn["text"][-2 * width * height :]), style=GOOD), "▍")
        if height == 1 and tail.cell_length > width:
            while tail.cell_length >= width:
                tail = tail[max((tail.cell_length - width) // 2, 1) :]
            tail = text(("…", "dim"), tail)
        written = tail.wrap(width)[-height:]
    return [*map(cited, turn["evidence"][: height - len(written)]), *written]
