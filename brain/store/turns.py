"""One row for each question put to Brain. Its unique key is why none is answered twice."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from brain.core.clock import DAY, Clock
from brain.core.tasks import Bell
from brain.core.values import LOCAL, Message, MessageKey
from brain.store.database import Database, Row
from brain.store.messages import message_from
from brain.store.provenance import Provenance


class TurnState(StrEnum):
    OPEN = "open"
    ANSWERED = "answered"
    FAILED = "failed"
    SILENT = "silent"
    WITHDRAWN = "withdrawn"
    SKIPPED = "skipped"
    ACKNOWLEDGED = "acknowledged"  # with a reaction
    DRAFTED = "drafted"  # in shadow mode
    STOPPED = "stopped"
    AT_TERMINAL = "at_terminal"  # `brain ask`, whose row lasts only as long as it runs


@dataclass(frozen=True)
class Turn:
    id: int
    surface: str
    question: MessageKey
    thread_ts: str
    user: str
    optional: bool  # only inferred to be for Brain, so silence is a fair outcome
    unprompted: bool = False
    agent: str = field(default="", compare=False)  # who had it when it was read
    further: bool = False  # its question has an earlier turn

    @property
    def root(self) -> MessageKey:
        return MessageKey(self.question.channel, self.thread_ts or self.question.ts)


@dataclass(frozen=True)
class Read:
    """A message, in the version that a turn saw."""

    key: MessageKey
    fingerprint: int


@dataclass(frozen=True)
class Order:
    """A request that nobody has just made: one firing of a job, an event's brief, or a card."""

    job: str
    message: Message  # made up, and not among the stored ones
    lead: str = ""  # goes above the answer

    @property
    def is_owed(self) -> bool:
        """Whoever gave the card waits for a report, so silence will not do."""
        return self.job.startswith("card ")


