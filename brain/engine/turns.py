"""Runs each open turn to its end: a reply in the outbox, or a reason on record why not."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, nullcontext, suppress
from dataclasses import asdict
from functools import partial
from typing import Any, Protocol
from weakref import WeakValueDictionary

from brain.core.clock import DAY, Clock
from brain.core.config import TurnsConfig
from brain.core.errors import ModelError, PromptTooLong, StoreError
from brain.core.mail import as_mail_room
from brain.core.metering import Account, Cause, charged_to
from brain.core.tasks import cancel_and_wait
from brain.core.values import Message, MessageKey
from brain.engine.answering import Answer, Answerer, NoAnswer, Usage
from brain.engine.context import Question
from brain.engine.outside.attending import Attendant
from brain.engine.outside.own_turns import is_own
from brain.engine.surfaces import Surfaces, as_read
from brain.engine.team.part import AgentPart
from brain.engine.team.team import Team
from brain.engine.work.desk import Desk
from brain.engine.work.endings import SORRY, Endings, apology
from brain.engine.work.gate import Interrupted, Paused
from brain.engine.work.progress import ProgressLine
from brain.engine.work.work import NothingToSay, Unfinished, Work
from brain.engine.work.workshop import Workshop
from brain.models.language_model import LanguageModel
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
_MOST_PASSES = 50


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
        team: Team | None = None,
        by_hand: Requests | None = None,
        attendant: Attendant | None = None,
    ) -> None:
        self._team, self._attendant = team, attendant
        self._requests = [each for each in (requests, errands, by_hand) if each]
        self._store = store
        self._surfaces = surfaces
        self._shop = shop or Workshop(answerer, store, surfaces, clock)
        self._endings = Endings(self._shop)
        self._pacers: dict[LanguageModel, Pacer] = {self._shop.model: pacer}
        self._config = config
        self._clock = clock
        self._tasks: dict[Turn, asyncio.Task[None]] = {}
        self._judging: dict[Turn, asyncio.Task[Any]] = {}
        self._threads: WeakValueDictionary[tuple[MessageKey, str], asyncio.Lock] = WeakValueDictionary()

    async def run(self) -> None:
        try:
            while True:
                await self._store.turns.changed.wait(await self._tend())
        finally:
            await cancel_and_wait(*self._tasks.values(), *self._judging.values())

    async def drain(self, send: Callable[[], Awaitable[None]] | None = None) -> None:
        """Runs the turns that are open now, one after another. If it can `send`, also those that agents then begin."""
        for turn in await self._store.updates.pressing():
            await self._shop.steering.read(turn)
            await self._interrupts(turn)
        for _ in range(_MOST_PASSES if send and self._store.agents.names else 1):
            for turn in (turns := await self._store.turns.open()):
                await self._run(turn)
                if send:
                    await send()
            if not turns:
                break

    async def _tend(self) -> float:
        """Returns how long it may rest."""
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
        turns = await self._store.turns.open()
        gathering = await self._team.gathering() if self._team else {}
        for turn in turns:
            if turn.surface not in self._surfaces.ready:
                continue
            if await self._shop.question_of(turn) is None:
                await self._halt(turn)
                await self._withdraw(turn)
            elif turn not in self._tasks and turn not in gathering and not paused:
                self._tasks[turn] = task = asyncio.create_task(self._run(turn))
                task.add_done_callback(lambda _: self._store.turns.changed.ring())
        return min([_POLL_SECONDS, *(due_at - self._clock.now() for due_at in gathering.values())])

    async def _withdraw(self, turn: Turn) -> None:
        async with self._store.transaction():
            if self._team:
                await self._team.withdrawn(turn)
            await self._endings.end(turn, TurnState.WITHDRAWN, "the question was deleted")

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
        usage, queued_at, part = Usage(), self._clock.now(), None
        try:
            if self._attendant and await is_own(self._store, turn):
                return await self._attendant.attend_own(turn)
            try:
                part = await self._part_in(turn)
                async with self._its_turn(turn, part) as line:
                    await self._answer(turn, part, line, usage, queued_at)
            except Waiting:
                return await self._rest(turn, line, self._figures(usage, queued_at))
            except Interrupted:
                return None
            except StoreError:
                raise
            except Exception as error:
                with suppress(Interrupted):
                    await self._fail(turn, part, error, self._figures(usage, queued_at))
            await self._shop.clear_scratch(turn)
        except Exception as error:  # the turn stays open, and is started again
            log.error("%s", error, exc_info=not isinstance(error, StoreError))
            await asyncio.sleep(_POLL_SECONDS)
        finally:
            self._shop.tracer.leave(turn)
        return None

    async def _part_in(self, turn: Turn) -> AgentPart | None:
        if self._team and (turn.agent or self._store.agents.names) and (asked := await self._shop.question_of(turn)):
            return await self._team.part_in(turn, asked, by_code=await self._taker(asked) is not None)
        return None

    async def _rest(self, turn: Turn, line: ProgressLine, figures: dict[str, Any]) -> None:
        await line.rest()
        await self._store.journal.record(Kind.TURN, "waits for approval", turn.question, phase="waiting", **figures)

    async def _fail(self, turn: Turn, part: AgentPart | None, error: Exception, figures: dict[str, Any]) -> None:
        if part and await part.recover(error, figures):
            return None
        idle = isinstance(error, NoAnswer) and turn.optional and not await self._store.calls.of(turn.id)
        if idle or isinstance(error, NothingToSay):
            return await self._endings.end(turn, TurnState.SILENT, "the model had nothing to add", **figures)
        foreseen = isinstance(error, ModelError | Unfinished)
        if not foreseen:
            log.error("A turn failed.", exc_info=error)
        elif not isinstance(error, NoAnswer | PromptTooLong | Unfinished):
            log.warning("%s", error)
        reason = str(error) if foreseen else f"an unexpected {type(error).__name__}"
        return await self._endings.fail(turn, apology(error), reason, **figures)

    @asynccontextmanager
    async def _its_turn(self, turn: Turn, part: AgentPart | None) -> AsyncIterator[ProgressLine]:
        """One turn at a time for each agent in a thread, so that each sees its last one's answer."""
        self._watch(part.turn if part else turn, "queued", {})
        line = ProgressLine(self._store, self._surfaces, self._config, turn)
        showing = asyncio.create_task(line.run(lambda: sum(not task.done() for task in self._tasks.values()) - 1))
        try:
            async with (
                self._threads.setdefault((turn.root, part.name if part else ""), asyncio.Lock()),
                self._team.at_work(part) if self._team and part else nullcontext(),
            ):
                if not part:
                    await self._earlier_replies_posted(turn.root)
                yield line
        finally:
            await cancel_and_wait(showing)

    async def _earlier_replies_posted(self, root: MessageKey) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_POSTING_SECONDS):
                while await self._store.outbox.has_reply_waiting(root):
                    await asyncio.sleep(_POSTING_SECONDS / 100)

    async def _answer(
        self, turn: Turn, part: AgentPart | None, line: ProgressLine, usage: Usage, queued_at: float
    ) -> None:
        store, shop, begun = self._store, part.shop if part else self._shop, False

        @asynccontextmanager
        async def seat() -> AsyncIterator[None]:
            async with self._pacer_of(shop.model).slot(Priority.PERSON, turn.user):
                await self._unless_paused()
                await begin()  # not before: a turn that only waited in the queue has crashed nothing
                yield

        async def begin() -> None:
            nonlocal begun
            if not begun and await store.turns.count_start(turn) > _MAX_STARTS:
                raise Unfinished(f"{SORRY} I was interrupted each time that I tried. Please ask again.")
            begun = True

        try:
            while (message := await self._shop.question_of(turn)) and await store.turns.is_open(turn):
                resumed, scheduled = await store.calls.checkpoint(turn.id), await store.turns.is_ordered(turn)
                await self._unless_paused()
                if await store.pause.age_of(message.at, self._clock.now()) > DAY and not resumed:
                    return await self._endings.end(turn, TurnState.SKIPPED, "the question is over a day old by now")
                audience = partial(self._surfaces.audience, message.channel, message.user)
                question = Question(message.text, audience, message.author, message.channel, message)
                taker = None if scheduled else await self._taker(message)
                is_elsewhere = part is not None and part.agent.outside
                if taker or (resumed and not is_elsewhere):
                    await begin()
                reply = partial(self._reply, turn, part, message, partial(self._figures, usage, queued_at))
                if taker and (answer := await taker.answer(turn, question)):
                    await reply(None, answer)
                    continue
                if part and self._attendant and is_elsewhere:
                    line.is_elsewhere = True
                    return await self._attendant.attend(part)
                if part:
                    await part.caught_up()
                desk = Desk(shop, turn, question, scheduled=scheduled, part=part)
                line.work = Work(shop, desk, usage, partial(self._watch, part.turn if part else turn), seat)
                shop.tracer.activities[turn.id].spent = line.work.spent
                cause = Cause.SCHEDULED if scheduled else Cause.ASKED
                with charged_to(part.account if part else Account(cause, message.channel, turn.id)):
                    await line.work.run(partial(reply, desk))
        except (asyncio.CancelledError, Interrupted):
            await store.turns.count_start(turn, -begun)  # a clean stop is no crash
            raise
        return None

    async def _reply(
        self,
        turn: Turn,
        part: AgentPart | None,
        asked: Message,
        spent: Callable[[], dict[str, Any]],
        desk: Desk | None,
        answer: Answer,
    ) -> None:
        """Unless it was edited or added to meanwhile: then the turn stays open, and answers that."""
        answer, figures = part.meant(answer) if part else answer, spent()
        reads = list(dict.fromkeys([*(desk.point.reads if desk else ()), *map(as_read, answer.read)]))
        bodies = await self._endings.render(turn, answer.reply)
        ending = (turn, TurnState.ANSWERED, answer.reason, answer.reply, reads, answer.effect, bodies)
        send = partial(self._endings.end, *ending, **figures)
        async with self._store.transaction():  # so that nothing is added to the turn between the look and its end
            if answer.effect:
                await self._unless_paused()
            latest = await self._shop.question_of(turn)
            if not latest or latest.text != asked.text or (desk and await desk.has_unread_updates()):
                return
            if part and desk:
                await part.deliver(answer, send, reads, desk.updates, figures)
            else:
                await (part.post(send) if part else send())

    def _pacer_of(self, model: LanguageModel) -> Pacer:
        if model not in self._pacers:
            self._pacers[model] = Pacer(self._clock, model.slots, self._config.queue_limit)
            model.on_slots = self._pacers[model].resize
        return self._pacers[model]

    async def _unless_paused(self) -> None:
        if await self._store.pause.holds():
            raise Paused

    async def _taker(self, message: Message) -> Requests | None:
        for requests in () if as_mail_room(message.channel) else self._requests:  # a mail commands nothing
            if await requests.takes(message):
                return requests
        return None

    def _watch(self, turn: Turn, phase: str, data: dict[str, Any]) -> None:
        self._shop.tracer.watch(turn, phase, data)

    def _figures(self, usage: Usage, since: float) -> dict[str, Any]:
        return asdict(usage) | {"seconds": round(self._clock.now() - since, 2)}
