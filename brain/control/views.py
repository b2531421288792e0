"""Brain's values as a view gets them."""

from brain.control.api import FactView, MessageView, RoomView
from brain.core.values import Fact, Message, Room
from brain.memory.scopes import scope_of


def message_view(message: Message, room: Room) -> MessageView:
    return {
        "channel": message.channel,
        "ts": message.cited_ts,
        "room": room.label,
        "author": message.author,
        "text": message.text,
        "file": message.author if message.in_file else None,
        "place": message.place or None,
    }


def fact_view(fact: Fact, room: Room) -> FactView:
    return {
        "id": fact.id,
        "text": fact.text,
        "kind": fact.kind,
        "told": fact.told,
        "at": fact.stated_in.at,
        "scope": scope_of(room),
        "sources": [message_view(source, room) for source in fact.sources],
        "current": None,
    }


def room_view(room: Room) -> RoomView:
    return {"channel": room.id, "name": room.label, "kind": room.kind, "joined": room.joined}
