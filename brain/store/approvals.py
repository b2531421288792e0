"""Requests for approval, and grants. Each change of a request is one conditional write, so the first decision wins."""

import json
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from brain.core.clock import Clock
from brain.store.database import Database, Row
from brain.store.turns import Turn, turn_from

_WITH_TURN = """SELECT t.id, t.surface, t.channel, t.ts, t.thread_ts, t.user, t.optional, t.unprompted, t.agent,
                       t.asked,
                       a.id AS approval, a.place, a.fingerprint, a.tool, a.arguments, a.about, a.carries, a.approvers,
                       a.card, a.state, a.created_at, a.expires_at, a.decided_by, a.decided_at, a.why, a.remark
                FROM approvals a JOIN turns t ON t.id = a.turn"""


class ApprovalState(StrEnum):
    WAITING = "waiting"
    APPROVED = "approved"
    DENIED = "denied"
    EXPIRED = "expired"
    WITHDRAWN = "withdrawn"


@dataclass(frozen=True)
class Proposal:
    place: str  # of the call in its turn; empty once the approval is spent
    fingerprint: str
    tool: str
    arguments: str  # JSON; empty once something that the turn read has been deleted
    about: str = ""
    carries: tuple[str, ...] = ()
    approvers: tuple[str, ...] = ()


@dataclass(frozen=True)
class Approval:
    id: str
    turn: Turn  # whose `user` asked
    proposal: Proposal
    state: ApprovalState
    card: str
    created_at: float
    expires_at: float
    decided_by: str  # a person's id, or "operator"
    decided_at: float | None
    why: str = ""  # it needs approval
    remark: str = ""  # by whoever decided


@dataclass(frozen=True)
class Grant:
    channel: str
    tool: str  # a name, or a pattern
    until: float


class ApprovalRecords:
    def __init__(self, db: Database, clock: Clock) -> None:
        self._db = db
        self._clock = clock

    async def add(self, turn: Turn, proposal: Proposal, seconds: float, why: str = "") -> Approval:
        p, now = proposal, self._clock.now()
        while True:
            id_ = f"a{secrets.token_hex(3)}"
            if await self._db.write(
                """INSERT OR IGNORE INTO approvals (id, turn, place, fingerprint, tool, arguments, about, carries,
                       approvers, created_at, expires_at, why)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING 1""",
                (
                    *(id_, turn.id, p.place, p.fingerprint, p.tool, p.arguments, p.about),
                    *(json.dumps(p.carries), json.dumps(p.approvers), now, now + seconds, why),
                ),
            ):
                return Approval(id_, turn, p, ApprovalState.WAITING, "", now, now + seconds, "", None, why)

    async def set_card(self, approval: Approval, outbox_id: str) -> None:
        await self._db.write("UPDATE approvals SET card = ? WHERE id = ?", (outbox_id, approval.id))

    async def get(self, id_: str) -> Approval | None:
        return next(iter(await self._select("a.id = ?", (id_,))), None)

    async def unspent(self, turn: Turn) -> list[Approval]:
        return await self._select("a.turn = ? AND a.place != '' ORDER BY a.rowid", (turn.id,))

    async def waiting(self) -> list[Approval]:
        return await self._select("a.state = 'waiting' ORDER BY a.rowid")

    async def overdue(self) -> list[Approval]:
        return await self._select("a.state = 'waiting' AND a.expires_at <= ?", (self._clock.now(),))

    async def unshown(self) -> list[Approval]:
        """Those whose card is behind."""
        return await self._select("a.shown != a.state")

    async def mark_shown(self, approval: Approval) -> None:
        await self._db.write("UPDATE approvals SET shown = ? WHERE id = ?", (approval.state, approval.id))

    async def recent(self, limit: int) -> list[Approval]:
        return await self._select("1 ORDER BY a.rowid DESC LIMIT ?", (limit,))

    async def settle(self, approval: Approval, state: ApprovalState, by: str = "", remark: str = "") -> Approval | None:
        """None if it was not in the state that `approval` shows any more."""
        changed = await self._db.write(
            """UPDATE approvals SET state = ?1, decided_by = iif(?2 = '', decided_by, ?2), decided_at = ?3,
                   remark = ?6 WHERE id = ?4 AND state = ?5 RETURNING 1""",
            (state, by, self._clock.now(), approval.id, approval.state, remark),
        )
        return await self.get(approval.id) if changed else None

    async def spend(self, approval: Approval) -> None:
        await self._db.write("UPDATE approvals SET place = '' WHERE id = ?", (approval.id,))

    async def grant(self, grant: Grant) -> None:
        async with self._db.transaction():
            await self._db.write("DELETE FROM grants WHERE until <= ?", (self._clock.now(),))
            await self._db.write(
                "INSERT OR REPLACE INTO grants VALUES (?, ?, ?)", (grant.channel, grant.tool, grant.until)
            )

    async def revoke(self, channel: str, tool: str) -> bool:
        sql = "DELETE FROM grants WHERE channel = ? AND tool = ? AND until > ? RETURNING 1"
        return bool(await self._db.write(sql, (channel, tool, self._clock.now())))

    async def grants(self) -> list[Grant]:
        sql = "SELECT channel, tool, until FROM grants WHERE until > ? ORDER BY until"
        return [Grant(*row) for row in await self._db.peek(sql, (self._clock.now(),))]

    async def _select(self, where: str, values: Sequence[object] = ()) -> list[Approval]:
        return [_approval(row) for row in await self._db.read(f"{_WITH_TURN} WHERE {where}", values)]


def _approval(row: Row) -> Approval:
    carries, approvers = (tuple(json.loads(row[column])) for column in ("carries", "approvers"))
    proposal = Proposal(
        row["place"], row["fingerprint"], row["tool"], row["arguments"], row["about"], carries, approvers
    )
    return Approval(
        row["approval"],
        turn_from(row),
        proposal,
        ApprovalState(row["state"]),
        row["card"],
        row["created_at"],
        row["expires_at"],
        row["decided_by"],
        row["decided_at"],
        row["why"],
        row["remark"],
    )
