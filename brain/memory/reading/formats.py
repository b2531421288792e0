"""Which reader takes which file. Each is imported only when it is needed."""

from typing import Literal

from brain.memory.reading.limits import DAMAGED, NO_TEXT, TOO_DEEP, TOO_MUCH_MEMORY, Unreadable
from brain.memory.reading.outline import Passage

Kind = Literal["text", "markdown", "html", "pdf", "docx"]

_KINDS: dict[str, Kind] = {
    "txt": "text",
    "text": "text",
    "md": "markdown",
    "markdown": "markdown",
    "html": "html",
    "htm": "html",
    "pdf": "pdf",
    "docx": "docx",
}


def kind_of(name: str) -> Kind | None:
    _, dot, suffix = name.rpartition(".")
    return _KINDS.get(suffix.lower()) if dot else None


def parse(kind: str, data: bytes) -> list[Passage]:
    """Blocks, with no limit on its time or memory."""
    if kind == "text":
        from brain.memory.reading.plain import read
    elif kind == "markdown":
        from brain.memory.reading.markdown import read
    elif kind == "html":
        from brain.memory.reading.webpage import read
    elif kind == "pdf":
        from brain.memory.reading.pdf import read
    else:
        from brain.memory.reading.word import read
    try:
        passages = read(data)
    except Unreadable:
        raise
    except MemoryError as error:
        raise Unreadable(TOO_MUCH_MEMORY) from error
    except RecursionError as error:
        raise Unreadable(TOO_DEEP) from error
    except Exception as error:  # on a broken file, a parser may raise anything
        raise Unreadable(DAMAGED) from error
    if not passages:
        raise Unreadable(NO_TEXT)
    return passages
