"""Packs a long reply into several messages. Nothing is cut, and every part closes its own code fences."""

import re
from collections.abc import Iterable, Iterator

from brain.surfaces.slack.mrkdwn import Block

# Slack asks for under 4,000 characters, and has been seen to count bytes.
MAX_BYTES = 3800

_FENCE_BYTES = len("```\n\n```")
# Never split inside a link or an entity, nor, where it can be helped, inside a style or a word.
_ATOM = re.compile(r"<[^<>]*>|&\w+;|`[^`<\n]{1,300}`|\*[^*<\n]{1,300}\*|[^\s<&]{1,200}|.", re.DOTALL)


def split(blocks: Iterable[Block], limit: int = MAX_BYTES) -> list[str]:
    pieces: list[str] = []
    for block in blocks:
        if block.code:
            pieces += [f"```\n{chunk}\n```" for chunk in _chunks(block.text, limit - _FENCE_BYTES) if chunk.strip()]
        else:
            pieces += [chunk for chunk in _chunks(block.text, limit) if chunk.strip()]
    return list(_packed(pieces, "\n\n", limit))


def _chunks(text: str, limit: int) -> Iterator[str]:
    lines = (part for line in text.split("\n") for part in _line_parts(line, limit))
    return _packed(lines, "\n", limit)


def _line_parts(line: str, limit: int) -> Iterable[str]:
    return [line] if len(line.encode()) <= limit else _packed(_ATOM.findall(line), "", limit)


def _packed(pieces: Iterable[str], joiner: str, limit: int) -> Iterator[str]:
    held: list[str] = []
    size = 0
    for piece in pieces:
        length = len(piece.encode())
        if held and size + length > limit:
            yield joiner.join(held)
            held, size = [], 0
        held.append(piece)
        size += length + len(joiner)
    if held:
        yield joiner.join(held)
