"""A surface of which the store is all there is."""

from collections.abc import Collection, Sequence

from brain.core.cards import Card
from brain.core.clock import Clock
from brain.core.errors import Refused
from brain.core.events import Event
from brain.core.ports import Outgoing, Payload
from brain.core.text import MAX_MESSAGE_CHARS
from brain.core.values import SHELF, Attachment, Message, MessageKey, Reply, SharedFile
from brain.store.store import Store
from brain.surfaces.cards import card_text
from brain.surfaces.own_posts import rewrite

BRAIN_USER = "chat-brain"

_LAST_TS_KEY = "chat.last_microsecond"


class StoredSurface:
    """By itself it serves work that has no room to talk in: the operator reads its posts, and decides its requests."""

    name = SHELF
    ready = True

    def __init__(self, store: Store, clock: Clock, brain_name: str) -> None:
        self._store = store
        self._directory = store.directory
        self._clock = clock
        self._brain_name = brain_name

    async def interpret(self, payload: Payload) -> Sequence[Event]:
        return []

    async def verify(self, channels: Collection[str], with_members: Collection[str]) -> set[str]:
        return set(channels)

    def render(self, reply: Reply) -> list[Payload]:
        """Sources are not written out: they are looked up, so that a deleted one is no longer shown."""
        starts = range(0, len(reply.markdown), MAX_MESSAGE_CHARS)
        bodies = [{"text": reply.markdown[start : start + MAX_MESSAGE_CHARS]} for start in starts]
        return [bodies[0] | {"mention": reply.mention}, *bodies[1:]] if bodies and reply.mention else bodies

    def render_card(self, card: Card) -> Payload:
        return {"text": card_text(card, "The operator decides, with `brain approvals`.")}

    async def post(self, outgoing: Outgoing) -> Message:
        """The message exists once it is stored, which the outbox does as it marks the row sent."""
        ts, text = await self._next_ts(), await self._text(outgoing)
        thread_ts, author = outgoing.thread_ts or None, outgoing.author or self._brain_name
        return Message(outgoing.channel, ts, BRAIN_USER, author, text, thread_ts, from_bot=True, own=True)

    async def update(self, outgoing: Outgoing, ts: str) -> None:
        await rewrite(self._store, MessageKey(outgoing.channel, ts), await self._text(outgoing), self._clock.now())

    async def upload(self, outgoing: Outgoing, file: Attachment) -> None:
        raise Refused("Files can only be posted in Slack or the chat.")

    async def whisper(self, outgoing: Outgoing, user: str) -> None:
        """Nobody is there to hear it."""

    async def time_zone(self, user: str) -> str | None:
        return None  # there are no profiles

    async def find_post(self, outgoing: Outgoing) -> Message | None:
        return None  # a row that is not marked sent was never stored

    async def delete(self, key: MessageKey) -> None:
        await self._store.messages.delete(key)

    async def set_working(self, key: MessageKey, thread_ts: str, working: bool) -> None:
        """That is shown from the open turns themselves."""

    async def react(self, key: MessageKey, emoji: str) -> None:
        """The reaction exists once it is stored, which the outbox does."""

    async def said_since(self, message: Message) -> Sequence[Message]:
        return []

    async def fetch(self, file: SharedFile, max_bytes: int) -> bytes:
        raise Refused("only Slack has files")

    async def _text(self, outgoing: Outgoing) -> str:
        named = await self._directory.people([outgoing.body["mention"]]) if "mention" in outgoing.body else {}
        return " ".join([*(f"@{person.name}" for person in named.values()), outgoing.body["text"]])

    async def _next_ts(self) -> str:
        """Unique and rising, even if the clock is set back."""
        async with self._store.transaction():
            microsecond = max(int(self._clock.now() * 1e6), (await self._store.state.get(_LAST_TS_KEY) or 0) + 1)
            await self._store.state.set(_LAST_TS_KEY, microsecond)
        return f"{microsecond // 10**6}.{microsecond % 10**6:06}"
