"""Which of the things that a turn has read would reach more people through a call."""

from collections.abc import Collection

from brain.core.audience import Audience
from brain.core.text import plural
from brain.core.values import Message, MessageKey, Room, RoomKind
from brain.engine.local_only import LocalRooms
from brain.store.anchors import is_anchor
from brain.store.store import Store
from brain.store.turns import Turn

_AUTHORS_NAMED = 3


async def carried(
    store: Store,
    turn: Turn,
    own_words: Collection[MessageKey],
    app: str,
    destination: Audience | None,
    local_only: LocalRooms | None = None,
) -> tuple[str, ...]:
    """By name. An app, which has no `destination`, counts as a public channel. The request is its asker's to send."""
    # A brief is no stored message, and stays with its turn when that starts over and forgets what it has read.
    by_room: dict[str, list[Message]] = {turn.question.channel: []} if await store.turns.is_ordered(turn) else {}
    for message in await store.provenance.messages_of_turn(turn.id):
        if message.key not in own_words:
            by_room.setdefault(message.channel, []).append(message)
    names, marked = [], await local_only.among(by_room) if local_only else ()
    for channel, messages in by_room.items():
        room = await store.directory.room(channel)
        if channel in marked:  # outside its room, a remote model could come to read it
            names.append(f"{_named(room, messages)}, which is local only")
        elif not (destination.may_read(channel) if destination else room.kind is RoomKind.PUBLIC and not room.shared):
            names.append(_named(room, messages))
    secrets = {call.secret_of for call in await store.calls.of(turn.id)} - {"", app}
    return (*sorted(names), *(f"results from {name}" for name in sorted(secrets)))


def _named(room: Room, messages: list[Message]) -> str:
    said = [message for message in messages if not is_anchor(message)]
    authors = list(dict.fromkeys(message.author for message in said))
    by = ", ".join(authors[:_AUTHORS_NAMED]) + (" and others" if authors[_AUTHORS_NAMED:] else "")
    shared = dict.fromkeys(message.author for message in messages if is_anchor(message))
    parts = [*([f"{plural(len(said), 'message')} by {by}"] if said else []), *shared]
    return f"{room.label} ({'; '.join(parts) or 'its brief'})"
