"""Whether a reply was written on the latest message. It is asked in the transaction that writes the outbox."""

from collections.abc import Collection
from dataclasses import dataclass

from brain.core.team_config import TeamConfig
from brain.core.text import plural
from brain.store.journal import Kind
from brain.store.store import Store
from brain.store.talk import Saying
from brain.store.turns import Turn


@dataclass(frozen=True)
class Seen:
    seq: int  # the last message of the conversation that the author saw
    taken: Collection[str] = ()  # later ones that reached it all the same, as additions to its request


@dataclass(frozen=True)
class Held:
    token: str
    by_peer: bool
    count: int  # of this turn's holds


class Freshness:
    def __init__(self, config: TeamConfig, store: Store) -> None:
        self._most_holds, self._store = config.holds, store

    async def check(self, turn: Turn, seen: Seen, token: str = "", *, alone: bool) -> int | Held:
        """The sequence number that the reply may go out on. `alone` says that no other agent owes this answer."""
        talk = self._store.talk
        seq = (await talk.redeem(turn, token) if token else None) or seen.seq
        unseen = [s for s in await talk.of(turn.root) if s.seq > seq and s.moves and s.ts not in seen.taken]
        if not unseen:
            return seq
        by_peer, earlier = any(said.kind is Saying.REPLY for said in unseen), await talk.holds_of(turn)
        token = await talk.hold(turn, by_peer=by_peer)
        counted = len(earlier) if alone else earlier.count(False)
        # Spent in the transaction that issues it, the token cannot go stale: this is what bounds holds.
        is_last = counted >= self._most_holds and (alone or not by_peer)
        last_seq = await talk.redeem(turn, token) if is_last else None
        reason = f"{turn.agent}'s reply was held, as {plural(len(unseen), 'message')} came that it had not seen"
        await self._store.journal.record(
            Kind.TEAM,
            reason + (", and sent on that hold's token, after too many holds" if is_last else ""),
            turn.question,
            turn=turn.id,
            held=True,
        )
        await self._store.turns.give_to(turn, turn.agent)  # a hold is no crash, so its starts are counted anew
        return last_seq or Held(token, by_peer, len(earlier) + 1)
