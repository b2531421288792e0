"""Deletes the old rows of the tables that would only grow, a few hundred to a transaction."""

from brain.store.database import Database
from brain.store.state import State

BATCH = 500
JOURNAL_TRIMMED = "trimmed.journal"

_SIGNALS = "purpose = 'signal' AND state NOT IN ('pending', 'in_doubt')"
_WIPED = """(SELECT wiped FROM traces WHERE turn = trace_steps.turn)
            AND NOT EXISTS (SELECT 1 FROM investigations WHERE turn = trace_steps.turn AND draft != '')"""


class Trimming:
    """Each call does one batch, and says whether there may be more."""

    def __init__(self, db: Database, state: State) -> None:
        self._db, self._state = db, state

    async def journal(self, before: float, rows: int) -> bool:
        """It passes over audit entries."""
        newest = await self._db.read_value("SELECT max(id) FROM journal") or 0
        return await self._sweep("journal", "id", "at", "kind != 'audit'", before, newest - rows)

    async def audit(self, before: float, rows: int) -> bool:
        """Of the entries that `journal` has passed over."""
        values = {"passed": await self._state.get(JOURNAL_TRIMMED) or 0, "before": before, "rows": rows}
        doomed = await self._db.read(
            f"""SELECT id FROM (SELECT id, at FROM journal WHERE id <= :passed ORDER BY id LIMIT {BATCH})
                WHERE at < :before
                OR id <= (SELECT id FROM journal WHERE id <= :passed ORDER BY id DESC LIMIT 1 OFFSET :rows)""",
            values,
        )
        if doomed:
            await self._db.write_many("DELETE FROM journal WHERE id = ?", list(map(tuple, doomed)))
        return bool(doomed)

    async def signals(self, before: float) -> bool:
        """Reactions, status lines and edits that are over. A post's row stays: deletions reach the post through it."""
        return await self._sweep("outbox", "seq", "created_at", _SIGNALS, before)

    async def steps(self, before: float) -> bool:
        """Those of turns whose text has been wiped."""
        return await self._sweep("trace_steps", "id", "at", _WIPED, before)

    async def _sweep(self, table: str, id_: str, at: str, doomed: str, before: float, up_to: int = 0) -> bool:
        """Rows come in the order of their time, so a bookmark stands in for an index on it."""
        key = f"trimmed.{table}"
        passed = await self._state.get(key) or 0
        last = await self._db.read_value(
            f"""SELECT max(id) FROM (
                    SELECT {id_} AS id, {at} AS at FROM {table} WHERE {id_} > ?1 ORDER BY 1 LIMIT {BATCH})
                WHERE (at < ?2 OR id <= ?3) AND id < (SELECT max({id_}) FROM {table})""",  # or its id could be reused
            (passed, before, up_to),
        )
        if last is None:
            return False
        async with self._db.transaction():
            await self._db.write(f"DELETE FROM {table} WHERE {id_} > ? AND {id_} <= ? AND {doomed}", (passed, last))
            await self._state.set(key, last)
        return True
