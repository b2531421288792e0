"""Everything that Brain says or shows is a row here first. The rows of one lane go out in order."""

import json
import uuid
from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum

from brain.core.clock import Clock
from brain.core.ports import Action, Outgoing, Payload
from brain.core.tasks import Bell
from brain.core.values import MAIL, Message, MessageKey
from brain.store.database import Database, Row
from brain.store.mail import Mail
from brain.store.turns import Turn

_UNFINISHED = "state IN ('pending', 'in_doubt')"
_PASSING = "purpose IN ('notice', 'card', 'aside')"


class Purpose(StrEnum):
    REPLY = "reply"
    NOTICE = "notice"
    SIGNAL = "signal"
    CARD = "card"
    ELSEWHERE = "elsewhere"  # a tool's post in another room
    ASIDE = "aside"  # tells a thread what became of a post or a file


class SendState(StrEnum):
    PENDING = "pending"
    IN_DOUBT = "in_doubt"  # a try has begun, and may have got through
    SENT = "sent"
    FAILED = "failed"
    DROPPED = "dropped"


@dataclass(frozen=True)
class Queued:
    outgoing: Outgoing
    turn_id: int | None
    purpose: Purpose
    surface: str
    lane: str
    state: SendState
    attempts: int
    not_before: float
    posted_ts: str | None


