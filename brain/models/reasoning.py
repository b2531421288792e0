"""Keeps a model's reasoning away from people."""

import re

_TAGS = ("think", "thinking", "reasoning")
_OPENERS = tuple(f"<{tag}>" for tag in _TAGS)
_NAMES = "|".join(_TAGS)
_OPENER = re.compile(rf"(?<!`)<(?:{_NAMES})>", re.IGNORECASE)
_CODE = r"```.*?```|`[^`\n]*`"
_BLOCK = re.compile(rf"({_CODE})|<({_NAMES})>.*?(?:</\2>|\Z)", re.DOTALL | re.IGNORECASE)
# A tag in backticks of its own is being talked about. Any other closes reasoning, whatever fences that left open.
_LONE_CLOSER = re.compile(rf"(?<!`)</(?:{_NAMES})>|</(?:{_NAMES})>(?!`)", re.IGNORECASE)


def without_reasoning(text: str) -> str:
    """Drops reasoning blocks, closed or not, and all before a closing tag whose opener was in the template."""
    if "<" in text:
        text = _BLOCK.sub(lambda match: match[1] or "", text)
        opener = _OPENER.search(text)  # one that is left is in code, and owns the closing tags after it
        closers = list(_LONE_CLOSER.finditer(text, 0, opener.start() if opener else len(text)))
        text = text[closers[-1].end() :] if closers else text
    return text.strip()


def visible_so_far(text: str) -> str:
    """The same for a reply that is still arriving: holds back what may be the start of a tag."""
    start = text.rfind("<")
    if start >= 0 and any(opener.startswith(text[start:].lower()) for opener in _OPENERS):
        text = text[:start]
    return without_reasoning(text)
