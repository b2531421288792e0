"""Everything that a reader sees in a Slack message, as plain text."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

CARD_BLOCK = "brain_card_"  # begins the id of each block of a card, whose `text` sums them up

_ANGLED = re.compile(r"<([^<>\n]{1,4000})>")
_MENTION = re.compile(r"<([@#])([A-Z0-9_]+)(?:\|[^<>]*)?>")
_WORD = re.compile(r"\w+")
_EXPORT_TOKEN = re.compile(r"[?&]t=(?:xox[\w%-]+|\[secret\])")
_MAX_DEPTH = 16


@dataclass(frozen=True)
class Markup:
    """A message in Slack's own markup, before its mentions have names."""

    own_words: str
    attached: str

    def mentioned(self, sigil: str, *, by_author: bool = False) -> set[str]:
        text = self.own_words if by_author else f"{self.own_words}\n{self.attached}"
        return {id_ for mark, id_ in _MENTION.findall(text) if mark == sigil}


def markup_of(message: Mapping[str, Any], depth: int = 0) -> Markup:
    text, blocks = _string(message.get("text")), _lines(_blocks(message.get("blocks"), depth))
    # With blocks, `text` is usually the same again, sometimes a mere fallback, and sometimes all there is.
    if not blocks or _words(blocks) <= _words(text):
        own = text or blocks
    else:
        own = blocks if _words(text) <= _words(blocks) else f"{text}\n{blocks}"
    attachments = (_attachment(attachment, depth + 1) for attachment in _objects(message.get("attachments")))
    return Markup(own, _lines([*attachments, *map(_file, _objects(message.get("files")))]))


def plain_text(markup: str, names: Mapping[str, str]) -> str:
    """`names` holds people's and rooms' names by id."""
    text = _ANGLED.sub(lambda match: _resolve(match[1], names), markup)
    return _EXPORT_TOKEN.sub("", text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")).strip()


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _resolve(inside: str, names: Mapping[str, str]) -> str:
    target, _, label = inside.partition("|")
    sigil, id_ = target[:1], target[1:]
    if sigil in ("@", "#"):
        return sigil + (escape(names.get(id_, "")) or label or id_)
    if sigil == "!":
        if id_.startswith("date^"):
            return label
        return "@" + (label.lstrip("@") or id_.partition("^")[0])
    if not re.match(r"[a-z][a-z0-9+.-]*:", target, re.IGNORECASE):
        return f"<{inside}>"
    if not label:
        return target.removeprefix("mailto:")
    return (
        label if target.partition(":")[2].strip("/") == label.strip("/") or target == label else f"{label} ({target})"
    )


def _blocks(blocks: Any, depth: int) -> Iterator[str]:
    for block in _objects(blocks):
        if not _string(block.get("block_id")).startswith(CARD_BLOCK):
            yield _element(block, depth + 1)


def _element(element: Any, depth: int) -> str:
    if not isinstance(element, dict) or depth > _MAX_DEPTH:
        return ""
    kind, text = _string(element.get("type")), element.get("text")
    children = [_element(child, depth + 1) for child in _objects(element.get("elements"))]
    match kind:
        case "mrkdwn":
            return _string(text)
        case "user":
            return f"<@{_string(element.get('user_id'))}>"
        case "channel":
            return f"<#{_string(element.get('channel_id'))}>"
        case "usergroup":
            return f"<!subteam^{_string(element.get('usergroup_id'))}>"
        case "broadcast":
            return f"<!{_string(element.get('range'))}>"
        case "emoji":
            return f":{_string(element.get('name'))}:"
        case "link" | "message_mention":
            return f"<{escape(_string(element.get('url')))}|{escape(_string(text))}>"
        case "date":
            return escape(_string(element.get("fallback")))
        case "rich_text_section":
            return "".join(children)
        case "rich_text_quote":
            return "&gt; " + "".join(children)
        case "rich_text_preformatted":
            return "```" + "".join(children) + "```"
        case "rich_text_list":
            return _lines(f"• {child}" for child in children)
        case "table":
            rows = element.get("rows") if isinstance(element.get("rows"), list) else []
            return _lines(" | ".join(_blocks(row, depth)) for row in rows or [])
    if isinstance(text, str):
        return escape(text)
    parts = [_element(element.get(key), depth + 1) for key in ("title", "label", "text", "description", "accessory")]
    fields = _blocks(element.get("fields"), depth)
    return _lines([*parts, *fields, " ".join(filter(None, children)), escape(_string(element.get("alt_text")))])


def _attachment(attachment: Mapping[str, Any], depth: int) -> str:
    if depth > _MAX_DEPTH:
        return ""
    author = _string(attachment.get("author_name")) or _string(attachment.get("author_subname"))
    forwarded = attachment.get("is_share") or attachment.get("is_msg_unfurl")
    inner = [markup_of(attachment, depth)]
    if not inner[0].own_words:
        shared = (entry.get("message") for entry in _objects(attachment.get("message_blocks")))
        inner += [markup_of(message, depth) for message in shared if isinstance(message, dict)]
    fields = (
        f"{_string(f.get('title'))}: {f.get('value') or ''}".strip(": ") for f in _objects(attachment.get("fields"))
    )
    body = _lines(
        [
            _string(attachment.get("pretext")),
            "" if forwarded else author,
            _string(attachment.get("title")),
            *(part for markup in inner for part in (markup.own_words, markup.attached)),
            *fields,
            "" if forwarded else _string(attachment.get("footer")),
        ]
    ) or _string(attachment.get("fallback"))
    return f"Forwarded from {author or 'someone'}: {body}" if forwarded and body else body


def _file(file: Mapping[str, Any]) -> str:
    names = dict.fromkeys(filter(None, (_string(file.get("name")), _string(file.get("title")))))
    return f"[file: {escape(', '.join(names))}]" if names else ""


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _string(value: Any) -> str:
    return value if isinstance(value, str) else ""


def _lines(parts: Iterable[str]) -> str:
    return "\n".join(part for part in parts if part.strip())


def _words(markup: str) -> set[str]:
    return {
        word.strip("_") for word in _WORD.findall(_MENTION.sub(r" \2 ", markup)) if not word.isdigit() or len(word) > 1
    }
