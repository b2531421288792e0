"""Reads a room's history back into the inbox: on joining it, and after any gap in the socket."""

from collections.abc import Iterable
from contextlib import aclosing, suppress
from typing import Any

from brain.core.clock import DAY, Clock
from brain.core.config import SlackConfig
from brain.core.errors import OutcomeUnknown, Refused, TryLater
from brain.core.ports import Payload
from brain.core.values import SLACK, Message, MessageKey
from brain.store.store import Store
from brain.surfaces.slack.api import SlackApi
from brain.surfaces.slack.payloads import Identity, is_ts

HISTORY = "brain_history"
_MESSAGES_A_ROW = 20  # small transactions, so that a live event never waits long for the writer


class History:
    def __init__(self, api: SlackApi, store: Store, config: SlackConfig, clock: Clock) -> None:
        self._api = api
        self._store = store
        self._config = config
        self._clock = clock

    async def read_room(self, channel: str, us: Identity) -> set[str]:
        """Returns the recent threads that look unchanged, in which an edit may still hide."""
        directory, messages, started = self._store.directory, self._store.messages, self._clock.now()
        read_to = await directory.read_to(channel)
        recent = (read_to or started) - self._config.reread_days * DAY
        since = started - self._config.history_days * DAY if read_to is None else recent
        # Taken before asking Slack, so that a message that arrives meanwhile is not mistaken for a deleted one.
        kept = await messages.timestamps(channel, None, recent)
        active = await messages.threads_active_since(channel, recent)
        unread_threads, unchanged = set(active), set()
        covered_from = max(recent, await directory.joined_at(channel) or started)
        answered_until, listed_any = 0.0, False

        # No `oldest`: a first page costs the same without it, and shows new replies to far older threads.
        pages = self._api.pages("conversations.history", "messages", channel=channel, include_all_metadata=True)
        async with aclosing(pages):
            async for raw_page in pages:
                page = _oldest_first(raw_page)
                for message in page:
                    if _is_own(message, us) and message.get("subtype") in ("channel_join", "group_join"):
                        await directory.note_joining(channel, float(message["ts"]))
                    elif _is_own(message, us) and channel.startswith("D") and not message.get("thread_ts"):
                        answered_until = max(answered_until, float(message["ts"]))
                loose = []
                for message in page:
                    unread_threads.discard(message["ts"])
                    root = MessageKey(channel, message["ts"])
                    if await self._has_new_replies(root, message):
                        await self.read_thread(root, us)
                        continue
                    if root.ts in active:
                        unchanged.add(root.ts)
                    if message.get("thread_ts", root.ts) == root.ts:
                        loose.append(message)
                    elif not await messages.is_known(root):  # a reply that was also sent to the channel
                        unread_threads.add(message["thread_ts"])
                await self._enqueue(channel, loose, answered_until)
                kept -= {message["ts"] for message in page}
                if page:
                    covered_from, listed_any = min(covered_from, float(page[0]["ts"])), True
                    if float(page[0]["ts"]) < since:
                        break
        for thread_ts in unread_threads:
            await self.read_thread(MessageKey(channel, thread_ts), us)
        if listed_any:  # an empty history is likelier a fault than a room wiped clean
            await self._enqueue_deletions(channel, (ts for ts in kept if float(ts) >= covered_from))
        await directory.set_read_to(channel, started)
        return unchanged

    async def read_thread(self, root: MessageKey, us: Identity) -> None:
        kept = await self._store.messages.timestamps(root.channel, root.ts)
        thread = await self.thread(root)
        if not thread:
            return
        # A post that this store made answers one question, which has its turn. Any other may answer all before it.
        accounted_for = await self._store.outbox.posted_in(root)
        replies = (m for m in thread if _is_own(m, us) and not {m["ts"], outbox_id(m)} & accounted_for)
        await self._enqueue(root.channel, thread, max((float(m["ts"]) for m in replies), default=0.0))
        await self._enqueue_deletions(root.channel, kept - {message["ts"] for message in thread})

    async def thread(self, root: MessageKey, patience: float = 600) -> list[Payload]:
        try:
            found = await self._api.everything(
                "conversations.replies",
                "messages",
                channel=root.channel,
                ts=root.ts,
                include_all_metadata=True,
                patience=patience,
            )
        except Refused as refusal:
            if refusal.code != "thread_not_found":
                raise
            return []
        return _oldest_first(found)

    async def since(self, message: Message) -> list[Payload]:
        """What followed it, in its thread and at the top level."""
        thread = await self.thread(MessageKey(message.channel, message.root_ts), patience=0)
        with suppress(Refused, TryLater, OutcomeUnknown):  # catching up may have used this method's rate
            top = await self._api.read("conversations.history", channel=message.channel, oldest=message.ts, patience=2)
            thread += top.get("messages") or []
        return [raw for raw in _oldest_first(thread) if float(raw["ts"]) > message.at]

    async def _has_new_replies(self, root: MessageKey, message: Payload) -> bool:
        if not message.get("reply_count") and not message.get("latest_reply"):
            return False
        kept = await self._store.messages.timestamps(root.channel, root.ts)
        # A root that is not kept yet may be a question, and only its thread shows whether it was answered.
        return (
            message.get("latest_reply") not in kept
            or message.get("reply_count", len(kept)) != len(kept)
            or not await self._store.messages.is_known(root)
        )

    async def _enqueue(self, channel: str, messages: list[Payload], answered_until: float = 0.0) -> None:
        settled = await self._store.messages.settled(channel, [m["ts"] for m in messages], self._clock.now() - DAY)
        messages = [message for message in messages if not _adds_nothing(message, settled.get(message["ts"]))]
        for start in range(0, len(messages), _MESSAGES_A_ROW):
            batch = messages[start : start + _MESSAGES_A_ROW]
            row = {"type": HISTORY, "channel": channel, "messages": batch, "answered_until": answered_until}
            await self._store.inbox.put(SLACK, row, history=True)

    async def _enqueue_deletions(self, channel: str, missing: Iterable[str]) -> None:
        if gone := sorted(missing):
            row = {"type": HISTORY, "channel": channel, "messages": [], "answered_until": 0, "missing": gone}
            await self._store.inbox.put(SLACK, row, history=True)


def outbox_id(message: Payload) -> str | None:
    try:
        return str(message["metadata"]["event_payload"]["id"])
    except (KeyError, TypeError):
        return None


def _adds_nothing(message: Payload, stored_edit: float | None) -> bool:
    """After a gap nearly all of history is what the store holds already."""
    if stored_edit is None or message.keys() & {"subtype", "reactions", "files"}:
        return False
    edited = message.get("edited")
    return not edited or (isinstance(edited, dict) and is_ts(edited.get("ts")) and float(edited["ts"]) <= stored_edit)


def _is_own(message: Payload, us: Identity) -> bool:
    return any(id_ and message.get(key) == id_ for key, id_ in (("user", us.user_id), ("bot_id", us.bot_id)))


def _oldest_first(messages: list[Any]) -> list[Payload]:
    dated = {message["ts"]: message for message in messages if isinstance(message, dict) and is_ts(message.get("ts"))}
    return sorted(dated.values(), key=lambda message: float(message["ts"]))
