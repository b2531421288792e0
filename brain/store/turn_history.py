"""Turns as the operator lists and searches them."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from brain.core.values import MessageKey
from brain.store.database import Database, Row, is_row_id
from brain.store.turns import Turn, TurnState, turn_from

_LISTED = "t.state NOT IN ('at_terminal', 'acknowledged') AND (t.state != 'skipped' OR t.starts)"
_NAMES = """t.state || ' ' || t.agent || ' ' || coalesce('#' || r.name, '') || ' '
    || coalesce(m.author, o.author, '') || ' ' || coalesce(
    (SELECT group_concat(data ->> 'tool', ' ') FROM trace_steps WHERE turn = t.id AND kind = 'result'), '')"""
_REQUEST = "coalesce(m.text, o.text, '')"
_REPLY = """coalesce((
    SELECT group_concat(p.text, ' ') FROM outbox x JOIN messages p ON (p.channel, p.ts) = (x.channel, x.posted_ts)
    WHERE x.turn = t.id AND x.purpose = 'reply'), '')"""
_ROOMS = "(SELECT value FROM json_each(:rooms))"
_WORDS = f"{_REQUEST} || ' ' || {_REPLY}"
_READABLE_WORDS = f"""iif(t.channel IN {_ROOMS}, {_REQUEST} || ' ' || iif(
    EXISTS (SELECT 1 FROM turn_reads WHERE turn = t.id AND channel NOT IN {_ROOMS}), '', {_REPLY}), '')"""


@dataclass(frozen=True)
class TurnRecord:
    turn: Turn
    state: TurnState
    waiting: bool  # for an approval
    created_at: float


class TurnHistory:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def get(self, turn_id: int) -> TurnRecord | None:
        rows = await self._db.peek("SELECT * FROM turns WHERE id = ?", (turn_id,)) if is_row_id(turn_id) else []
        return _record(rows[0]) if rows else None

    async def of_question(self, key: MessageKey) -> TurnRecord | None:
        rows = await self._db.peek(f"SELECT * FROM turns t WHERE channel = ? AND ts = ? AND {_LISTED}", key)
        return _record(rows[0]) if rows else None

    async def running(self, limit: int) -> list[TurnRecord]:
        """Oldest first."""
        sql = "SELECT * FROM turns INDEXED BY turns_open WHERE state = 'open' ORDER BY id LIMIT ?"
        return [_record(row) for row in await self._db.peek(sql, (limit,))]

    async def count_running(self) -> int:
        return int((await self._db.peek("SELECT count(*) FROM turns WHERE state = 'open'"))[0][0])

    async def search(self, words: Sequence[str], readable: Collection[str] | None, limit: int) -> list[TurnRecord]:
        """Newest first. Outside the `readable` rooms, only a turn's room, asker, state and tools can match."""
        text = _WORDS if readable is None else _READABLE_WORDS
        # LIKE ignores the case of ASCII letters alone, so a word is also tried as it may open a sentence.
        each = [
            f"(searched LIKE :a{n} ESCAPE '\\' OR searched LIKE :b{n} ESCAPE '\\' OR searched LIKE :c{n} ESCAPE '\\')"
            for n in range(len(words))
        ]
        patterns = {
            f"{letter}{n}": _pattern(form)
            for n, word in enumerate(words)
            for letter, form in zip("abc", (word, word.lower(), word.capitalize()), strict=True)
        }
        searched = f"{_NAMES} || ' ' || {text}" if words else "''"
        rows = await self._db.read(
            f"""SELECT t.*, {searched} AS searched FROM turns t LEFT JOIN rooms r ON r.id = t.channel
                LEFT JOIN messages m ON (m.channel, m.ts) = (t.channel, coalesce(t.asked, t.ts))
                LEFT JOIN orders o ON o.turn = t.id
                WHERE {" AND ".join([_LISTED, *each])} ORDER BY t.id DESC LIMIT :limit""",
            {"rooms": json.dumps(list(readable or ())), "limit": limit, **patterns},
        )
        return [_record(row) for row in rows]


def _pattern(word: str) -> str:
    return "%" + word.replace("\\", "\\\\").replace("%", "\\%").replace("_", "\\_") + "%"


def _record(row: Row) -> TurnRecord:
    return TurnRecord(turn_from(row), TurnState(row["state"]), bool(row["waiting"]), row["created_at"])
