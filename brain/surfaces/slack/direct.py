"""Finds or opens a person's DM with Brain, for what Brain says there first."""

from brain.core.config import SlackConfig
from brain.core.errors import OutcomeUnknown
from brain.core.home import SlackTokens
from brain.core.values import SLACK, Room, RoomKind
from brain.store.store import Store
from brain.surfaces.slack.api import SlackApi


async def dm_with(config: SlackConfig, tokens: SlackTokens, store: Store, user: str) -> str:
    directory = store.directory
    for channel in sorted(await directory.rooms_of(user)):
        room = await directory.room(channel)
        is_brains = room.kind is RoomKind.DM and room.surface == SLACK and room.joined  # an export has others' too
        if is_brains and await directory.members(channel) == {user}:
            return channel
    api = SlackApi(config, tokens)
    try:
        opened = (await api.call("conversations.open", users=user)).get("channel")
    finally:
        await api.close()
    if not isinstance(opened, dict) or not isinstance(opened.get("id"), str):
        raise OutcomeUnknown("Slack did not say which DM it opened.")
    async with store.transaction():
        await directory.save_rooms([Room(opened["id"], "", RoomKind.DM, joined=True)])
        await directory.set_members(opened["id"], {user})
    return str(opened["id"])
