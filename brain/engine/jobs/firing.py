"""What holds for anything that fires later on a person's behalf: who may still have it run, and when it is late."""

from brain.core.values import OPERATOR_ID, RoomKind, Standing
from brain.engine.unprompted.restraint import Restraint
from brain.store.store import Store

LATE_SECONDS = 60


def is_late(due_at: float, now: float) -> bool:
    return now - due_at > LATE_SECONDS


def late_remark(due: str) -> str:
    """Markdown, to follow a sentence. `due` is a time in its reader's zone."""
    return f" _(Late: it was due on {due}.)_"


async def bar_to_firing(store: Store, restraint: Restraint, owner_id: str, channel: str) -> str:
    """Why it may not fire in that room now, or nothing."""
    directory = store.directory
    owner, room = await directory.person(owner_id), await directory.room(channel)
    members = await directory.members(room.id)
    if owner_id != OPERATOR_ID:
        if owner is None or owner.deactivated or owner.standing is not Standing.MEMBER:
            return "its owner is no longer a full member"
        if room.kind is not RoomKind.PUBLIC and members is not None and owner.id not in members:
            return "its owner has left the room"
    return "its room is archived or off" if room.archived or await restraint.is_off(room) else ""
