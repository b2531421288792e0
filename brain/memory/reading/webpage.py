"""HTML: the text that a browser would show, without its menus."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from brain.core.text import one_line
from brain.memory.reading.decoding import text_of
from brain.memory.reading.html_tree import BLOCKS, HEADINGS, parse, tags
from brain.memory.reading.outline import Outline, Passage

_UNREAD = tags(
    "audio canvas datalist del iframe nav noscript object rp rt s script select strike style svg template"
    " textarea title video xml"
)
_CHARSET = re.compile(rb"""<(?:meta|\?xml)[^>]{0,200}?(?:charset|encoding)\s*=\s*["']?([\w-]{1,30})""", re.I)
_HIDING = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden|font-size\s*:\s*0(?![.\d]))", re.I)
_CSS_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.S)
_LONGEST_CELL = 2000  # longer ones lay out a page
_MOST_SPANNED = 50


def read(data: bytes) -> list[Passage]:
    declared = _CHARSET.search(data[:4096])
    return read_markup(text_of(data, declared[1].decode() if declared else ""))


def read_markup(markup: str, title: str = "") -> list[Passage]:
    root = parse(markup)
    outline = Outline(title or root.findtext(".//title", ""))
    _empty_unseen(root)
    reader = _Reader(outline)
    reader.visit(root)
    reader.end_line()
    return outline.passages()


class _Reader:
    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self._words: list[str] = []
        self._bullet = ""

    def visit(self, element: Element, bullet: str = "") -> None:
        is_block = element.tag in BLOCKS or element.tag == "br"
        if is_block:
            self.end_line()
        self._bullet = bullet or self._bullet
        if element.tag in HEADINGS:
            self._outline.heading(int(element.tag[1]), one_line("".join(_text(element))).removesuffix("¶"))
        elif element.tag == "pre":
            self._outline.line("".join(_text(element)))
        elif element.tag == "table" and _holds_data(element):
            self._table(element)
        else:
            self._children(element)
        if is_block:
            self.end_line()
        if bullet:
            self._bullet = ""

    def end_line(self) -> None:
        if text := one_line("".join(self._words)):
            self._outline.line(self._bullet + text)
            self._bullet = ""
        self._words = []

    def _children(self, element: Element) -> None:
        self._words.append(element.text or "")
        number = _number(element, "start")
        for child in element:
            is_item = child.tag == "li"
            self.visit(child, "" if not is_item else f"{number}. " if element.tag == "ol" else "- ")
            self._words.append(child.tail or "")
            number += is_item

    def _table(self, table: Element) -> None:
        self._outline.line(one_line("".join(text for caption in table.iter("caption") for text in _text(caption))))
        rows = [cells for row in table.iter("tr") if (cells := [cell for cell in row if cell.tag in ("td", "th")])]
        named = table.find("thead") is not None or all(cell.tag == "th" or not _cell_text(cell) for cell in rows[0])
        self._outline.table(list(_with_spans_filled(rows)), has_header=named)


def _holds_data(table: Element) -> bool:
    inside = {element.tag for child in table for element in child.iter()}
    if inside & (HEADINGS | {"table", "pre"}) or not any(
        cell.tag in ("td", "th") for cell in table.iterfind(".//tr/*")
    ):
        return False
    return all(len(_cell_text(cell)) <= _LONGEST_CELL for cell in table.iter("td"))


def _with_spans_filled(rows: list[list[Element]]) -> Iterator[list[str]]:
    """A cell that spans rows is repeated in each, so that the others stay under their own columns."""
    spanning: dict[int, tuple[int, str]] = {}
    for index, cells in enumerate(rows):
        row: list[str] = []
        for cell in [*cells, None]:
            while (above := spanning.get(len(row))) and above[0] > index:
                row.append(above[1])
            if cell is not None:
                spanning[len(row)] = (index + min(_number(cell, "rowspan"), _MOST_SPANNED), _cell_text(cell))
                row += [_cell_text(cell), *[""] * (min(_number(cell, "colspan"), _MOST_SPANNED) - 1)]
        yield row


def _cell_text(cell: Element) -> str:
    return one_line("".join(_text(cell)))


def _number(element: Element, attribute: str) -> int:
    value = element.get(attribute, "")
    return int(value) if value.isdecimal() and len(value) < 10 else 1


def _text(element: Element) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        gap = "\n" if child.tag in BLOCKS or child.tag == "br" else ""
        yield gap
        yield from _text(child)
        yield gap + (child.tail or "")


def _empty_unseen(root: Element) -> None:
    hidden = {selector for style in root.iter("style") for selector in _hiding_selectors(style.text or "")}
    for element in list(root.iter()):
        names = {f"#{element.get('id')}", *(f".{name}" for name in element.get("class", "").split())}
        # A page that hides its whole body shows it again by script.
        is_hidden = element.tag not in ("html", "body") and (
            element.get("hidden", "until-found") != "until-found"
            or _HIDING.search(element.get("style", ""))
            or names & hidden
        )
        if is_hidden or element.tag in _UNREAD or element.get("role") == "navigation":
            element.text = None
            del element[:]


def _hiding_selectors(css: str) -> Iterator[str]:
    """Of the rules that always apply: those inside `@media print { … }` do not."""
    depth, selectors, before = 0, "", ""
    for part in re.split(r"([{}])", _CSS_COMMENT.sub("", css)):
        if part == "{":
            depth, selectors = depth + 1, before.rpartition(";")[2]
        elif part == "}":
            if depth == 1 and _HIDING.search(before):
                yield from map(str.strip, selectors.split(","))
            depth = max(depth - 1, 0)
        before = part
