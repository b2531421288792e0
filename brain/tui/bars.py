"""The lines around a screen: its tabs, the banner and the footer. Whatever names a key can be clicked."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual import events
from textual.content import Content
from textual.dom import DOMNode
from textual.widget import Widget
from textual.widgets import Static

from brain.control.base_api import ProgressView
from brain.control.watch_api import PulseView
from brain.core.text import amount, one_line
from brain.tui.keys import SCREENS, WORK_SCREENS
from brain.tui.text import BAD, NOTE, OWN, WARN, bar, lines, text


@dataclass(frozen=True)
class Segment:
    content: Content
    action: str = ""
    node: DOMNode | None = None  # whose action it is, if not the app's


class Bar(Widget):
    """One line. What is on the right is kept, and what does not fit on the left is left out."""

    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._left: Sequence[Segment] = ()
        self._right: Sequence[Segment] = ()
        self._places: list[tuple[int, Segment]] = []

    def set(self, left: Sequence[Segment], right: Sequence[Segment] = ()) -> None:
        old, new = (*self._left, *self._right), (*left, *right)
        if old != new or not all(a.content.is_same(b.content) for a, b in zip(old, new, strict=True)):
            self._left, self._right = left, right
            self.refresh()

    def render(self) -> Content:
        room = self.size.width - sum(each.content.cell_length for each in self._right)
        shown: list[Segment] = []
        for each in self._left:
            if each.content.cell_length > room and (shown and each.node):
                break
            shown.append(Segment(each.content.truncate(room, ellipsis=True), each.action, each.node))
            if (room := room - shown[-1].content.cell_length) < 2:
                break
        shown += [Segment(Content(" " * max(room, 0))), *self._right]
        self._places, end = [], 0
        for each in shown:
            self._places.append((end := end + each.content.cell_length, each))
        return Content().join(each.content for each in shown)

    async def on_click(self, event: events.Click) -> None:
        clicked = next((each for end, each in self._places if event.x < end), None)
        if clicked and clicked.action:
            await self.app.run_action(clicked.action, clicked.node)


class Tabs(Bar):
    _shown, _waiting = "", False

    def show(self, screen: str, *, waiting: bool) -> None:
        self._shown, self._waiting = screen, waiting
        self.on_resize()

    def on_resize(self) -> None:
        """Where there is little room, neighbours share the space between them."""
        tabs, lit = [], "bold reverse $primary"
        roomy, gap, after_shown = self.size.width >= 99, " " * (self.size.width >= 90), False
        for number, name in (*enumerate(SCREENS, 1), (0, "work")):
            mark = "!" * (self._waiting and name == "approvals")
            shown = name == ("work" if self._shown in WORK_SCREENS else self._shown)
            lead = (" ", lit if shown or (after_shown and not roomy) else "")
            label = text((f"{number}{gap}", NOTE), name.title(), (mark, f"bold {WARN}"))
            label = text((label.plain, lit)) if shown else label
            tail = (" ", lit * shown) if roomy or not number else ""
            tabs.append(Segment(text(lead, label, tail), f"show('{name}')" if number else "show_work"))
            after_shown = shown
        self.set(tabs)


class WorkTabs(Bar):
    """The screens that share the tenth tab."""

    def show(self, screen: str) -> None:
        self.display, tabs = screen in WORK_SCREENS, []
        for name, (key, _) in WORK_SCREENS.items():
            label = text((f" {key} ", NOTE), (name.title(), "bold underline" * (name == screen)), " ")
            tabs.append(Segment(label, f"show('{name}')"))
        self.set(tabs)


class Footer(Bar):
    pass


class Banner(Static):
    """Downloads, faults, and what the demo is showing. It takes no room when there is nothing to say."""

    _shown = Content()

    def show(self, pulse: PulseView) -> None:
        work = [progress_line(step, 16) for model in pulse["models"] if (step := model["progress"])]
        faults = [text((f"✕ {one_line(fault)}", BAD)) for fault in pulse["faults"][:1]]
        demo = [text(("Demo ", f"bold {OWN}"), pulse["demo"])] if pulse["demo"] else []
        if not (shown := lines([*work[:1], *faults, *demo])).is_same(self._shown):
            self._shown, self.display = shown, bool(shown)
            self.update(shown)

    async def on_click(self) -> None:
        if "✕" in self._shown.plain:
            await self.app.run_action("show('system')")


def progress_line(step: ProgressView, width: int) -> Content:
    if not step["total"]:
        return text((f"◌ {step['what']}…", WARN))
    done = amount(step["done"], step["total"], step["unit"])
    return text(bar(step["done"] / step["total"], width, WARN), f" {done} ", (step["what"], "dim"))
