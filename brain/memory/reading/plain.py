"""Plain text, and the mending of lines that were broken to fit a page."""

import re
import unicodedata
from collections.abc import Iterator

from brain.memory.reading.decoding import text_of
from brain.memory.reading.limits import MAX_TEXT_CHARS, TOO_MUCH_TEXT, Unreadable
from brain.memory.reading.outline import Outline, Passage

_FULL_LINE = 60  # in columns, of which a CJK character takes two
_LIST_ITEM = re.compile(r"[-*•◦▪‣–・]\s?\S|\(?\w{1,2}[.)]\s")
_UNDERLINE = re.compile(r"={3,}|-{3,}")
_RULE = re.compile(r"[-=_*+| ]{3,}")
_STOPS = tuple(".!?:。！？：")


def read(data: bytes) -> list[Passage]:
    text = text_of(data)
    if len(text) > MAX_TEXT_CHARS:
        raise Unreadable(TOO_MUCH_TEXT)
    outline = Outline()
    for block in "\n".join(line.strip() for line in text.split("\n")).split("\n\n"):
        lines = block.strip().split("\n")
        if len(lines) > 1 and _UNDERLINE.fullmatch(lines[1]) and abs(len(lines[0]) - len(lines[1])) <= 3:
            outline.heading(1 if lines[1][0] == "=" else 2, lines[0])
            del lines[:2]
        for paragraph in unwrapped([line for line in lines if not _RULE.fullmatch(line)]):
            outline.line(paragraph)
    return outline.passages()


def unwrapped(lines: list[str]) -> Iterator[str]:
    """Joins the lines of a paragraph, and leaves those of a list or a table apart."""
    paragraph: list[str] = []
    for line in filter(None, map(str.strip, lines)):
        if paragraph and not _runs_on(paragraph[-1], line):
            yield "".join(paragraph)
            paragraph = []
        if paragraph and not (_is_unspaced(paragraph[-1][-1]) and _is_unspaced(line[0])):
            paragraph.append(" ")
        paragraph.append(line)
    if paragraph:
        yield "".join(paragraph)


def _runs_on(line: str, following: str) -> bool:
    if _LIST_ITEM.match(following) or line.endswith(_STOPS):
        return False
    width = len(line) if line.isascii() else len(line) + sum(map(_is_unspaced, line[:_FULL_LINE]))
    carries_on = following[0].islower() or _is_unspaced(line[-1])
    return width >= (_FULL_LINE / 2 if carries_on else _FULL_LINE)


def _is_unspaced(character: str) -> bool:
    return unicodedata.east_asian_width(character) in "WF" and not "가" <= character <= "힣"
