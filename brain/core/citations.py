"""How a source is named, on every surface."""

import re
from datetime import datetime

from brain.core.values import Message, Source

SOURCES_LABEL = "Sources:"

_SOURCES_LINE = re.compile(rf"(?:\A|\n\n){SOURCES_LABEL} [^\n]*\Z")


def day(at: float) -> str:
    """In the box's time zone."""
    moment = datetime.fromtimestamp(at).astimezone()
    return f"{moment.day} {moment:%b %Y}"


def source_label(source: Source) -> str:
    where = "" if source.message.in_file else f" in {source.room.label}"
    return f"{byline(source.message)}{where}, {day(source.message.at)}"


def byline(message: Message) -> str:
    """Who said it; or which file, and where in it."""
    return f"{message.author}, {message.place}" if message.place else message.author


def without_sources(post: str) -> str:
    return _SOURCES_LINE.sub("", post)
