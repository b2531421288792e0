"""Draws facts from conversations that have settled: in the background, within a daily budget, and last in line."""

import asyncio
from dataclasses import dataclass
from datetime import datetime

from brain.core.audience import only
from brain.core.clock import DAY, HOUR, Clock
from brain.core.config import Config
from brain.core.errors import LocalOnly, ModelError, PromptTooLong
from brain.core.metering import Account, Cause, charged_to
from brain.core.text import plural, shorten
from brain.core.values import Message, MessageKey
from brain.engine.admission import Admission
from brain.engine.extraction import request_for, sources_for, stands_alone
from brain.memory.cues import is_passing
from brain.memory.facts import FactIndex
from brain.memory.promise import kind_of, promise_of
from brain.memory.terms import stems
from brain.models import errand
from brain.models.catalogue import Models
from brain.models.pacer import Pacer, Priority
from brain.store.journal import Kind
from brain.store.store import Store

MAX_TOLD_CHARS = 1000

_SPENT = "distil.spent"
_WEIGHED_AT_ONCE = 100
_BEFORE, _AFTER = 3, 3
_NEAR_SECONDS = 900
_POLL_SECONDS = 5
_HOLD_BACK_SECONDS = 120  # after a start or an interruption, when people are likeliest to want the model


@dataclass
class Tally:
    calls: int = 0
    facts: int = 0


class Distiller:
    def __init__(self, config: Config, store: Store, models: Models, pacer: Pacer, clock: Clock) -> None:
        self._config = config.memory
        self._store = store
        self._queue = store.undistilled
        self._model = models.main
        self._index = FactIndex(store, models.encoder)
        self._admission = Admission(store, config.name)
        self._pacer = pacer
        self._clock = clock
        self._one_at_a_time = asyncio.Lock()

    async def run(self) -> None:
        resume_at = self._clock.now() + _HOLD_BACK_SECONDS
        while True:
            await self.weigh()
            try:
                if self._clock.now() >= resume_at and await self._step(Tally()):
                    continue
            except ModelError:  # it gave way, or the model is out of order, which the status shows
                resume_at = self._clock.now() + _HOLD_BACK_SECONDS
            await asyncio.sleep(_POLL_SECONDS)

    async def drain(self, most_calls: int) -> Tally:
        tally = Tally()
        await self.weigh()
        while tally.calls < most_calls and await self._step(tally):
            pass
        return tally

    async def calls_left(self) -> int:
        day, spent = await self._store.state.get(_SPENT) or ("", 0)
        return max(0, self._config.distil_calls_a_day - (spent if day == self._today else 0))

    async def weigh(self) -> None:
        """Sorts out what is not worth a call. What Brain was told to remember needs none."""
        while messages := await self._queue.unweighed(_WEIGHED_AT_ONCE):
            promises = await asyncio.to_thread(lambda: {message: promise_of(message) for message in messages})
            for message in (message for message in messages if message.to_brain):
                admitted, told = await self._admission.admits(message), self._admission.told_in(message)
                if admitted and told and len(told) <= MAX_TOLD_CHARS and not is_passing(told):
                    await self._store.facts.add(kind_of(told, message), told, [message], told=True)
                if told or not admitted:
                    promises[message] = 0
            await self._queue.weigh(promises)
            await asyncio.sleep(0.01)  # a thread that runs Python competes with the event loop

    async def _step(self, tally: Tally) -> bool:
        """False if there is nothing to do for now."""
        async with self._one_at_a_time:
            now, rest = self._clock.now(), self._config.settle_minutes * 60
            message = await self._queue.most_promising(now, now - rest) if await self.calls_left() else None
            if message is None:
                return False
            _, last_at = await self._conversation(message)
            if last_at > now - rest:
                await self._queue.put_off(message, last_at + rest)
                return True
            try:
                with errand.running(errand.Errand(message.key, rooms=[message.channel], is_background=True)):
                    await self._distil(message, tally)
            except LocalOnly:  # it must not hold up the other rooms
                has_local = any(config.is_local for config in self._model.config.with_fallback)
                await self._queue.put_off(message, now + (HOUR if has_local else DAY))
            return True

    async def _conversation(self, message: Message) -> tuple[list[Message], float]:
        """What was said around it, and when that was last added to."""
        messages, room = self._store.messages, only(message.channel)
        around = await messages.thread(room, MessageKey(message.channel, message.root_ts))
        if len(around) <= 1 and not message.thread_ts:
            before = await messages.latest(room, message.channel, before=message.at, limit=_BEFORE)
            after = await messages.after(room, message, limit=_AFTER, in_thread=False)
            around = [m for m in (*before, message, *after) if abs(m.at - message.at) < _NEAR_SECONDS]
        earlier, later = [m for m in around if m.at < message.at], [m for m in around if m.at > message.at]
        near = dict.fromkeys([*earlier[:1], *earlier[-_BEFORE:], message, *later[:_AFTER]])
        admitted = [m for m in near if not m.from_bot and await self._admission.admits(m)]
        return admitted, max(m.at for m in (message, *around))

    async def _distil(self, message: Message, tally: Tally) -> None:
        await self._model.serving()
        async with self._pacer.slot(Priority.BACKGROUND):
            # Read only now, as something may have been deleted during the wait for the model.
            if await self._store.messages.get(only(message.channel), message.key) != message:
                return None
            conversation, _ = await self._conversation(message)
            spent = self._config.distil_calls_a_day - await self.calls_left()
            await self._store.state.set(_SPENT, (self._today, spent + 1))
            started, tally.calls = self._clock.now(), tally.calls + 1
            try:
                with charged_to(Account(Cause.DISTILLING, message.channel)):
                    completion = await self._model.complete(request_for(conversation))
            except PromptTooLong:
                return await self._queue.done([message])
        offered = [shorten(fact.strip(), 1000) for fact in (completion.data or {}).get("facts", [])]
        async with self._store.transaction():
            kept = 0
            for fact in dict.fromkeys(offered):
                if (sources := sources_for(fact, conversation)) and not await self._is_known(fact, sources[-1]):
                    kept += await self._store.facts.add(kind_of(fact, sources[-1]), fact, sources) is not None
            if not kept and stands_alone(message) and not await self._is_known(message.text, message):
                kept += await self._store.facts.add(kind_of(message.text, message), message.text, [message]) is not None
            await self._queue.done([message, *(m for m in conversation if not self._admission.told_in(m))])
            outcome = completion.fault or f"{plural(kept, 'fact')} kept, {len(offered)} offered"
            await self._store.journal.record(
                Kind.SYSTEM,
                f"Distilled a conversation: {outcome}.",
                message.key,
                model_calls=1,
                prompt_tokens=completion.prompt_tokens,
                completion_tokens=completion.completion_tokens,
                seconds=round(self._clock.now() - started, 2),
            )
        tally.facts += kept
        return await self._index.embed()

    async def _is_known(self, fact: str, stated_in: Message) -> bool:
        """Conversations overlap, so a message may be read twice."""
        known = await self._store.facts.drawn_from(only(stated_in.channel), [stated_in.key])
        return any(other.told or stems(fact) <= stems(other.text) for other in known)

    @property
    def _today(self) -> str:
        return datetime.fromtimestamp(self._clock.now()).astimezone().date().isoformat()
