"""Reminders and recurring jobs, and how their runs went. A job lasts no longer than the message that asked for it."""

import json
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from brain.core.clock import Clock
from brain.core.tasks import Bell
from brain.core.values import MessageKey
from brain.store.database import Database, Row, Values, is_row_id

RUNS_KEPT = 50

_NUMBER_HELD_SECONDS = 60
_OUTCOME = """CASE
    WHEN r.turn IS NULL THEN 'skipped'
    WHEN t.state = 'open' THEN 'running'
    WHEN t.state = 'silent' THEN 'nothing to say'
    WHEN t.state IN ('skipped', 'withdrawn') THEN 'skipped'
    WHEN t.state != 'answered' THEN 'failed'
    ELSE coalesce((SELECT CASE state WHEN 'sent' THEN 'posted' WHEN 'failed' THEN 'failed' WHEN 'dropped' THEN 'skipped'
                   ELSE 'running' END FROM outbox WHERE turn = t.id AND purpose = 'reply' ORDER BY seq DESC), 'posted')
    END"""
_RUNS = "job_runs r LEFT JOIN turns t ON t.id = r.turn"
_JOBS = f"""SELECT j.*, m.channel, m.ts, m.thread_ts, m.user, m.author, rooms.surface,
                   (SELECT {_OUTCOME} FROM {_RUNS} WHERE r.job = j.id ORDER BY r.id DESC) AS outcome
            FROM jobs j CROSS JOIN messages m ON m.id = j.request JOIN rooms ON rooms.id = m.channel"""


class JobKind(StrEnum):
    REMINDER = "reminder"  # its text is posted
    TASK = "job"  # its text is a request, which a turn works on


class Outcome(StrEnum):
    RUNNING = "running"
    POSTED = "posted"
    QUIET = "nothing to say"
    FAILED = "failed"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Job:
    id: int
    kind: JobKind
    text: str
    rule: dict[str, Any]  # a `Schedule`
    next_at: float
    by_hand: bool
    surface: str
    request: MessageKey
    thread_ts: str
    owner: str
    owner_name: str
    last_outcome: Outcome | None
    paused: bool = False

    @property
    def label(self) -> str:
        return f"{self.kind} {self.id}"

    @property
    def when(self) -> str:
        """In words, with its time zone."""
        return f"{self.rule['words']} ({self.rule['zone']})"


@dataclass(frozen=True)
class Run:
    at: float
    outcome: Outcome


@dataclass(frozen=True)
class Lost:
    """A job that ended with its request."""

    id: int
    edited: Job | None  # None if the request has gone altogether


