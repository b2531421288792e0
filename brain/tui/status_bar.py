"""The top line: whether Brain is paused, what is connected and loaded, and who waits for the operator."""

from brain.control.watch_api import PulseView
from brain.core.text import shorten
from brain.tui.bars import Bar, Segment
from brain.tui.text import BAD, GOOD, NOTE, WARN, Piece, clock, text

SLACK = {"connected": ("● Slack", GOOD), "off": ("○ Slack off", "dim"), "disconnected": ("✕ Slack is down", BAD)}
MODEL = {"ready": ("●", GOOD), "failed": ("✕", BAD)}

_NAME = Segment(text((" Brain ", f"bold {NOTE}")))


def model_mark(state: str) -> tuple[str, str]:
    return MODEL.get(state, ("◌", WARN))


class StatusBar(Bar):
    def show(self, pulse: PulseView) -> None:
        main, paused_at, requests = pulse["models"][0], pulse["paused_at"], pulse["requests"]
        mark, style = model_mark(main["state"])
        state = "" if main["state"] == "ready" else f" {main['state']}"
        model = shorten(main["model"].rpartition("/")[2], 32) + state + " (fallback)" * main["fallback"]
        left = [
            _NAME,
            _segment((f" PAUSED since {clock(paused_at)} ", f"bold reverse {WARN}"), "pause") if paused_at else None,
            _segment(SLACK.get(pulse["slack"], SLACK["off"]), "show('system')"),
            _segment((f"◌ {pulse['running']} running", ""), "show('live')") if pulse["running"] else None,
            _segment(text((f"{mark} ", style), (model, "dim")), "show('system')"),
        ]
        asking = []
        if requests:
            who = f": {requests[-1]['asker']}, {requests[-1]['tool']}" if self.app.size.width >= 110 else ""
            words = f" ! {len(requests)} to approve{shorten(who, 44)} (F4) "
            asking = [Segment(text((words, f"bold reverse {WARN}")), "show('approvals')")]
        self.set_class(bool(paused_at), "-paused")
        self.set([each for each in left if each], asking)

    def show_fault(self, fault: str) -> None:
        self.set([_NAME, _segment((f"✕ {fault}", f"bold {BAD}"), "")])


def _segment(piece: Piece, action: str) -> Segment:
    return Segment(text(" ", piece, " "), action)
