"""Markdown, as models write it, into Slack's mrkdwn. Nothing in the result can ping anyone or hide a link."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import quote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from rich.cells import cell_len

from brain.surfaces.slack.markup import escape

_INVISIBLE = "\u200b"
_BROADCAST = re.compile(r"@(?=(?:here|channel|everyone|group)\b)", re.IGNORECASE)
_HOST_IN_LABEL = re.compile(r"(?:[\w-]+\.)+[a-z]{2,}", re.IGNORECASE)
_MARKS = {"strong": "*", "em": "_", "s": "~"}
_LONGEST_LINK_BYTES = 1500
_MAX_NESTING = 40

_parser = MarkdownIt("commonmark", {"html": False, "maxNesting": _MAX_NESTING}).enable(["table", "strikethrough"])
# A definition that nothing refers to would vanish from the reply.
_parser.disable("reference")


@dataclass(frozen=True)
class Block:
    text: str  # escaped
    code: bool = False


def to_blocks(markdown: str) -> list[Block]:
    try:
        tokens = _parser.parse(markdown)
        # The parser drops what lies deeper than its limit, and plain text is better than lost text.
        if all(token.level < _MAX_NESTING - 1 for token in tokens):
            return list(_blocks(SyntaxTreeNode(tokens).children))
    except RecursionError:
        pass
    return [Block(_text(markdown))]


def link(url: str, label: str) -> str:
    """`label` is plain text. One that names another site than the link's is shown beside the real address."""
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = urlsplit("")
    target, label = escape(quote(url, safe="%/:?#[]@!$&'()*+,;=~")), " ".join(label.split())
    if (
        parts.scheme not in ("http", "https", "mailto")
        or len(f"{target}{escape(label)}".encode()) > _LONGEST_LINK_BYTES
    ):
        return _text(f"{label} ({url})" if label and url and label != url else label or url)
    if not label or label == url:
        return f"<{target}>"
    host = (parts.hostname or parts.path.rpartition("@")[2]).removeprefix("www.")
    if any(named.lower().removeprefix("www.") != host for named in _HOST_IN_LABEL.findall(label)):
        return f"{_text(label)} (<{target}>)"
    return f"<{target}|{_text(label)}>"


def _blocks(nodes: Sequence[SyntaxTreeNode]) -> Iterator[Block]:
    for node in nodes:
        match node.type:
            case "fence" | "code_block":
                yield _code(node.content)
            case "table":
                yield _code(_table(node))
            case "heading":
                title = _inline(node.children, inside=frozenset("*"))
                yield Block(f"*{title}*" if title else "")
            case "hr":
                yield Block("───")
            case "blockquote":
                for block in _blocks(node.children):
                    yield block if block.code else Block("\n".join(f"> {line}" for line in block.text.split("\n")))
            case "bullet_list" | "ordered_list":
                yield from _list(node)
            case _:
                yield Block(_inline(node.children))


def _list(node: SyntaxTreeNode) -> Iterator[Block]:
    lines: list[str] = []
    for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
        marker = f"{number}. " if node.type == "ordered_list" else "• "
        blocks = list(_blocks(item.children))
        for block in blocks if blocks and not blocks[0].code else [Block(""), *blocks]:
            if block.code:
                yield Block("\n".join(lines))
                yield block
                lines = []
                continue
            for line in block.text.split("\n"):
                lines.append(marker + line)
                marker = "    "
    yield Block("\n".join(lines))


def _table(node: SyntaxTreeNode) -> str:
    rows = [[_plain(cell.children) for cell in row.children] for part in node.children for row in part.children]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    padded = ([cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)] for row in rows)
    return "\n".join(" | ".join(row).rstrip() for row in padded)


def _inline(nodes: Sequence[SyntaxTreeNode], inside: frozenset[str] = frozenset()) -> str:
    return _BROADCAST.sub(f"@{_INVISIBLE}", "".join(_span(node, inside) for node in nodes))


def _span(node: SyntaxTreeNode, inside: frozenset[str]) -> str:
    match node.type:
        case "text":
            return _text(node.content)
        case "softbreak" | "hardbreak":
            return "\n"
        case "code_inline":
            return f"`{escape(node.content).replace('`', 'ˋ')}`"
        case "link" | "image":
            return link(str(node.attrs.get("href") or node.attrs.get("src") or ""), _plain(node.children))
        case "strong" if node.markup == "__" and _plain(node.children).isidentifier():
            return f"`__{_plain(node.children)}__`"  # a Python name, far more often than bold
    mark = _MARKS.get(node.type, "")
    if mark in inside:
        return _inline(node.children, inside)
    # Slack's styles end at a line's end.
    return "\n".join(f"{mark}{line}{mark}" for line in _inline(node.children, inside | {mark}).split("\n"))


def _plain(nodes: Sequence[SyntaxTreeNode]) -> str:
    parts = []
    for node in nodes:
        text = _plain(node.children) if node.children else node.content or " "
        href = node.attrs.get("href") if node.type == "link" else None
        parts.append(f"{text} ({href})" if href and href != text else text)
    return "".join(parts)


def _text(text: str) -> str:
    return _BROADCAST.sub(f"@{_INVISIBLE}", _without_fences(escape(text)))


def _code(text: str) -> Block:
    return Block(_without_fences(escape(text.removesuffix("\n"))), code=True)


def _without_fences(text: str) -> str:
    return re.sub(r"`{3,}", lambda run: _INVISIBLE.join(run[0]), text)
