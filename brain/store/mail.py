"""Mail that came and went. What came is readable in its own conversation, and what went where it was asked for."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from brain.core.audience import OPERATOR, Audience
from brain.core.clock import Clock
from brain.core.mail import Letter, Received, correspondent, mail_room
from brain.core.values import Message
from brain.store.anchors import Anchors, Holding
from brain.store.database import Database, Row, is_row_id
from brain.store.mail_cursors import MailCursors
from brain.store.messages import message_from, readable, readable_rooms

_BATCH = 200
_MAILS = """SELECT l.id AS mail, thread, l.at AS mail_at, state, why, box, sender, "to", cc, subject, header_id,
                   "references", automatic, body, l.author AS signed, turn, cleared, drawn_from, approval, m.*
            FROM mails l CROSS JOIN messages m ON m.id = l.message"""
_THEIRS = "EXISTS (SELECT 1 FROM correspondents c WHERE c.person = :person AND c.mail = l.id)"


class MailState(StrEnum):
    RECEIVED = "received"
    UNREADABLE = "unreadable"
    WAITING = "waiting"  # for approval
    DENIED = "denied"
    EXPIRED = "expired"
    WITHDRAWN = "withdrawn"
    QUEUED = "queued"
    SENT = "sent"
    PARTLY_SENT = "partly sent"
    FAILED = "failed"
    UNKNOWN = "outcome unknown"


@dataclass(frozen=True)
class Mail:
    id: int
    thread: int
    at: float
    state: MailState
    why: str
    letter: Letter
    text: str
    incoming: bool
    author: str
    held_by: Message  # whose room is its scope, and with which it goes
    turn_id: int | None
    drawn_from: tuple[str, ...]
    cleared: tuple[str, ...]
    approval: str | None

    @property
    def is_reply(self) -> bool:
        return not self.incoming and not self.held_by.own

    @property
    def destination(self) -> str:
        """The room whose audience its recipients are."""
        return self.held_by.channel if self.is_reply else mail_room(self.letter.box).id


@dataclass(frozen=True)
class Draft:
    letter: Letter
    body: str
    user: str
    author: str
    turn_id: int | None
    drawn_from: Collection[str] = ()
    cleared: Collection[str] = ()


class MailRecords:
    def __init__(self, db: Database, clock: Clock, anchors: Anchors) -> None:
        self.cursors = MailCursors(db, clock)
        self._db, self._clock, self._anchors = db, clock, anchors

    async def keep(self, received: Received, message: Message, why: str) -> None:
        """Once its message is stored. An outsider's words are not distilled into facts."""
        state, held_by = MailState.UNREADABLE if received.unreadable else MailState.RECEIVED, await self._id_of(message)
        await self._add(received.letter, received.thread, message=held_by, state=state, why=why)
        await self._db.write("DELETE FROM undistilled WHERE message = ?", (held_by,))

    async def add_new(self, draft: Draft, scope: str) -> Mail:
        async with self._db.transaction():
            anchor = await self._anchors.make(Holding.MAIL, scope)
            return await self._add_draft(draft, None, message=anchor.id, state=MailState.QUEUED)

    async def add_reply(self, draft: Draft, to: Mail, approval: str | None = None) -> Mail:
        state = MailState.WAITING if approval else MailState.QUEUED
        held_by = await self._id_of(to.held_by)
        return await self._add_draft(draft, to.thread, message=held_by, state=state, approval=approval)

    async def set_state(self, mail: Mail, state: MailState, why: str = "") -> None:
        await self._db.write("UPDATE mails SET state = ?, why = ? WHERE id = ?", (state, why, mail.id))

    async def get(self, audience: Audience, id_: int) -> Mail | None:
        return next(iter(await self._select(audience, "l.id = :id", id=id_)), None) if is_row_id(id_) else None

    async def received_as(self, message: Message) -> Mail | None:
        found = await self._select(OPERATOR, "message = :id AND body IS NULL", id=await self._id_of(message))
        return next(iter(found), None)

    async def awaiting(self, approval: str) -> Mail | None:
        return next(iter(await self._select(OPERATOR, "approval = :id AND state = 'waiting'", id=approval)), None)

    async def latest(self, audience: Audience, limit: int, box: str = "") -> list[Mail]:
        """Newest first."""
        return await self._select(audience, ":box IN ('', box) ORDER BY l.id DESC LIMIT :limit", box=box, limit=limit)

    async def thread(self, audience: Audience, thread: int, limit: int) -> list[Mail]:
        """Its last mails, oldest first."""
        where = "thread = :thread ORDER BY l.id DESC LIMIT :limit"
        return (await self._select(audience, where, thread=thread, limit=limit))[::-1]

    async def followed_by(self, letter: Letter) -> tuple[int | None, Message | None]:
        """Its thread, and its sender's last message there. Only their own mails, and ours to them, count."""
        where = f"header_id IN (SELECT value FROM json_each(:named)) AND box = :box AND {_THEIRS}"
        values = {"named": json.dumps(letter.references), "box": letter.box, "person": correspondent(letter.sender).id}
        named = await self._select(OPERATOR, f"{where} ORDER BY +l.id DESC LIMIT 1", **values)
        if not named:
            return None, None
        where = "thread = :thread AND body IS NULL AND sender = :address ORDER BY l.id DESC LIMIT 1"
        theirs = await self._select(OPERATOR, where, thread=named[0].thread, address=letter.sender)
        return named[0].thread, theirs[0].held_by if theirs else None

    async def answered_since(self, at: float, letter: Letter) -> tuple[int, int]:
        """How many mails got a turn: of this sender's to any mailbox, and of anyone's to this one."""
        [(theirs, its)] = await self._db.read(
            """SELECT total(sender = ?), total(box = ?) FROM mails l CROSS JOIN messages m ON m.id = l.message
               WHERE l.at > ? AND body IS NULL AND to_brain""",
            (letter.sender, letter.box, at),
        )
        return int(theirs), int(its)

    async def gone_wrong_since(self, at: float) -> list[int]:
        sql = "SELECT id FROM mails WHERE at > ? AND state IN (?, ?, ?) ORDER BY at"
        return [
            row[0] for row in await self._db.read(sql, (at, MailState.FAILED, MailState.UNKNOWN, MailState.PARTLY_SENT))
        ]

    async def counts(self) -> dict[str, dict[str, int]]:
        """By mailbox, and then by state."""
        counts: dict[str, dict[str, int]] = {}
        for box, state, count in await self._db.read("SELECT box, state, count(*) FROM mails GROUP BY 1, 2"):
            counts.setdefault(box, {})[state] = count
        return counts

    async def expire(self, before: float) -> int:
        """Returns how many messages went."""
        total, values = 0, {"before": before}
        expired = f"""SELECT message FROM mails WHERE at < :before UNION
                      SELECT m.id FROM rooms r CROSS JOIN messages m ON m.channel = r.id
                      WHERE r.id GLOB 'mail:*' AND m.at < :before LIMIT {_BATCH}"""
        while await self._db.read(expired, values):
            total += len(await self._db.write(f"DELETE FROM messages WHERE id IN ({expired}) RETURNING 1", values))
        if total:
            await self._drop_empty()
        return total

    async def is_known(self, person: str) -> bool:
        return bool(await self._db.peek("SELECT 1 FROM correspondents WHERE person = ? LIMIT 1", (person,)))

    async def erase_person(self, person: str) -> None:
        """A correspondent's conversations and what was sent to them; the mail that a colleague had sent."""
        async with self._db.transaction():
            await self._db.write(
                """DELETE FROM messages WHERE channel IN (
                       SELECT channel FROM messages WHERE user = :person AND channel GLOB 'mail:*'
                   ) OR id IN (
                       SELECT message FROM mails
                       WHERE user = :person OR id IN (SELECT mail FROM correspondents WHERE person = :person))""",
                {"person": person},
            )
            await self._drop_empty()

    async def _drop_empty(self) -> None:
        is_empty = "NOT EXISTS (SELECT 1 FROM messages WHERE channel = rooms.id)"
        await self._db.write(f"DELETE FROM rooms WHERE id GLOB 'mail:*' AND {is_empty}")

    async def _id_of(self, message: Message) -> int:
        return int((await self._db.peek("SELECT id FROM messages WHERE channel = ? AND ts = ?", message.key))[0][0])

    async def _add_draft(self, draft: Draft, thread: int | None, **columns: object) -> Mail:
        columns |= {"body": draft.body, "user": draft.user, "author": draft.author, "turn": draft.turn_id}
        columns |= {"drawn_from": tuple(sorted(draft.drawn_from)), "cleared": tuple(sorted(draft.cleared))}
        return (await self._select(OPERATOR, "l.id = :id", id=await self._add(draft.letter, thread, **columns)))[0]

    async def _add(self, letter: Letter, thread: int | None, **columns: object) -> int:
        columns |= vars(letter) | {"at": self._clock.now()}
        names, marks = ", ".join(f'"{name}"' for name in columns), ", ".join("?" * len(columns))
        values = [json.dumps(value) if isinstance(value, tuple) else value for value in columns.values()]
        async with self._db.transaction():
            [(id_,)] = await self._db.write(f"INSERT INTO mails ({names}) VALUES ({marks}) RETURNING id", values)
            await self._db.write("UPDATE mails SET thread = ? WHERE id = ?", (thread or id_, id_))
            addresses = letter.recipients if "body" in columns else [letter.sender]
            await self._db.write_many(
                "INSERT OR IGNORE INTO correspondents VALUES (?, ?)", [(correspondent(a).id, id_) for a in addresses]
            )
        return int(id_)

    async def _select(self, audience: Audience, where: str, **values: Any) -> list[Mail]:
        sources = f"NOT EXISTS (SELECT 1 FROM json_each(drawn_from) d WHERE NOT {readable(audience, 'd.value')})"
        rows = await self._db.read(
            f"{_MAILS} WHERE {readable(audience, 'm.channel')} AND {sources} AND {where}",
            values | {"rooms": readable_rooms(audience)},
        )
        return [_mail(row) for row in rows]


def rooms_of(mails: Sequence[Mail]) -> set[str]:
    return {room for mail in mails for room in (mail.held_by.channel, *mail.drawn_from)}


def _mail(row: Row) -> Mail:
    to, cc, references, drawn_from, cleared = (
        tuple(json.loads(row[column])) for column in ("to", "cc", "references", "drawn_from", "cleared")
    )
    letter = Letter(
        row["box"], row["sender"], to, cc, row["subject"], row["header_id"], references, bool(row["automatic"])
    )
    incoming = row["body"] is None
    return Mail(
        row["mail"],
        row["thread"],
        row["mail_at"],
        MailState(row["state"]),
        row["why"],
        letter,
        row["text"] if incoming else row["body"],
        incoming,
        row["signed"],
        message_from(row),
        row["turn"],
        drawn_from,
        cleared,
        row["approval"],
    )
