"""The built-in chat, as one person sees it: a colleague, or else whoever is at the operator's keyboard."""

from brain.control.api import ChatMessageView, ChatView, MessageView
from brain.control.chat_commands import ChatCommands
from brain.control.parts import Parts
from brain.control.views import message_view, room_view
from brain.core.audience import Audience, only
from brain.core.errors import BrainError
from brain.core.values import Message, MessageKey, Person, Reaction, Standing
from brain.engine.ladder.emoji_names import canonical, character_of, is_standard
from brain.surfaces.chat.demo import SUGGESTIONS_KEY

_SHOWN_THREADS = 40
_REPLIES_INLINE = 6
_GONE = "(Removed: it was forgotten, or rested on something that was.)"
_NOT_FOR_GUESTS = "(Hidden: it drew on a room that you are not in.)"


async def overview(parts: Parts, person: Person | None = None) -> ChatView:
    user = person or await parts.chat.user()
    return {
        "you": user.name,
        "brain": parts.config.name,
        "rooms": [room_view(room) for room in await parts.chat.rooms(user)],
        "suggestions": await parts.store.state.get(SUGGESTIONS_KEY) or [],
    }


async def messages(
    parts: Parts, channel: str, thread_ts: str | None, person: Person | None = None
) -> list[ChatMessageView]:
    """One whole thread; or a room's latest messages, each followed by its last replies."""
    store, user = parts.store, person or await parts.chat.user()
    audience = Audience(frozenset(room.id for room in await parts.chat.rooms(user)), "the chat's user")
    if thread_ts:
        shown = await store.messages.thread(audience, MessageKey(channel, thread_ts))
    else:
        roots = await store.messages.latest(audience, channel, limit=_SHOWN_THREADS)
        shown = [m for root in roots for m in await store.messages.thread(audience, root.key, limit=_REPLIES_INLINE)]
    waiting = {turn.question for turn in await store.turns.open()}
    reactions = await store.reactions.in_room(audience, channel, min((message.at for message in shown), default=0))
    citable = await store.directory.audience(channel, user.id)
    hidden = set() if user.standing is Standing.MEMBER else await _beyond(parts, user, shown)
    return [
        {
            "ts": message.ts,
            "thread_ts": message.thread_ts,
            "author": message.author,
            "text": _NOT_FOR_GUESTS if message.key in hidden else message.text or _GONE,
            "own": message.own,
            "working": message.key in waiting,
            "reactions": [character_of(reaction.emoji) for reaction in reactions if reaction.key == message.key],
            "sources": await _sources(parts, message, citable) if message.own else [],
        }
        for message in shown
    ]


async def toggle_reaction(parts: Parts, channel: str, ts: str, name: str, person: Person | None = None) -> None:
    user, emoji = person or await parts.chat.user(), canonical(name[:100])
    if not is_standard(emoji):
        raise BrainError("There is no emoji of that name; give one such as +1 or tada.")
    standing = await parts.store.reactions.in_room(only(channel), channel, 0)
    key = MessageKey(channel, ts)
    await parts.chat.set_reaction(user, key, emoji, added=Reaction(key, emoji, user.id) not in standing)


async def command(parts: Parts, channel: str, text: str, person: Person | None = None) -> str:
    user = person or await parts.chat.user()
    return await ChatCommands(parts, user, await parts.chat.room_of(user, channel)).answer(text)


async def _beyond(parts: Parts, guest: Person, shown: list[Message]) -> set[MessageKey]:
    """Brain's posts from before a guest came, which drew on rooms that they cannot read."""
    audience = await parts.store.directory.audience_of_dm(guest)
    drawn_from = await parts.store.provenance.rooms_of_posts([message.key for message in shown if message.own])
    return {post for post, rooms in drawn_from.items() if not all(map(audience.may_read, rooms))}


async def _sources(parts: Parts, post: Message, audience: Audience) -> list[MessageView]:
    found = [await parts.store.messages.get(audience, key) for key in await parts.store.turns.sources_of_post(post.key)]
    return [message_view(message, await parts.store.directory.room(message.channel)) for message in found if message]
