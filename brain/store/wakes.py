"""Why each of the team's turns was begun, and who has had it."""

import json
from dataclasses import dataclass

from brain.core.metering import Cause
from brain.store.database import Database, Row
from brain.store.turns import Turn, TurnState, turn_from


@dataclass(frozen=True)
class Wake:
    cause: Cause
    due_at: float = 0.0  # when the burst is over
    company: tuple[str, ...] = ()  # the agents that were asked together
    tried: tuple[str, ...] = ()
    reports_to: tuple[str, ...] = ()  # those that wait for its answer by mail, the nearest last
    called_by: int | None = None  # the turn whose post called this agent
    letter: int | None = None
    seen: int | None = None


class Wakes:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def save(self, turn: Turn, wake: Wake) -> None:
        listed = map(json.dumps, (wake.company, wake.tried, wake.reports_to))
        await self._db.write(
            "INSERT OR REPLACE INTO wakes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (turn.id, wake.cause, wake.due_at, *listed, wake.called_by, wake.letter, wake.seen),
        )

    async def of(self, turn: Turn) -> Wake | None:
        return next(map(_wake, await self._db.peek("SELECT * FROM wakes WHERE turn = ?", (turn.id,))), None)

    async def gathering(self, now: float) -> dict[Turn, float]:
        """The turns whose burst is not over, each with when it will be."""
        rows = await self._db.peek(
            """SELECT * FROM turns t INDEXED BY turns_open CROSS JOIN wakes ON turn = t.id
               WHERE state = 'open' AND agent = '' AND due_at > ? ORDER BY t.id""",
            (now,),
        )
        return {turn_from(row): row["due_at"] for row in rows}

    async def for_request(self, turn: Turn) -> list[tuple[Turn, TurnState]]:
        """All the turns that were asked for by the same message, this one too."""
        rows = await self._db.peek(
            """SELECT * FROM turns WHERE channel = ?1 AND ts = ?2 AND NOT unprompted
               UNION ALL SELECT * FROM turns WHERE channel = ?1 AND asked = ?2 AND NOT unprompted""",
            turn.question,
        )
        return [(turn_from(row), TurnState(row["state"])) for row in rows]


def _wake(row: Row) -> Wake:
    company, tried, reports_to = (tuple(json.loads(row[column])) for column in ("company", "tried", "reports_to"))
    return Wake(
        Cause(row["cause"]), row["due_at"], company, tried, reports_to, row["called_by"], row["letter"], row["seen"]
    )
