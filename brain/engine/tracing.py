"""Follows each turn for the operator: what it is doing now, and its steps. It writes behind them, and slows none."""

import asyncio
import json
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, field
from typing import Any

from brain.core.clock import DAY, HOUR, Clock
from brain.core.config import TurnsConfig
from brain.core.metering import Use
from brain.core.tasks import Bell
from brain.core.text import clean
from brain.core.values import LOCAL, Message, MessageKey
from brain.engine.surfaces import Surfaces, as_read
from brain.models.chat import Completion, Request
from brain.models.witness import witnessed_by
from brain.store.journal import Kind
from brain.store.store import Store
from brain.store.traces import Step, StepKind
from brain.store.turns import Read, Turn

STEP_CHARS = 16_000

_UNWRITTEN_AT_MOST = 2000
_GATHER_SECONDS = 0.25


@dataclass
class Activity:
    phase: str = "queued"
    agent: str = ""
    tool: str = ""
    text: str = ""
    evidence: list[MessageKey] = field(default_factory=list)
    spent: Callable[[], tuple[int, float]] | None = None  # its steps, and its seconds at work


@dataclass(frozen=True)
class _Unwritten:
    turn: Turn
    step: Step
    reads: tuple[Read, ...]


class Tracer:
    def __init__(self, config: TurnsConfig, store: Store, surfaces: Surfaces, clock: Clock) -> None:
        self.activities: dict[int, Activity] = {}  # by turn
        self._days = config.trace_days
        self._store, self._surfaces, self._clock = store, surfaces, clock
        self._unwritten: deque[_Unwritten] = deque(maxlen=_UNWRITTEN_AT_MOST)
        self._noted = Bell()
        self._writing = asyncio.Lock()

    async def run(self) -> None:
        while True:
            if await self._store.traces.wipe_before(self._clock.now() - self._days * DAY):
                self._store.keeping.changed.ring()
            until = self._clock.now() + HOUR
            while self._clock.now() < until and await self._noted.wait(HOUR):
                await asyncio.sleep(_GATHER_SECONDS)
                await self.flush()

    def watch(self, turn: Turn, phase: str, data: dict[str, Any]) -> None:
        """Tells whoever is watching now, and stores nothing."""
        if turn.surface != LOCAL:
            now = self.activities.setdefault(turn.id, Activity())
            now.phase, now.tool, now.text = phase, data.get("tool", ""), data.get("text", "")
            now.agent = turn.agent or now.agent
            if now.evidence != (evidence := data.get("evidence", now.evidence)):
                now.evidence = evidence
                self.note(turn, StepKind.EVIDENCE, keys=evidence)
        agent = self.activities[turn.id].agent if turn.id in self.activities else ""
        self._store.journal.announce(
            Kind.TURN, "", turn.question, phase=phase, **data, **({"agent": agent} if agent else {})
        )

    def leave(self, turn: Turn) -> None:
        self.activities.pop(turn.id, None)

    def note(self, turn: Turn, kind: StepKind, text: str = "", read: Iterable[Message] = (), **data: Any) -> None:
        """`read` is what the text may repeat, beside what the turn is on record as having read."""
        if turn.surface != LOCAL:
            step = Step(self._clock.now(), kind, _bounded(text), data)
            self._unwritten.append(_Unwritten(turn, step, tuple(map(as_read, read))))
            self._noted.ring()

    def following(self, turn: Turn, read: Iterable[Message]) -> AbstractContextManager[None]:
        """Notes the model calls that are made within it."""
        return witnessed_by(_Witness(self, turn, tuple(dict.fromkeys(read))))

    async def flush(self) -> None:
        async with self._writing:
            while self._unwritten:
                turn = self._unwritten[0].turn
                theirs = [each for each in self._unwritten if each.turn == turn]
                others = [each for each in self._unwritten if each.turn != turn]
                self._unwritten = deque(others, _UNWRITTEN_AT_MOST)
                await asyncio.shield(self._write(turn, theirs))

    async def _write(self, turn: Turn, theirs: list[_Unwritten]) -> None:
        reads = {read for each in theirs for read in each.reads}
        async with self._store.transaction():
            wipe = not self._days or not await self._surfaces.unchanged(reads)
            await self._store.traces.add(turn.id, [e.step for e in theirs], [read.key for read in reads], wipe=wipe)


@dataclass(frozen=True)
class _Witness:
    tracer: Tracer
    turn: Turn
    read: tuple[Message, ...]

    def asked(self, request: Request) -> None:
        tools = [tool.name for tool in request.tools]
        self.tracer.note(self.turn, StepKind.PROMPT, _spelled(request), self.read, tools=tools)

    def wrote(self, text: str) -> None:
        self.tracer.watch(self.turn, "writing", {"text": text})

    def answered(self, completion: Completion | None, use: Use) -> None:
        text = (completion.text or completion.fault or "") if completion else ""
        calls = [call.name for call in completion.calls] if completion else []
        self.tracer.note(self.turn, StepKind.MODEL, text, self.read, calls=calls, odds=not completion, **asdict(use))


def _spelled(request: Request) -> str:
    parts = [f"system: {request.system}"]
    for message in request.messages:
        calls = [
            f"{call.name} {json.dumps(call.arguments, ensure_ascii=False, default=repr)}" for call in message.calls
        ]
        parts.append(f"{message.role}: " + "\n".join(filter(None, [message.text, *calls])))
    return "\n\n".join(parts)


def _bounded(text: str) -> str:
    """The middle goes, as a prompt's request is at its end."""
    text, half = clean(text), STEP_CHARS // 2
    if len(text) <= STEP_CHARS:
        return text
    return f"{text[:half]}\n(… {len(text) - STEP_CHARS:,} characters not kept …)\n{text[-half:]}"
