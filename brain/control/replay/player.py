"""Steps the engine's own stages through an export, one record at a time."""

import asyncio
from collections import deque
from collections.abc import Callable, Collection

from brain.control.builder import ReplayRow, ReplaySummary
from brain.control.replay.report import Report
from brain.core.audience import only
from brain.core.clock import VirtualClock
from brain.core.config import Config
from brain.core.errors import ModelError
from brain.core.events import Ignored, MessageSeen
from brain.core.restraint import Mode
from brain.core.values import SLACK, Message, MessageClass, MessageKey, Room, RoomKind
from brain.engine.answering import Answer, Usage
from brain.engine.engine import Engine
from brain.engine.ladder.assessing import Assessment
from brain.engine.ladder.emoji_names import by_one_name
from brain.engine.ladder.talk import EARLIER
from brain.engine.unprompted.answered import overtaken
from brain.engine.unprompted.forecast import Forecast
from brain.engine.unprompted.inquiry import Silence
from brain.engine.unprompted.lookout import said_since
from brain.store.journal import Entry
from brain.store.replaying import Record
from brain.store.store import Store
from brain.store.turns import Turn, TurnState
from brain.surfaces.slack.export import Export
from brain.surfaces.slack.replayed import ReplayedSlack

Journal = asyncio.Queue[Entry]


