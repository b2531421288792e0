"""`brain retract`: takes Brain's own posts down. Deleting twice does no harm, so this needs no outbox."""

import asyncio
import re

from brain.control.api import RetractionView
from brain.control.parts import Parts
from brain.control.standpoints import bounded, room_called
from brain.core.audience import only
from brain.core.errors import BrainError, OutcomeUnknown, Refused, TryLater
from brain.core.ports import Surface
from brain.core.values import SLACK, MessageKey
from brain.store.journal import Kind

_LINK = re.compile(r"https?://\S+/archives/(\w+)/p(\d+)(\d{6})(?:\?\S*)?")
_PAIR = re.compile(r"(\S+?)[\s/:]+(\d+\.\d+)")
_TRIES = 4
_LONGEST_WAIT_SECONDS = 60


async def retract(parts: Parts, target: str, *, citing: bool) -> list[RetractionView]:
    target, provenance = bounded(target), parts.store.provenance
    key = await _key(parts, target)
    if citing:
        posts = await (provenance.posts_citing(key) if key else provenance.posts_citing_file(target))
    elif key is None:
        raise BrainError("That does not name a post; give its link, or its channel and ts.")
    else:
        message = await parts.store.messages.get(only(key.channel), key)
        posts = await provenance.parts_of(key) or ([key] if message and message.own else [])
        if not posts:
            raise BrainError(f"Brain has no post {key.ts} standing in {key.channel}; it can retract only its own.")
    return [await _take_down(parts, post) for post in posts]


async def _key(parts: Parts, target: str) -> MessageKey | None:
    if link := _LINK.fullmatch(target.strip("<>")):
        return MessageKey(link[1], f"{link[2]}.{link[3]}")
    if pair := _PAIR.fullmatch(target):
        known = await parts.store.directory.known_room(pair[1])
        return MessageKey((known or await room_called(parts, pair[1])).id, pair[2])
    return None


async def _take_down(parts: Parts, post: MessageKey) -> RetractionView:
    store = parts.store
    surface: Surface | None = parts.slack if (await store.directory.room(post.channel)).surface == SLACK else parts.chat
    if surface is None:
        raise BrainError("Slack is off, as there are no tokens; run `brain init` first.")
    if fault := await _delete(surface, post):
        return {"channel": post.channel, "ts": post.ts, "outcome": fault, "deleted": False}
    async with store.transaction():
        await store.messages.delete(post)
        store.db.on_commit(store.keeping.changed.ring)
        await store.journal.record(Kind.AUDIT, "The operator retracted a post.", post)
    return {"channel": post.channel, "ts": post.ts, "outcome": "deleted", "deleted": True}


async def _delete(surface: Surface, post: MessageKey) -> str:
    """Why it failed, or nothing."""
    fault = ""
    for _ in range(_TRIES):
        try:
            await surface.delete(post)
        except Refused as refusal:
            return str(refusal)
        except (TryLater, OutcomeUnknown) as error:
            fault = str(error)
            await asyncio.sleep(min(error.seconds, _LONGEST_WAIT_SECONDS) if isinstance(error, TryLater) else 1)
        else:
            return ""
    return fault
