"""The record of a turn's tool calls. One that writes is recorded before and after it runs, and so never runs twice."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from brain.core.values import Attachment, MessageKey
from brain.store.database import Database, Row
from brain.store.turns import Turn

EARLIER = "earlier"  # the place of a write that was made before the turn started over


class CallState(StrEnum):
    STARTED = "started"
    DONE = "done"
    FAILED = "failed"
    UNKNOWN = "outcome unknown"
    REFUSED = "refused"  # by code, and so never run
    REPEATED = "repeated"
    DENIED = "denied"
    EXPIRED = "expired"


MAY_HAVE_RUN = (CallState.STARTED, CallState.DONE, CallState.FAILED, CallState.UNKNOWN)


@dataclass(frozen=True)
class Call:
    place: str
    tool: str
    arguments: str
    fingerprint: str
    state: CallState
    writes: bool = False
    result: str = ""
    reads: tuple[MessageKey, ...] = ()
    secret_of: str = ""
    from_app: bool = False
    contained: bool = False  # it writes only in the turn's own scratch
    data: Mapping[str, Any] = field(default_factory=dict, compare=False)  # its result's, and not kept

    @property
    def changes_things(self) -> bool:
        return self.writes and not self.contained

    @property
    def is_earlier(self) -> bool:
        return self.place.startswith(EARLIER)

    @property
    def step(self) -> str:
        return self.place.partition(".")[0]

    @property
    def is_nested(self) -> bool:
        return "/" in self.place


class Calls:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def of(self, turn_id: int) -> list[Call]:
        rows = await self._db.peek("SELECT * FROM calls WHERE turn = ? ORDER BY rowid", (turn_id,))
        return [_call(row) for row in rows]

    async def of_teammates(self, turn: Turn) -> list[Call]:
        """The writes that the same request's other turns have made or were denied, as this turn's earlier ones."""
        rows = await self._db.peek(
            """SELECT c.rowid AS number, c.* FROM calls c WHERE turn != ?3 AND writes AND NOT contained
               AND state NOT IN ('refused', 'repeated', 'expired') AND turn IN (
                   SELECT id FROM turns WHERE channel = ?1 AND ts = ?2
                   UNION ALL SELECT id FROM turns WHERE channel = ?1 AND asked = ?2)""",
            (*turn.question, turn.id),
        )
        return [replace(_call(r), place=f"{EARLIER} {r['number']}", arguments="", result="", reads=()) for r in rows]

    async def save(self, turn_id: int, call: Call) -> None:
        await self._db.write(
            """INSERT INTO calls (turn, place, tool, arguments, fingerprint, state, writes, result, reads, secret_of,
                   from_app, contained) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
               SET state = excluded.state, result = excluded.result, reads = excluded.reads""",
            (
                *(turn_id, call.place, call.tool, call.arguments, call.fingerprint, call.state, call.writes),
                *(call.result, json.dumps(call.reads), call.secret_of, call.from_app, call.contained),
            ),
        )

    async def attach(self, turn_id: int, files: Iterable[Attachment]) -> None:
        await self._db.write_many(
            "INSERT OR REPLACE INTO call_files VALUES (?, ?, ?)", [(turn_id, f.name, f.content) for f in files]
        )

    async def files(self, turn_id: int) -> list[Attachment]:
        rows = await self._db.read("SELECT name, content FROM call_files WHERE turn = ? ORDER BY rowid", (turn_id,))
        return [Attachment(*row) for row in rows]

    async def file_names(self, turn_id: int) -> set[str]:
        return {row[0] for row in await self._db.read("SELECT name FROM call_files WHERE turn = ?", (turn_id,))}

    async def checkpoint(self, turn_id: int) -> str | None:
        state: str | None = await self._db.read_value("SELECT state FROM checkpoints WHERE turn = ?", (turn_id,))
        return state

    async def save_checkpoint(self, turn_id: int, state: str) -> None:
        """Progress is proof that the turn is not one that keeps crashing."""
        async with self._db.transaction():
            await self._db.write("INSERT OR REPLACE INTO checkpoints VALUES (?, ?)", (turn_id, state))
            await self._db.write("UPDATE turns SET starts = 1 WHERE id = ?", (turn_id,))

    async def put_away(self, turn_id: int) -> None:
        """All goes but which writes were made or denied, so that a turn that starts over repeats none."""
        async with self._db.transaction():
            for table in ("checkpoints", "call_files"):
                await self._db.write(f"DELETE FROM {table} WHERE turn = ?", (turn_id,))
            await self._db.write(
                """DELETE FROM calls
                   WHERE turn = ? AND (NOT writes OR contained OR state IN ('refused', 'repeated', 'expired'))""",
                (turn_id,),
            )
            await self._db.write(
                f"""UPDATE calls SET place = '{EARLIER} ' || rowid, result = '', reads = '[]', arguments = ''
                    WHERE turn = ?""",
                (turn_id,),
            )


def _call(row: Row) -> Call:
    reads = tuple(MessageKey(*key) for key in json.loads(row["reads"]))
    named = (row[column] for column in ("place", "tool", "arguments", "fingerprint"))
    place, tool, arguments, fingerprint = named
    state, writes = CallState(row["state"]), bool(row["writes"])
    origin = row["secret_of"], bool(row["from_app"]), bool(row["contained"])
    return Call(place, tool, arguments, fingerprint, state, writes, row["result"], reads, *origin)
