"""Keeps the store's rooms, members and people in step with Slack."""

import asyncio
import logging
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from pydantic import ValidationError

from brain.core.clock import Clock
from brain.core.errors import OutcomeUnknown, Refused, TryLater
from brain.core.ports import Payload
from brain.core.values import SLACK, Person, Room, RoomKind, Standing
from brain.store.store import Store
from brain.surfaces.slack.api import SlackApi
from brain.surfaces.slack.payloads import Identity, Wire, WireRoom, WireUser, channel_of

log = logging.getLogger(__name__)
W = TypeVar("W", bound=Wire)

SLACK_FAULTS = (Refused, TryLater, OutcomeUnknown, TimeoutError, ValidationError)

_ROOM_TYPES = ("public_channel", "private_channel", "mpim", "im")
_LISTED_AT = "slack.listed_at"
_FIRST_SEEN = "slack.first_seen"
_TRUSTED_SECONDS = 60  # between checks, events keep a room current
_VERIFY_SECONDS = 20
_LOOKUP_SECONDS = 2  # the inbox waits on these
_STANDING_SECONDS = 4
_SINGLE_LOOKUPS = 40


class Roster:
    def __init__(self, api: SlackApi, store: Store, clock: Clock) -> None:
        self.identity = Identity()
        self.listening = False  # the socket is up, so changes arrive as events
        self._api = api
        self._store = store
        self._directory = store.directory
        self._clock = clock
        self._verified_at: dict[tuple[str, bool], float] = {}
        self._changes: dict[str, int] = {}
        self._current_people: set[str] = set()
        self._people_listed = asyncio.Event()

    async def begin(self, identity: Identity) -> None:
        self.identity = identity
        if await self._store.state.get(_FIRST_SEEN) is None:
            await self._store.state.set(_FIRST_SEEN, self._clock.now())

    def distrust_all(self) -> None:
        """Events may have been missed."""
        self._verified_at.clear()
        self._current_people.clear()
        self._people_listed.clear()

    def distrust(self, channel: str) -> None:
        self._changes[channel] = self._changes.get(channel, 0) + 1
        for members in (False, True):
            self._verified_at.pop((channel, members), None)

    def glance_at(self, event: Payload) -> None:
        """Called as an event arrives, since a reply may go out before the inbox gets to it."""
        kind, user = str(event.get("subtype") or event.get("type")), event.get("user")
        if kind == "user_change" and isinstance(user, dict):
            self._current_people.discard(str(user.get("id")))
            self._verified_at.clear()
        elif kind.startswith(("channel_", "group_", "member_")) and (channel := channel_of(event)):
            self.distrust(channel)

    async def verify(self, channel: str, *, members: bool) -> bool:
        """Reads a room's flags again, and if asked its members and their standing, unless that was just done."""
        age = self._clock.now() - self._verified_at.get((channel, members), float("-inf"))
        if self.listening and 0 <= age < _TRUSTED_SECONDS:
            return True
        try:
            async with asyncio.timeout(_VERIFY_SECONDS):
                seen = None
                # An event that lands meanwhile may be newer than the answer that overwrites it.
                while seen != (seen := self._changes.get(channel, 0)):
                    await (self._read_fully(channel) if members else self._read_flags(channel, _VERIFY_SECONDS))
        except SLACK_FAULTS as error:
            log.warning("Could not check who reads %s. %s", channel, error)
            return False
        self._verified_at[channel, members] = self._clock.now()
        return True

    async def room(self, channel: str, *, again: bool = False) -> Room:
        """The stored room, looked up first if Slack has yet to describe it."""
        room = await self._directory.room(channel)
        if again or not room.joined:
            try:
                async with asyncio.timeout(_LOOKUP_SECONDS):
                    await self._read_flags(channel, patience=0)
            except SLACK_FAULTS:
                await self._save([replace(room, kind=RoomKind.UNKNOWN, joined=True)])
            room = await self._directory.room(channel)
        return room

    async def note_dm(self, room: Room, person: str) -> None:
        """A DM's one reader never changes, so a message in it says all there is to know."""
        if room.kind is not RoomKind.DM or await self._directory.members(room.id) is None:
            await self._save([replace(room, kind=RoomKind.DM, joined=True)])
            await self._directory.set_members(room.id, {person})

    async def people(self, ids: Collection[str]) -> dict[str, Person]:
        """Those who can be named without a long wait."""
        known = await self._directory.people(ids)
        if missing := [id_ for id_ in ids if id_ not in known]:
            with suppress(*SLACK_FAULTS):
                async with asyncio.timeout(_LOOKUP_SECONDS):
                    for id_ in missing[:_SINGLE_LOOKUPS]:
                        known[id_] = await self._read_person(id_, patience=0)
        return known

    async def check_person(self, id_: str) -> bool:
        """Stores their standing as it is now. If Slack will not say, events must have kept it current."""
        try:
            async with asyncio.timeout(_STANDING_SECONDS):
                await self._read_person(id_, _STANDING_SECONDS)
        except SLACK_FAULTS:
            return self.listening and id_ in self._current_people
        return True

    async def time_zone(self, id_: str) -> str | None:
        with suppress(*SLACK_FAULTS):
            async with asyncio.timeout(_STANDING_SECONDS):
                user = (await self._api.read("users.info", user=id_, patience=_STANDING_SECONDS)).get("user")
            if isinstance(user, dict) and isinstance(user.get("tz"), str):
                return user["tz"] or None
        return None

    async def save_people(self, users: Iterable[Any]) -> None:
        people = [user.person(self.identity) for user in _valid(WireUser, users)]
        await self._directory.save_people(people)
        self._current_people.update(person.id for person in people)

    async def list_people(self) -> None:
        try:
            async for page in self._api.pages("users.list", "members", limit=500):
                await self.save_people(page)
        finally:
            self._people_listed.set()

    async def list_emoji(self) -> None:
        """Without them Brain only has the standard ones, so a failure waits for the next refresh."""
        with suppress(*SLACK_FAULTS):
            if isinstance(listed := (await self._api.call("emoji.list")).get("emoji"), dict):
                targets = {name: str(picture).partition("alias:") for name, picture in listed.items()}
                aliases = {name: None if before or not alias else alias for name, (before, _, alias) in targets.items()}
                await self._store.reactions.set_workspace_emoji(aliases)

    async def wait_for_people(self, at_most: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._people_listed.wait(), at_most)

    async def list_rooms(self) -> list[Room]:
        """Whatever Slack no longer lists has turned private or gone, and is of unknown kind from here on."""
        started, before = self._clock.now(), await self._directory.rooms()
        try:
            listed = await self._listing(",".join(_ROOM_TYPES))
        except Refused as refusal:
            if refusal.code != "missing_scope":
                raise
            listed = await self._listing(_ROOM_TYPES[0])
            for kind in _ROOM_TYPES[1:]:
                with suppress(Refused):
                    listed += await self._listing(kind)
        ids = {room.id for room in listed}
        gone = [
            r for r in before if r.surface == SLACK and r.id not in ids and not (r.kind is RoomKind.DM and r.joined)
        ]
        await self._save(listed + [replace(room, kind=RoomKind.UNKNOWN, joined=False) for room in gone])
        await self._store.state.set(_LISTED_AT, started)
        return listed

    async def rooms_to_count(self) -> list[str]:
        """Those whose members decide what a DM may draw on. Any room is checked again when it is used."""
        rooms = [
            r for r in await self._directory.rooms() if r.surface == SLACK and r.joined and r.kind is not RoomKind.DM
        ]
        public = [r.id for r in rooms if r.kind is RoomKind.PUBLIC and await self._directory.members(r.id) is None]
        return [*(room.id for room in rooms if room.kind is not RoomKind.PUBLIC), *public]

    async def list_members(self, channel: str) -> None:
        await self._read_members(channel, patience=600)

    async def _listing(self, types: str) -> list[Room]:
        found = await self._api.everything("conversations.list", "channels", types=types, limit=500)
        return [wire.room() for wire in _valid(WireRoom, found)]

    async def _read_fully(self, channel: str) -> None:
        room, members = await self._directory.room(channel), await self._directory.members(channel)
        if not (room.kind is RoomKind.DM and room.joined and members):
            wire = await self._read_flags(channel, _VERIFY_SECONDS)
            if wire is None:
                return
            if wire.is_im and wire.user:
                members = {wire.user}
                await self._directory.set_members(channel, members)
            else:
                members = await self._read_members(channel, _VERIFY_SECONDS)
            if wire.room().shared:
                return  # narrow, whoever is in it
        if len(members - self._current_people) > _SINGLE_LOOKUPS:
            await self._people_listed.wait()
        for id_ in members - self._current_people:
            await self._read_person(id_, _VERIFY_SECONDS)

    async def _read_flags(self, channel: str, patience: float) -> WireRoom | None:
        try:
            response = await self._api.read("conversations.info", channel=channel, patience=patience)
        except Refused as refusal:
            if refusal.code != "channel_not_found":
                raise
            await self._save([replace(await self._directory.room(channel), kind=RoomKind.UNKNOWN, joined=False)])
            return None
        wire = WireRoom.model_validate(response["channel"])
        await self._save([wire.room()])
        return wire

    async def _read_members(self, channel: str, patience: float) -> set[str]:
        pages = self._api.everything("conversations.members", "members", channel=channel, limit=1000, patience=patience)
        changes = self._changes.get(channel, 0)
        members = set(map(str, await pages))
        if changes == self._changes.get(channel, 0):  # otherwise the store may know better by now
            await self._directory.set_members(channel, members)
        return members

    async def _read_person(self, id_: str, patience: float) -> Person:
        try:
            response = await self._api.read("users.info", user=id_, patience=patience)
            person = WireUser.model_validate(response["user"]).person(self.identity)
        except Refused as refusal:
            if refusal.code not in ("user_not_found", "user_not_visible"):
                raise
            known = (await self._directory.people([id_])).get(id_, Person(id_, id_))
            ours = id_ == self.identity.user_id
            person = replace(known, standing=Standing.MEMBER if ours else Standing.OUTSIDER, is_bot=ours)
        await self._directory.save_people([person])
        self._current_people.add(id_)
        return person

    async def _save(self, rooms: list[Room]) -> None:
        # Brain was not in a newly joined room at the last listing. A DM is there whenever Brain is.
        first_seen = await self._store.state.get(_FIRST_SEEN) or self._clock.now()
        listed_at = max(await self._store.state.get(_LISTED_AT) or 0, first_seen)
        async with self._store.transaction():
            await self._directory.save_rooms(rooms)
            for room in rooms:
                if room.joined and await self._directory.joined_at(room.id) is None:
                    await self._directory.note_joining(room.id, first_seen if room.kind is RoomKind.DM else listed_at)


def _valid(kind: type[W], items: Iterable[Any]) -> list[W]:
    valid = []
    for item in items:
        with suppress(ValidationError):
            valid.append(kind.model_validate(item))
    return valid
