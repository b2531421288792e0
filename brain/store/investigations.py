"""The turns that nobody asked for, shadow mode's drafts, and what both count against a room's quotas."""

from dataclasses import dataclass
from enum import StrEnum

from brain.core.clock import DAY, Clock
from brain.core.restraint import Spending
from brain.core.scores import Act
from brain.core.tasks import Bell
from brain.core.values import Message
from brain.store.database import Database, Row, is_row_id
from brain.store.turns import Turn, further_ts, turn_from

_JOINED = "SELECT * FROM turns t CROSS JOIN investigations ON turn = t.id"


class Spent(StrEnum):
    POST = "post"
    REACTION = "reaction"
    ANSWER_BEGUN = "answer begun"
    REFUSAL = "refusal"


@dataclass(frozen=True)
class Investigation:
    turn: Turn
    act: Act
    shadow: bool
    due_at: float  # when people have had their chance
    draft: str = ""
    held: bool = False  # by the operator


class Investigations:
    def __init__(self, db: Database, clock: Clock) -> None:
        self._db = db
        self._clock = clock
        self.changed = Bell()

    async def begin(self, surface: str, question: Message, act: Act, *, shadow: bool, due_at: float) -> bool:
        """False if the question has a turn already."""
        async with self._db.transaction():
            rows = await self._db.write(
                """INSERT OR IGNORE INTO turns
                       (surface, channel, ts, thread_ts, user, optional, unprompted, state, created_at)
                   VALUES (?, ?, ?, ?, ?, 1, 1, 'open', ?) RETURNING id""",
                (surface, *question.key, question.root_ts, question.user, self._clock.now()),
            )
            if not rows:
                return False
            await self._db.write(
                "INSERT INTO investigations (turn, act, shadow, due_at) VALUES (?, ?, ?, ?)",
                (rows[0][0], act, shadow, due_at),
            )
            if act is Act.ANSWER:
                await self.spend(question.channel, Spent.ANSWER_BEGUN, shadow=shadow)
            self._db.on_commit(self.changed.ring)
        return True

    async def begin_further(self, surface: str, about: Message, agent: str, *, shadow: bool) -> Investigation:
        """Due at once, whatever turns the message has had."""
        now = self._clock.now()
        async with self._db.transaction():
            rows = await self._db.write(
                f"""INSERT INTO turns
                        (surface, channel, ts, asked, thread_ts, user, optional, unprompted, state, created_at, agent)
                    VALUES (?1, ?2, {further_ts("?3")}, ?3, ?4, ?5, 1, 1, 'open', ?6, ?7) RETURNING *""",
                (surface, *about.key, about.root_ts, about.user, now, agent),
            )
            case = Investigation(turn_from(rows[0]), Act.INVESTIGATE, shadow, now)
            await self._db.write(
                "INSERT INTO investigations (turn, act, shadow, due_at) VALUES (?, ?, ?, ?)",
                (case.turn.id, case.act, shadow, now),
            )
            self._db.on_commit(self.changed.ring)
        return case

    async def open(self) -> list[Investigation]:
        return [_investigation(row) for row in await self._db.read(f"{_JOINED} WHERE state = 'open' ORDER BY t.id")]

    async def of(self, turn_id: int) -> Investigation | None:
        """None too for one whose question has since been put to Brain."""
        rows = await self._db.read(f"{_JOINED} WHERE t.id = ?", (turn_id,)) if is_row_id(turn_id) else []
        return next(map(_investigation, rows), None)

    async def reschedule(self, turn: Turn, due_at: float, *, held: bool) -> None:
        async with self._db.transaction():
            await self._db.write(
                "UPDATE investigations SET due_at = ?, held = ? WHERE turn = ?", (due_at, held, turn.id)
            )
            self._db.on_commit(self.changed.ring)

    async def keep_draft(self, turn: Turn, draft: str) -> None:
        await self._db.write("UPDATE investigations SET draft = ? WHERE turn = ?", (draft, turn.id))

    async def drafts(self, channel: str | None, limit: int) -> list[Investigation]:
        """Newest first."""
        rows = await self._db.read(
            """SELECT * FROM investigations CROSS JOIN turns t ON t.id = turn
               WHERE draft != '' AND (?1 IS NULL OR channel = ?1) ORDER BY turn DESC LIMIT ?2""",
            (channel, limit),
        )
        return [_investigation(row) for row in rows]

    async def spend(self, channel: str, kind: Spent, *, shadow: bool = False, turn: Turn | None = None) -> None:
        now = self._clock.now()
        async with self._db.transaction():
            await self._db.write("DELETE FROM spent WHERE channel = ? AND at < ?", (channel, now - DAY))
            if turn:
                await self.give_back(turn)
            await self._db.write(
                "INSERT INTO spent VALUES (?, ?, ?, ?, ?)", (channel, now, kind, shadow, turn and turn.id)
            )

    async def give_back(self, turn: Turn) -> None:
        await self._db.write("DELETE FROM spent WHERE channel = ? AND turn = ?", (turn.question.channel, turn.id))

    async def spending(self, channel: str, *, shadow: bool, but_for: Turn | None = None) -> Spending:
        """Of the last day, which is the longest that a spacing can be."""
        rows = await self._db.peek(
            """SELECT kind, at FROM spent
               WHERE channel = :channel AND at > :since AND shadow = :shadow AND coalesce(turn, 0) != :turn
               UNION ALL SELECT act, 0 FROM turns t INDEXED BY turns_open CROSS JOIN investigations ON turn = t.id
               WHERE state = 'open' AND channel = :channel AND shadow = :shadow AND turn != :turn""",
            {
                "channel": channel,
                "since": self._clock.now() - DAY,
                "shadow": shadow,
                "turn": but_for.id if but_for else -1,
            },
        )

        def times(kind: str) -> tuple[float, ...]:
            return tuple(at for its_kind, at in rows if its_kind == kind)

        return Spending(
            posts=times(Spent.POST),
            reactions=times(Spent.REACTION),
            refusals=times(Spent.REFUSAL),
            answers_begun=times(Spent.ANSWER_BEGUN),
            answering=len(times(Act.ANSWER)),
            investigating=len(times(Act.INVESTIGATE)),
        )


def _investigation(row: Row) -> Investigation:
    return Investigation(
        turn_from(row), Act(row["act"]), bool(row["shadow"]), row["due_at"], row["draft"], bool(row["held"])
    )
