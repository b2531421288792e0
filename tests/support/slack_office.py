"""The half of the Slack stand-in that a test acts through: its people, its rooms, and what they do."""

import time

from tests.support.blocks import buttons, shown
from tests.support.loopback import until

BRAIN, BRAIN_BOT, TEAM = "UBRAIN", "BBRAIN", "T1"


class Office:
    # The workspace

    def add_user(self, id_, name, **flags):
        """`tz="America/Denver"` gives them a time zone."""
        self.users[id_] = {"id": id_, "team_id": TEAM, "name": name.lower(), "profile": {"display_name": name}, **flags}

    def add_channel(self, id_, name, members, **flags):
        self.rooms[id_] = {"id": id_, "name": name, "is_channel": True, "is_private": False, **flags}
        self.members[id_] = set(members)

    def add_dm(self, id_, user):
        self.rooms[id_], self.members[id_] = {"id": id_, "is_im": True, "user": user}, {user, BRAIN}

    def write(self, channel, user, text, *, ago=0, **fields):
        """Puts a message in history and delivers nothing, as happens in an outage."""
        self._last_ts = max(self._last_ts + 1, int(time.time() * 1e6))
        microsecond = self._last_ts - int(ago * 1e6)
        ts = f"{microsecond // 10**6}.{microsecond % 10**6:06}"
        message = {"type": "message", "user": user, "text": text, "ts": ts, **fields}
        self.history[channel][ts] = message
        return message

    def replies(self, channel, thread_ts):
        """Brain's posts that stand in a thread now."""
        return [m for m in self._thread(channel, thread_ts) if m.get("user") == BRAIN and m["ts"] != thread_ts]

    def cards(self, channel, thread_ts):
        """As they stand now. Each has `shown`, the words that a reader sees, and `buttons`, their labels."""
        posts = (post for post in self.replies(channel, thread_ts) if post.get("blocks"))
        return [post | {"shown": shown(post["blocks"]), "buttons": list(buttons(post["blocks"]))} for post in posts]

    def called(self, method):
        return [arguments for name, arguments in self.calls if name == method]

    # Events

    async def say(self, channel, user, text, **fields):
        message = self.write(channel, user, text, **fields)
        await self.deliver(channel, message)
        return message["ts"]

    async def deliver(self, channel, message, *, retry=0, mention_first=False):
        """A mention in a room comes twice, as it does from Slack."""
        room = self.rooms[channel]
        kind = (
            "im"
            if room.get("is_im")
            else "mpim"
            if room.get("is_mpim")
            else "group"
            if room["is_private"]
            else "channel"
        )
        events = [{**message, "channel": channel, "channel_type": kind}]
        if f"<@{BRAIN}>" in message.get("text", "") and kind != "im":
            events.append({**message, "channel": channel, "type": "app_mention"})
        for event in reversed(events) if mention_first else events:
            await self.emit(event, retry=retry)

    async def edit(self, channel, ts, text):
        before, now = dict(self.history[channel][ts]), f"{time.time():.6f}"
        message = self.history[channel][ts]
        message.update(text=text, edited={"user": message["user"], "ts": now})
        change = {"subtype": "message_changed", "message": dict(message), "previous_message": before}
        await self.emit({"type": "message", "channel": channel, "ts": now, **change})
        if f"<@{BRAIN}>" in text:
            await self.emit({**message, "channel": channel, "type": "app_mention"})

    async def delete(self, channel, ts):
        del self.history[channel][ts]
        event = {"type": "message", "subtype": "message_deleted", "channel": channel, "deleted_ts": ts}
        await self.emit({**event, "ts": f"{time.time():.6f}"})

    async def share(self, channel, user, name, content, text="", **fields):
        id_ = f"F{next(self._ids)}"
        self.files[id_] = (name, content)
        return id_, await self.say(channel, user, text, subtype="file_share", files=[self._file(id_) | fields])

    async def react(self, channel, ts, user, name, *, added=True):
        item, author = {"type": "message", "channel": channel, "ts": ts}, self.history[channel][ts]["user"]
        kind = "reaction_added" if added else "reaction_removed"
        await self.emit({"type": kind, "user": user, "reaction": name, "item": item, "item_user": author})

    async def command(self, user, text, channel="CENG"):
        payload = {"command": "/brain", "text": text, "user_id": user, "channel_id": channel}
        id_ = await self.envelope("slash_commands", payload)
        return (await until(lambda: self.acks.get(id_)))["text"]

    async def click(self, channel, card_ts, user, label):
        """On the card as it was first posted: a client may show buttons that have since gone."""
        post = next(post for post in self.posts if (post["channel"], post["ts"]) == (channel, card_ts))
        payload = {
            "type": "block_actions",
            "user": {"id": user, "team_id": self.users[user]["team_id"]},
            "channel": {"id": channel},
            "container": {"type": "message", "channel_id": channel, "message_ts": card_ts},
            "message": self.history[channel].get(card_ts),
            "response_url": f"{self.url}/actions/{next(self._ids)}",
            "actions": [buttons(post["blocks"])[label] | {"action_ts": f"{time.time():.6f}"}],
        }
        return await self.envelope("interactive", payload)

    async def join(self, channel, user):
        self.members[channel].add(user)
        joined = self.write(channel, user, f"<@{user}> has joined the channel", subtype="channel_join")
        await self.emit({"type": "member_joined_channel", "channel": channel, "user": user, "event_ts": joined["ts"]})

    async def emit(self, event, *, retry=0):
        payload = {"type": "event_callback", "team_id": TEAM, "event_id": f"Ev{next(self._ids)}", "event": event}
        return await self.envelope("events_api", payload, retry_attempt=retry)
