"""A workspace that is only being replayed, as a `Surface`. Nothing sent to it goes anywhere."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from brain.core.cards import Card
from brain.core.citations import SOURCES_LABEL, source_label
from brain.core.clock import Clock
from brain.core.errors import Refused
from brain.core.events import Event
from brain.core.ports import Outgoing, Payload
from brain.core.values import SLACK, Attachment, Message, MessageKey, Reply, SharedFile
from brain.surfaces.cards import heading, warning

_BRAIN_USER = "replayed-brain"


class ReplayedSlack:
    name = SLACK
    ready = True

    def __init__(self, clock: Clock, brain_name: str) -> None:
        self.posted: list[Message] = []
        self._clock = clock
        self._brain_name = brain_name
        self._posts = 0

    async def interpret(self, payload: Payload) -> Sequence[Event]:
        return []

    async def verify(self, channels: Collection[str], with_members: Collection[str]) -> set[str]:
        return set(channels)

    def render(self, reply: Reply) -> list[Payload]:
        cited = " · ".join(dict.fromkeys(map(source_label, reply.sources)))
        return [{"text": reply.markdown + (f"\n\n{SOURCES_LABEL} {cited}" if cited else "")}]

    def render_card(self, card: Card) -> Payload:
        return {"text": "\n".join(filter(None, (heading(card), card.arguments, warning(card), card.outcome)))}

    async def post(self, outgoing: Outgoing) -> Message:
        self._posts += 1
        ts = f"{self._clock.now():.6f}{self._posts % 999 + 1:03}"  # longer than any of Slack's, so never one of them
        thread_ts, text = outgoing.thread_ts or None, outgoing.body["text"]
        author = outgoing.author or self._brain_name
        self.posted.append(Message(outgoing.channel, ts, _BRAIN_USER, author, text, thread_ts, from_bot=True, own=True))
        return self.posted[-1]

    async def update(self, outgoing: Outgoing, ts: str) -> None:
        key, text = MessageKey(outgoing.channel, ts), outgoing.body["text"]
        self.posted[:] = [replace(post, text=text) if post.key == key else post for post in self.posted]

    async def upload(self, outgoing: Outgoing, file: Attachment) -> None:
        pass

    async def whisper(self, outgoing: Outgoing, user: str) -> None:
        pass

    async def time_zone(self, user: str) -> str | None:
        return None

    async def find_post(self, outgoing: Outgoing) -> Message | None:
        return None

    async def delete(self, key: MessageKey) -> None:
        pass

    async def set_working(self, key: MessageKey, thread_ts: str, working: bool) -> None:
        pass

    async def react(self, key: MessageKey, emoji: str) -> None:
        pass

    async def said_since(self, message: Message) -> Sequence[Message]:
        return []

    async def fetch(self, file: SharedFile, max_bytes: int) -> bytes:
        raise Refused("an export holds no files")
