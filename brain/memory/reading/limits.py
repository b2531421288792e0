"""How much of a document Brain will take on, and the error that says why it would not."""

from brain.core.errors import BrainError

MAX_FILE_BYTES = 50_000_000
MAX_TEXT_FILE_BYTES = 10_000_000  # text, Markdown and HTML
MAX_UNPACKED_BYTES = 40_000_000  # the parts of a docx that are read; its pictures are not
MAX_TEXT_CHARS = 2_000_000
MAX_PASSAGES = 10_000
MAX_PAGES = 1_000
MAX_NESTING = 200
MAX_MARKDOWN_NESTING = 30  # a list takes two levels; the parser's time on nested brackets grows with this
MAX_SECONDS = 60
MAX_MEMORY_BYTES = 1_000_000_000

DAMAGED = "it is damaged"
LOCKED = "it is protected by a password"
NO_TEXT = "it has no text"
PERHAPS_A_SCAN = "it has no text, and may be a scan"
TOO_DEEP = "it is nested too deeply"
TOO_MUCH_MEMORY = "it takes too much memory to read"
TOO_MUCH_TEXT = f"it has more than {MAX_TEXT_CHARS:,} characters of text"


class Unreadable(BrainError):
    """Its text is a short lower-case cause, to be shown after the file's name."""


def megabytes(count: int) -> str:
    return f"{count / 1e6:,.0f} MB"
