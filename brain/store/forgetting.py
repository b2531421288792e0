"""Requests to forget that have been shown to their asker, and wait for a yes. They hold keys, never text."""

import json
from collections.abc import Collection
from dataclasses import dataclass

from brain.core.values import Message, MessageKey
from brain.store.database import Database
from brain.store.erasures import Erased, note_erasure

PATIENCE_SECONDS = 3600


@dataclass(frozen=True)
class ForgetRequest:
    turn_id: int
    asked_in: MessageKey
    everything: bool  # all of the asker's words
    messages: tuple[MessageKey, ...]


class ForgetRequests:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def open(self, turn_id: int, messages: Collection[MessageKey], *, everything: bool = False) -> None:
        await self._db.write(
            "INSERT OR REPLACE INTO forget_requests VALUES (?, ?, ?)", (turn_id, everything, json.dumps(list(messages)))
        )

    async def answered_by(self, message: Message, *, in_dm: bool) -> ForgetRequest | None:
        """Its author's latest open request: in that thread, or in that room if this is plainly said to Brain."""
        rows = await self._db.read(
            """SELECT t.id, t.channel, t.ts, everything, messages FROM forget_requests CROSS JOIN turns t ON t.id = turn
               WHERE channel = :channel AND user = :user AND (thread_ts = :thread OR (:anywhere AND NOT EXISTS (
                   SELECT 1 FROM turns later WHERE later.id > t.id AND later.channel = :channel AND later.user = :user
                   AND CAST(later.ts AS REAL) < :at)))
               AND EXISTS (SELECT 1 FROM outbox o WHERE o.turn = t.id AND purpose = 'reply'
                           AND CAST(posted_ts AS REAL) BETWEEN :at - :patience AND :at)
               ORDER BY t.id DESC LIMIT 1""",
            {
                "channel": message.channel,
                "user": message.user,
                "at": message.at,
                "thread": message.thread_ts,
                "anywhere": (in_dm or message.to_brain) and not message.thread_ts,
                "patience": PATIENCE_SECONDS,
            },
        )
        if not rows:
            return None
        turn_id, channel, ts, everything, listed = rows[0]
        keys = tuple(MessageKey(*key) for key in json.loads(listed))
        return ForgetRequest(turn_id, MessageKey(channel, ts), bool(everything), keys)

    async def close(self, request: ForgetRequest) -> None:
        """With the same person's earlier ones, which a second yes must not reach."""
        await note_erasure(self._db, Erased.TEXT, *request.asked_in)  # it counts only if the words are then dropped
        await self._db.write(
            """DELETE FROM forget_requests WHERE turn <= ?1
               AND (SELECT user FROM turns WHERE id = turn) = (SELECT user FROM turns WHERE id = ?1)""",
            (request.turn_id,),
        )
