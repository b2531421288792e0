"""`OutsideControl`, in the process that holds the parts."""

import secrets

from brain.control.door_api import CREDENTIAL_PREFIX
from brain.control.outside_api import CredentialView, NewCredentialView
from brain.control.parts import Parts
from brain.control.standpoints import room_called
from brain.core.config import ORGANISATION_SCOPE
from brain.core.errors import BrainError
from brain.core.values import MAIL, MessageKey, RoomKind
from brain.engine.outside.desk import person_of
from brain.engine.outside.reach import has_room
from brain.memory.scopes import Scopes
from brain.store.credentials import Credential
from brain.store.journal import Kind

MOST_CREDENTIALS = 200


class LocalOutside:
    _parts: Parts

    async def new_credential(
        self, *, name: str, room: str | None = None, through: str = "control"
    ) -> NewCredentialView:
        parts, store, roster = self._parts, self._parts.store, self._parts.engine.roster
        if (member := roster.get(name)) and not member.agent.outside:
            raise BrainError(f"{member.agent.name} is a built-in agent; give the outside one another name.")
        if name.strip().removeprefix("@").casefold() == parts.config.name.casefold():
            raise BrainError(f"{parts.config.name} is Brain's own name; give the agent another.")
        if len(await store.credentials.all()) >= MOST_CREDENTIALS:
            raise BrainError(f"There can be at most {MOST_CREDENTIALS} credentials; revoke one.")
        shelf = await Scopes(store).room_for(ORGANISATION_SCOPE)
        channel = shelf if room is None else await self._room_for_credential(room)
        if member is None:
            member = await roster.define(name, {"outside": True}, through)
            for stale in await store.credentials.of(member.agent.name):  # of a namesake that has left config.toml
                await store.credentials.revoke(stale)
        agent, secret = member.agent.name, CREDENTIAL_PREFIX + secrets.token_urlsafe(32)
        async with store.transaction():
            await store.directory.save_people([person_of(agent)])
            credential = await store.credentials.add(agent, channel, secret)
            await self._audit_credential(credential, "made", through)
        await roster.load()
        return {**await self._credential_view(credential), "secret": secret}

    async def credentials(self) -> list[CredentialView]:
        return [await self._credential_view(each) for each in await self._parts.store.credentials.all()]

    async def revoke_credential(self, *, id: int, through: str = "control") -> None:
        store = self._parts.store
        async with store.transaction():
            if (credential := await store.credentials.get(id)) is None:
                raise BrainError(f"There is no credential {id}; see `brain agent credentials list`.")
            await store.credentials.revoke(credential)
            await self._audit_credential(credential, "revoked", through)
        await self._parts.engine.roster.load()
        await store.erasures.write_down()
        store.turns.changed.ring()

    async def _room_for_credential(self, wanted: str) -> str:
        parts = self._parts
        room = await room_called(parts, wanted)
        if room.surface == MAIL:
            raise BrainError("A mail thread takes no credential; choose a channel or a DM.")
        if room.kind is RoomKind.UNKNOWN:
            raise BrainError(f"Brain does not know who reads {room.label}; invite it there first.")
        if await parts.engine.surfaces.local_only.among([room.id]):
            raise BrainError(f"{room.label} is local only, and an outside agent's model counts as remote.")
        return room.id

    async def _audit_credential(self, credential: Credential, deed: str, through: str) -> None:
        reason = f"Credential {credential.id} of {credential.agent} was {deed} through {through}."
        await self._parts.store.journal.record(Kind.AUDIT, reason, MessageKey(credential.channel, ""))

    async def _credential_view(self, credential: Credential) -> CredentialView:
        parts, place = self._parts, self._parts.engine.doorway.place
        fault = await place.reach.bar(credential, await place.reach.audience(credential, checked=False))
        return {
            "id": credential.id,
            "agent": credential.agent,
            "audience": await place.reach.in_words(credential),
            "channel": credential.channel if has_room(credential) else None,
            "created_at": credential.created_at,
            "used_at": credential.used_at or None,
            "present": parts.clock.now() - credential.shown_at < parts.config.team.claim_seconds,
            "fault": fault if place.member(credential) else "there is no outside agent of that name",
        }
