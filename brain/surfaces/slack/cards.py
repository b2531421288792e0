"""A request for approval in Block Kit, and the presses of its buttons."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from brain.core.cards import Card
from brain.core.ports import Payload
from brain.surfaces.cards import about, heading, warning
from brain.surfaces.slack.markup import CARD_BLOCK, escape
from brain.surfaces.slack.payloads import channel_of

CLICK = "brain_click"

_APPROVE, _DENY = "brain_approve", "brain_deny"
# Bytes once escaped, and so within Slack's limits however it counts.
_SECTION_BYTES = 2900
_FALLBACK_BYTES = 3700
_LIVE_IN_FALLBACK = re.compile(r"(?<=@)(?=here|channel|everyone|group)|(?<=:)(?=//)", re.IGNORECASE)


def card_body(card: Card) -> Payload:
    texts = [heading(card), about(card), card.arguments, warning(card), card.outcome]
    # In plain text Slack reads no style, link or mention, and without `emoji` no :name: either.
    blocks = [{"type": "section", "text": _plain(piece)} for text in texts for piece in _pieces(text, _SECTION_BYTES)]
    if not card.outcome:
        blocks += [_buttons(card), _expiry(card)]
    summary = _LIVE_IN_FALLBACK.sub("\u200b", " ".join(filter(None, (card.outcome, heading(card), card.arguments))))
    first, *rest = _pieces(summary, _FALLBACK_BYTES)
    return {
        "text": first + ("…" if rest else ""),
        "blocks": [block | {"block_id": f"{CARD_BLOCK}{number}"} for number, block in enumerate(blocks)],
    }


def clicks_in(payload: Payload) -> Iterator[Payload]:
    """Inbox rows. They leave out the rest of the payload: the card's text, and a URL that lets anyone post."""
    user, actions = payload.get("user"), payload.get("actions")
    user = user.get("id") if isinstance(user, dict) else user
    if payload.get("type", "block_actions") != "block_actions" or not user or not isinstance(user, str):
        return
    channel = channel_of(payload) or str(_object(payload.get("container")).get("channel_id") or "")
    for action in map(_object, actions if isinstance(actions, list) else ()):
        pressed, approval = action.get("action_id"), action.get("value")
        if pressed in (_APPROVE, _DENY) and isinstance(approval, str):
            yield {"type": CLICK, "id": approval[:100], "approves": pressed == _APPROVE, "user": user, "in": channel}


def _buttons(card: Card) -> Payload:
    choices = (("Approve", _APPROVE, "primary"), ("Deny", _DENY, "danger"))
    buttons = [
        {"type": "button", "text": _plain(label), "action_id": id_, "value": card.id, "style": style}
        for label, id_, style in choices
    ]
    return {"type": "actions", "elements": buttons}


def _expiry(card: Card) -> Payload:
    in_utc = f"{datetime.fromtimestamp(card.expires_at, UTC):%Y-%m-%d %H:%M} UTC"
    text = (
        f"Request {escape(card.id)} expires <!date^{int(card.expires_at)}^{{date_short_pretty}} at {{time}}|{in_utc}>."
    )
    return {"type": "context", "elements": [{"type": "mrkdwn", "text": text, "verbatim": True}]}


def _plain(escaped: str) -> Payload:
    return {"type": "plain_text", "text": escaped, "emoji": False}


def _pieces(text: str, limit: int) -> Iterator[str]:
    """Escaped. Joined, they are the text again."""
    held: list[str] = []
    size = 0
    for character in map(escape, text):
        length = len(character.encode())
        if size + length > limit:
            yield "".join(held)
            held, size = [], 0
        held.append(character)
        size += length
    if held:
        yield "".join(held)


def _object(value: Any) -> Payload:
    return value if isinstance(value, dict) else {}
