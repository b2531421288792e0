"""The order of each conversation, by which a reply is fresh or not; and the holds. It keeps keys, never text."""

import secrets
from dataclasses import dataclass
from enum import StrEnum

from brain.core.clock import Clock
from brain.core.values import MessageKey
from brain.store.database import Database, Row
from brain.store.turns import Turn, turn_from

TOKEN_SECONDS = 120

_UNPOSTED = "SELECT 1 FROM outbox WHERE turn = t.turn AND purpose = 'reply' AND state IN ('pending', 'in_doubt')"
_HEAD = "SELECT max(seq) FROM talk WHERE channel = :channel AND thread_ts = :root AND kind IN ('word', 'app', 'reply')"


class Saying(StrEnum):
    WORD = "word"  # a person's message
    NOD = "nod"  # one that only thanks or agrees
    GLANCE = "glance"  # a person's reaction
    APP = "app"
    REPLY = "reply"  # an agent's
    LETTER = "letter"  # from one agent to another


@dataclass(frozen=True)
class Said:
    seq: int
    at: float
    kind: Saying
    ts: str | None  # of a person's or an app's message
    agent: str
    turn_id: int | None
    on_its_way: bool = False  # it is in the outbox, and so nobody can have read it

    @property
    def moves(self) -> bool:
        """Whether a reply that was written without it is stale."""
        return self.kind in (Saying.WORD, Saying.APP, Saying.REPLY)


@dataclass(frozen=True)
class Hold:
    turn: Turn
    agent: str
    at: float
    seq: int
    by_peer: bool
    spent: bool  # its token was used


class Talk:
    def __init__(self, db: Database, clock: Clock) -> None:
        self._db, self._clock = db, clock

    async def heard(self, root: MessageKey, kind: Saying, ts: str, at: float) -> None:
        await self._db.write("INSERT INTO talk VALUES (NULL, ?, ?, ?, ?, ?, '', NULL)", (*root, at, kind, ts))

    async def spoke(self, turn: Turn, kind: Saying) -> None:
        await self._db.write(
            "INSERT INTO talk VALUES (NULL, ?, ?, ?, ?, NULL, ?, ?)",
            (*turn.root, self._clock.now(), kind, turn.agent, turn.id),
        )

    async def of(self, root: MessageKey, limit: int = 200) -> list[Said]:
        """The latest, oldest first."""
        rows = await self._db.peek(
            f"""SELECT *, kind = 'reply' AND EXISTS ({_UNPOSTED}) AS unposted FROM talk t
                WHERE channel = ? AND thread_ts = ? AND kind != 'glance' ORDER BY seq DESC LIMIT ?""",
            (*root, limit),
        )
        return [_said(row) for row in reversed(rows)]

    async def unasked(self, root: MessageKey) -> tuple[list[Said], float]:
        """What agents have said since a person last did, however long ago; and when a person last showed."""
        where = "FROM talk WHERE channel = ?1 AND thread_ts = ?2"
        rows = await self._db.read(
            f"""SELECT *, 0 AS unposted {where} AND kind IN ('reply', 'letter')
                AND seq > coalesce((SELECT max(seq) {where} AND kind IN ('word', 'nod')), 0) ORDER BY seq""",
            root,
        )
        shown_at = await self._db.read_value(f"SELECT max(at) {where} AND kind IN ('word', 'nod', 'glance')", root)
        return [_said(row) for row in rows], shown_at or 0.0

    async def replies_after(self, root: MessageKey, seq: int) -> list[tuple[str, str]]:
        """Each one's agent and text, posted or not. Only for comparing: no model may be shown them from here."""
        rows = await self._db.read(
            """SELECT t.agent, group_concat(coalesce(m.text, o.body ->> 'text'), ' ') FROM talk t
               JOIN outbox o ON o.turn = t.turn AND purpose = 'reply' AND action = 'post'
               LEFT JOIN messages m ON (m.channel, m.ts) = (o.channel, o.posted_ts)
               WHERE t.channel = ? AND t.thread_ts = ? AND t.seq > ? AND kind = 'reply' GROUP BY t.seq""",
            (*root, seq),
        )
        return [(agent, text) for agent, text in rows if text]

    async def hold(self, turn: Turn, *, by_peer: bool) -> str:
        """Returns a token, which is the only way to send on anything older than the latest message."""
        token = secrets.token_hex(16)
        await self._db.write(
            f"INSERT INTO holds VALUES (:token, :turn, :agent, :now, coalesce(({_HEAD}), 0), :by_peer, 0)",
            self._about(turn, token) | {"agent": turn.agent, "by_peer": by_peer},
        )
        return token

    async def redeem(self, turn: Turn, token: str) -> int | None:
        """The sequence number that it stands for, if it is unused, is young, and the room has not moved."""
        rows = await self._db.write(
            f"""UPDATE holds SET spent = 1 WHERE token = :token AND turn = :turn AND NOT spent
                AND :now BETWEEN at AND at + {TOKEN_SECONDS} AND seq = ({_HEAD}) RETURNING seq""",
            self._about(turn, token),
        )
        return rows[0][0] if rows else None

    async def holds_of(self, turn: Turn) -> list[bool]:
        """For each hold, whether a peer's reply was among its causes."""
        return [bool(row[0]) for row in await self._db.read("SELECT by_peer FROM holds WHERE turn = ?", (turn.id,))]

    async def holds(self, since: float, limit: int) -> list[Hold]:
        """Newest first."""
        rows = await self._db.read(
            """SELECT t.*, h.agent AS held, at, seq, by_peer, spent FROM holds h CROSS JOIN turns t ON t.id = turn
               WHERE at >= ? ORDER BY h.rowid DESC LIMIT ?""",
            (since, limit),
        )
        return [Hold(turn_from(r), r["held"], r["at"], r["seq"], bool(r["by_peer"]), bool(r["spent"])) for r in rows]

    async def drop_before(self, at: float) -> None:
        for table in ("talk", "holds"):
            await self._db.write(f"DELETE FROM {table} WHERE at < ?", (at,))

    def _about(self, turn: Turn, token: str) -> dict[str, object]:
        channel, root = turn.root
        return {"token": token, "turn": turn.id, "now": self._clock.now(), "channel": channel, "root": root}


def _said(row: Row) -> Said:
    return Said(row["seq"], row["at"], Saying(row["kind"]), row["ts"], row["agent"], row["turn"], bool(row["unposted"]))
