"""What Brain tells a room that has invited it."""

from brain.core.config import Config
from brain.core.values import Reply, Room, RoomKind


def introduction(config: Config, room: Room, retention_days: float) -> Reply:
    what = "messages and shared files" if config.documents.shared_files else "messages"
    how_long = f"for {retention_days:g} days" if retention_days else "until they are deleted"
    public = room.kind is RoomKind.PUBLIC and not room.shared
    where = "wherever all who read them could read this channel" if public else "only here and in its members' DMs"
    return Reply(
        f"Hi, I'm {config.name}. I keep this room's {what}, earlier ones too, {how_long}, and note the decisions "
        f"in them. I use them in answers {where}; whoever runs me can read them as well. "
        "When you edit or delete a message, my copy follows. `/brain optout` stops me keeping your words."
    )
