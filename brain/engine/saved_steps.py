"""A waiting turn's steps may have been saved by another version of Brain, in a shape that this one cannot read."""

from pydantic import ValidationError

from brain.engine.work.checkpoint import Checkpoint
from brain.store.approvals import ApprovalState
from brain.store.journal import Kind
from brain.store.store import Store
from brain.store.turns import Turn


async def restart_unreadable(store: Store) -> None:
    for turn in await store.turns.unfinished_in():
        try:
            Checkpoint.model_validate_json(await store.calls.checkpoint(turn.id) or "{}")
        except ValidationError:
            await _start_over(store, turn)


async def _start_over(store: Store, turn: Turn) -> None:
    """From its question. The record of its writes stays, so that it repeats none, and its cards say withdrawn."""
    async with store.transaction():
        for approval in await store.approvals.unspent(turn):
            if approval.state in (ApprovalState.WAITING, ApprovalState.APPROVED):
                await store.approvals.settle(approval, ApprovalState.WITHDRAWN)
            await store.approvals.spend(approval)
        await store.calls.put_away(turn.id)
        await store.turns.forget_reads(turn)
        await store.calls.save_checkpoint(turn.id, Checkpoint().model_dump_json())
        await store.turns.set_waiting(turn, False)
        await store.journal.record(Kind.SYSTEM, "A turn starts over, as its saved steps are unreadable.", turn.question)
