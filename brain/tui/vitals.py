"""The System screen's figures, as text."""

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from textual.content import Content

from brain.control.api import StatusView
from brain.control.watch_api import SET_IN_FILE, VitalsView, dollars
from brain.core.text import plural
from brain.tui.bars import progress_line
from brain.tui.status_bar import model_mark
from brain.tui.text import BAD, GOOD, NOTE, OWN, WARN, Piece, lines, span, sparkline, text

_LABEL, _FIGURE, _HOURS = 9, 31, 24
_HEALTHY = ("ready", "running")


class _Sign(NamedTuple):
    label: str
    values: Sequence[float]
    style: str
    figure: str
    note: str


def signs(vitals: VitalsView, slack: str, width: int, height: int) -> Content:
    """Five sparklines, each `height` rows high, with its latest figure and what it spans."""
    across, shown = max(width - _LABEL - _FIGURE - 1, 8), list[Content]()
    for sign in _signs(vitals, slack, across):
        each = min(max(across // max(len(sign.values), 1), 1), across // _HOURS or 1)
        *upper, lowest = sparkline([value for value in sign.values for _ in range(each)], across, height, sign.style)
        shown += [text(" " * _LABEL, row) for row in upper]
        shown.append(text((f"{sign.label:<{_LABEL}}", "bold"), lowest, f" {sign.figure:<8} ", (sign.note, "dim")))
    return lines(line.truncate(width, ellipsis=True) for line in shown)


def _signs(vitals: VitalsView, slack: str, across: int) -> list[_Sign]:
    rates, waits, queue, spend = (
        vitals["tokens_a_second"],
        vitals["latency"],
        vitals["queue"][-across:],
        vitals["spend"],
    )
    lately, link = span(len(queue) * vitals["sample_seconds"]), vitals["link"][-across:]
    up = f"up {sum(link) / len(link):.0%} of {lately}"
    tokens = f"{sum(vitals['tokens']):,.0f} tokens, 24 h"
    return [
        _Sign("Slack", [], NOTE, "○ off", "")
        if slack == "off"
        else _Sign("Slack", link, GOOD, "● up" if link[-1] else "✕ down", up),
        _Sign("Queue", queue, WARN, f"{queue[-1]:.0f} now", f"most {max(queue):.0f} in {lately}"),
        _Sign("Tokens/s", rates, GOOD, f"{rates[-1]:.1f}" if rates else "–", _of_calls(rates, "")),
        _Sign("Latency", waits, NOTE, f"{waits[-1]:.1f} s" if waits else "–", _of_calls(waits, " s")),
        _Sign("Spend", spend if any(spend) else vitals["tokens"], OWN, dollars(sum(spend)), tokens),
    ]


def models(status: StatusView, set_by: str, *, roomy: bool) -> Content:
    shown: list[Piece] = [(f"✕ {fault}", BAD) for fault in status["faults"]]
    for model in status["models"]:
        mark, style = model_mark(model["state"])
        where = model["url"] or (f"{model['bytes'] / 1e6:,.0f} MB" if model["bytes"] else "")
        about = [model["state"], *([model["provider"], where] if roomy else [])]
        name = model["model"].rpartition("/")[2]
        details = (f"  {' · '.join(filter(None, about))}", "dim")
        shown.append(text((f"{mark} ", style), (f"{model['role']:<8}", "bold"), name, details))
        shown += [text("  ", progress_line(model["progress"], 10))] if model["progress"] else []
    slack, main = status["slack"], status["models"][0]
    team = f"Slack: {slack['team'] or 'a workspace'}, in {plural(slack['channels'], 'channel')}."
    held = ", ".join(plural(count, noun) for count, noun in _held(status))
    return lines(
        [
            *shown,
            "" if roomy else None,
            f"The main model is set by {set_by}." if set_by in SET_IN_FILE else None,  # else a note says
            (f"It is the {main['note']}.", WARN) if main["note"] else None,
            team if slack["state"] != "off" else "Slack is off; `brain init` connects it.",
            f"Memory holds {held}.",
            *((note, "dim") for note in status["notes"]),
        ]
    )


def _held(status: StatusView) -> list[tuple[int, str]]:
    return [(status["messages"], "message"), (status["facts"], "fact"), (status["documents"], "document")]


def tools(vitals: VitalsView) -> Content:
    shown: list[Piece] = []
    for tool in sorted(vitals["tools"], key=lambda tool: not tool["fault"]):
        mark = ("✕", BAD) if tool["fault"] else ("●", GOOD) if tool["state"] in _HEALTHY else ("○", "dim")
        state = plural(tool["calls"], "call") if tool["calls"] and tool["state"] in _HEALTHY else tool["state"]
        failed = (f", {tool['failures']} failed", BAD) if tool["failures"] else ""
        shown.append(text(mark, f" {tool['name']:<8} ", (state, "dim"), failed))
        shown += [(f"  {tool['fault']}", BAD)] if tool["fault"] else []
    return lines(shown or [("Every group of tools is off.", "dim")])


def log(entries: Sequence[str]) -> Content:
    def entry(line: str) -> Content:
        day, time, level, words = (*line.split(" ", 3), "", "", "")[:4]
        if level not in ("INFO", "WARNING", "ERROR", "CRITICAL"):
            return text((line[:1000], "dim"))
        marked = "" if level == "INFO" else (f"{level.lower()} ", WARN if level == "WARNING" else BAD)
        return text((f"{day[5:]} {time[:8]} ", "dim"), marked, words[:1000])

    return lines(map(entry, entries)) if entries else text(("What the service logs appears here.", "dim"))


def _of_calls(values: Sequence[float], unit: str) -> str:
    return f"median {median(values):.1f}{unit} of {len(values)}" if values else "no model call yet"
