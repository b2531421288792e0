"""How a turn ends. The end and its reply commit together, so that no crash can lose or double either."""

import asyncio
from base64 import b64encode
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from brain.core.errors import LocalOnly, ModelError, OverBudget, PromptTooLong, QueueFull
from brain.core.ports import Action, Payload
from brain.core.values import Reply
from brain.engine.answering import NoAnswer
from brain.engine.work import accounts
from brain.engine.work.desk import checkpoint_of
from brain.engine.work.gate import journal_call
from brain.engine.work.work import Unfinished
from brain.engine.work.workshop import Workshop
from brain.store.calls import CallState
from brain.store.journal import Kind
from brain.store.outbox import Purpose, SendState
from brain.store.turns import Read, Turn, TurnState
from brain.store.updates import Steer, Update

SORRY = "Sorry, I couldn't answer that."


class Endings:
    def __init__(self, shop: Workshop) -> None:
        self._shop, self._store = shop, shop.store

    async def render(self, turn: Turn, reply: Reply) -> list[Payload]:
        if order := await self._store.turns.order_of(turn):
            reply = replace(reply, markdown=f"{order.lead}\n\n{reply.markdown}".strip())
        return await asyncio.to_thread(self._shop.surfaces[turn.surface].render, reply)

    async def end(
        self,
        turn: Turn,
        state: TurnState,
        reason: str,
        reply: Reply | None = None,
        reads: Collection[Read] = (),
        effect: Callable[[], Awaitable[object]] | None = None,
        bodies: Sequence[Payload] = (),
        **data: Any,
    ) -> None:
        store, sources = self._store, [source.message.key for source in reply.sources] if reply else []
        bodies = bodies or (await self.render(turn, reply) if reply else [])
        async with store.transaction():
            if not await store.turns.finish(turn, state, reads, sources):
                return
            if effect:
                await effect()
            await store.outbox.drop_pending(turn.id, Purpose.NOTICE)
            for body in bodies:
                await store.outbox.add(turn, Purpose.REPLY, Action.POST, body)
            await self._put_away(turn, with_files=state in (TurnState.ANSWERED, TurnState.FAILED))
            # An edit notifies nobody, so the notice gives way to a fresh post and does not become it.
            if any(n.state is not SendState.DROPPED for n in await store.outbox.posts_of(turn.id, Purpose.NOTICE)):
                await store.outbox.add(turn, Purpose.NOTICE, Action.DELETE, {})
            if not turn.further and not await store.turns.is_ordered(turn):
                await store.outbox.add(turn, Purpose.SIGNAL, Action.CLEAR_WORKING, {"ts": turn.question.ts})
            if agent := await store.turns.agent_of(turn.id):
                data |= {"agent": agent, "turn": turn.id}
            await store.journal.record(Kind.TURN, reason, turn.question, phase=state, sources=sources, **data)
            await store.keeping.drop_answered()
            if reply:
                store.db.on_commit(
                    partial(store.journal.announce, Kind.TURN, "", turn.question, phase=state, text=reply.markdown)
                )

    async def fail(self, turn: Turn, sorry: str, reason: str, **data: Any) -> None:
        """With what it found, and what it could not do."""
        async with self._store.transaction():
            calls, point = await self._store.calls.of(turn.id), await checkpoint_of(self._shop, turn)
            calls += await self._store.calls.of_teammates(turn) if sorry else []
            reply = Reply(accounts.salvaged(sorry, [call for call in calls if call.result or call.writes]))
            await self.end(turn, TurnState.FAILED, reason, reply, point.reads, **data)

    async def interrupt(self, turn: Turn, update: Update) -> None:
        """A replacement becomes a turn of its own, which gets what was said after it."""
        store, stopped = self._store, update.steer is Steer.STOP
        async with store.transaction():
            account = await self._account(turn)
            also_stopped = [t for t in await store.updates.pressing() if t != turn and t.thread_ts == turn.thread_ts]
            confirmed = stopped and not any([update in await store.updates.of(other) for other in also_stopped])
            reply = Reply(f"Stopped. {account}".strip()) if confirmed or account else None
            reason = "stopped" if stopped else "replaced by a new request"
            await self.end(turn, TurnState.STOPPED, reason, reply, user=update.message.user)
            if not stopped and (successor := await store.turns.take_up(turn.surface, update.message)):
                await store.updates.hand_on(turn, successor, update.message.at)
                await store.outbox.add(successor, Purpose.SIGNAL, Action.SHOW_WORKING, {"ts": update.message.ts})

    async def stop(self, turn: Turn) -> None:
        """At the operator's word. Whoever asked is told, and so is anyone for whom something was done."""
        store = self._store
        async with store.transaction():
            account = await self._account(turn)
            told = account or not await store.turns.is_ordered(turn)
            reply = Reply(f"The operator stopped this. {account}".strip()) if told else None
            await self.end(turn, TurnState.STOPPED, "stopped by the operator", reply)

    async def _account(self, turn: Turn) -> str:
        calls = await self._store.calls.of(turn.id)
        others = [each for each, state in await self._store.wakes.for_request(turn) if state is TurnState.OPEN]
        calls += await self._store.calls.of_teammates(turn) if others == [turn] else []
        return "\n".join(filter(None, [accounts.done(calls), accounts.caveats(calls)]))

    async def _put_away(self, turn: Turn, *, with_files: bool) -> None:
        store = self._store
        if await store.calls.checkpoint(turn.id) is None:
            return
        for file in await store.calls.files(turn.id) if with_files else ():
            body = {"name": file.name, "content": b64encode(file.content).decode()}
            await store.outbox.add(turn, Purpose.REPLY, Action.UPLOAD, body)
        for call in await store.calls.of(turn.id):
            if call.state is CallState.STARTED:
                await store.calls.save(turn.id, unknown := replace(call, state=CallState.UNKNOWN))
                await journal_call(store, turn, unknown)
        await self._shop.approvals.withdraw(turn)
        await store.calls.put_away(turn.id)


def apology(error: Exception) -> str:
    """For the asker, who may be an outsider: no addresses or paths. The operator has those in the journal."""
    if isinstance(error, Unfinished):
        return str(error)
    if isinstance(error, PromptTooLong):
        return f"{SORRY} It is too long for my model to read; please send a shorter part."
    if isinstance(error, QueueFull):
        return f"{SORRY} Too many questions are waiting; please ask again in a while."
    if isinstance(error, OverBudget):
        return f"{SORRY} My budget for today is spent; please ask again tomorrow, or tell whoever runs me."
    if isinstance(error, LocalOnly):
        return f"{SORRY} This is marked local only, and no local model can answer; please tell whoever runs me."
    if isinstance(error, NoAnswer):
        return f"{SORRY} My model gave no usable answer; please try other words."
    if isinstance(error, ModelError):
        return f"{SORRY} My language model is unavailable; please try again later, or tell whoever runs me."
    return f"{SORRY} Something went wrong on my side, and it is in my log; please try again."
