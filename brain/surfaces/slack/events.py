"""Turns Slack's inbox rows into the engine's events, and applies those that only change the roster."""

import asyncio
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import Any

from brain.core.audience import only
from brain.core.clock import Clock
from brain.core.events import (
    Arrival,
    Clicked,
    Consent,
    Event,
    FileChanged,
    FileRemoved,
    Ignored,
    Invited,
    MessageDeleted,
    Reacted,
)
from brain.core.ports import Payload
from brain.core.values import MessageKey, Person, RoomKind
from brain.store.store import Store
from brain.surfaces.slack.api import SlackApi
from brain.surfaces.slack.cards import CLICK
from brain.surfaces.slack.catch_up import CatchUp
from brain.surfaces.slack.commands import CONSENT
from brain.surfaces.slack.history import HISTORY, History
from brain.surfaces.slack.payloads import SLACKBOT, Draft, channel_of, is_ts, reaction_of, read_message
from brain.surfaces.slack.roster import SLACK_FAULTS, Roster

_CONTEXT_SECONDS = 4
_ROOM_CHANGES = {
    f"{kind}_{change}" for kind in ("channel", "group") for change in ("rename", "name", "archive", "unarchive")
} | {"channel_shared", "channel_unshared", "channel_convert_to_private", "channel_convert_to_public"}
_FILE_CHANGES = ("file_change", "file_deleted", "file_unshared")
_USER_ID = re.compile(r"(?:<@|'user_id': ')(\w+)")  # in text, and in blocks
_PRESS_AGAIN = "Slack would not tell me who you are just now, so that did not count. Please press it again."
_RATE_LIMIT_SECONDS = 65  # Slack drops events for the rest of the minute


