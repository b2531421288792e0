"""What a credential may read, and where it may speak. Its client forgets nothing, so the two are tied together."""

from dataclasses import replace

from brain.core.audience import UNCHECKED, Audience, audience_of
from brain.core.clock import Clock
from brain.core.config import Config
from brain.core.values import CHAT, SLACK, Room, RoomKind
from brain.engine.surfaces import Surfaces
from brain.memory.scopes import ORGANISATION
from brain.store.credentials import Credential
from brain.store.store import Store


def has_room(credential: Credential) -> bool:
    return credential.channel != ORGANISATION.id


def may_cover(channel: str, room: Room) -> bool:
    """By the room alone, for a credential that is kept in `channel`."""
    return room.kind is RoomKind.PUBLIC and not room.shared if channel == ORGANISATION.id else room.id == channel


class Reach:
    def __init__(self, config: Config, store: Store, surfaces: Surfaces, clock: Clock) -> None:
        self._store, self._surfaces, self._clock = store, surfaces, clock
        self._lately = config.team.claim_seconds

    async def audience(self, credential: Credential, *, checked: bool = True) -> Audience:
        """Unless it is to be `checked` with the room's surface, the store's word stands."""
        directory = self._store.directory
        if not has_room(credential):
            rooms = await directory.rooms()
            # What is said in the built-in chat may not be repeated in Slack, so with Slack it is never read.
            in_slack = any(room.surface == SLACK and room.joined for room in rooms)
            audience = audience_of(ORGANISATION if in_slack else replace(ORGANISATION, surface=CHAT), [], rooms, ())
        elif checked:
            audience = await self._surfaces.audience(credential.channel, None)
        else:
            audience = await directory.audience(credential.channel)
        return await self._surfaces.local_only.left_out_of(audience)

    async def bar(self, credential: Credential, audience: Audience) -> str | None:
        """Why it can do nothing at all, given its audience as that is now."""
        directory = self._store.directory
        if has_room(credential) and not audience.may_read(credential.channel):
            return f"{(await directory.room(credential.channel)).label} is local only, and its model counts as remote"
        lost = sorted({m.channel for m in await self._store.credentials.memory(credential)} - audience.rooms)
        if not lost:
            return None
        if audience.reason == UNCHECKED:
            return UNCHECKED
        if ORGANISATION.id in lost:
            return f"it has read public channels, which its room's readers now may not: {audience.reason}"
        return f"it has read {(await directory.room(lost[0])).label}, which is no longer within its audience"

    async def covers(self, credential: Credential, room: Room) -> bool:
        """Whether it may be given work there, and speak. A post is checked again as it is sent."""
        if not may_cover(credential.channel, room):
            return False
        audience = await self.audience(credential, checked=False)
        if not audience.may_read(room.id) or await self.bar(credential, audience):
            return False
        if room.id == credential.channel:
            return True
        return audience.rooms <= (await self._store.directory.audience(room.id)).rooms

    async def is_there(self, agent: str, room: Room, *, lately: bool) -> bool:
        """Whether a credential of the agent's covers the room; if `lately`, one whose client has just shown."""
        since = self._clock.now() - self._lately if lately else -1.0
        credentials = [each for each in await self._store.credentials.of(agent) if each.shown_at > since]
        return any([await self.covers(each, room) for each in credentials])

    async def in_words(self, credential: Credential) -> str:
        return (
            (await self._store.directory.room(credential.channel)).label if has_room(credential) else "public channels"
        )
