"""Each turn's steps, for the operator. Their text goes as soon as anything that it may repeat is edited or gone."""

import json
from collections.abc import Collection
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from brain.core.values import MessageKey
from brain.store.database import Database
from brain.store.provenance import KEYS, READS_OF_POSTS

_WIPED_AT_ONCE = 200


class StepKind(StrEnum):
    EVIDENCE = "evidence"
    PROMPT = "prompt"
    MODEL = "model"
    CALL = "call"
    RESULT = "result"
    UPDATE = "update"


@dataclass(frozen=True)
class Step:
    at: float
    kind: StepKind
    text: str = ""
    data: dict[str, Any] = field(default_factory=dict)


class Traces:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def add(self, turn_id: int, steps: Collection[Step], reads: Collection[MessageKey], *, wipe: bool) -> None:
        """A step that read one of Brain's replies rests on all that the reply does."""
        first = min(step.at for step in steps)
        async with self._db.transaction():
            rows = await self._db.write(
                """INSERT INTO traces SELECT id, ?2, ?3 OR stale FROM turns WHERE id = ?1
                   ON CONFLICT DO UPDATE SET wiped = wiped OR excluded.wiped RETURNING wiped""",
                (turn_id, first, wipe),
            )
            if not rows:
                return
            wiped = rows[0][0]
            await self._db.write_many(
                "INSERT INTO trace_steps (turn, at, kind, text, data) VALUES (?, ?, ?, ?, ?)",
                [(turn_id, s.at, s.kind, "" if wiped else s.text, json.dumps(s.data)) for s in steps],
            )
            if not wiped:
                await self._db.write(
                    f"""INSERT OR IGNORE INTO trace_reads (turn, channel, ts) SELECT :turn, * FROM ({KEYS})
                        UNION SELECT turn, channel, ts FROM turn_reads WHERE turn = :turn
                        UNION SELECT :turn, r.channel, r.ts FROM {READS_OF_POSTS}""",
                    {"turn": turn_id, "keys": json.dumps(list(reads))},
                )

    async def of(self, turn_id: int, only: StepKind | None = None) -> list[Step]:
        sql = "SELECT at, kind, text, data FROM trace_steps WHERE turn = ? AND kind = coalesce(?, kind) ORDER BY id"
        rows = await self._db.read(sql, (turn_id, only))
        return [Step(at, StepKind(kind), text, json.loads(data)) for at, kind, text, data in rows]

    async def is_wiped(self, turn_id: int) -> bool:
        return bool(await self._db.peek("SELECT 1 FROM traces WHERE turn = ? AND wiped", (turn_id,)))

    async def rooms_of(self, turn_id: int) -> set[str]:
        rows = await self._db.peek("SELECT DISTINCT channel FROM trace_reads WHERE turn = ?", (turn_id,))
        return {row[0] for row in rows}

    async def wipe_before(self, at: float) -> int:
        """In small transactions, so that a live event never waits long for the writer."""
        sql = """UPDATE traces SET wiped = 1 WHERE turn IN (
                     SELECT turn FROM traces WHERE NOT wiped AND at < ? LIMIT ?) RETURNING 1"""
        wiped = 0
        while rows := await self._db.write(sql, (at, _WIPED_AT_ONCE)):
            wiped += len(rows)
        return wiped

    async def calls_since(self, at: float) -> list[tuple[str, str, int]]:
        """Each group of tools with each outcome, and how often."""
        rows = await self._db.read(
            """SELECT data ->> 'group', data ->> 'state', count(*) FROM trace_steps
               WHERE kind = 'result' AND at >= ? GROUP BY 1, 2""",
            (at,),
        )
        return list(map(tuple, rows))