class Interpreter:
    def __init__(
        self, api: SlackApi, store: Store, clock: Clock, roster: Roster, history: History, catch_up: CatchUp, name: str
    ) -> None:
        self.muting: Collection[str] = ()  # the emoji for which a message's thread is looked up
        self._api = api
        self._store = store
        self._clock = clock
        self._roster = roster
        self._history = history
        self._catch_up = catch_up
        self._name = name

    async def interpret(self, payload: Payload) -> list[Event]:
        if payload.get("type") == HISTORY:
            channel, until = payload["channel"], payload["answered_until"]
            missing = [MessageDeleted(MessageKey(channel, ts), inferred=True) for ts in payload.get("missing", ())]
            return [
                *[await self.message(channel, raw, Arrival.RECOVERED, until) for raw in payload["messages"]],
                *missing,
            ]
        if payload.get("type") == CONSENT:
            return [Consent(payload["user"], payload["given"])]
        if payload.get("type") == CLICK:
            return [await self._clicked(payload)]
        if payload.get("type") == "app_rate_limited":
            self._catch_up.after_gap()
            asyncio.get_running_loop().call_later(_RATE_LIMIT_SECONDS, self._catch_up.after_gap)
            return [Ignored("Slack is dropping events, over its hourly cap; history will be read back")]
        event = payload.get("event")
        if not isinstance(event, dict):
            return [Ignored("an envelope with no event")]
        kind, channel = str(event.get("type")), channel_of(event)
        if kind in ("message", "app_mention") and channel:
            if str(event.get("subtype")) not in _ROOM_CHANGES:
                return await self._live_message(channel, event, bool(payload.get("is_ext_shared_channel")))
            kind = event["subtype"]
        if kind in ("reaction_added", "reaction_removed"):
            return await self._reacted(event, added=kind == "reaction_added")
        if kind in _FILE_CHANGES and isinstance(file := event.get("file_id"), str):
            where = str(event.get("channel_id") or "") if kind == "file_unshared" else ""
            return [FileChanged(file) if kind == "file_change" else FileRemoved(file, where or None)]
        if kind == "member_joined_channel" and channel and event.get("user") == self._roster.identity.user_id:
            return [await self._joined(channel, event)]
        await self._housekeep(kind, channel, event)
        return [Ignored(f"not conversation ({kind[:40]})", channel)]

    async def is_routine(self, payload: Payload) -> bool:
        """A plain new message by someone known, in a room and a thread that are known."""
        event, directory = payload.get("event"), self._store.directory
        if payload.get("type") != "event_callback" or not isinstance(event, dict) or event.get("type") != "message":
            return False
        channel, user, thread_ts = channel_of(event), event.get("user"), event.get("thread_ts")
        if event.keys() & {"subtype", "files"} or event.get("channel_type") == "im" or not isinstance(user, str):
            return False
        if thread_ts and not (is_ts(thread_ts) and await self._store.messages.is_known(MessageKey(channel, thread_ts))):
            return False
        people = {user, *_USER_ID.findall(str(event))}
        return (await directory.room(channel)).joined and len(await directory.people(people)) == len(people)

    async def _clicked(self, click: Payload) -> Event:
        if await self._roster.check_person(click["user"]):
            return Clicked(click["id"], click["approves"], click["user"], click["in"])
        with suppress(*SLACK_FAULTS):
            async with asyncio.timeout(_CONTEXT_SECONDS):
                await self._api.call("chat.postEphemeral", channel=click["in"], user=click["user"], text=_PRESS_AGAIN)
        return Ignored("a press of a card's button by someone whom Slack would not describe", click["in"])

    def _echoes_an_update(self, event: Payload) -> bool:
        """Only Brain can edit its posts, and it has stored what it wrote."""
        post, us = event.get("message"), self._roster.identity
        if event.get("subtype") != "message_changed" or not isinstance(post, dict):
            return False
        ours = post.get("user") == us.user_id or (bool(us.bot_id) and post.get("bot_id") == us.bot_id)
        return ours and post.get("subtype") != "tombstone"

    async def _live_message(self, channel: str, event: Payload, shared: bool) -> list[Event]:
        room, user, us = await self._roster.room(channel), event.get("user"), self._roster.identity.user_id
        if (
            event.get("channel_type") == "im"
            and isinstance(user, str)
            and user not in (us, SLACKBOT)
            and not event.get("bot_id")
        ):
            await self._roster.note_dm(room, user)
            room = await self._roster.room(channel)
        # An event can show that a room has narrowed before anything else does. It never widens one.
        private = room.kind is RoomKind.PUBLIC and event.get("channel_type") in ("group", "mpim", "im")
        if private or (shared and not room.shared):
            kind = RoomKind.PRIVATE if private else room.kind
            await self._store.directory.save_rooms([replace(room, kind=kind, shared=room.shared or shared)])
            self._roster.distrust(channel)
        if event.get("subtype") in ("channel_join", "group_join") and user == us:
            return [await self._joined(channel, event)]
        if self._echoes_an_update(event):
            return []

        await self._fill_file_stubs(event)
        edited = event.get("subtype") == "message_changed" or bool(event.get("edited"))
        context = await self._missing_thread(channel, event)
        return [*context, await self.message(channel, event, Arrival.EDIT if edited else Arrival.LIVE)]

    async def message(self, channel: str, raw: Any, arrival: Arrival, answered_until: float = 0.0) -> Event:
        draft = read_message(channel, raw)
        if not isinstance(draft, Draft):
            return draft
        us = self._roster.identity
        # Whatever Slack calls the app, a mention of it reads as the name that the engine answers to.
        people = await self._roster.people(draft.people - {us.user_id})
        people[us.user_id] = Person(us.user_id, self._name, is_bot=True)
        rooms = {id_: await self._store.directory.room(id_) for id_ in draft.markup.mentioned("#")}
        return draft.event(us, people, rooms, arrival, float(draft.wire.ts) < answered_until)

    async def _reacted(self, event: Payload, *, added: bool) -> list[Event]:
        item, us = event.get("item"), self._roster.identity.user_id
        if not isinstance(item, dict) or not channel_of(item) or not is_ts(item.get("ts")):
            return [Ignored("a reaction to something that is no message")]
        reaction = reaction_of(MessageKey(channel_of(item), item["ts"]), event.get("reaction"), event.get("user"))
        if reaction is None or reaction.user == us:
            return []
        await self._roster.people([reaction.user])
        thread_ts = None
        if (
            added
            and reaction.emoji in self.muting
            and not await self._store.messages.get(only(reaction.key.channel), reaction.key)
        ):
            with suppress(*SLACK_FAULTS):
                found = await self._history.thread(reaction.key, _CONTEXT_SECONDS)
                thread_ts = next((raw["thread_ts"] for raw in found if is_ts(raw.get("thread_ts"))), None)
        return [Reacted(reaction, added, event.get("item_user") == us, thread_ts)]

    async def _missing_thread(self, channel: str, event: Payload) -> list[Event]:
        """What came before a reply whose thread the store has never seen. It may be Brain's own."""
        root = MessageKey(channel, event.get("thread_ts", ""))
        if not is_ts(root.ts) or not is_ts(event.get("ts")) or root.ts == event["ts"]:
            return []
        if await self._store.messages.is_known(root) or await self._store.messages.timestamps(channel, root.ts):
            return []
        try:
            async with asyncio.timeout(_CONTEXT_SECONDS):
                thread = await self._history.thread(root, _CONTEXT_SECONDS)
        except SLACK_FAULTS:
            self._catch_up.read_room(channel)
            return []
        earlier = (raw for raw in thread if float(raw["ts"]) < float(event["ts"]))
        return [await self.message(channel, raw, Arrival.BACKGROUND) for raw in earlier]

    async def _fill_file_stubs(self, event: Payload) -> None:
        files = event.get("files")
        for file in files if isinstance(files, list) else []:
            if isinstance(file, dict) and file.get("file_access") == "check_file_info":
                with suppress(*SLACK_FAULTS):
                    async with asyncio.timeout(_CONTEXT_SECONDS):
                        file.update((await self._api.call("files.info", file=file.get("id"))).get("file") or {})

    async def _housekeep(self, kind: str, channel: str, event: Payload) -> None:
        directory, user = self._store.directory, event.get("user")
        is_brain = user == self._roster.identity.user_id
        if kind in ("user_change", "team_join"):
            await self._roster.save_people([user])
        elif kind == "emoji_changed":
            self._catch_up.read_emoji()
        elif kind == "channel_id_changed":
            old, new = event.get("old_channel_id"), event.get("new_channel_id")
            if isinstance(old, str) and isinstance(new, str) and old != new:
                await directory.change_room_id(old, new)
                self._store.messages.changed.ring()
                await self._roster.room(new, again=True)
        elif not channel:
            return
        elif kind in ("channel_left", "group_left") or (kind == "member_left_channel" and is_brain):
            await self._left(channel, deleted=False)
        elif kind in ("channel_deleted", "group_deleted"):
            await self._left(channel, deleted=True)
        elif kind == "member_joined_channel" and isinstance(user, str):
            self._roster.distrust(channel)
            await directory.add_member(channel, user)
        elif kind == "member_left_channel" and isinstance(user, str):
            self._roster.distrust(channel)
            await directory.remove_member(channel, user)
        elif kind in _ROOM_CHANGES:
            self._roster.distrust(channel)
            room = await self._roster.room(channel, again=True)
            if kind == "channel_shared":
                await directory.save_rooms([replace(room, shared=True)])
            elif kind == "channel_convert_to_private" and room.kind is RoomKind.PUBLIC:
                await directory.save_rooms([replace(room, kind=RoomKind.PRIVATE)])
            self._catch_up.refresh()

    async def _joined(self, channel: str, event: Payload) -> Invited:
        self._roster.distrust(channel)
        await self._roster.room(channel, again=True)
        ts = event.get("event_ts") or event.get("ts")
        at = float(str(ts)) if is_ts(ts) else self._clock.now()
        await self._store.directory.note_joining(channel, at)
        self._catch_up.read_room(channel)
        self._catch_up.refresh()
        return Invited(channel, at)

    async def _left(self, channel: str, *, deleted: bool) -> None:
        self._roster.distrust(channel)
        room = await self._store.directory.room(channel)
        kind = RoomKind.PUBLIC if room.kind is RoomKind.PUBLIC and not deleted else RoomKind.UNKNOWN
        async with self._store.transaction():
            await self._store.directory.save_rooms([replace(room, kind=kind, joined=False)])
            await self._store.directory.set_members(channel, None)
            if deleted:
                await self._store.messages.delete_room(channel)
                self._store.db.on_commit(self._store.keeping.changed.ring)
