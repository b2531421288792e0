"""Slack as a `Surface`."""

import asyncio
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial

from brain.core.cards import Card
from brain.core.citations import SOURCES_LABEL, source_label
from brain.core.clock import Clock
from brain.core.config import Config
from brain.core.errors import BrainError, OutcomeUnknown, Refused, TryLater
from brain.core.events import Arrival, Event, MessageSeen
from brain.core.home import SlackTokens
from brain.core.ports import Outgoing, Payload, Scheduler
from brain.core.tasks import keep_running
from brain.core.values import SLACK, Attachment, Message, MessageKey, Reply, Room, RoomKind, SharedFile, Source
from brain.store.store import Store
from brain.surfaces.own_posts import rewrite
from brain.surfaces.slack.api import SlackApi
from brain.surfaces.slack.cards import card_body
from brain.surfaces.slack.catch_up import CatchUp
from brain.surfaces.slack.events import Interpreter
from brain.surfaces.slack.files import Files
from brain.surfaces.slack.history import History, outbox_id
from brain.surfaces.slack.link import Link
from brain.surfaces.slack.markup import escape, markup_of, plain_text
from brain.surfaces.slack.mrkdwn import Block, to_blocks
from brain.surfaces.slack.payloads import is_ts, link_to
from brain.surfaces.slack.roster import Roster
from brain.surfaces.slack.splitting import split

_METADATA_TYPE = "brain_post"  # a dot in it would make Slack drop the metadata
_REFRESH_SECONDS = 900
_LOOK_AGAIN_SECONDS = 5
_ALREADY_SO = ("already_reacted", "no_reaction", "message_not_found")


