"""The top line: what is connected and loaded, and beneath it whatever needs the operator."""

from textual.content import Content
from textual.widgets import Static

from brain.control.api import StatusView
from brain.core.text import amount, plural

_SLACK = {"connected": ("● Slack", "$text-success"), "off": ("○ Slack off", "dim")}
_MODEL = {"ready": ("●", "$text-success"), "failed": ("✕", "$text-error")}


class StatusBar(Static):
    def __init__(self) -> None:
        super().__init__(markup=False)
        self._shown: object = None

    def show(self, status: StatusView) -> None:
        if self._shown == (status, self.size.width):
            return
        self._shown = (status, self.size.width)
        main = status["models"][0]
        mark, style = _MODEL.get(main["state"], ("◌", "$text-warning"))
        name = main["model"].rpartition("/")[2] + (" (fallback)" if main["note"] else "")
        state = "" if main["state"] == "ready" else f" {main['state']}"
        waiting = f", {status['open_turns']} open" if status["open_turns"] else ""
        asking = f"! {status['approvals']} to approve (F4)  " if status["approvals"] else ""
        top = Content.assemble(
            ("Brain  ", "bold $text-primary"),
            (asking, "bold $text-warning"),
            _SLACK.get(status["slack"]["state"], ("✕ Slack disconnected", "$text-error")),
            (f"  {mark} {name}{state}", style),
            (f"  {plural(status['messages'], 'message')}{waiting}", "dim"),
        )
        top = top.truncate(self.size.width or 80, ellipsis=True)
        steps = filter(None, (model["progress"] for model in status["models"]))
        work = [
            Content.styled(f"{s['what']} {amount(s['done'], s['total'], s['unit'])}", "$text-warning") for s in steps
        ]
        faults = [Content.styled(f"! {fault}", "$text-error") for fault in status["faults"][:2]]
        self.update(Content("\n").join([top, *work, *faults]))

    def show_fault(self, fault: str) -> None:
        self._shown = None
        self.update(Content.assemble(("Brain  ", "bold $text-primary"), (f"✕ {fault}", "$text-error")))
