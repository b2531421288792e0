"""Text for the screen. It is assembled and never parsed, and whatever came from outside is cleaned on the way."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from time import time as seconds_now

from textual.content import Content

from brain.control.api import source_of
from brain.control.base_api import HIDDEN, MessageView
from brain.core.clock import DAY, HOUR
from brain.core.text import clean, one_line, shorten

Piece = str | tuple[str, str] | Content

GOOD, BAD, WARN, NOTE, OWN = "$text-success", "$text-error", "$text-warning", "$text-primary", "$text-accent"

REVEALS = "v reveals, and is audited"
_EIGHTHS = " ▁▂▃▄▅▆▇█"


def text(*pieces: Piece) -> Content:
    """Each piece is a string, or a string and its style."""
    return Content.assemble(*map(_safe, pieces))


def lines(each: Iterable[Piece | None], between: str = "\n") -> Content:
    return Content(between).join(text(piece) for piece in each if piece is not None)


def said(words: str, limit: int | None = None, style: str = "") -> Content:
    """On one line, if there is a limit."""
    if words == HIDDEN:
        return text((HIDDEN, "italic dim"))
    if not words:
        return text(("(not kept)", "italic dim"))
    return text((shorten(one_line(words[: 2 * limit]), limit) if limit else words, style))


def unmarked(markdown: str) -> str:
    """One of Brain's posts, for where Markdown is not rendered."""
    return re.sub(r"\\([\\*\[\]<~_])", r"\1", re.sub(r"^>(?: |$)", "│ ", markdown, flags=re.MULTILINE))


def cited(message: MessageView, limit: int = 200) -> Content:
    return text((f"↳ {source_of(message)}: ".replace("↳  in", "↳ In"), NOTE), said(message["text"], limit, "dim"))


def by(who: str, words: str, limit: int | None = None) -> Content:
    return text((f"{who}: ", "bold"), said(words, limit))


def heading(title: str) -> Content:
    return text("\n", (title, "bold"))


def now() -> float:
    return seconds_now()


def clock(at: float, *, seconds: bool = False) -> str:
    """The time of day, or the date if it is another day's."""
    moment = datetime.fromtimestamp(at).astimezone()
    if moment.date() != datetime.fromtimestamp(now()).astimezone().date():
        return f"{moment.day} {moment:%b}"
    return f"{moment:%H:%M:%S}" if seconds else f"{moment:%H:%M}"


def span(seconds: float) -> str:
    for size, unit in ((DAY, "d"), (HOUR, "h"), (60, "min")):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{max(seconds, 0):.0f} s"


def bar(share: float, width: int, style: str = NOTE) -> Content:
    """The track is thinner than the bar, so that it reads without colour."""
    full = min(width, max(round(share * width), share > 0))
    return Content.assemble(("■" * full, style), ("·" * (width - full), "dim"))


def sparkline(values: Sequence[float], width: int, height: int = 1, style: str = NOTE) -> list[Content]:
    """Its rows from the top, with the newest value at the right. The scale starts at nought."""
    values, levels = values[-width:], 8 * height - 2  # a gap to the line above
    top = max(values, default=0) or 1
    heights = [max(1, round(value / top * levels)) for value in values]
    rows = []
    for row in reversed(range(height)):
        cells = "".join(_EIGHTHS[min(8, max(0, each - 8 * row))] for each in heights)
        rows.append(Content.assemble(((" " if row else "·") * (width - len(values)), "dim"), (cells, style)))
    return rows


def _safe(piece: Piece) -> Piece:
    if isinstance(piece, tuple):
        return (_tame(piece[0]), piece[1]) if piece[1] else _tame(piece[0])
    return _tame(piece) if isinstance(piece, str) else piece


def _tame(words: str) -> str:
    return clean(words).replace("\t", "    ").replace("\u2028", "\n").replace("\u2029", "\n")
