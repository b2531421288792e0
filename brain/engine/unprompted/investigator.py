"""Runs each unprompted turn to its end: an answer with its source, a draft, or silence with a reason on record."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from dataclasses import asdict, replace
from functools import partial

from brain.core.audience import only
from brain.core.clock import Clock
from brain.core.config import TurnsConfig
from brain.core.errors import ModelError, OverBudget, StoreError
from brain.core.metering import Account, Cause, charged_to
from brain.core.ports import Action
from brain.core.tasks import cancel_and_wait
from brain.core.values import Message
from brain.engine.answering import Answer, Usage, Watcher
from brain.engine.context import Question
from brain.engine.stalled.nudger import Nudger
from brain.engine.surfaces import Surfaces, as_read
from brain.engine.team.choosing import Chooser
from brain.engine.tracing import Tracer
from brain.engine.unprompted.inquiry import Inquiry, Silence
from brain.engine.unprompted.lookout import Lookout, said_since
from brain.engine.wording import is_social
from brain.models.pacer import Pacer, Priority
from brain.store.investigations import Investigation, Spent
from brain.store.journal import Kind
from brain.store.outbox import Purpose
from brain.store.store import Store
from brain.store.talk import Saying
from brain.store.turns import Turn, TurnState

log = logging.getLogger(__name__)

Findings = Callable[[Message, Usage], Awaitable[Answer | Silence | None]]

_POLL_SECONDS = 1.0
_MAX_STARTS = 3
_ADDITIONS = 3


class Investigator:
    def __init__(
        self,
        store: Store,
        surfaces: Surfaces,
        inquiry: Inquiry,
        lookout: Lookout,
        pacer: Pacer,
        clock: Clock,
        tracer: Tracer | None = None,
        nudger: Nudger | None = None,
        chooser: Chooser | None = None,
    ) -> None:
        self._nudger, self._chooser = nudger, chooser
        self._tracer = tracer or Tracer(TurnsConfig(), store, surfaces, clock)
        self.may_generate = True  # otherwise it goes by the evidence alone, and writes nothing
        self._store = store
        self._surfaces = surfaces
        self._inquiry = inquiry
        self._lookout = lookout
        self._pacer = pacer
        self._clock = clock
        self._tasks: dict[int, asyncio.Task[None]] = {}

    async def run(self) -> None:
        try:
            while True:
                pause, paused = _POLL_SECONDS, await self._store.pause.holds()
                for case in await self.review():
                    if (wait := case.due_at - self._clock.now()) > 0:
                        pause = min(pause, wait)
                    elif case.turn.id not in self._tasks and not (paused or case.held):
                        self._tasks[case.turn.id] = asyncio.create_task(self.pursue(case))
                await self._store.investigations.changed.wait(pause)
        finally:
            await cancel_and_wait(*self._tasks.values())

    async def review(self) -> list[Investigation]:
        """Ends those that the room has overtaken, which frees the model and the quota. Returns the rest."""
        standing = []
        for case in await self._store.investigations.open():
            if case.turn.surface in self._surfaces.ready:
                if obstacle := await self._lookout.obstacle(case):
                    await self._end(case, TurnState.SILENT, obstacle, Usage(), self._clock.now())
                else:
                    standing.append(case)
        wanted = {case.turn.id for case in standing if not case.held}
        over = [id_ for id_, task in self._tasks.items() if task.done() or id_ not in wanted]
        await cancel_and_wait(*map(self._tasks.pop, over))
        return standing

    async def drop_overtaken(self) -> int:
        """As `review` does, whether or not their surface is up. Returns how many."""
        dropped = 0
        for case in await self._store.investigations.open():
            if obstacle := await self._lookout.obstacle(case):
                await self.call_off(case, obstacle)
                dropped += 1
        return dropped

    async def call_off(self, case: Investigation, reason: str) -> None:
        await self._end(case, TurnState.SILENT, reason, Usage(), self._clock.now())
        self._store.investigations.changed.ring()

    async def pursue(self, case: Investigation, findings: Findings | None = None) -> None:
        usage, started = Usage(), self._clock.now()
        try:
            if await self._store.turns.count_start(case.turn) > _MAX_STARTS:
                return await self._end(case, TurnState.SILENT, f"given up after {_MAX_STARTS} starts", usage, started)
            if message := await self._store.messages.get(only(case.turn.question.channel), case.turn.question):
                case = replace(case, turn=await self._with_agent(case.turn, message))
                cause = Cause.NUDGE if case.turn.further else Cause.UNPROMPTED
                with charged_to(Account(cause, message.channel, case.turn.id, case.turn.agent)):
                    found = await self._found(case.turn, message, usage, findings)
                await self._conclude(case, message, found, usage, started)
        except OverBudget as error:
            await self._end(case, TurnState.SILENT, str(error), usage, started)
        except StoreError as error:
            log.error("%s", error)  # the turn stays open, and is started again
        except Exception as error:
            if not isinstance(error, ModelError):
                log.exception("An investigation failed.")
            reason = str(error) if isinstance(error, ModelError) else f"an unexpected {type(error).__name__}"
            await self._end(case, TurnState.FAILED, reason, usage, started)
        finally:
            self._tracer.leave(case.turn)
        return None

    async def _with_agent(self, turn: Turn, message: Message) -> Turn:
        if turn.agent or not (self._chooser and self._store.agents.names):
            return turn
        ranked = await self._chooser.ranked(turn.root, turn.user, message.text, Cause.UNPROMPTED)
        return await self._store.turns.give_to(turn, ranked[0][0].name) if ranked else turn

    async def _found(
        self, turn: Turn, message: Message, usage: Usage, findings: Findings | None
    ) -> Answer | Silence | None:
        if not (turn.further and self._nudger):
            return await (findings(message, usage) if findings else self.findings(message, usage, turn))
        self._tracer.watch(turn, "recalling", {})
        following = partial(self._tracer.following, turn)
        return await self._nudger.findings(turn, usage, following, may_generate=self.may_generate)

    async def findings(self, message: Message, usage: Usage, turn: Turn | None = None) -> Answer | Silence | None:
        """Changes nothing. None stands for an answer that the evidence promises, where no model may write it."""
        watch: Watcher = partial(self._tracer.watch, turn) if turn else lambda phase, data: None
        watch("recalling", {})
        added = [
            later
            for later in await said_since(self._store, message)
            if later.user == message.user and later.root_ts == message.root_ts and not is_social(later.text)
        ]
        audience = partial(self._surfaces.audience, message.channel, message.user)
        text = "\n".join([message.text, *(later.text for later in added[:_ADDITIONS])])
        question = Question(text, audience, message.author, message.channel, message)
        lead = await self._inquiry.gather(question)
        if not (lead.worth_a_call if self.may_generate else lead.likely):
            return Silence("the evidence leaves it in doubt" if lead.worth_a_call else lead.reason)
        if not self.may_generate:
            return None
        watch("queued", {"evidence": [line.message.key for note in lead.notes for line in note.lines]})
        read = [message, *added, *(each for note in lead.notes for each in note.read)]
        async with self._pacer.slot(Priority.UNPROMPTED, message.channel):
            watch("reading", {})
            with self._tracer.following(turn, read) if turn else nullcontext():
                return await self._inquiry.conclude(question, lead, usage)

    async def _conclude(
        self, case: Investigation, asked: Message, found: Answer | Silence | None, usage: Usage, started: float
    ) -> None:
        if isinstance(found, Silence):
            return await self._end(case, TurnState.SILENT, found.reason, usage, started)
        store, turn = self._store, case.turn
        draft = found.reply.markdown if found else ""
        bodies = self._surfaces[turn.surface].render(found.reply) if found and not case.shadow else []
        reads = [as_read(message) for message in (asked, *(found.read if found else ()))]
        sources = [source.message.key for source in found.reply.sources] if found else []
        async with store.transaction():
            if obstacle := await self._lookout.obstacle(case, draft):
                return await self._end(case, TurnState.SILENT, obstacle, usage, started)
            audience = await store.directory.audience(asked.channel, asked.user)
            if not await self._surfaces.still_readable(reads, audience, unedited=True):
                return None  # the question or a source has changed, so it starts again
            state = TurnState.ANSWERED if bodies else TurnState.DRAFTED
            if not await store.turns.finish(turn, state, reads, sources):
                return None
            await store.investigations.spend(asked.channel, Spent.POST, shadow=case.shadow, turn=turn)
            for body in bodies:
                await store.outbox.add(turn, Purpose.REPLY, Action.POST, body)
            if bodies and turn.agent:
                await store.talk.spoke(turn, Saying.REPLY)
            if case.shadow:
                await store.investigations.keep_draft(turn, draft)
            reason = found.reason if found else "the evidence seems to answer it"
            await self._record(
                case,
                state,
                f"{reason}; only drafted, in shadow mode" if case.shadow else reason,
                usage,
                started,
                sources=sources,
            )
        if draft:
            store.journal.announce(Kind.TURN, "", turn.question, phase=state, text=draft)
        return None

    async def _end(self, case: Investigation, state: TurnState, reason: str, usage: Usage, started: float) -> None:
        async with self._store.transaction():
            if await self._store.turns.finish(case.turn, state):
                await self._store.investigations.give_back(case.turn)
                await self._record(case, state, f"kept quiet: {reason}", usage, started)

    async def _record(
        self, case: Investigation, state: TurnState, reason: str, usage: Usage, started: float, **data: object
    ) -> None:
        figures = asdict(usage) | {"seconds": round(self._clock.now() - started, 2)}
        data |= {"nudge": True, "turn": case.turn.id} if case.turn.further else {}
        await self._store.journal.record(
            Kind.TURN, reason, case.turn.question, phase=state, unprompted=True, **figures, **data
        )
