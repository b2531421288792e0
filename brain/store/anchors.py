"""What stands for a card, an event or a document among the messages, so that one audience rule serves them all.

An anchor has no words and is never indexed. Its room is the thing's scope, a turn that has read the thing rests on it,
and the thing's own rows go when it goes. It outlasts every change of the thing, so that a turn may read and then write.
"""

import uuid
from dataclasses import dataclass
from enum import StrEnum

from brain.core.clock import Clock
from brain.core.tasks import Bell
from brain.core.values import PASSAGE_DIGITS, Message
from brain.store.database import Database
from brain.store.erasures import Erased, note_erasure
from brain.store.messages import message_from


class Holding(StrEnum):
    """As the `origin` of its row in `documents`. None is a path, or a surface's name."""

    CARD = "shared:the board"
    EVENT = "shared:the calendar"
    PAGE = "shared:a document"
    MAIL = "shared:a mail"
    CREDENTIAL = "shared:an outside agent's memory"


@dataclass(frozen=True)
class Anchor:
    id: int  # in `messages`
    document: int
    message: Message

    @property
    def channel(self) -> str:
        return self.message.channel


def is_anchor(message: Message) -> bool:
    return message.own and message.place == "" and not message.text


class Anchors:
    def __init__(self, db: Database, clock: Clock, erased: Bell) -> None:
        self._db, self._clock, self._erased = db, clock, erased

    async def make(self, holding: Holding, channel: str) -> Anchor:
        name, now = holding.partition(":")[2], self._clock.now()
        async with self._db.transaction():
            [(document,)] = await self._db.jot(
                """INSERT INTO documents (origin, locator, name, channel, state)
                   VALUES (?, ?, ?, ?, 'read') RETURNING id""",
                (holding, uuid.uuid4().hex, name, channel),
            )
            [row] = await self._db.jot(
                """INSERT INTO messages (channel, ts, at, user, author, text, place, document,
                                         edited_at, from_bot, own, to_brain)
                   VALUES (?, ?, ?, '', ?, '', '', ?, 0, 1, 1, 0) RETURNING *""",
                (channel, f"{now:.6f}" + f"{document:08}".ljust(PASSAGE_DIGITS, "9"), now, name, document),
            )
        return Anchor(row["id"], document, message_from(row))

    async def get(self, id_: int) -> Anchor | None:
        rows = await self._db.peek("SELECT * FROM messages WHERE id = ?", (id_,))
        return Anchor(id_, rows[0]["document"], message_from(rows[0])) if rows else None

    async def remove(self, anchor: Anchor) -> None:
        """For good: no restore brings it back."""
        async with self._db.transaction():
            for (locator,) in await self._db.write(
                "DELETE FROM documents WHERE id = ? RETURNING locator", (anchor.document,)
            ):
                await note_erasure(self._db, Erased.NOTE, locator)
            self._db.on_commit(self._erased.ring)
