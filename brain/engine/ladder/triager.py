"""Takes each waiting message up the ladder, and acts on the ruling."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any, NamedTuple

from brain.core.audience import only
from brain.core.clock import Clock
from brain.core.config import Config
from brain.core.errors import BrainError, ModelError, StoreError
from brain.core.metering import Account, Cause, charged_to
from brain.core.restraint import Mode
from brain.core.scores import Act
from brain.core.tasks import cancel_and_wait
from brain.core.values import Message, MessageClass, MessageKey
from brain.engine.answering import Usage
from brain.engine.ladder.assessing import Assessment, Assessor, Scene
from brain.engine.ladder.emoji_names import is_standard
from brain.engine.ladder.evaluator import Ruling, evaluate, is_unclear
from brain.engine.ladder.filters import ADDRESSED, BEHIND, FLOODED, Setting, filtered
from brain.engine.ladder.habits import Habits
from brain.engine.ladder.invitation import invited
from brain.engine.ladder.second_opinion import settled, written_scores
from brain.engine.ladder.talk import Talk
from brain.engine.ladder.tone import tone_of
from brain.engine.surfaces import Surfaces
from brain.engine.unprompted.allowance import STALE_SECONDS, within_allowance
from brain.engine.unprompted.restraint import Restraint
from brain.models.catalogue import Models
from brain.models.pacer import Pacer, Priority
from brain.store.investigations import Spent
from brain.store.journal import Kind
from brain.store.store import Store
from brain.store.untriaged import Backlog, Waiting

log = logging.getLogger(__name__)

_POLL_SECONDS = 1.0
_MOODS_AT_ONCE = 16
_SECOND_OPINIONS_WAITING = 20  # beyond these, the encoder's scores stand
_AT_ONCE = 32
_AT_ONCE_IN_A_FLOOD = 200  # more than intake stores in a commit, as the two take turns at the writer
_LOOK_SECONDS = 0.2


class _Passed(NamedTuple):
    waiting: Waiting
    reason: str
    data: dict[str, Any]


class Triager:
    def __init__(
        self,
        config: Config,
        store: Store,
        surfaces: Surfaces,
        models: Models,
        assessor: Assessor,
        restraint: Restraint,
        clock: Clock,
    ) -> None:
        self.may_generate = True
        self._config = config
        self._store = store
        self._surfaces = surfaces
        self._model = models.triage
        self._assessor = assessor
        self._restraint = restraint
        self._clock = clock
        self._habits = Habits(store, config.triage)
        second = config.models.triage
        self._pacer = Pacer(clock, second.slots if second else 1)
        self._unclear: dict[int, asyncio.Task[None]] = {}
        self._backlog = Backlog.NONE

    async def run(self) -> None:
        await asyncio.to_thread(_load_tables)
        try:
            while True:
                self._unclear = {id_: task for id_, task in self._unclear.items() if not task.done()}
                self._backlog = await self._store.untriaged.backlog()
                most = _AT_ONCE_IN_A_FLOOD if self._backlog is Backlog.FLOODED else _AT_ONCE
                if waiting := await self._store.untriaged.oldest(self._surfaces.ready, self._unclear, most):
                    await self._judge_together(waiting)
                elif not await self.learn():
                    await self._store.untriaged.filled.wait(_POLL_SECONDS)
        finally:
            await cancel_and_wait(*self._unclear.values())

    async def _judge_together(self, batch: list[Waiting]) -> None:
        """They share a call of the encoder, and those that pass share a commit."""
        passed: list[_Passed] = []
        if self._backlog is Backlog.FLOODED:
            passed = [_Passed(waiting, FLOODED, {"seconds": 0}) for waiting in batch if not waiting.explicit]
            batch = [waiting for waiting in batch if waiting.explicit]
        if len(batch) > 1:
            found = [await self._store.messages.get(only(each.key.channel), each.key) for each in batch]
            fresh = [m.text for m in found if m and self._clock.now() - m.at <= STALE_SECONDS]
            with suppress(Exception):  # each meets the fault again, and records it
                await self._assessor.read_ahead(fresh)
        look_at = time.monotonic() + _LOOK_SECONDS
        for waiting in batch:
            await self._judge(waiting, patient=False, passed=passed)
            if time.monotonic() > look_at:  # a search of a large memory is slow
                self._backlog, look_at = await self._store.untriaged.backlog(), time.monotonic() + _LOOK_SECONDS
            await asyncio.sleep(0)
        await self._commit(passed)

    async def judge(self, waiting: Waiting, *, patient: bool = True) -> Assessment | None:
        """None if it was not scored. Unless `patient`, it leaves a second opinion to come in its own time."""
        passed: list[_Passed] = []
        assessment = await self._judge(waiting, patient=patient, passed=passed)
        await self._commit(passed)
        return assessment

    async def _judge(self, waiting: Waiting, *, patient: bool, passed: list[_Passed]) -> Assessment | None:
        started = time.perf_counter()

        def pass_(reason: str, **data: Any) -> None:
            passed.append(_Passed(waiting, reason, data | {"seconds": _since(started)}))

        try:
            message = await self._store.messages.get(only(waiting.key.channel), waiting.key)
            return await self._climb(waiting, message, started, pass_, patient=patient) if message else None
        except StoreError:
            raise
        except Exception as error:
            pass_(_failure(error))
            return None

    async def learn(self) -> bool:
        """Reads the mood of some messages that people have reacted to. False if there were none."""
        unread = await self._store.reactions.unread(_MOODS_AT_ONCE)
        try:
            moods = {message.key: await self._assessor.mood(message.text) for message in unread}
        except ModelError:
            return False
        if moods:
            await self._store.reactions.note_moods(moods)
        return bool(moods)

    async def _climb(
        self, waiting: Waiting, message: Message, started: float, pass_: Callable[..., None], *, patient: bool
    ) -> Assessment | None:
        setting = await self._setting(message)
        if not waiting.explicit and (reason := filtered(message, setting)):
            pass_(reason)
            return None
        scene = await self._assessor.scene(message)
        if not waiting.explicit and scene.talk.names_someone:
            pass_(ADDRESSED)
            return None
        mode, shift = setting.rules.mode, await self._restraint.shift(message.channel)
        hurried = not (patient or waiting.explicit) and self._backlog >= Backlog.BEHIND
        assessment = await self._assessor.assess(scene, explicit=waiting.explicit, hurried=hurried)
        known = assessment.known
        if assessment.unsearched:
            pass_(BEHIND, mode=mode, **_figures(assessment))
        elif not (self._can_reconsider and is_unclear(assessment.scores, known, mode, shift)):
            ruling = evaluate(assessment.scores, known, mode, shift)
            if ruling.act is Act.PASS:  # most are, and need no second look at the room's limits
                pass_(ruling.reason, mode=mode, **_figures(assessment))
            else:
                await self._act(waiting, message, assessment, started)
        elif patient:
            await self._reconsider(waiting, scene, assessment, started)
        else:
            self._unclear[waiting.id] = asyncio.create_task(self._reconsider(waiting, scene, assessment, started))
        return assessment

    async def _setting(self, message: Message) -> Setting:
        store = self._store
        room = await store.directory.room(message.channel)
        rules = await self._restraint.rules(room)
        spending = await self._restraint.spending(room.id, rules)
        muted = await store.restraints.is_muted(MessageKey(room.id, message.root_ts))
        return Setting(room, rules, spending, muted, self._clock.now())

    @property
    def _can_reconsider(self) -> bool:
        return self._model is not None and self.may_generate and len(self._unclear) < _SECOND_OPINIONS_WAITING

    async def _reconsider(self, waiting: Waiting, scene: Scene, first: Assessment, started: float) -> None:
        assert self._model
        usage = Usage()
        try:
            async with self._pacer.slot(Priority.UNPROMPTED, waiting.key.channel):
                with charged_to(Account(Cause.TRIAGE, waiting.key.channel)):
                    scores = settled(first.scores, await written_scores(self._model, scene, usage))
            await self._act(waiting, scene.message, replace(first, scores=scores), started, **asdict(usage))
        except StoreError as error:
            log.error("%s", error)  # it is still waiting, and is judged again
        except Exception as error:
            data = _figures(first) | asdict(usage) | {"seconds": _since(started)}
            await self._commit([_Passed(waiting, _failure(error), data)])

    async def _act(self, waiting: Waiting, message: Message, found: Assessment, started: float, **data: Any) -> None:
        """The ruling, its record and what it spends of the room's quotas commit together."""
        store = self._store
        async with store.transaction():
            if not await store.untriaged.take(waiting):
                return
            ruling, setting = await self._ruling(message, found)
            emoji = None
            if ruling.react:
                emoji = await self._habits.emoji_for(found.mood, await store.directory.audience(message.channel))
            if ruling.act is Act.ACK and emoji is None:
                ruling = Ruling(Act.PASS, f"{ruling.reason}, and no allowed emoji suits it")
            shadow = setting.rules.mode is Mode.SHADOW and not waiting.explicit
            if emoji and not shadow:
                await store.outbox.add_reaction(waiting.surface, message, emoji, unprompted=not waiting.explicit)
            data |= _figures(found) | {"emoji": emoji}
            if waiting.explicit:
                await store.journal.amend(message.key, **data)
                return
            if emoji:
                await store.investigations.spend(message.channel, Spent.REACTION, shadow=shadow)
            if ruling.act in (Act.ANSWER, Act.INVESTIGATE):
                due_at = self._clock.now() + self._config.triage.grace_seconds
                await store.investigations.begin(waiting.surface, message, ruling.act, shadow=shadow, due_at=due_at)
            await self._record(waiting, ruling, seconds=_since(started), mode=setting.rules.mode, **data)

    async def _ruling(self, message: Message, found: Assessment) -> tuple[Ruling, Setting]:
        """By the room as it is now, which may have changed while a model read."""
        setting = await self._setting(message)
        ruling = evaluate(found.scores, found.known, setting.rules.mode, await self._restraint.shift(message.channel))
        if found.known.explicit:
            return ruling, setting
        if reason := filtered(message, setting):
            return Ruling(Act.PASS, reason), setting
        return within_allowance(ruling, setting.rules, setting.spending, setting.now), setting

    async def _commit(self, passed: list[_Passed]) -> None:
        """An explicit message has its turn already, so for it this changes nothing."""
        if not passed:
            return
        async with self._store.transaction():
            for waiting, reason, data in passed:
                if await self._store.untriaged.take(waiting) and not waiting.explicit:
                    await self._record(waiting, Ruling(Act.PASS, reason), **data)

    async def _record(self, waiting: Waiting, ruling: Ruling, **data: Any) -> None:
        await self._store.journal.record(
            Kind.MESSAGE, ruling.reason, waiting.key, verdict=MessageClass.PASSIVE, act=ruling.act, **data
        )


def _load_tables() -> None:
    """Each is read on its first use, which would stall the event loop."""
    is_standard("")
    tone_of("", None)
    invited(Message("", "0", "", "", ""), Talk(), None)


def _since(started: float) -> float:
    return round(time.perf_counter() - started, 4)


def _figures(assessment: Assessment) -> dict[str, Any]:
    return {"invited": round(assessment.invited, 6), "scores": asdict(assessment.scores)}


def _failure(error: Exception) -> str:
    if isinstance(error, BrainError):
        return f"triage failed: {error}"
    log.exception("Triage failed.")
    return f"triage failed: an unexpected {type(error).__name__}"
