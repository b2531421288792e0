"""The way in: a file's name and bytes to its passages, or to the cause that it cannot be read."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from brain.memory.reading.decoding import text_of
from brain.memory.reading.formats import kind_of, parse
from brain.memory.reading.isolation import parse_in_child
from brain.memory.reading.limits import MAX_FILE_BYTES, MAX_TEXT_FILE_BYTES, Unreadable, megabytes
from brain.memory.reading.outline import Passage

OTHER_KIND = "it is not Markdown, text, HTML, PDF or docx"

__all__ = ["OTHER_KIND", "Passage", "Unreadable", "check_size", "is_readable_kind", "read_passages"]

# A note within these is soon read whatever it holds, so it is spared the start of a process.
_SMALL_BYTES = 32_000
_FEW_BRACKETS = 500
_FEW_LINES = 1500
_FEW_CELLS = 5000

_thread = ThreadPoolExecutor(1, "reader")


def is_readable_kind(name: str) -> bool:
    return kind_of(name) is not None


def check_size(name: str, size: int) -> None:
    """Raises `Unreadable`, so that a file need not be fetched to be refused."""
    most = MAX_FILE_BYTES if kind_of(name) in ("pdf", "docx") else MAX_TEXT_FILE_BYTES
    if size > most:
        raise Unreadable(f"it is larger than {megabytes(most)}")


async def read_passages(name: str, data: bytes) -> list[Passage]:
    """At least one passage, in the document's order; otherwise raises `Unreadable`."""
    if (kind := kind_of(name)) is None:
        raise Unreadable(OTHER_KIND)
    if not data:
        raise Unreadable("it is empty")
    check_size(name, len(data))
    if kind in ("text", "markdown") and len(data) <= _SMALL_BYTES:
        passages = await asyncio.get_running_loop().run_in_executor(_thread, _parse_if_plain, kind, data)
        if passages is not None:
            return passages
    return await parse_in_child(kind, data)


def _parse_if_plain(kind: str, data: bytes) -> list[Passage] | None:
    text = text_of(data)
    lines = text.split("\n")
    cells = len(lines) * max(line.count("|") for line in lines)  # a table's short rows are filled out
    brackets = text.count("<") + text.count("[")
    is_plain = len(lines) <= _FEW_LINES and cells <= _FEW_CELLS and brackets <= _FEW_BRACKETS
    return parse(kind, data) if is_plain else None
