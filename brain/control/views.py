"""Brain's values as a view gets them."""

from brain.control.api import MessageView, RoomView
from brain.core.values import Message, Room


def message_view(message: Message, room: Room) -> MessageView:
    return {
        "channel": message.channel,
        "ts": message.ts,
        "room": room.label,
        "author": message.author,
        "text": message.text,
    }


def room_view(room: Room) -> RoomView:
    return {"channel": room.id, "name": room.label, "kind": room.kind, "joined": room.joined}