class Jobs:
    def __init__(self, db: Database, clock: Clock) -> None:
        self._db = db
        self._clock = clock
        self.changed = Bell()

    async def count(self, owner: str) -> int:
        return len(await self.pending(owner))

    async def take_number(self, owner: str, limit: int) -> int | None:
        """None at the limit. Numbers just taken count, so that requests made at once cannot pass it together."""
        now = self._clock.now()
        async with self._db.transaction():
            await self._db.write("DELETE FROM job_numbers WHERE at < ?", (now - _NUMBER_HELD_SECONDS,))
            held = await self._db.read_value("SELECT count(*) FROM job_numbers WHERE owner = ?", (owner,))
            if held + await self.count(owner) >= limit:
                return None
            rows = await self._db.write("INSERT INTO job_numbers (owner, at) VALUES (?, ?) RETURNING id", (owner, now))
        return int(rows[0][0])

    async def can_rest_on(self, request: MessageKey) -> bool:
        return bool(
            await self._db.read("SELECT 1 FROM messages WHERE channel = ? AND ts = ? AND NOT transient", request)
        )

    async def add(
        self, number: int, request: MessageKey, kind: JobKind, text: str, rule: dict[str, Any], next_at: float
    ) -> None:
        async with self._db.transaction():
            await self._db.write("DELETE FROM job_numbers WHERE id = ?", (number,))
            await self._db.write(
                """INSERT OR IGNORE INTO jobs (id, request, kind, text, rule, next_at)
                   SELECT ?, id, ?, ?, ?, ? FROM messages WHERE channel = ? AND ts = ? AND text != ''""",
                (number, kind, text, json.dumps(rule), next_at, *request),
            )
            self._db.on_commit(self.changed.ring)

    async def get(self, job_id: int) -> Job | None:
        """None once it has ended."""
        return next(iter(await self._pending("j.id = ?", (job_id,))), None) if is_row_id(job_id) else None

    async def pending(self, owner: str | None = None) -> list[Job]:
        """The soonest first. Whoever shows their text applies the audience rule to each one's request."""
        return await self._pending("?1 IS NULL OR m.user = ?1", (owner,))

    async def due(self) -> list[Job]:
        return await self._pending("by_hand OR (NOT paused AND next_at <= ?)", (self._clock.now(),))

    async def next_time(self) -> float | None:
        at: float | None = await self._db.read_value(
            "SELECT min(next_at) FROM jobs WHERE next_at > ? AND NOT paused", (self._clock.now(),)
        )
        return at

    async def move_on(self, job_id: int, next_at: float | None) -> None:
        """None ends it. The row stays, without its text, so that a deletion of its request still finds its runs."""
        await self._db.write(
            "UPDATE jobs SET next_at = ?1, by_hand = 0, text = iif(?1 IS NULL, '', text) WHERE id = ?2",
            (next_at, job_id),
        )

    async def set_paused(self, job_id: int, paused: bool, next_at: float) -> None:
        async with self._db.transaction():
            await self._db.write(
                "UPDATE jobs SET paused = ?, next_at = ? WHERE id = ? AND next_at NOT NULL", (paused, next_at, job_id)
            )
            self._db.on_commit(self.changed.ring)

    async def ask_for_run(self, job_id: int) -> None:
        async with self._db.transaction():
            await self._db.write("UPDATE jobs SET by_hand = 1 WHERE id = ?", (job_id,))
            self._db.on_commit(self.changed.ring)

    async def begin_run(self, job_id: int) -> int:
        """It counts as skipped until it is given a turn."""
        await self._db.write(
            """DELETE FROM job_runs WHERE id IN (
                   SELECT id FROM job_runs WHERE job = ? ORDER BY id DESC LIMIT -1 OFFSET ?)""",
            (job_id, RUNS_KEPT - 1),
        )
        sql = "INSERT INTO job_runs (job, at) VALUES (?, ?) RETURNING id"
        return int((await self._db.write(sql, (job_id, self._clock.now())))[0][0])

    async def give_turn(self, run: int, turn_id: int) -> None:
        await self._db.write("UPDATE job_runs SET turn = ? WHERE id = ?", (turn_id, run))

    async def runs(self, job_id: int) -> list[Run]:
        """Oldest first."""
        rows = await self._db.read(f"SELECT r.at, {_OUTCOME} FROM {_RUNS} WHERE r.job = ? ORDER BY r.id", (job_id,))
        return [Run(at, Outcome(outcome)) for at, outcome in rows]

    async def lost(self) -> list[Lost]:
        edited = {row["id"]: _job(row) for row in await self._db.read(f"{_JOBS} WHERE lost = 'edited'")}
        return [Lost(id_, edited.get(id_)) for (id_,) in await self._db.read("SELECT id FROM jobs WHERE lost NOT NULL")]

    async def remove(self, job_id: int) -> bool:
        return bool(await self._db.write("DELETE FROM jobs WHERE id = ? RETURNING 1", (job_id,)))

    async def _pending(self, condition: str, values: Values) -> list[Job]:
        rows = await self._db.read(f"{_JOBS} WHERE next_at NOT NULL AND ({condition}) ORDER BY next_at, j.id", values)
        return [_job(row) for row in rows]


def _job(row: Row) -> Job:
    return Job(
        row["id"],
        JobKind(row["kind"]),
        row["text"],
        json.loads(row["rule"]),
        row["next_at"] or 0.0,
        bool(row["by_hand"]),
        row["surface"],
        MessageKey(row["channel"], row["ts"]),
        row["thread_ts"] or row["ts"],
        row["user"],
        row["author"],
        Outcome(row["outcome"]) if row["outcome"] else None,
        bool(row["paused"]),
    )
