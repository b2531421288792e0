"""A turn's steps, as text."""

from rich.cells import cell_len
from textual.content import Content

from brain.control.watch_api import StepView, TimelineView, TurnView, figures
from brain.core.text import plural
from brain.tui.live_rows import BY_STATE, Verdict
from brain.tui.running import phase_of
from brain.tui.text import GOOD, NOTE, OWN, WARN, cited, lines, said, text

_STYLES = {"model": OWN, "call": WARN, "result": WARN, "approval": WARN, "post": GOOD, "end": GOOD}
_FOLDED_LINES, _FOLDED_CHARS = 3, 300
_WIPED = (
    "Its prompts and results are not kept: a message in them was edited or deleted, or turns.trace_days has passed."
)
_MARGIN = " " * 7


def state_of(turn: TurnView) -> Verdict:
    return BY_STATE.get(turn["phase"] or turn["state"], ("◌ running", WARN))


def timeline(view: TimelineView, width: int, *, expanded: bool) -> Content:
    began, shown = view["timeline"][0]["at"], list[Content]()
    for step in view["timeline"]:
        head = text((f"{step['kind']:<9}", f"bold {_STYLES.get(step['kind'], NOTE)}"), step["title"])
        head += text((f"  {figures(step)}", "dim")) if figures(step) else Content()
        shown += _hung(text((f"{_since(step['at'] - began):>6} ", "dim")), head, width)
        for body in _bodies(step, expanded=expanded):
            shown += _hung(text((f"{_MARGIN}│ ", "dim")), body, width, repeat=True)
    if view["state"] == "open":
        writing = text("  ", said(view["text"], style=GOOD), "▍") if view["text"] else ""
        shown += _hung(Content(_MARGIN), text((f"◌ {phase_of(view)}", WARN), writing), width)
    return lines([*shown, text("\n", (_WIPED, "dim")) if view["wiped"] else None])


def _bodies(step: StepView, *, expanded: bool) -> list[Content]:
    words, more = step["text"], None
    if not expanded:
        parts = [line for line in words.splitlines() if line.strip()]
        # A prompt opens with what is the same every time.
        folded = (
            "\n".join(parts[-_FOLDED_LINES:])[-_FOLDED_CHARS:]
            if step["kind"] == "prompt"
            else "\n".join(parts[:_FOLDED_LINES])[:_FOLDED_CHARS]
        )
        if len(folded) < len("\n".join(parts)):
            more = text((f"… {plural(len(words) - len(folded), 'more character')}; e expands", "italic dim"))
        words = folded
    body = [said(words, style="dim" if step["kind"] == "prompt" else "")] if words else []
    folded_too = [more] if more else []
    body = [*folded_too, *body] if step["kind"] == "prompt" else [*body, *folded_too]
    return [*body, *(cited(message, 2000 if expanded else 200) for message in step["messages"])]


def _hung(lead: Content, body: Content, width: int, *, repeat: bool = False) -> list[Content]:
    """Wrapped, so that its later lines start beneath its first."""
    rest = lead if repeat else Content(" " * cell_len(lead.plain))
    wrapped = body.wrap(max(width - lead.cell_length, 20))
    return [(rest if number else lead) + line for number, line in enumerate(wrapped)]


def _since(seconds: float) -> str:
    return (
        f"{seconds:.1f}s"
        if seconds < 600
        else f"{seconds / 60:.0f}min"
        if seconds < 36_000
        else f"{seconds / 3600:.0f}h"
    )
