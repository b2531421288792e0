"""The credentials of agents from outside, as hashes; and what each one's client has been shown."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass

from brain.core.clock import DAY, Clock
from brain.core.values import Message, MessageKey
from brain.store.anchors import Anchors, Holding
from brain.store.database import Database, Row, is_row_id
from brain.store.handouts import Handouts
from brain.store.messages import message_from

_WITH_ROOM = "SELECT c.*, channel FROM credentials c CROSS JOIN messages m ON m.id = anchor"
_ROOM = "(SELECT number FROM rooms WHERE id = ?)"


@dataclass(frozen=True)
class Credential:
    id: int
    agent: str
    channel: str  # its room, or the organisation's shelf
    anchor: int
    created_at: float
    used_at: float
    shown_at: float  # when a client last waited for work, or did some
    hand: int | None  # the turn that its calls are for
    cards: frozenset[int]  # those up for grabs that it has been told of


class Credentials:
    def __init__(self, db: Database, clock: Clock, anchors: Anchors) -> None:
        self._db, self._clock, self._anchors = db, clock, anchors
        self.handouts = Handouts(db, clock)

    async def add(self, agent: str, channel: str, secret: str) -> Credential:
        async with self._db.transaction():
            anchor = await self._anchors.make(Holding.CREDENTIAL, channel)
            await self._db.write(
                "INSERT INTO credentials (agent, digest, anchor, created_at) VALUES (?, ?, ?, ?)",
                (agent, _digest(secret), anchor.id, self._clock.now()),
            )
            return (await self._select("anchor = ?", anchor.id))[0]

    async def find(self, secret: str) -> Credential | None:
        return next(iter(await self._select("digest = ?", _digest(secret))), None)

    async def get(self, id_: int) -> Credential | None:
        return next(iter(await self._select("c.id = ?", id_)), None) if is_row_id(id_) else None

    async def all(self) -> list[Credential]:
        return await self._select("1")

    async def of(self, agent: str) -> list[Credential]:
        return [each for each in await self.all() if each.agent.casefold() == agent.casefold()]

    async def revoke(self, credential: Credential) -> None:
        """Its turns stop waiting, so that whoever runs them withdraws their approvals."""
        async with self._db.transaction():
            await self._db.write(
                "UPDATE turns SET waiting = 0 WHERE id IN (SELECT turn FROM handouts WHERE credential = ?)",
                (credential.id,),
            )
            if anchor := await self._anchors.get(credential.anchor):
                await self._anchors.remove(anchor)

    async def note_use(self, credential: Credential, *, shown: bool) -> None:
        await self._db.jot(
            "UPDATE credentials SET used_at = ?1, shown_at = iif(?2, ?1, shown_at) WHERE id = ?3",
            (self._clock.now(), shown, credential.id),
        )

    async def set_hand(self, credential: Credential, turn_id: int | None) -> None:
        await self._db.jot("UPDATE credentials SET hand = ? WHERE id = ?", (turn_id, credential.id))

    async def set_cards(self, credential: Credential, cards: Collection[int]) -> None:
        await self._db.jot("UPDATE credentials SET cards = ? WHERE id = ?", (json.dumps(sorted(cards)), credential.id))

    async def memory(self, credential: Credential) -> list[Message]:
        """An anchor for each room that its client has been shown something of."""
        rows = await self._db.peek(
            "SELECT m.* FROM credential_memory CROSS JOIN messages m ON m.id = anchor WHERE credential = ?",
            (credential.id,),
        )
        return [message_from(row) for row in rows]

    async def learn(self, credential: Credential, channels: Collection[str]) -> None:
        if not set(channels) - {each.channel for each in await self.memory(credential)}:
            return
        async with self._db.transaction():
            for channel in set(channels) - {each.channel for each in await self.memory(credential)}:
                anchor = await self._anchors.make(Holding.CREDENTIAL, channel)
                await self._db.write(
                    "INSERT INTO credential_memory SELECT ?, id FROM credentials WHERE id = ?",
                    (anchor.id, credential.id),
                )

    async def saw(self, credential: Credential, root: MessageKey, seq: int) -> None:
        now = self._clock.now()
        async with self._db.transaction():
            await self._db.write(
                "DELETE FROM credential_threads WHERE credential = ? AND at < ?", (credential.id, now - DAY)
            )
            await self._db.write(
                f"INSERT OR REPLACE INTO credential_threads SELECT id, {_ROOM}, ?, ?, ? FROM credentials WHERE id = ?",
                (*root, seq, now, credential.id),
            )

    async def seen(self, credential: Credential, root: MessageKey) -> int | None:
        """None unless it has read the thread within a day."""
        rows = await self._db.peek(
            f"SELECT seq FROM credential_threads WHERE credential = ? AND room = {_ROOM} AND thread_ts = ? AND at > ?",
            (credential.id, *root, self._clock.now() - DAY),
        )
        return rows[0][0] if rows else None

    async def _select(self, where: str, *values: object) -> list[Credential]:
        return [_credential(row) for row in await self._db.peek(f"{_WITH_ROOM} WHERE {where} ORDER BY c.id", values)]


def _digest(secret: str) -> str:
    """A secret is 256 random bits, so a quick hash is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _credential(row: Row) -> Credential:
    named = ("id", "agent", "channel", "anchor", "created_at", "used_at", "shown_at", "hand")
    id_, agent, channel, anchor, created_at, used_at, shown_at, hand = (row[column] for column in named)
    cards = frozenset(json.loads(row["cards"]))
    return Credential(id_, agent, channel, anchor, created_at, used_at, shown_at, hand, cards)
