"""The turns that wait for an outside agent's client or are in its hands, and the outcomes that it has yet to hear."""

from dataclasses import dataclass

from brain.core.clock import DAY, Clock
from brain.store.approvals import Approval
from brain.store.calls import Call, CallState
from brain.store.database import Database, Row
from brain.store.turns import Turn, turn_from

_OUTCOMES_KEPT = 14 * DAY


@dataclass(frozen=True)
class Handout:
    credential: int | None  # None until a client takes it
    quiet_since: float
    again: bool = False  # it has been put out a second time
    given: bool = False  # to a client that waited for work, and so to no other


@dataclass(frozen=True)
class Outcome:
    turn_id: int
    place: str
    tool: str
    fingerprint: str
    approval: str
    state: CallState | None  # None while it waits
    result: str


class Handouts:
    def __init__(self, db: Database, clock: Clock) -> None:
        self._db, self._clock = db, clock

    async def of(self, turn: Turn) -> Handout | None:
        rows = await self._db.peek("SELECT * FROM handouts WHERE turn = ?", (turn.id,))
        return next(
            (Handout(r["credential"], r["quiet_since"], bool(r["again"]), bool(r["given"])) for r in rows), None
        )

    async def put(self, turn: Turn, credential: int | None, *, again: bool = False, given: bool = False) -> None:
        await self._db.jot(
            """INSERT INTO handouts VALUES (?1, ?2, ?3, ?4, ?5)
               ON CONFLICT DO UPDATE SET (credential, quiet_since, again, given) = (?2, ?3, again OR ?4, ?5)""",
            (turn.id, credential, self._clock.now(), again, given),
        )

    async def set_given(self, turn: Turn, given: bool) -> None:
        """It stays its credential's, and lapses no later."""
        await self._db.jot("UPDATE handouts SET given = ? WHERE turn = ?", (given, turn.id))

    async def waiting_for(self, agent: str, credential: int) -> list[Turn]:
        """Oldest first. An order needs no offer, so that a card reaches its agent while the service is down."""
        rows = await self._db.peek(
            """SELECT t.* FROM turns t INDEXED BY turns_open LEFT JOIN handouts h ON h.turn = t.id
               WHERE state = 'open' AND agent = ?1 AND NOT waiting AND NOT unprompted
               AND iif(h.turn IS NULL, EXISTS (SELECT 1 FROM orders WHERE turn = t.id AND text != ''),
                       coalesce(h.credential, ?2) = ?2)
               AND NOT EXISTS (SELECT 1 FROM outcomes WHERE turn = t.id AND state IS NULL) ORDER BY t.id""",
            (agent, credential),
        )
        return [turn_from(row) for row in rows]

    async def renew(self, agent: str, credential: int) -> None:
        """The work in hand, and all that queues behind it."""
        await self._db.jot(
            """UPDATE handouts SET quiet_since = ? WHERE credential = ?
               OR (credential IS NULL AND (SELECT agent FROM turns WHERE id = turn) = ?)""",
            (self._clock.now(), credential, agent),
        )

    async def expect(self, approval: Approval, credential: int) -> None:
        asked, now = approval.proposal, self._clock.now()
        async with self._db.transaction():
            await self._db.write("DELETE FROM outcomes WHERE state NOT NULL AND at < ?", (now - _OUTCOMES_KEPT,))
            await self._db.write(
                "INSERT OR REPLACE INTO outcomes VALUES (?, ?, ?, ?, ?, ?, NULL, '', ?)",
                (approval.turn.id, asked.place, credential, asked.tool, asked.fingerprint, approval.id, now),
            )

    async def settle(self, outcome: Outcome, state: CallState, result: str) -> None:
        await self._db.write(
            "UPDATE outcomes SET state = ?, result = ? WHERE turn = ? AND place = ? AND state IS NULL",
            (state, result, outcome.turn_id, outcome.place),
        )

    async def outcomes_in(self, turn: Turn) -> list[Outcome]:
        return list(map(_outcome, await self._db.peek("SELECT * FROM outcomes WHERE turn = ? ORDER BY at", (turn.id,))))

    async def outcomes_for(self, credential: int) -> list[Outcome]:
        rows = await self._db.peek("SELECT * FROM outcomes WHERE credential = ? ORDER BY at", (credential,))
        return list(map(_outcome, rows))

    async def abandoned(self, credential: int) -> list[Outcome]:
        """Those that still wait, though their turn has ended or gone to another."""
        rows = await self._db.peek(
            """SELECT * FROM outcomes o WHERE credential = ?1 AND state IS NULL
               AND NOT EXISTS (SELECT 1 FROM handouts WHERE turn = o.turn AND credential = ?1)""",
            (credential,),
        )
        return list(map(_outcome, rows))

    async def told(self, outcome: Outcome) -> None:
        await self._db.jot("DELETE FROM outcomes WHERE turn = ? AND place = ?", (outcome.turn_id, outcome.place))

    async def drop_read(self, turn: Turn, call: Call) -> None:
        """Its client has the result, and may well ask the same again."""
        await self._db.write("DELETE FROM calls WHERE turn = ? AND place = ? AND NOT writes", (turn.id, call.place))


def _outcome(row: Row) -> Outcome:
    state = CallState(row["state"]) if row["state"] else None
    return Outcome(row["turn"], row["place"], row["tool"], row["fingerprint"], row["approval"], state, row["result"])
