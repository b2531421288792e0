"""What a reader finds in a document: lines of text, under headings or on pages."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from brain.core.text import clean, one_line, shorten
from brain.memory.reading.limits import MAX_PASSAGES, MAX_TEXT_CHARS, TOO_MUCH_TEXT, Unreadable
from brain.memory.reading.packing import pack

_LONGEST_PLACE = 120
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u2060"))


@dataclass(frozen=True)
class Passage:
    place: str  # the nearest heading, or "page 3", or ""
    text: str
    # The title and headings above `place`, outermost first. They say what a section called "Owner" is about.
    outer: tuple[str, ...] = field(default=(), compare=False)


class Outline:
    """A reader tells it what it meets, in order."""

    def __init__(self, title: str = "") -> None:
        self._title = _as_place(title)
        self._headings: list[tuple[int, str]] = []
        self._lines: list[str] = []
        self._bare_heading = ""
        self._passages: list[Passage] = []
        self._chars = 0

    def heading(self, level: int, text: str) -> None:
        if not (place := _as_place(text)):
            return
        if self._headings and level > self._headings[-1][0]:
            self._bare_heading = ""  # it lives on in `outer`
        self._end_section()
        self._headings = [*(above for above in self._headings if above[0] < level), (level, place)]
        self._count(text)
        if len(text) > _LONGEST_PLACE:
            self._lines.append(one_line(text))
        self._bare_heading = place

    def page(self, number: int) -> None:
        self._end_section()
        self._headings = [(1, f"page {number}")]

    def line(self, text: str) -> None:
        """A paragraph, a list item or a table's row."""
        if text.strip():
            self._count(text)
            self._lines.append(text)

    def table(self, rows: Sequence[Sequence[str]], *, has_header: bool) -> None:
        for line in _row_lines([[one_line(cell) for cell in row] for row in rows], has_header):
            self.line(line)

    def passages(self) -> list[Passage]:
        self._end_section()
        return self._passages

    def _count(self, text: str) -> None:
        self._chars += len(text)
        if self._chars > MAX_TEXT_CHARS:
            raise Unreadable(TOO_MUCH_TEXT)

    def _end_section(self) -> None:
        *above, place = [name for _, name in self._headings] or [""]
        outer = tuple(name for name in dict.fromkeys([self._title, *above]) if name and name != place)
        # Cleaned as a whole, since a secret may span lines. A heading with nothing under it is its own text.
        text = _cleaned("\n".join(self._lines) or self._bare_heading)
        self._passages += [Passage(place, packed, outer) for packed in pack(text)]
        self._lines, self._bare_heading = [], ""
        if len(self._passages) > MAX_PASSAGES:
            raise Unreadable(f"it has more than {MAX_PASSAGES:,} passages")


def _cleaned(text: str) -> str:
    return clean(text.translate(_INVISIBLE))


def _as_place(heading: str) -> str:
    return shorten(one_line(_cleaned(heading)), _LONGEST_PLACE)


def _row_lines(rows: list[list[str]], has_header: bool) -> Iterator[str]:
    """Each row names its columns, so that it still makes sense in a passage far from the header."""
    header = rows.pop(0) if has_header and any(len(row) == len(rows[0]) for row in rows[1:]) else []
    for row in rows:
        if len(row) == len(header):
            yield "; ".join(f"{name}: {cell}" if name else cell for name, cell in zip(header, row, strict=True) if cell)
        else:
            yield " | ".join(filter(None, row))