class Player:
    def __init__(
        self,
        config: Config,
        store: Store,
        engine: Engine,
        slack: ReplayedSlack,
        export: Export,
        clock: VirtualClock,
        on_row: Callable[[ReplayRow], None],
        *,
        answers: bool,
        off: Collection[str],
    ) -> None:
        self._store = store
        self._engine = engine
        self._slack = slack
        self._export = export
        self._clock = clock
        self._answers = answers
        self._forecasts = [Forecast(mode, config.triage.grace_seconds) for mode in (Mode.RESERVED, Mode.EAGER)]
        self._report = Report(on_row)
        # What `invited` needs of the rooms that the store does not hold.
        self._unkept = {channel: deque[Message](maxlen=EARLIER) for channel in off}
        self._due: list[float] = []
        self._found: dict[MessageKey, Answer | Silence | None] = {}

    async def play(self, record: Record, journal: Journal) -> None:
        await self._pass_time(float(record.ts), journal)
        room, event = self._export.rooms[record.channel], self._export.as_live(record.channel, record.raw)
        message = event.message if isinstance(event, MessageSeen) and not record.amends else None
        key = MessageKey(record.channel, record.ts)
        if not record.amends:
            self._report.open(key, room, message)
        if room.kind in (RoomKind.DM, RoomKind.GROUP_DM) and not self._export.has_brain(room.id):
            event = Ignored("a DM that Brain is not in", *key)
            self._unkept.setdefault(room.id, deque(maxlen=EARLIER))
        async with self._store.transaction():
            await self._engine.intake.apply(SLACK, event)
        assessment = None
        while waiting := await self._store.untriaged.first([SLACK]):
            assessment = await self._engine.triager.judge(waiting)
        await self._engine.indexer.drain()
        await self._send(journal)
        if message and not message.from_bot:
            await self._score(message, room, assessment)
        if message and room.id in self._unkept:
            self._unkept[room.id].append(message)
        if isinstance(event, MessageSeen) and event.reactions:
            await self._store.reactions.add(by_one_name(event.reactions))
            await self._engine.triager.learn()
        await self._review(room.id, journal)

    async def finish(self, journal: Journal) -> ReplaySummary:
        await self._pass_time(None, journal)
        self._report.flush()
        return self._report.summary(self._forecasts, self._export, answers=self._answers)

    async def _score(self, message: Message, room: Room, found: Assessment | None) -> None:
        """Every person's message has scores in a replay, even one that a filter settled."""
        assessor, verdict = self._engine.assessor, self._report.verdict(message.key)
        names_someone = False
        if found is None:
            unkept = self._unkept.get(room.id)
            scene = await assessor.scene(message, None if unkept is None else list(unkept))
            found = await assessor.assess(scene, explicit=verdict == MessageClass.EXPLICIT)
            names_someone = scene.talk.names_someone
        self._report.scored(message.key, found)
        if verdict == MessageClass.PASSIVE and not names_someone:
            rules, shift = await self._engine.restraint.rules(room), await self._engine.restraint.shift(room.id)
            for forecast in self._forecasts:
                forecast.consider(message, found, room, rules, shift)

    async def _review(self, channel: str, journal: Journal) -> None:
        if self._due or self._report.expects_more:
            self._due = [case.due_at for case in await self._engine.investigator.review()]
        for forecast in self._forecasts:
            await forecast.review(channel, self._clock.now(), self._is_overtaken)
        self._report.hear(journal)
        self._report.flush()

    async def _pass_time(self, until: float | None, journal: Journal) -> None:
        """Stops at each moment at which people's chance to answer runs out."""
        investigator = self._engine.investigator
        while due := [at for at in await self._times() if at is not None]:
            if until is not None and min(due) > until:
                break
            self._clock.advance_to(min(due))
            for forecast in self._forecasts:  # first, or they would take Brain's real post for someone's answer
                await forecast.settle(self._clock.now(), self._has_answer)
            await self._engine.sweeper.sweep()
            while case := next((c for c in await investigator.review() if c.due_at <= self._clock.now()), None):
                await investigator.pursue(case, self._findings)
                await (self._nudge(case.turn, journal) if case.turn.further else self._send(journal))
            self._due = [at for at in self._due if at > self._clock.now()]
            self._found.clear()
            self._report.hear(journal)
        self._clock.advance_to(until or 0)

    async def _times(self) -> list[float | None]:
        return [*self._due, *(forecast.next_due for forecast in self._forecasts), await self._store.stalls.next_time()]

    async def _nudge(self, turn: Turn, journal: Journal) -> None:
        await self._engine.courier.drain()
        self._report.hear(journal)
        reply = "\n".join(post.text for post in self._slack.posted) or None
        self._slack.posted.clear()
        ending = self._report.endings.pop(turn.id, None)
        about = await self._store.messages.get(only(turn.question.channel), turn.question)
        if ending and ending.data.get("model_calls"):
            self._report.used(turn.question, Usage(model_calls=1))
        if ending and about and ending.data["phase"] in (TurnState.ANSWERED, TurnState.DRAFTED):
            room = self._export.rooms[about.channel]
            self._report.nudged(about, room, self._clock.now(), ending, reply if self._answers else None)

    async def _send(self, journal: Journal) -> None:
        if self._answers:
            await self._engine.turns.drain(self._engine.courier.drain)
        for turn in await self._store.turns.open():
            await self._store.turns.finish(turn, TurnState.SKIPPED)
        await self._engine.courier.drain()
        self._report.hear(journal)
        while self._slack.posted:
            post = self._slack.posted.pop(0)
            if question := await self._store.turns.question_behind(post.key):
                self._report.replied(question, post.text)

    async def _findings(self, message: Message, usage: Usage) -> Answer | Silence | None:
        """Each mode that looks into a message finds the same, so it is looked into once."""
        if message.key not in self._found:
            self._found[message.key] = Silence("it failed")
            self._found[message.key] = await self._engine.investigator.findings(message, usage)
            self._report.used(message.key, usage)
        return self._found[message.key]

    async def _has_answer(self, message: Message) -> bool:
        try:
            found = await self._findings(message, Usage())
        except ModelError:
            return False
        return not isinstance(found, Silence) and not await self._is_overtaken(
            message, found.reply.markdown if found else ""
        )

    async def _is_overtaken(self, message: Message, draft: str = "") -> bool:
        return overtaken(message, await said_since(self._store, message), draft) is not None