class SlackSurface:
    name = SLACK

    def __init__(self, tokens: SlackTokens, config: Config, store: Store, clock: Clock) -> None:
        self._config = config
        self._store = store
        self._clock = clock
        self._api = SlackApi(config.slack, tokens)
        self._roster = Roster(self._api, store, clock)
        self._history = History(self._api, store, config.slack, clock)
        self._files = Files(self._api, config.slack)
        self.catch_up = CatchUp(store, self._roster, self._history)
        self.link = Link(self._api, tokens, config, store, self._roster, self.catch_up.after_gap)
        self._interpreter = Interpreter(
            self._api, store, clock, self._roster, self._history, self.catch_up, config.name
        )
        self._interpreter.muting = config.triage.mute_emoji

    @property
    def ready(self) -> bool:
        return self.link.identified.is_set()

    @property
    def faults(self) -> list[str]:
        return list(dict.fromkeys([*self.link.faults, *self.catch_up.faults.values()]))

    async def run(self, scheduler: Scheduler) -> None:
        async def refresh() -> None:
            if self.link.connected:
                self.catch_up.refresh()

        scheduler.every(_REFRESH_SECONDS, refresh)
        async with asyncio.TaskGroup() as group:
            group.create_task(keep_running("link to Slack", self.link.run))
            for people in (True, False):
                group.create_task(keep_running("catching up with Slack", partial(self.catch_up.run, people=people)))

    async def close(self) -> None:
        await self._api.close()

    async def interpret(self, payload: Payload) -> Sequence[Event]:
        return await self._interpreter.interpret(payload)

    async def is_routine(self, payload: Payload) -> bool:
        return await self._interpreter.is_routine(payload)

    async def verify(self, channels: Collection[str], with_members: Collection[str]) -> set[str]:
        results = await asyncio.gather(*(self._roster.verify(id_, members=id_ in with_members) for id_ in channels))
        return {channel for channel, verified in zip(channels, results, strict=True) if verified}

    def render(self, reply: Reply) -> list[Payload]:
        blocks = to_blocks(reply.markdown)
        if links := list(dict.fromkeys(map(self._cited, reply.sources))):
            blocks.append(Block(f"{SOURCES_LABEL} " + " · ".join(links).replace("@", "@\u200b")))
        texts = split(blocks) or ["…"]
        if re.fullmatch(r"\w{1,64}", reply.mention, re.ASCII):
            # A quote or a fence works only at the start of a line.
            texts[0] = f"<@{reply.mention}>" + ("\n" if texts[0].startswith((">", "```")) else " ") + texts[0]
        return [{"text": text} for text in texts]

    def render_card(self, card: Card) -> Payload:
        return card_body(card)

    async def post(self, outgoing: Outgoing) -> Message:
        # Plain `text` with no `link_names`, in which Slack parses no bare @here.
        response = await self._api.call(
            "chat.postMessage",
            channel=outgoing.channel,
            thread_ts=outgoing.thread_ts or None,
            **_content(outgoing.body),
            **_identity(outgoing),
            metadata={"event_type": _METADATA_TYPE, "event_payload": {"id": outgoing.id}},
        )
        if not is_ts(response.get("ts")):
            raise OutcomeUnknown("Slack did not say where the post went.")
        return await self._as_message(outgoing, response["ts"])

    async def update(self, outgoing: Outgoing, ts: str) -> None:
        content: Payload = {"blocks": []} | _content(outgoing.body)  # Slack may keep the blocks that it is not given
        with _unless_already_so():
            await self._api.call("chat.update", channel=outgoing.channel, ts=ts, parse="none", **content)
        await rewrite(self._store, MessageKey(outgoing.channel, ts), await self._text(outgoing), self._clock.now())

    async def upload(self, outgoing: Outgoing, file: Attachment) -> None:
        await self._files.share(outgoing.channel, outgoing.thread_ts, file)

    async def whisper(self, outgoing: Outgoing, user: str) -> None:
        channel, thread_ts, body = outgoing.channel, outgoing.thread_ts or None, outgoing.body
        await self._api.call(
            "chat.postEphemeral", channel=channel, thread_ts=thread_ts, user=user, text=body["text"], parse="none"
        )

    async def time_zone(self, user: str) -> str | None:
        return await self._roster.time_zone(user)

    async def find_post(self, outgoing: Outgoing) -> Message | None:
        root = MessageKey(outgoing.channel, outgoing.thread_ts)
        thread = await self._history.thread(root, patience=0) if root.ts else []
        # Slack puts a reply at the top level when its parent has gone.
        recent = thread or (
            await self._api.call("conversations.history", channel=outgoing.channel, include_all_metadata=True)
        ).get("messages", [])
        ts = next((raw["ts"] for raw in recent if outbox_id(raw) == outgoing.id), None)
        return await self._as_message(outgoing, ts) if ts else None

    async def delete(self, key: MessageKey) -> None:
        with _unless_already_so():
            await self._api.call("chat.delete", channel=key.channel, ts=key.ts)

    async def set_working(self, key: MessageKey, thread_ts: str, working: bool) -> None:
        if await self._has_status_line(key.channel):
            with suppress(Refused):
                status = "is looking into it…" if working else ""
                await self._api.call(
                    "assistant.threads.setStatus", channel_id=key.channel, thread_ts=thread_ts, status=status
                )
                return
        await self._set_reaction(key, self._config.slack.working_emoji.strip(":"), on=working)

    async def react(self, key: MessageKey, emoji: str) -> None:
        await self._set_reaction(key, emoji, on=True)

    async def said_since(self, message: Message) -> Sequence[Message]:
        """While the socket is up, the store's word will do if Slack will not give its own."""
        try:
            listed = await self._history.since(message)
        except (Refused, OutcomeUnknown) as error:
            if self.link.connected:
                return []
            raise TryLater(f"The room could not be looked at again. {error}", _LOOK_AGAIN_SECONDS) from error
        events = [await self._interpreter.message(message.channel, raw, Arrival.BACKGROUND) for raw in listed]
        return [event.message for event in events if isinstance(event, MessageSeen)]

    async def fetch(self, file: SharedFile, max_bytes: int) -> bytes:
        return await self._files.fetch(file, max_bytes)

    async def join(self, pattern: str) -> list[tuple[Room, str]]:
        """Joins the public channels whose names fit a shell pattern, and says how each went."""
        if not self.ready:
            await self.link.identify()
        pattern = pattern.strip().removeprefix("#").casefold()
        public = [r for r in await self._roster.list_rooms() if r.kind is RoomKind.PUBLIC and not r.archived]
        matching = [room for room in public if fnmatchcase(room.name.casefold(), pattern)]
        if not matching:
            raise BrainError(f"No public channel matches {pattern}; for a private one, use /invite in Slack.")
        return [(room, "already joined" if room.joined else await self._join(room)) for room in matching]

    async def _set_reaction(self, key: MessageKey, emoji: str, *, on: bool) -> None:
        with _unless_already_so():
            await self._api.call(
                "reactions.add" if on else "reactions.remove", channel=key.channel, timestamp=key.ts, name=emoji
            )

    async def _join(self, room: Room) -> str:
        started = self._clock.now()
        await self._store.directory.introduce(room.id)  # nobody invited it, so it says nothing
        try:
            await self._api.read("conversations.join", channel=room.id)
        except Refused as refusal:
            if refusal.code == "missing_scope":
                raise
            return f"refused ({refusal.code})"
        await self._store.directory.save_rooms([replace(room, joined=True)])
        await self._store.directory.note_joining(room.id, started)
        self.catch_up.read_room(room.id)
        return "joined"

    async def _has_status_line(self, channel: str) -> bool:
        scopes = self.link.credentials.scopes if self.link.credentials else None
        return "assistant:write" in (scopes or ()) and (await self._store.directory.room(channel)).kind is RoomKind.DM

    def _cited(self, source: Source) -> str:
        label, link = escape(source_label(source)), link_to(self._roster.identity, source)
        return f"<{escape(link)}|{label}>" if link else label

    async def _text(self, outgoing: Outgoing) -> str:
        people = await self._store.directory.people(markup_of(outgoing.body).mentioned("@"))
        return plain_text(outgoing.body["text"], {id_: person.name for id_, person in people.items()})

    async def _as_message(self, outgoing: Outgoing, ts: str) -> Message:
        text, us = await self._text(outgoing), self._roster.identity
        thread_ts, author = outgoing.thread_ts or None, outgoing.author or self._config.name
        return Message(outgoing.channel, ts, us.user_id, author, text, thread_ts, from_bot=True, own=True)


def _identity(outgoing: Outgoing) -> Payload:
    given = {"username": outgoing.author, "icon_emoji" if outgoing.icon.startswith(":") else "icon_url": outgoing.icon}
    return {name: value for name, value in given.items() if value}


def _content(body: Payload) -> Payload:
    card = {"blocks": body["blocks"], "mrkdwn": False} if "blocks" in body else {}
    return {"text": body["text"], "unfurl_links": False, "unfurl_media": False} | card


@contextmanager
def _unless_already_so() -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        if refusal.code not in _ALREADY_SO:
            raise
