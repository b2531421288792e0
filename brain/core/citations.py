"""How a source is named, on every surface."""

import re
from datetime import datetime

from brain.core.values import Source

SOURCES_LABEL = "Sources:"

_SOURCES_LINE = re.compile(rf"(?:\A|\n\n){SOURCES_LABEL} [^\n]*\Z")


def day(at: float) -> str:
    """In the box's time zone."""
    moment = datetime.fromtimestamp(at).astimezone()
    return f"{moment.day} {moment:%b %Y}"


def source_label(source: Source) -> str:
    return f"{source.message.author} in {source.room.label}, {day(source.message.at)}"


def without_sources(post: str) -> str:
    return _SOURCES_LINE.sub("", post)
