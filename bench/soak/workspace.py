"""The Slack stand-in for a large company: indexed, rate-limited, and sending again what is not acknowledged."""

import asyncio
import random
import time
from collections import Counter, defaultdict, deque
from contextlib import suppress

from tests.support.slack import BRAIN, Slack

PEOPLE = [f"U{n:04}" for n in range(500)]
GUEST = "UGUEST"

_CALLS_A_SECOND = {"conversations.history": 5, "conversations.replies": 20}
_RETRY_SECONDS = 5


class Workspace(Slack):
    def __init__(self, channels: int, chance: random.Random) -> None:
        super().__init__()
        self.acknowledged: list[tuple[str, str]] = []  # messages, until the audit takes them
        self.ack_times: deque[float] = deque(maxlen=100_000)
        self.limited = False
        self.history_read_at, self.rooms_read = time.monotonic(), 0
        self.fault_share, self.fault_kinds, self.faults_met = 0.0, [], Counter[str]()
        self._chance = chance
        self._top: dict[str, list[str]] = defaultdict(list)
        self._replies: dict[str, list[str]] = defaultdict(list)
        self._waiting: dict[str, tuple[float, dict]] = {}
        self._second, self._calls_in_it = 0, Counter[str]()
        for person in PEOPLE:
            self.add_user(person, f"Colleague{person[1:]}")
        self.add_user(GUEST, "Visitor", is_restricted=True)
        for number in range(channels):
            members = [BRAIN, *chance.sample(PEOPLE, 12), *[GUEST] * (number % 20 == 7)]
            self.add_channel(f"C{number:04}", f"room-{number}", members, is_private=number % 5 == 4)
        for person in PEOPLE[:50]:
            self.add_dm(f"D{person[1:]}", person)

    @property
    def unacknowledged(self) -> int:
        return len(self._waiting)

    def may_draw_on(self, room: str, source: str) -> bool:
        """The audience rule, worked out apart from Brain's own."""
        if room == source or GUEST in self.members[room]:
            return room == source
        is_public = self.rooms[source].get("is_private") is False
        return is_public or self.rooms[room].get("user") in self.members[source]

    def write(self, channel, user, text, **fields):
        message = super().write(channel, user, text, **fields)
        (self._replies[fields["thread_ts"]] if fields.get("thread_ts") else self._top[channel]).append(message["ts"])
        return message

    async def envelope(self, kind, payload, **fields):
        id_ = f"envelope-{next(self._ids)}"
        await self._send({"envelope_id": id_, "type": kind, "payload": payload, **fields})
        return id_

    async def keep_retrying(self) -> None:
        while True:
            await asyncio.sleep(0.5)
            for sent_at, frame in list(self._waiting.values()):
                if self.sockets and time.monotonic() - sent_at > _RETRY_SECONDS:
                    await self._send(frame | {"retry_attempt": 1})

    async def _send(self, frame: dict) -> None:
        self._waiting[frame["envelope_id"]] = time.monotonic(), frame
        if live := [socket for socket in self.sockets if socket not in self.mute and not socket.closed]:
            with suppress(ConnectionError):
                await live[-1].send_json(frame)

    def _acknowledged(self, ack):
        if waiting := self._waiting.pop(ack["envelope_id"], None):
            self.ack_times.append(time.monotonic() - waiting[0])
            event = waiting[1]["payload"].get("event", {})
            if event.get("type") == "message" and "subtype" not in event and event["user"] != BRAIN:
                self.acknowledged.append((event["channel"], event["ts"]))

    def _note_call(self, method, arguments):
        if self._second != (second := int(time.monotonic())):
            self._second, self._calls_in_it = second, Counter()
        self._calls_in_it[method] += 1
        if self.limited and self._calls_in_it[method] > _CALLS_A_SECOND.get(method, 1000):
            return 429
        if self._chance.random() >= self.fault_share:
            return None
        self.faults_met[f"{(fault := self._chance.choice(self.fault_kinds))} from Slack"] += 1
        return fault

    async def _conversations_history(self, arguments):
        top, kept = self._top[channel := self._joined(arguments["channel"])], self.history[arguments["channel"]]
        if "oldest" not in arguments:
            self.history_read_at = time.monotonic()
            self.rooms_read += "cursor" not in arguments
        end = int(arguments.get("cursor") or len(top))
        start = max(0, end - int(arguments.get("limit", 100)))
        page = [ts for ts in reversed(top[start:end]) if ts in kept and ts > arguments.get("oldest", "")]
        return {
            "messages": [self._as_read(channel, kept[ts], arguments) for ts in page],
            "response_metadata": {"next_cursor": str(start) if start and "oldest" not in arguments else ""},
        }

    def _thread(self, channel, ts):
        kept = self.history[channel]
        return [kept[each] for each in (ts, *self._replies.get(ts, ())) if each in kept]

    def _as_read(self, channel, message, arguments):
        plain = "metadata" not in message and message["ts"] not in self._replies
        return message if plain else super()._as_read(channel, message, arguments)