class Outbox:
    def __init__(self, db: Database, clock: Clock) -> None:
        self._db = db
        self._clock = clock
        self.changed = Bell()

    async def add(self, turn: Turn, purpose: Purpose, action: Action, body: Payload) -> str:
        """Returns the row's id."""
        root = MessageKey(turn.question.channel, turn.thread_ts)
        return await self._add(turn.id, turn.surface, root, purpose, action, body)

    async def add_elsewhere(self, turn: Turn, surface: str, channel: str, body: Payload) -> None:
        await self._add(turn.id, surface, MessageKey(channel, ""), Purpose.ELSEWHERE, Action.POST, body)

    async def add_mail(self, mail: Mail) -> None:
        root = MessageKey(mail.destination, mail.held_by.root_ts if mail.is_reply else "")
        purpose, body = Purpose.REPLY if mail.is_reply else Purpose.ELSEWHERE, {"mail": mail.id, "box": mail.letter.box}
        await self._add(mail.turn_id, MAIL, root, purpose, Action.MAIL, body)

    async def rewrite(self, post_id: str, body: Payload) -> None:
        """Only the latest wording of a post goes out."""
        async with self._db.transaction():
            if (post := await self.get(post_id)) is None:
                return
            await self._db.write(
                "UPDATE outbox SET state = 'dropped', body = '{}' WHERE lane = ? AND state = 'pending'",
                (f"update/{post_id}",),
            )
            root = MessageKey(post.outgoing.channel, post.outgoing.thread_ts)
            await self._add(post.turn_id, post.surface, root, Purpose.SIGNAL, Action.UPDATE, body | {"of": post_id})

    async def get(self, id_: str) -> Queued | None:
        rows = await self._db.read("SELECT * FROM outbox WHERE id = ?", (id_,))
        return _queued(rows[0]) if rows else None

    async def add_notice(self, surface: str, channel: str, body: Payload) -> None:
        """A post at a room's top level that answers nobody, and so may draw on nothing."""
        await self._add(None, surface, MessageKey(channel, ""), Purpose.NOTICE, Action.POST, body)

    async def add_reaction(
        self, surface: str, message: Message, emoji: str, turn: Turn | None = None, *, unprompted: bool = False
    ) -> None:
        """With a turn, the reaction is that turn's whole answer."""
        root, body = (
            MessageKey(message.channel, message.root_ts),
            {"ts": message.ts, "emoji": emoji, "unprompted": unprompted},
        )
        await self._add(turn.id if turn else None, surface, root, Purpose.SIGNAL, Action.REACT, body)

    async def heads(self, surfaces: Collection[str]) -> list[Queued]:
        """The first unfinished row of each lane."""
        rows = await self._db.read(
            f"""SELECT * FROM outbox WHERE seq IN (SELECT min(seq) FROM outbox WHERE {_UNFINISHED} GROUP BY lane)
                AND surface IN (SELECT value FROM json_each(?)) ORDER BY seq""",
            (json.dumps(list(surfaces)),),
        )
        return [_queued(row) for row in rows]

    async def unprompted(self) -> list[Queued]:
        """The posts and reactions that nobody asked for, and that have not been tried."""
        rows = await self._db.read(
            f"""SELECT * FROM outbox WHERE {_UNFINISHED} AND state = 'pending' AND (body ->> 'unprompted'
                OR (purpose = 'reply' AND (SELECT unprompted FROM turns WHERE id = turn))) ORDER BY seq"""
        )
        return [_queued(row) for row in rows]

    async def posts_of(self, turn_id: int, purpose: Purpose) -> list[Queued]:
        rows = await self._db.read(
            "SELECT * FROM outbox WHERE turn = ? AND purpose = ? AND action = 'post' ORDER BY seq", (turn_id, purpose)
        )
        return [_queued(row) for row in rows]

    async def posted_in(self, root: MessageKey) -> set[str]:
        """The ids and timestamps of this store's posts in a thread."""
        rows = await self._db.read("SELECT id, posted_ts FROM outbox WHERE channel = ? AND thread_ts = ?", root)
        return {value for row in rows for value in row if value}

    async def notices_in(self, root: MessageKey) -> list[str]:
        rows = await self._db.read(
            f"SELECT posted_ts FROM outbox WHERE channel = ? AND thread_ts = ? AND {_PASSING}",
            root,
        )
        return [row[0] for row in rows if row[0]]

    async def notices_among(self, posts: Collection[MessageKey]) -> set[MessageKey]:
        rows = await self._db.read(
            f"""SELECT channel, posted_ts FROM outbox WHERE {_PASSING}
               AND (channel, posted_ts) IN (SELECT value ->> 0, value ->> 1 FROM json_each(?))""",
            (json.dumps(list(posts)),),
        )
        return {MessageKey(*row) for row in rows}

    async def has_reply_waiting(self, root: MessageKey) -> bool:
        where = f"channel = ? AND thread_ts = ? AND purpose = 'reply' AND {_UNFINISHED}"
        return bool(await self._db.read(f"SELECT 1 FROM outbox WHERE {where}", root))

    async def hold(self, queued: Queued, state: SendState, seconds: float, *, attempted: bool = False) -> bool:
        """False if the row has been dropped meanwhile."""
        return bool(
            await self._db.write(
                f"""UPDATE outbox SET state = ?, not_before = ?, attempts = attempts + ?
                    WHERE id = ? AND {_UNFINISHED} RETURNING 1""",
                (state, self._clock.now() + seconds, attempted, queued.outgoing.id),
            )
        )

    async def begin(self, queued: Queued) -> bool:
        """Marks it in doubt. Of several processes that try, one is told True."""
        sql = "UPDATE outbox SET state = 'in_doubt' WHERE id = ? AND state = 'pending' RETURNING 1"
        return bool(await self._db.write(sql, (queued.outgoing.id,)))

    async def finish(self, queued: Queued, state: SendState, posted_ts: str | None = None) -> None:
        await self._db.write(
            "UPDATE outbox SET state = ?, posted_ts = ?, body = '{}' WHERE id = ?",
            (state, posted_ts, queued.outgoing.id),
        )

    async def drop_pending(self, turn_id: int, purpose: Purpose) -> None:
        await self._db.write(
            """UPDATE outbox SET state = 'dropped', body = '{}'
               WHERE turn = ? AND purpose = ? AND action IN ('post', 'upload') AND state = 'pending'""",
            (turn_id, purpose),
        )

    async def size(self) -> int:
        return int(await self._db.read_value(f"SELECT count(*) FROM outbox WHERE {_UNFINISHED}"))

    async def _add(
        self, turn_id: int | None, surface: str, root: MessageKey, purpose: Purpose, action: Action, body: Payload
    ) -> str:
        # Signals have a lane of their own, so that a held-up reaction never delays a reply.
        lane = f"signal/{turn_id or '/'.join(root)}" if purpose is Purpose.SIGNAL else "/".join(root)
        lane, id_ = f"update/{body['of']}" if action is Action.UPDATE else lane, uuid.uuid4().hex
        lane = f"mail/{body['mail']}" if action is Action.MAIL else lane
        async with self._db.transaction():
            await self._db.write(
                """INSERT INTO outbox (id, turn, purpose, surface, lane, action, channel, thread_ts, body, created_at)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
                (id_, turn_id, purpose, surface, lane, action, *root, json.dumps(body), self._clock.now()),
            )
            self._db.on_commit(self.changed.ring)
        return id_


def _queued(row: Row) -> Queued:
    outgoing = Outgoing(
        row["id"], Action(row["action"]), row["channel"], row["thread_ts"], json.loads(row["body"]), row["created_at"]
    )
    return Queued(
        outgoing,
        row["turn"],
        Purpose(row["purpose"]),
        row["surface"],
        row["lane"],
        SendState(row["state"]),
        row["attempts"],
        row["not_before"],
        row["posted_ts"],
    )
