"""`brain retract`: takes Brain's own posts down. Deleting twice does no harm, so this needs no outbox."""

import asyncio

from brain.control.api import RetractionView
from brain.control.parts import Parts
from brain.control.standpoints import bounded, message_called
from brain.core.audience import only
from brain.core.errors import BrainError, OutcomeUnknown, Refused, TryLater
from brain.core.mail import as_mail_room
from brain.core.ports import Surface
from brain.core.values import SLACK, MessageKey
from brain.store.journal import Kind

_TRIES = 4
_LONGEST_WAIT_SECONDS = 60


async def retract(parts: Parts, target: str, *, citing: bool) -> list[RetractionView]:
    target, provenance = bounded(target), parts.store.provenance
    key = await message_called(parts, target)
    if citing:
        posts = await (provenance.posts_citing(key) if key else provenance.posts_citing_file(target))
    elif key is None:
        raise BrainError("That does not name a post; give its link, or its channel and ts.")
    else:
        message = await parts.store.messages.get(only(key.channel), key)
        posts = await provenance.parts_of(key)
        if message and message.own and key not in posts:  # a card, or a post in another channel, stands alone
            posts = [key]
        if not posts:
            raise BrainError(f"Brain has no post {key.ts} standing in {key.channel}; it can retract only its own.")
    return [await _take_down(parts, post) for post in posts]


async def _take_down(parts: Parts, post: MessageKey) -> RetractionView:
    store = parts.store
    if as_mail_room(post.channel):
        return {"channel": post.channel, "ts": post.ts, "outcome": "A mail cannot be taken back.", "deleted": False}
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