class Turns:
    def __init__(self, db: Database, clock: Clock) -> None:
        self._db = db
        self._clock = clock
        self._provenance = Provenance(db)
        self.changed = Bell()

    async def create(
        self, surface: str, question: Message, *, optional: bool = False, state: TurnState = TurnState.OPEN
    ) -> Turn | None:
        """None if the question has a turn already. One that was unprompted, or only reacted, makes way."""
        async with self._db.transaction():
            if state is TurnState.OPEN:
                await self._make_way(question.key)
            rows = await self._db.write(
                """INSERT OR IGNORE INTO turns (surface, channel, ts, thread_ts, user, optional, state, created_at)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING *""",
                (surface, *question.key, question.root_ts, question.user, optional, state, self._clock.now()),
            )
            await self._db.write("UPDATE messages SET to_brain = 1 WHERE channel = ? AND ts = ?", question.key)
            self._db.on_commit(self.changed.ring)
        return turn_from(rows[0]) if rows else None

    async def add_further(self, first: Turn, agent: str) -> Turn:
        """One more turn on the same request, for the same person."""
        async with self._db.transaction():
            rows = await self._db.write(
                f"""INSERT INTO turns (surface, channel, ts, asked, thread_ts, user, optional, state, created_at, agent)
                    VALUES (?1, ?2, {further_ts("?3")}, ?3, ?4, ?5, 1, 'open', ?6, ?7) RETURNING *""",
                (first.surface, *first.question, first.thread_ts, first.user, self._clock.now(), agent),
            )
            self._db.on_commit(self.changed.ring)
        return turn_from(rows[0])

    async def give_to(self, turn: Turn, agent: str) -> Turn:
        await self._db.write("UPDATE turns SET agent = ?, starts = 0 WHERE id = ?", (agent, turn.id))
        return replace(turn, agent=agent)

    async def agent_of(self, turn_id: int) -> str:
        return next((row[0] for row in await self._db.peek("SELECT agent FROM turns WHERE id = ?", (turn_id,))), "")

    async def take_up(self, surface: str, message: Message) -> Turn | None:
        """Gives a turn of its own to a message that had gone to another."""
        async with self._db.transaction():
            await self._db.write("DELETE FROM turns WHERE channel = ? AND ts = ? AND state = 'skipped'", message.key)
            return await self.create(surface, message)

    async def order(self, surface: str, order: Order, state: TurnState = TurnState.OPEN) -> Turn | None:
        """None if this firing has a turn already."""
        message = order.message
        async with self._db.transaction():
            rows = await self._db.write(
                """INSERT OR IGNORE INTO turns (surface, channel, ts, thread_ts, user, optional, state, created_at)
                   VALUES (?, ?, ?, ?, ?, 1, ?, ?) RETURNING *""",
                (surface, *message.key, message.thread_ts or "", message.user, state, self._clock.now()),
            )
            if not rows:
                return None
            text, lead = (message.text, order.lead) if state is TurnState.OPEN else ("", "")
            await self._db.write(
                "INSERT INTO orders VALUES (?, ?, ?, ?, ?)", (rows[0]["id"], order.job, message.author, text, lead)
            )
            self._db.on_commit(self.changed.ring)
        return turn_from(rows[0])

    async def order_of(self, turn: Turn) -> Order | None:
        """None too once its words have been dropped."""
        rows = await self._db.read("SELECT job, author, text, lead FROM orders WHERE turn = ?", (turn.id,))
        if not rows or not rows[0]["text"]:
            return None
        job, author, text, lead = rows[0]
        return Order(job, Message(*turn.question, turn.user, author, text, turn.thread_ts or None, to_brain=True), lead)

    async def is_ordered(self, turn: Turn) -> bool:
        return bool(await self._db.read("SELECT 1 FROM orders WHERE turn = ?", (turn.id,)))

    async def call_off_orders(self, job: str) -> None:
        """A turn without its words is withdrawn."""
        async with self._db.transaction():
            await self._db.write("UPDATE orders SET text = '', lead = '' WHERE job = ?", (job,))
            await self._db.write(
                "UPDATE turns SET waiting = 0 WHERE waiting AND id IN (SELECT turn FROM orders WHERE job = ?)", (job,)
            )
            self._db.on_commit(self.changed.ring)

    async def at_terminal(self, channel: str, user: str) -> Turn:
        async with self._db.transaction():
            now = self._clock.now()
            await self._db.write("DELETE FROM turns WHERE state = 'at_terminal' AND created_at < ?", (now - DAY,))
            rows = await self._db.write(
                """INSERT INTO turns (surface, channel, ts, thread_ts, user, optional, state, created_at)
                   VALUES (?, ?, hex(randomblob(8)), '', ?, 0, 'at_terminal', ?) RETURNING *""",
                (LOCAL, channel, user, now),
            )
        return turn_from(rows[0])

    async def discard(self, turn: Turn) -> None:
        await self._db.write("DELETE FROM turns WHERE id = ?", (turn.id,))

    async def get(self, turn_id: int) -> Turn:
        return turn_from((await self._db.read("SELECT * FROM turns WHERE id = ?", (turn_id,)))[0])

    async def of_question(self, key: MessageKey) -> Turn | None:
        rows = await self._db.read("SELECT * FROM turns WHERE channel = ? AND ts = ?", key)
        return turn_from(rows[0]) if rows else None

    async def open(self) -> list[Turn]:
        """Those that somebody asked for, and that do not wait for an approval."""
        rows = await self._db.read(
            "SELECT * FROM turns WHERE state = 'open' AND NOT unprompted AND NOT waiting ORDER BY id"
        )
        return [turn_from(row) for row in rows]

    async def unfinished_in(self, channel: str | None = None) -> list[Turn]:
        """Those that somebody asked for, waiting or not, oldest first."""
        rows = await self._db.peek(
            """SELECT * FROM turns INDEXED BY turns_open
               WHERE state = 'open' AND NOT unprompted AND channel = coalesce(?, channel) ORDER BY id""",
            (channel,),
        )
        return [turn_from(row) for row in rows]

    async def set_waiting(self, turn: Turn, waiting: bool) -> None:
        async with self._db.transaction():
            await self._db.write("UPDATE turns SET waiting = ?, starts = 0 WHERE id = ?", (waiting, turn.id))
            self._db.on_commit(self.changed.ring)

    async def is_open(self, turn: Turn) -> bool:
        return bool(await self._db.read("SELECT 1 FROM turns WHERE id = ? AND state = 'open'", (turn.id,)))

    async def state_of(self, turn: Turn) -> TurnState:
        return TurnState(await self._db.read_value("SELECT state FROM turns WHERE id = ?", (turn.id,)))

    async def is_waiting(self, turn: Turn) -> bool:
        return bool(await self._db.read_value("SELECT waiting FROM turns WHERE id = ?", (turn.id,)))

    async def has_draft(self, question: MessageKey) -> bool:
        sql = "SELECT 1 FROM turns WHERE channel = ? AND ts = ? AND state = ?"
        return bool(await self._db.read(sql, (*question, TurnState.DRAFTED)))

    async def is_stale(self, turn: Turn) -> bool:
        return bool(await self._db.peek("SELECT 1 FROM turns WHERE id = ? AND stale", (turn.id,)))

    async def keep_for_members(self, turn: Turn) -> None:
        await self._db.write("UPDATE turns SET for_members = 1 WHERE id = ?", (turn.id,))

    async def is_for_members(self, turn: Turn) -> bool:
        return bool(await self._db.read_value("SELECT for_members FROM turns WHERE id = ?", (turn.id,)))

    async def forget_reads(self, turn: Turn) -> None:
        async with self._db.transaction():
            await self._db.write("UPDATE turns SET reads = '[]', stale = 0, for_members = 0 WHERE id = ?", (turn.id,))
            await self._provenance.start_over(turn.id)

    async def set_stale(self, turn: Turn, stale: bool) -> None:
        await self._db.write("UPDATE turns SET stale = ? WHERE id = ?", (stale, turn.id))

    async def running_in(self, root: MessageKey) -> Turn | None:
        """The latest, asked for or not."""
        rows = await self._db.peek(
            """SELECT * FROM turns INDEXED BY turns_open WHERE state = 'open' AND channel = ? AND thread_ts = ?
               ORDER BY id DESC LIMIT 1""",
            root,
        )
        return turn_from(rows[0]) if rows else None

    async def add_update(self, turn: Turn, key: MessageKey) -> None:
        await self._db.write(
            """INSERT OR IGNORE INTO turn_updates (turn, message)
               SELECT ?, id FROM messages WHERE channel = ? AND ts = ?""",
            (turn.id, *key),
        )

    async def updates(self, turn: Turn) -> list[Message]:
        """What has been said in its thread while it ran, oldest first."""
        rows = await self._db.read(
            "SELECT m.* FROM turn_updates CROSS JOIN messages m ON m.id = message WHERE turn = ? ORDER BY at",
            (turn.id,),
        )
        return [message_from(row) for row in rows]

    async def count_start(self, turn: Turn, by: int = 1) -> int:
        rows = await self._db.write("UPDATE turns SET starts = starts + ? WHERE id = ? RETURNING starts", (by, turn.id))
        return int(rows[0][0]) if rows else 0

    async def finish(
        self, turn: Turn, state: TurnState, reads: Collection[Read] = (), sources: Sequence[MessageKey] = ()
    ) -> bool:
        """False if something else has ended it first."""
        listed = json.dumps([[*read.key, read.fingerprint] for read in reads])
        async with self._db.transaction():
            self._db.on_commit(self.changed.ring)
            if not await self._db.write(
                "UPDATE turns SET state = ?, reads = ?, sources = ? WHERE id = ? AND state = 'open' RETURNING 1",
                (state, listed, json.dumps(sources), turn.id),
            ):
                return False
            if state in (TurnState.ANSWERED, TurnState.DRAFTED):
                await self._provenance.record(turn.id, [turn.question, *(read.key for read in reads)], sources)
        return True

    async def reopen(self, turn: Turn) -> None:
        async with self._db.transaction():
            await self._db.write("UPDATE turns SET state = 'open' WHERE id = ?", (turn.id,))
            await self.forget_reads(turn)
            self._db.on_commit(self.changed.ring)

    async def fall_silent(self, turn: Turn) -> None:
        """For a reply that was written, and then not sent."""
        async with self._db.transaction():
            await self._db.write("UPDATE turns SET state = 'silent' WHERE id = ?", (turn.id,))
            await self._provenance.clear(turn.id)

    async def sources(self, turn: Turn) -> list[MessageKey]:
        listed = await self._db.read_value("SELECT sources FROM turns WHERE id = ?", (turn.id,))
        return [MessageKey(*key) for key in json.loads(listed or "[]")]

    async def question_behind(self, post: MessageKey) -> MessageKey | None:
        rows = await self._db.read(
            """SELECT t.channel, coalesce(asked, t.ts) FROM outbox o JOIN turns t ON t.id = o.turn
               WHERE o.channel = ? AND posted_ts = ?""",
            post,
        )
        return MessageKey(*rows[0]) if rows else None

    async def reads(self, turn: Turn) -> list[Read]:
        listed = json.loads(await self._db.read_value("SELECT reads FROM turns WHERE id = ?", (turn.id,)))
        return [Read(MessageKey(channel, ts), fingerprint) for channel, ts, fingerprint in listed]

    async def sources_of_post(self, post: MessageKey) -> list[MessageKey]:
        listed = await self._db.read_value(
            """SELECT sources FROM outbox o JOIN turns t ON t.id = o.turn
               WHERE o.channel = ? AND o.posted_ts = ? AND o.purpose = 'reply'""",
            post,
        )
        return [MessageKey(*key) for key in json.loads(listed or "[]")]

    async def _make_way(self, key: MessageKey) -> None:
        """The old turn stays for the sake of what it posted, under a ts with one more zero, which is no message's."""
        rows = await self._db.write(
            """UPDATE OR REPLACE turns SET ts = ts || '0', state = iif(state = 'open', 'withdrawn', state)
               WHERE channel = ? AND ts = ? AND (unprompted OR state = 'acknowledged') RETURNING id""",
            key,
        )
        await self._db.write_many(
            "UPDATE outbox SET state = 'dropped', body = '{}' WHERE turn = ? AND state = 'pending'", map(tuple, rows)
        )


def further_ts(asked: str) -> str:
    """SQL for a ts that is no message's, and still casts to the time of the one that was `asked`."""
    return f"{asked} || '/' || hex(randomblob(6))"


def turn_from(row: Row) -> Turn:
    question = MessageKey(row["channel"], row["asked"] or row["ts"])
    return Turn(
        row["id"],
        row["surface"],
        question,
        row["thread_ts"],
        row["user"],
        bool(row["optional"]),
        bool(row["unprompted"]),
        row["agent"],
        row["asked"] is not None,
    )
