"""A ledger of what has been erased, in a small file that outlives the database. It holds keys, never text."""

import json
from enum import StrEnum
from pathlib import Path

import pysqlite3

from brain.core.clock import Clock
from brain.store.database import Database
from brain.store.database_file import address, connected
from brain.store.documents import Document
from brain.store.staging import in_background

LEDGER = "erasures.db"


class Erased(StrEnum):
    MESSAGE = "message"  # by channel and ts, or a file shared in it; its value says that this was only inferred
    TEXT = "text"  # of a message that keeps its place
    WORDS = "words"  # of a person, until its value
    PERSON = "person"  # at its value
    NOTE = "note"
    EXPIRED = "expired"  # a channel, until its value
    RETENTION = "retention"  # of a channel, as set at run time
    OFF = "off"  # a channel, from a time until its value


ENTRIES = """(kind TEXT NOT NULL, subject TEXT NOT NULL, detail TEXT NOT NULL, value, noted_at REAL NOT NULL,
              PRIMARY KEY (kind, subject, detail)) WITHOUT ROWID"""
_NOTED = """SELECT value ->> 0 AS kind, value ->> 1 AS subject, value ->> 2 AS detail, value ->> 3 AS amount
            FROM {db}.state WHERE key > 'erased/' AND key < 'erased0'"""
# Each gives a kind, a subject, a detail and a value, from the database that is attached as {db}.
SOURCES = (
    "SELECT 'message', channel, ts, inferred FROM {db}.deletions",
    "SELECT 'words', person, '', until FROM {db}.unkept",
    "SELECT 'expired', id, '', kept_from FROM {db}.rooms WHERE kept_from > 0",
    "SELECT 'off', channel, format('%!.17g', since), until FROM {db}.off_spans",
    f"""SELECT * FROM ({_NOTED}) WHERE kind != 'text' OR EXISTS (
            SELECT 1 FROM {{db}}.messages WHERE channel = subject AND ts = detail AND edited_at = 9e99)""",
    """SELECT 'text', m.channel, m.ts, 0 FROM {db}.turns t CROSS JOIN {db}.outbox o ON o.turn = t.id
       CROSS JOIN {db}.messages m ON m.channel = o.channel AND m.ts = o.posted_ts
       WHERE t.stale AND m.edited_at = 9e99""",
)
_ALL_SINCE_FORMAT = 4
# "For ever" would swamp a plain sum, and so is counted apart.
_SUMMARY = """WITH found (kind, subject, detail, value) AS ({})
              SELECT count(*), total(value > 1e99), total(iif(value > 1e99, 0, value)) FROM found"""


def recording(source: str, table: str) -> str:
    """Takes the time. Unless the clock has gone back, a horizon only moves forward: what has expired is gone."""
    return f"""WITH found (kind, subject, detail, value) AS ({source})
               INSERT INTO {table} SELECT *, ? FROM found WHERE true
               ON CONFLICT DO UPDATE SET value = excluded.value, noted_at = excluded.noted_at
               WHERE iif(kind = 'expired' AND excluded.noted_at >= noted_at,
                         excluded.value > value, excluded.value IS NOT value)"""


async def note_erasure(db: Database, kind: Erased, subject: str, detail: str = "", value: float | None = 0) -> None:
    """For those that leave no other record."""
    entry = json.dumps([kind, subject, detail, value])
    await db.write("INSERT OR REPLACE INTO state VALUES (?, ?)", (f"erased/{kind}/{subject}/{detail}", entry))


class Erasures:
    def __init__(self, db: Database, clock: Clock) -> None:
        self._db, self._clock = db, clock
        self._written: dict[Path, list[tuple[int, float, float]]] = {}
        self._faults: dict[Path, str] = {}

    @property
    def faults(self) -> list[str]:
        return list(self._faults.values())

    async def note_removal(self, note: Document) -> None:
        await note_erasure(self._db, Erased.NOTE, note.locator)

    async def note_person(self, person: str, at: float) -> None:
        await note_erasure(self._db, Erased.PERSON, person, value=at)

    async def write_down(self, folder: Path | None = None) -> None:
        """Beside the database, or else in that folder. It only adds, as the database may be a new and empty one."""
        ledger, now = (folder or self._db.path.parent) / LEDGER, self._clock.now()
        try:
            await in_background(lambda _: self._write(ledger, now))
            self._faults.pop(ledger, None)
        except (pysqlite3.DatabaseError, OSError) as error:
            self._faults[ledger] = f"Could not write to {ledger} ({error}); check the disk, or delete a damaged file."

    def _write(self, ledger: Path, now: float) -> None:
        with connected(address(self._db.path)) as connection:
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            sources = [source.format(db="main") for source in SOURCES[: None if version >= _ALL_SINCE_FORMAT else 1]]
            sums = [connection.execute(_SUMMARY.format(source)).fetchone() for source in sources]
            if not any(count for count, *_ in sums) or (sums == self._written.get(ledger) and ledger.exists()):
                return
            ledger.touch(0o600)
            connection.execute("ATTACH ? AS ledger", (address(ledger),))
            connection.execute("BEGIN")
            connection.execute(f"CREATE TABLE IF NOT EXISTS ledger.erasures {ENTRIES}")
            for source in sources:
                connection.execute(recording(source, "ledger.erasures"), (now,))
            connection.execute(
                """DELETE FROM ledger.erasures WHERE kind = 'message' AND value
                   AND EXISTS (SELECT 1 FROM main.messages WHERE channel = subject AND ts = detail)"""
            )
            connection.execute("COMMIT")
            self._written[ledger] = sums
