"""Markdown, read by way of HTML since it may hold any."""

import re
from html import escape

from markdown_it import MarkdownIt
from markdown_it.token import Token

from brain.memory.reading.decoding import text_of
from brain.memory.reading.html_tree import BLOCKS, tags
from brain.memory.reading.limits import MAX_MARKDOWN_NESTING, TOO_DEEP, Unreadable
from brain.memory.reading.outline import Passage
from brain.memory.reading.webpage import read_markup

_FRONT_MATTER = re.compile(
    r"\s{0,9}(---|\+\+\+)[ \t]*\n((?:#.*\n){0,9}[\w\"' -]{1,80}[:=].*\n(?:.*\n){0,200}?)(?:\1|\.\.\.)[ \t]*(?:\n|\Z)"
)
_TITLE = re.compile(r"^title[ \t]*[:=](.*)", re.I | re.M)
_TAG = re.compile(r"\s*</?([A-Za-z][\w-]*)")
_SWALLOWING = tags("iframe noscript script style svg template video")
_KNOWN_TAGS = (
    BLOCKS
    | _SWALLOWING
    | tags("a abbr b br cite code del em font i img ins kbd mark picture s small source span strike strong sub sup u")
)
_LONGEST_ADDRESS = 200

_parser = MarkdownIt("commonmark", {"maxNesting": MAX_MARKDOWN_NESTING}).enable(["table", "strikethrough"])


def read(data: bytes) -> list[Passage]:
    text, title = text_of(data), ""
    if front := _FRONT_MATTER.match(text):
        named = _TITLE.search(front[2])
        text, title = text[front.end() :], named[1].strip(" \t\"'") if named else ""
    tokens = _parser.parse(text)
    if any(token.level >= MAX_MARKDOWN_NESTING - 1 for token in tokens):
        raise Unreadable(TOO_DEEP)  # the parser leaves out what is deeper
    for token in tokens:
        _simplify([token] if token.children is None else token.children)
    return read_markup(_parser.renderer.render(tokens, _parser.options, {}), title)


def _simplify(tokens: list[Token]) -> None:
    """Keeps what a browser would lose: a link's address, a picture's description, and a `<placeholder>`."""
    address, ends = "", {token.content.lower() for token in tokens if token.type == "html_inline"}
    for token in tokens:
        if token.type == "link_open":
            address = "" if token.markup == "autolink" else str(token.attrs["href"])
            _as_text(token, "")
        elif token.type == "link_close":
            is_worth_keeping = address.startswith(("http://", "https://")) and len(address) <= _LONGEST_ADDRESS
            _as_text(token, f" ({address})" if is_worth_keeping else "")
        elif token.type == "image":
            _as_text(token, token.content)
        elif token.type in ("html_inline", "html_block") and (tag := _TAG.match(token.content)):
            name = tag[1].lower()
            is_only_mentioned = token.type == "html_inline" and name in _SWALLOWING and f"</{name}>" not in ends
            if name not in _KNOWN_TAGS or is_only_mentioned:
                token.content = escape(token.content)


def _as_text(token: Token, text: str) -> None:
    token.type, token.content = "text", text
