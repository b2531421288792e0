"""docx: the text as it would stand with every tracked change accepted."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from brain.memory.reading.limits import NO_TEXT, PERHAPS_A_SCAN, Unreadable
from brain.memory.reading.outline import Outline, Passage
from brain.memory.reading.word_package import NOT_WORD, Package, is_on, value

_UNREAD = frozenset({"del", "moveFrom", "Fallback", "rt"})  # a fallback repeats its text box; rt is a reading aid
_UNSEEN_EFFECTS = ("vanish", "strike", "dstrike")
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}


def read(data: bytes) -> list[Passage]:
    package = Package(data)
    if (body := package.document.find("body")) is None:
        raise Unreadable(NOT_WORD)
    outline = Outline()
    _Reader(package, outline).blocks(body)
    if not (passages := outline.passages()):
        raise Unreadable(NO_TEXT if body.find(".//drawing") is None else PERHAPS_A_SCAN)
    return passages


class _Reader:
    def __init__(self, package: Package, outline: Outline) -> None:
        self._styles, self._notes, self._outline = package.styles, package.notes, outline

    def blocks(self, container: Element) -> None:
        for block in _nearest(container, "p", "tbl"):
            if block.tag == "tbl":
                self._table(block)
            elif not self._styles.name(block).startswith("toc"):
                self._paragraph(block)
                self.blocks(block)  # its text boxes

    def _paragraph(self, paragraph: Element) -> None:
        text = self._text(paragraph).strip()
        if (level := self._styles.heading_level(paragraph)) is not None:
            self._outline.heading(level, text)
        elif text:
            self._outline.line(f"- {text}" if self._styles.is_list_item(paragraph) else text)

    def _table(self, table: Element) -> None:
        rows = [row for row in _nearest(table, "tr") if row.find("trPr/del") is None]
        if not rows:
            return
        has_header = self._is_header(rows[0])
        later = (paragraph for row in rows[has_header:] for paragraph in _nearest(row, "p"))
        if any(self._styles.heading_level(paragraph) is not None for paragraph in later):  # it lays out the page
            for row in rows:
                self.blocks(row)
            return
        lines: list[list[str]] = []
        for row in rows:
            lines.append(self._cells(row, lines[-1] if lines else []))
        self._outline.table(lines, has_header=has_header)

    def _cells(self, row: Element, above: list[str]) -> list[str]:
        cells: list[str] = []
        for cell in _nearest(row, "tc"):
            is_merged = value(cell, "tcPr/vMerge") in ("", "continue") and len(cells) < len(above)
            cells.append(above[len(cells)] if is_merged else self._all_text(cell))
            cells += [""] * (min(int(value(cell, "tcPr/gridSpan") or 1), 64) - 1)
        return cells

    def _is_header(self, row: Element) -> bool:
        """Few authors mark one. Two columns are as often names and their values, unless the first row is bold."""
        runs = [(run, p) for p in _nearest(row, "p") for run in _nearest(p, "r") if run.findtext("t", "").strip()]
        is_bold = bool(runs) and all(self._styles.has("b", run, paragraph) for run, paragraph in runs)
        return is_on(row, "trPr/tblHeader") or is_bold or len(list(_nearest(row, "tc"))) > 2

    def _all_text(self, container: Element) -> str:
        return " ".join(f"{self._text(p)} {self._all_text(p)}".strip() for p in _nearest(container, "p")).strip()

    def _text(self, paragraph: Element) -> str:
        return "".join(self._pieces(paragraph, paragraph))

    def _pieces(self, element: Element, paragraph: Element) -> Iterator[str]:
        for child in element:
            if child.tag == "t":
                yield child.text or ""
            elif child.tag in _CHARACTERS:
                yield _CHARACTERS[child.tag]
            elif (note := self._notes.pop((child.tag, child.get("id")), None)) is not None:
                yield f" ({self._all_text(note)})"
            elif child.tag not in _UNREAD and child.tag not in ("p", "pPr", "rPr") and self._is_seen(child, paragraph):
                yield from self._pieces(child, paragraph)

    def _is_seen(self, element: Element, paragraph: Element) -> bool:
        return element.tag != "r" or not any(self._styles.has(effect, element, paragraph) for effect in _UNSEEN_EFFECTS)


def _nearest(element: Element, *tags: str) -> Iterator[Element]:
    """Looks through wrappers, such as content controls and insertions."""
    for child in element:
        if child.tag in tags:
            yield child
        elif child.tag not in _UNREAD:
            yield from _nearest(child, *tags)
