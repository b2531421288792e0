"""Runs each open turn to its end: a reply in the outbox, or a reason on record why not."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict
from functools import partial
from typing import Any, Protocol
from weakref import WeakValueDictionary

from brain.core.audience import only
from brain.core.clock import DAY, Clock
from brain.core.config import TurnsConfig
from brain.core.errors import ModelError, PromptTooLong, QueueFull, StoreError
from brain.core.tasks import cancel_and_wait
from brain.core.values import Message, MessageKey
from brain.engine.answering import Answer, Answerer, NoAnswer, Usage
from brain.engine.context import Question
from brain.engine.surfaces import Surfaces, as_read
from brain.engine.work.desk import Desk
from brain.engine.work.endings import Endings
from brain.engine.work.gate import Interrupted, Paused
from brain.engine.work.progress import ProgressLine
from brain.engine.work.work import NothingToSay, Unfinished, Work
from brain.engine.work.workshop import Workshop
from brain.models.pacer import Pacer, Priority
from brain.store.journal import Kind
from brain.store.store import Store
from brain.store.turns import Turn, TurnState
from brain.store.updates import Steer
from brain.tools.action import Waiting

log = logging.getLogger(__name__)

_POLL_SECONDS = 1.0
_POSTING_SECONDS = 5.0
_MAX_STARTS = 5
_SORRY = "Sorry, I couldn't answer that."


class Requests(Protocol):
    """Those that code carries out, with no model."""

    async def takes(self, message: Message) -> bool: ...

    async def answer(self, turn: Turn, question: Question) -> Answer | None: ...


class TurnRunner:
    def __init__(
        self,
        store: Store,
        surfaces: Surfaces,
        answerer: Answerer,
        pacer: Pacer,
        config: TurnsConfig,
        clock: Clock,
        requests: Requests | None = None,
        errands: Requests | None = None,
        shop: Workshop | None = None,
    ) -> None:
        self._requests = [each for each in (requests, errands) if each]
        self._store = store
        self._surfaces = surfaces
        self._shop = shop or Workshop(answerer, store, surfaces, clock)
        self._endings = Endings(self._shop)
        self._pacer = pacer
        self._config = config
        self._clock = clock
        self._tasks: dict[Turn, asyncio.Task[None]] = {}
        self._judging: dict[Turn, asyncio.Task[Any]] = {}
        self._threads: WeakValueDictionary[MessageKey, asyncio.Lock] = WeakValueDictionary()

    async def run(self) -> None:
        try:
            while True:
                await self._tend()
                await self._store.turns.changed.wait(_POLL_SECONDS)
        finally:
            await cancel_and_wait(*self._tasks.values(), *self._judging.values())

    async def drain(self) -> None:
        """Runs the turns that are open now, one after another."""
        for turn in await self._store.updates.pressing():
            await self._shop.steering.read(turn)
            await self._interrupts(turn)
        for turn in await self._store.turns.open():
            await self._run(turn)

    async def _tend(self) -> None:
        self._tasks = {turn: task for turn, task in self._tasks.items() if not task.done()}
        self._judging = {turn: task for turn, task in self._judging.items() if not task.done()}
        for turn in await self._store.updates.pressing():
            if turn.surface in self._surfaces.ready and not await self._interrupts(turn) and turn not in self._judging:
                self._judging[turn] = asyncio.create_task(self._shop.steering.read(turn))
        for turn in await self._store.directions.to_stop():
            await self._halt(turn)
            if turn.surface in self._surfaces.ready:
                await self._endings.stop(turn)
        paused = await self._store.pause.holds()
        for turn in await self._store.turns.open():
            if turn.surface not in self._surfaces.ready:
                continue
            if await self._question(turn) is None:
                await self._halt(turn)
                await self._endings.end(turn, TurnState.WITHDRAWN, "the question was deleted")
            elif turn not in self._tasks and not paused:
                self._tasks[turn] = task = asyncio.create_task(self._run(turn))
                task.add_done_callback(lambda _: self._store.turns.changed.ring())

    async def _interrupts(self, turn: Turn) -> bool:
        updates = await self._store.updates.of(turn)
        if update := next((each for each in updates if each.steer in (Steer.STOP, Steer.REPLACE)), None):
            await self._halt(turn)
            await self._endings.interrupt(turn, update)
        return update is not None

    async def _halt(self, turn: Turn) -> None:
        if turn in self._tasks:
            await cancel_and_wait(self._tasks[turn])
        await self._shop.clear_scratch(turn)

    async def _run(self, turn: Turn) -> None:
        usage, queued_at = Usage(), self._clock.now()
        try:
            try:
                async with self._its_turn(turn) as line:
                    await self._answer(turn, line, usage, queued_at)
            except Waiting:
                return await self._rest(turn, line, self._figures(usage, queued_at))
            except Interrupted:
                return None
            except StoreError:
                raise
            except Exception as error:
                await self._fail(turn, error, self._figures(usage, queued_at))
            await self._shop.clear_scratch(turn)
        except Exception as error:  # the turn stays open, and is started again
            log.error("%s", error, exc_info=not isinstance(error, StoreError))
            await asyncio.sleep(_POLL_SECONDS)
        finally:
            self._shop.tracer.leave(turn)
        return None

    async def _rest(self, turn: Turn, line: ProgressLine, figures: dict[str, Any]) -> None:
        await line.rest()
        await self._store.journal.record(Kind.TURN, "waits for approval", turn.question, phase="waiting", **figures)

    async def _fail(self, turn: Turn, error: Exception, figures: dict[str, Any]) -> None:
        idle = isinstance(error, NoAnswer) and turn.optional and not await self._store.calls.of(turn.id)
        if idle or isinstance(error, NothingToSay):
            return await self._endings.end(turn, TurnState.SILENT, "the model had nothing to add", **figures)
        foreseen = isinstance(error, ModelError | Unfinished)
        if not foreseen:
            log.error("A turn failed.", exc_info=error)
        elif not isinstance(error, NoAnswer | PromptTooLong | Unfinished):
            log.warning("%s", error)
        reason = str(error) if foreseen else f"an unexpected {type(error).__name__}"
        return await self._endings.fail(turn, _apology(error), reason, **figures)

    @asynccontextmanager
    async def _its_turn(self, turn: Turn) -> AsyncIterator[ProgressLine]:
        """One turn at a time in a thread, so that each sees the last one's answer."""
        self._watch(turn, "queued", {})
        root = MessageKey(turn.question.channel, turn.thread_ts or turn.question.ts)
        line = ProgressLine(self._store, self._surfaces, self._config, turn)
        showing = asyncio.create_task(line.run(lambda: sum(not task.done() for task in self._tasks.values()) - 1))
        try:
            async with self._threads.setdefault(root, asyncio.Lock()):
                await self._earlier_replies_posted(root)
                yield line
        finally:
            await cancel_and_wait(showing)

    async def _earlier_replies_posted(self, root: MessageKey) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_POSTING_SECONDS):
                while await self._store.outbox.has_reply_waiting(root):
                    await asyncio.sleep(_POSTING_SECONDS / 100)

    async def _answer(self, turn: Turn, line: ProgressLine, usage: Usage, queued_at: float) -> None:
        store, begun = self._store, False

        @asynccontextmanager
        async def seat() -> AsyncIterator[None]:
            async with self._pacer.slot(Priority.PERSON, turn.user):
                await self._unless_paused()
                await begin()  # not before: a turn that only waited in the queue has crashed nothing
                yield

        async def begin() -> None:
            nonlocal begun
            if not begun and await store.turns.count_start(turn) > _MAX_STARTS:
                raise Unfinished(f"{_SORRY} I was interrupted each time that I tried. Please ask again.")
            begun = True

        try:
            while (message := await self._question(turn)) and await store.turns.is_open(turn):
                resumed, scheduled = await store.calls.checkpoint(turn.id), await store.turns.is_ordered(turn)
                await self._unless_paused()
                if await store.pause.age_of(message.at, self._clock.now()) > DAY and not resumed:
                    return await self._endings.end(turn, TurnState.SKIPPED, "the question is over a day old by now")
                audience = partial(self._surfaces.audience, message.channel, message.user)
                question = Question(message.text, audience, message.author, message.channel, message)
                taker = None if scheduled else await self._taker(message)
                if resumed or taker:
                    await begin()
                desk, answer = None, await taker.answer(turn, question) if taker else None
                if answer is None:
                    desk = Desk(self._shop, turn, question, scheduled=scheduled)
                    line.work = Work(self._shop, desk, usage, partial(self._watch, turn), seat)
                    self._shop.tracer.activities[turn.id].spent = line.work.spent
                    answer = await line.work.run()
                await self._reply(turn, message, answer, desk, self._figures(usage, queued_at))
        except (asyncio.CancelledError, Interrupted):
            await store.turns.count_start(turn, -begun)  # a clean stop is no crash
            raise
        return None

    async def _reply(
        self, turn: Turn, asked: Message, answer: Answer, desk: Desk | None, figures: dict[str, Any]
    ) -> None:
        """Unless it was edited or added to meanwhile: then the turn stays open, and answers that."""
        reads = list(dict.fromkeys([*(desk.point.reads if desk else ()), *map(as_read, answer.read)]))
        bodies = await self._endings.render(turn, answer.reply)
        async with self._store.transaction():  # so that nothing is added to the turn between the look and its end
            if answer.effect:
                await self._unless_paused()
            latest = await self._question(turn)
            if latest and latest.text == asked.text and not (desk and await desk.has_unread_updates()):
                await self._endings.end(
                    turn, TurnState.ANSWERED, answer.reason, answer.reply, reads, answer.effect, bodies, **figures
                )

    async def _unless_paused(self) -> None:
        if await self._store.pause.holds():
            raise Paused

    async def _taker(self, message: Message) -> Requests | None:
        for requests in self._requests:
            if await requests.takes(message):
                return requests
        return None

    async def _question(self, turn: Turn) -> Message | None:
        if asked := await self._store.messages.get(only(turn.question.channel), turn.question):
            return asked
        order = await self._store.turns.order_of(turn)
        return order.message if order else None

    def _watch(self, turn: Turn, phase: str, data: dict[str, Any]) -> None:
        self._shop.tracer.watch(turn, phase, data)

    def _figures(self, usage: Usage, since: float) -> dict[str, Any]:
        return asdict(usage) | {"seconds": round(self._clock.now() - since, 2)}


def _apology(error: Exception) -> str:
    """For the asker, who may be an outsider: no addresses or paths. The operator has those in the journal."""
    if isinstance(error, Unfinished):
        return str(error)
    if isinstance(error, PromptTooLong):
        return f"{_SORRY} It is too long for my model to read; please send a shorter part."
    if isinstance(error, QueueFull):
        return f"{_SORRY} Too many questions are waiting; please ask again in a while."
    if isinstance(error, NoAnswer):
        return f"{_SORRY} My model gave no usable answer; please try other words."
    if isinstance(error, ModelError):
        return f"{_SORRY} My language model is unavailable; please try again later, or tell whoever runs me."
    return f"{_SORRY} Something went wrong on my side, and it is in my log; please try again."
