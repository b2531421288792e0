"""Brings an unpacked backup up to what is known now, before it takes the database's place. All of this blocks."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pysqlite3

from brain.core.clock import DAY, HOUR
from brain.core.errors import StoreError
from brain.store.archive import Manifest
from brain.store.backups import MARKS
from brain.store.board import MOST_WAKES
from brain.store.database_file import address, connected, is_readable, untouched
from brain.store.erasures import ENTRIES, SOURCES, recording

_OF_KIND = "FROM known WHERE kind = '{}'".format
_SAME_MESSAGE = "old.messages o ON o.channel = m.channel AND o.ts = m.ts"
_LIVE_TURNS = "('open', 'at_terminal')"
_UNSENT = "state IN ('pending', 'in_doubt')"

# From any database that is replaced. These say only what it has on record, so a new and empty one says nothing.
_FROM_REPLACED = (
    """INSERT OR IGNORE INTO known SELECT 'text', channel, ts, 0, :now FROM old.messages
       WHERE edited_at = 9e99 AND text = ''""",
    f"""DELETE FROM main.documents WHERE id IN (
            SELECT d.id FROM main.documents d JOIN main.messages m ON m.id = d.shared_in JOIN {_SAME_MESSAGE}
            WHERE o.edited_at > m.edited_at
            AND NOT EXISTS (SELECT 1 FROM old.documents WHERE shared_in = o.id AND locator = d.locator))""",
    """UPDATE main.messages AS m SET text = o.text, edited_at = o.edited_at FROM old.messages o
       WHERE o.edited_at > 0 AND o.channel = m.channel AND o.ts = m.ts AND o.edited_at > m.edited_at""",
)
# From one that went on from this very backup, so that what it lacks has been removed.
_FROM_SUCCESSOR = (
    """DELETE FROM main.documents AS d WHERE shared_in IS NULL
       AND NOT EXISTS (SELECT 1 FROM old.documents WHERE id = d.id AND version = d.version)""",
    """DELETE FROM main.facts AS f WHERE id NOT IN (SELECT id FROM old.facts) AND NOT EXISTS (
           SELECT 1 FROM main.fact_sources WHERE fact = f.id AND message NOT IN (SELECT id FROM old.messages))""",
    "DELETE FROM main.papers WHERE id NOT IN (SELECT id FROM old.papers)",
    """DELETE FROM main.undistilled WHERE message IN (SELECT id FROM old.messages) AND message NOT IN (
           SELECT message FROM old.undistilled UNION ALL SELECT message FROM old.fact_sources)""",
    "DELETE FROM main.jobs WHERE next_at NOT NULL AND id NOT IN (SELECT id FROM old.jobs)",
    """UPDATE main.jobs AS j SET next_at = o.next_at, text = o.text, paused = o.paused FROM old.jobs o
       WHERE o.id = j.id AND o.request = j.request""",
    """UPDATE main.calendar_events AS e
       SET (sequence, title, place, notes, timing, first_at, last_at, writers, agent, brief, owner, wake_at,
            cancelled) = (o.sequence, o.title, o.place, o.notes, o.timing, o.first_at, o.last_at, o.writers, o.agent,
                          o.brief, o.owner, o.wake_at, o.cancelled)
       FROM old.calendar_events o WHERE o.id = e.id AND o.anchor = e.anchor AND e.brief != ''""",
    # Who may read what is as it was last known: without Slack, nothing would put it right.
    """UPDATE main.rooms AS r SET (kind, shared, members_known, introduced) =
           (o.kind, o.shared, o.members_known, o.introduced) FROM old.rooms o WHERE o.id = r.id""",
    """DELETE FROM main.members WHERE channel IN (SELECT id FROM old.rooms)
       AND (channel, person) NOT IN (SELECT channel, person FROM old.members)""",
    """INSERT OR IGNORE INTO main.members (channel, person)
       SELECT channel, person FROM old.members WHERE channel IN (SELECT id FROM main.rooms)""",
    """UPDATE main.people AS p SET standing = o.standing, deactivated = o.deactivated FROM old.people o
       WHERE o.id = p.id""",
    "INSERT OR IGNORE INTO main.mutes SELECT * FROM old.mutes",
    # Slack may deliver an event again.
    f"""INSERT OR IGNORE INTO main.turns (surface, channel, ts, thread_ts, user, optional, state, created_at)
        SELECT surface, channel, ts, thread_ts, '', 0, 'skipped', created_at FROM old.turns
        WHERE created_at > :now - {DAY} AND state != 'at_terminal' AND ts NOT LIKE '%/%'""",
    # These were acknowledged, and never acted on.
    "INSERT INTO main.inbox (surface, payload, history) SELECT surface, payload, 0 FROM old.inbox WHERE NOT history",
)
_LAST_HEARD = f"""SELECT max(
    coalesce((SELECT max(at) FROM old.messages WHERE document IS NULL AND at < :now + {HOUR}), 0),
    coalesce((SELECT max(created_at) FROM old.turns WHERE created_at < :now + {HOUR}), 0),
    coalesce((SELECT CAST(value AS REAL) FROM old.state WHERE key = 'slack.first_seen'), 0)) + 0.0001"""
_MOVED_ROOMS = """SELECT r.id, o.id FROM main.rooms r JOIN old.rooms o USING (number)
                  WHERE o.id != r.id AND o.id NOT IN (SELECT id FROM main.rooms)"""

_ERASED_SINCE = f"""SELECT subject, value {_OF_KIND("person")} AND value > 0.001 + coalesce(
    (SELECT s.value ->> 3 FROM state s WHERE key = 'erased/person/' || subject || '/'), 0)"""
_RETENTION_SINCE = f"SELECT subject, value {_OF_KIND('retention')} AND noted_at >= :made_at"
_REMOVED_FILES = """SELECT origin, locator, d.channel FROM documents d JOIN messages m ON m.id = shared_in
                    JOIN deletions x ON x.channel = m.channel AND x.ts = m.ts || '/' || locator"""
_ERASING = (
    # Entries that the backup is newer than: a guess that proved wrong, or a change of mind.
    "DELETE FROM known WHERE kind = 'message' AND value AND noted_at < :made_at",
    """DELETE FROM known WHERE kind = 'words' AND EXISTS (SELECT 1 FROM unkept WHERE person = subject
       AND iif(until = 9e99, noted_at < :made_at, value = 9e99 AND noted_at < until))""",
    """DELETE FROM known WHERE kind = 'off' AND EXISTS (
           SELECT 1 FROM off_spans WHERE channel = subject AND abs(since - CAST(detail AS REAL)) < 0.001)""",
    "DELETE FROM known WHERE kind = 'expired' AND value > :now",  # by a clock that had jumped
    f"""INSERT INTO deletions SELECT subject, detail, value {_OF_KIND("message")}
        ON CONFLICT DO UPDATE SET inferred = inferred AND excluded.inferred""",
    f"""UPDATE messages SET text = '', edited_at = 9e99
        WHERE (channel, ts) IN (SELECT subject, detail {_OF_KIND("text")})""",
    # Slack's history would bring back the text of those that the backup has no row for.
    f"""INSERT OR IGNORE INTO deletions SELECT subject, detail, 0 {_OF_KIND("text")}
        AND NOT EXISTS (SELECT 1 FROM messages WHERE channel = subject AND ts = detail)""",
    "INSERT OR IGNORE INTO deletions SELECT channel, ts, 0 FROM messages WHERE transient",
    "DELETE FROM messages WHERE (channel, ts) IN (SELECT channel, ts FROM deletions)",
    f"DELETE FROM documents WHERE shared_in IS NULL AND locator IN (SELECT subject {_OF_KIND('note')})",
    f"""INSERT INTO unkept SELECT subject, value {_OF_KIND("words")}
        ON CONFLICT DO UPDATE SET until = iif(until = 9e99, excluded.until, max(until, excluded.until))""",
    """DELETE FROM reactions WHERE EXISTS (
           SELECT 1 FROM unkept u JOIN messages m ON m.id = reactions.message
           WHERE u.person = reactions.person AND m.at < u.until AND u.until > :made_at)""",
    "UPDATE rooms SET kept_from = max(kept_from, value) FROM known WHERE known.kind = 'expired' AND subject = id",
    f"""INSERT OR REPLACE INTO room_settings SELECT subject, 'mode', '"off"', 'a restore' {_OF_KIND("off")}
        AND value IS NULL""",
    f"INSERT INTO off_spans SELECT subject, CAST(detail AS REAL), value {_OF_KIND('off')}",
)
# Whatever waited then may have been done since.
_VOIDING = {
    "turns": f"UPDATE turns SET state = 'withdrawn', waiting = 0 WHERE state IN {_LIVE_TURNS}",
    "approvals": "UPDATE approvals SET state = 'withdrawn', decided_at = :now WHERE state = 'waiting'",
    "posts": f"UPDATE outbox SET state = 'dropped', body = '{{}}' WHERE {_UNSENT} AND purpose != 'signal'",
    "grants": "DELETE FROM grants WHERE until > :now",
}
_CLEARING = (
    f"UPDATE outbox SET state = 'dropped', body = '{{}}' WHERE {_UNSENT}",
    "UPDATE approvals SET place = '', shown = state",
    "UPDATE calls SET state = 'outcome unknown' WHERE state = 'started'",
    "UPDATE calls SET arguments = '', result = '' WHERE arguments != '' OR result != ''",
    "UPDATE orders SET text = '' WHERE turn IN (SELECT id FROM turns WHERE state = 'withdrawn')",
    "UPDATE jobs SET by_hand = 0",
    "DELETE FROM mail_cursors",  # what the mailboxes hold by now may have been answered
    f"UPDATE cards SET wakes = {MOST_WAKES} WHERE owner = '' AND NOT finished",  # no pick-up until a person's touch
    "DELETE FROM outcomes",  # a client would hear that a call was withdrawn, which may have been made since
    "DELETE FROM jobs WHERE lost NOT NULL",
    *(
        f"DELETE FROM {table}"
        for table in ("inbox", "untriaged", "checkpoints", "call_files", "forget_requests", "claims", "stalls")
    ),
)
# Brain takes up nothing that history shows from before it joined a room. See `surfaces/slack/roster.py`.
_FENCING = (
    "UPDATE rooms SET joined_at = max(joined_at, :heard_until) WHERE joined_at NOT NULL",
    """UPDATE state SET value = json_quote(max(CAST(value AS REAL), :heard_until)) WHERE key = 'slack.first_seen'""",
)


@dataclass
class Findings:
    voided: dict[str, int] = field(default_factory=dict)
    heard_until: float = 0.0  # what was said before this may have been answered
    jobs_known: bool = False  # their next times are the replaced database's
    sources: list[Path] = field(default_factory=list)
    unread: list[Path] = field(default_factory=list)
    people: list[tuple[str, float]] = field(default_factory=list)  # erased since the backup, and when
    retention: dict[str, float | None] = field(default_factory=dict)  # set since; else history would be read back
    files: list[tuple[str, str, str]] = field(default_factory=list)  # removed: surface, id and channel


def moved_rooms(restored: Path, manifest: Manifest, replaced: Path) -> list[tuple[str, str]]:
    """The old and new ids of those whose id has changed since the backup."""
    with connected(address(restored)) as connection:
        if _attach(connection, replaced, "old") and _went_on_from(connection, manifest):
            return _rows(connection, _MOVED_ROOMS) or []
    return []


def reconcile(restored: Path, manifest: Manifest, replaced: Path, ledgers: list[Path], now: float) -> Findings:
    found = Findings(heard_until=now)
    values = {"now": now, "made_at": manifest.made_at}
    try:
        with connected(address(restored)) as connection:
            found.voided = {name: connection.execute(sql, values).rowcount for name, sql in _VOIDING.items()}
            for sql in _CLEARING:
                connection.execute(sql)
            connection.execute(f"CREATE TEMP TABLE known {ENTRIES}")
            for ledger in filter(Path.exists, ledgers):
                (found.sources if _read_ledger(connection, ledger) else found.unread).append(ledger)
            if replaced.exists():
                (found.sources if _learn(connection, replaced, manifest, found, now) else found.unread).append(replaced)
            found.people = connection.execute(_ERASED_SINCE).fetchall()
            for sql in (*_ERASING, *_FENCING):
                connection.execute(sql, values | {"heard_until": found.heard_until})
            found.retention = dict(connection.execute(_RETENTION_SINCE, values).fetchall())
            found.files = connection.execute(_REMOVED_FILES).fetchall()
    except pysqlite3.DatabaseError as error:
        raise StoreError(f"Could not prepare the backup ({error}); check the disk, or use another backup.") from error
    return found


def _read_ledger(connection: Any, ledger: Path) -> bool:
    if not ledger.stat().st_size:
        return True
    if not _attach(connection, ledger, "ledger", address(ledger)):  # a writer's crash may have to be rolled back
        return False
    rows = _rows(
        connection,
        """INSERT INTO known SELECT * FROM ledger.erasures WHERE true ON CONFLICT DO UPDATE
           SET value = excluded.value, noted_at = excluded.noted_at WHERE excluded.noted_at > noted_at""",
    )
    connection.execute("DETACH ledger")
    return rows is not None


def _learn(connection: Any, replaced: Path, manifest: Manifest, found: Findings, now: float) -> bool:
    """As much as its damage allows. Says whether that was all."""
    if not _attach(connection, replaced, "old"):
        return False
    successor = _went_on_from(connection, manifest)
    noted_at = max(now, manifest.made_at) if successor else manifest.made_at - 1
    results = [_rows(connection, recording(source.format(db="old"), "known"), (noted_at,)) for source in SOURCES]
    results += [_rows(connection, sql, {"now": now}) for sql in (*_FROM_REPLACED, *_FROM_SUCCESSOR * successor)]
    if successor and None not in results and (heard := _rows(connection, _LAST_HEARD, {"now": now})):
        found.heard_until, found.jobs_known = max(heard[0][0], manifest.made_at), True
    connection.execute("DETACH old")
    return None not in results


def _went_on_from(connection: Any, manifest: Manifest) -> bool:
    marked = "SELECT 1 FROM old.state s, json_each(s.value) m WHERE s.key = ? AND m.value = ?"
    return bool(manifest.id and _rows(connection, marked, (MARKS, manifest.id)))


def _attach(connection: Any, path: Path, name: str, uri: str = "") -> bool:
    if not path.is_file() or not (uri or is_readable(path)):
        return False
    return _rows(connection, f"ATTACH ? AS {name}", (uri or untouched(path),)) is not None


def _rows(connection: Any, sql: str, values: Any = ()) -> list[Any] | None:
    """None if the other file is too damaged. A table that its older format lacks has no rows."""
    try:
        return list(connection.execute(sql, values))
    except pysqlite3.DatabaseError as error:
        if "full" in str(error):
            raise
        lacking = "no such" in str(error) and _is_older(connection)
        return [] if lacking else None


def _is_older(connection: Any) -> bool:
    try:
        theirs, ours = (connection.execute(f"PRAGMA {db}.user_version").fetchone()[0] for db in ("old", "main"))
    except pysqlite3.DatabaseError:
        return False
    return bool(theirs < ours)
