"""What only a replay needs: an export's records in order of time, and what it takes over from a home."""

import json
from collections.abc import AsyncIterator, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from brain.store.database import Database
from brain.store.untraced import read_untraced

_BATCH = 500
_INHERITED = {
    "state": "key = 'slack.identity'",
    "unkept": "1",
    "deletions": "NOT inferred",
    "room_settings": "1",
    "off_spans": "until NOT NULL",
    "votes": "counts",
    "agents": "1",
}


@dataclass(frozen=True)
class Record:
    channel: str
    ts: str
    amends: bool  # an edit or a deletion, and not a message
    raw: Any


class Spool:
    """On disk, since an export need not fit in memory, and its files need not be in order."""

    def __init__(self, db: Database) -> None:
        self._db = db

    async def open(self) -> None:
        await self._db.write("CREATE TABLE spool (at REAL, amends INTEGER, channel TEXT, ts TEXT, raw TEXT)")
        await self._db.write("CREATE UNIQUE INDEX spool_in_order ON spool (at, amends, channel, ts)")

    async def add(self, records: Iterable[Record]) -> int:
        rows = [(float(r.ts), r.amends, r.channel, r.ts, json.dumps(r.raw)) for r in records]
        return await self._db.write_many("INSERT OR IGNORE INTO spool VALUES (?, ?, ?, ?, ?)", rows)

    async def in_order(self) -> AsyncIterator[Record]:
        last: tuple[Any, ...] = (-1, 0, "", "")
        query = f"SELECT * FROM spool WHERE (at, amends, channel, ts) > (?, ?, ?, ?) ORDER BY 1, 2, 3, 4 LIMIT {_BATCH}"
        while rows := await self._db.read(query, last):
            for _, amends, channel, ts, raw in rows:
                yield Record(channel, ts, bool(amends), json.loads(raw))
            last = tuple(rows[-1])[:4]


async def inherit(db: Database, home_database: Path) -> None:
    """Who Brain is, what was set at run time, and what may not be kept."""
    for table, rows in read_untraced(home_database, _INHERITED).items():
        await db.write_many(f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)
