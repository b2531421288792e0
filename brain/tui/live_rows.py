"""The feed's rows: one for each message, which later events about it bring up to date, and one for each other event."""

from dataclasses import dataclass, replace
from itertools import count

from brain.control.api import EventView
from brain.control.base_api import HIDDEN
from brain.tui.text import BAD, GOOD, NOTE, OWN, WARN, unmarked

MOST_ROWS = 1000

Verdict = tuple[str, str]

_BY_ACT: dict[str, Verdict] = {
    "ANSWER": ("◌ answering", WARN),
    "INVESTIGATE": ("◌ looking", WARN),
    "ACK": ("+ reacted", NOTE),
}
BY_STATE: dict[str, Verdict] = {
    "answered": ("✓ answered", GOOD),
    "drafted": ("≈ drafted", NOTE),
    "waiting": ("! approval", f"bold {WARN}"),
    "failed": ("✕ failed", BAD),
    "stopped": ("■ stopped", WARN),
    "silent": ("· silent", "dim"),
    "withdrawn": ("· withdrawn", "dim"),
    "skipped": ("· skipped", "dim"),
}
_POSTS = {"card": "» asks", "elsewhere": "» posted", "reply": "» replied", "aside": "» said"}


@dataclass(frozen=True)
class Row:
    key: tuple[str, str] | int  # a message's, or else a number
    at: float
    verdict: Verdict
    room: str
    author: str
    text: str | None  # None for what is no message
    reason: str

    @property
    def target(self) -> str | None:
        return " ".join(self.key) if isinstance(self.key, tuple) else None


class Rows:
    def __init__(self) -> None:
        self._rows: dict[tuple[str, str] | int, Row] = {}
        self._numbers = count()

    def all(self, keep: Row | None = None) -> list[Row]:
        """The oldest go, but never the one that the operator is looking at."""
        for key in list(self._rows)[:-MOST_ROWS]:
            if keep is None or key != keep.key:
                del self._rows[key]
        return list(self._rows.values())

    def readable(self) -> list[list[str]]:
        return [list(key) for key, row in self._rows.items() if isinstance(key, tuple) and row.text not in ("", HIDDEN)]

    def withdraw(self, messages: list[list[str]]) -> None:
        for channel, ts, instead in messages:
            if row := self._rows.get((channel, ts)):
                self._rows[channel, ts] = replace(row, text=instead)

    def hear(self, event: EventView) -> None:
        key, kind, reason = (event["channel"], event["ts"]), event["kind"], event["reason"]
        row = self._rows.get(key)
        if row and not event["text"] and row.text:  # whatever the event, its message has gone
            row = self._rows[key] = replace(row, text="")
        if not reason or event.get("purpose") == "notice" or reason == "notice removed":
            return
        if kind == "message" and event["ts"]:
            self._rows[key] = self._judged(event, row)
        elif event.get("own"):
            verdict = (_POSTS.get(event.get("purpose", "reply"), "» said"), OWN)
            self._rows[key] = Row(
                key, event["at"], verdict, event["room"], event["author"], unmarked(event["text"]), ""
            )
        elif row and kind in ("turn", "call", "approval", "reaction"):
            decided = kind == "approval" and event.get("state") != "waiting" and row.verdict == BY_STATE["waiting"]
            verdict = _BY_ACT["ANSWER"] if decided else BY_STATE.get(event.get("phase", ""), row.verdict)
            self._rows[key] = replace(row, verdict=verdict, reason=reason)
        else:
            number = next(self._numbers)
            self._rows[number] = Row(number, event["at"], (f"  {kind}", "dim"), event["room"], "", None, reason)

    def _judged(self, event: EventView, row: Row | None) -> Row:
        quiet = ("· ignored" if event.get("verdict") == "ignored" else "· silent", "dim")
        verdict = _BY_ACT.get(event.get("act", ""))
        if row and not verdict:  # an edit or a deletion, after which what Brain did still stands
            return replace(row, text=event["text"])
        key = (event["channel"], event["ts"])
        return Row(key, event["at"], verdict or quiet, event["room"], event["author"], event["text"], event["reason"])
