"""Whether a new message goes to a turn that is under way, and as what."""

from collections.abc import Awaitable, Callable

from brain.core.audience import only
from brain.core.config import Config
from brain.core.events import MessageSeen
from brain.core.values import Message, MessageClass, MessageKey
from brain.engine.classify import Verdict
from brain.engine.commands import command_in
from brain.engine.jobs.wording import errand_in
from brain.engine.surfaces import Surfaces
from brain.engine.team.addressing import called
from brain.engine.wording import without_address
from brain.engine.work.steering import may_interrupt
from brain.engine.work.steering_rules import steer_of
from brain.store.journal import Kind
from brain.store.store import Store
from brain.store.turns import Turn, TurnState
from brain.store.updates import Steer

Takes = Callable[[Message], Awaitable[bool]]  # whether plain words ask for one action of shared work

MOST_UPDATES = 20  # each can have the answer written again

_NOT_THEIRS = "Only the person who asked, or an operator, can stop this."
_NOTED = "I'll read that once the request above is decided. To change that request, deny it."


class Joining:
    def __init__(self, config: Config, store: Store, surfaces: Surfaces, by_hand: Takes | None = None) -> None:
        self._by_hand = by_hand
        self._config = config
        self._store = store
        self._surfaces = surfaces

    async def joins(self, surface: str, seen: MessageSeen, verdict: Verdict) -> bool:
        """A further request to Brain does not: it is the thread's next turn, and waits for this one."""
        message, explicit = seen.message, verdict.kind is MessageClass.EXPLICIT
        if verdict.kind is MessageClass.CONTEXT or not (message.thread_ts or explicit):
            return False
        running = await self._store.turns.unfinished_in(message.channel)
        running = [turn for turn in running if message.thread_ts in (None, turn.thread_ts, turn.question.ts)]
        if named := called(without_address(seen.address.own_words, self._config.name), self._store.agents.names):
            running = [turn for turn in running if turn.agent in ("", *named)]
        if not running:
            return not explicit and await self._joins_investigation(message)
        words = without_address(seen.address.own_words, self._config.name, self._store.agents.names)
        steer = steer_of(words, addressed=explicit)
        if steer is Steer.STOP:
            joined = await self._stop(running, message)
        else:
            joined = bool(message.thread_ts and steer) and not (explicit and await self.is_for_code(message))
            joined = joined and steer is not None and await self._add(running, message, steer, explicit=explicit)
        if joined and explicit:
            await self._store.turns.create(surface, message, state=TurnState.SKIPPED)  # a late retry must find it taken
        return joined

    async def _stop(self, running: list[Turn], message: Message) -> bool:
        """Outside a thread, it is for the speaker's own turns in that room."""
        if not message.thread_ts:
            running = [turn for turn in running if turn.user == message.user]
        theirs = [turn for turn in running if may_interrupt(self._config, turn, message.user)]
        for turn in theirs:
            await self._put(turn, message, Steer.STOP, "rule")
        if running and not theirs:
            await self._put(running[-1], message, Steer.IGNORE, "rule, as the turn is somebody else's")
            await self._surfaces.whisper(running[-1], message.user, _NOT_THEIRS)
        return bool(running)

    async def _add(self, running: list[Turn], message: Message, steer: Steer, *, explicit: bool) -> bool:
        if explicit and steer is not Steer.REPLACE:  # a further turn may pass, and the request would go with it
            running = [turn for turn in running if not turn.further]
        if not running:
            return False
        turn = next((turn for turn in reversed(running) if turn.user == message.user), running[-1])
        asked = await self._store.messages.get(only(turn.question.channel), turn.question)
        if explicit and asked and await self.is_for_code(asked):
            return False
        judge = "rule"
        if steer is Steer.REPLACE and not may_interrupt(self._config, turn, message.user):
            steer, judge = Steer.APPEND, "rule, as the turn is somebody else's"
        if steer is not Steer.REPLACE and len(await self._store.updates.of(turn)) >= MOST_UPDATES:
            return False
        for each in running:  # all who were asked together are called off together
            if each == turn or (steer is Steer.REPLACE and each.question == turn.question):
                await self._put(each, message, steer, judge)
        if explicit and steer is Steer.APPEND and await self._store.turns.is_waiting(turn):
            await self._surfaces.whisper(turn, message.user, _NOTED)
        return True

    async def _put(self, turn: Turn, message: Message, steer: Steer, judge: str) -> None:
        await self._store.updates.put(turn, message.key, steer)
        if steer is not Steer.UNCLEAR:
            await self._store.journal.record(Kind.TURN, f"steering: {steer}, by {judge}", message.key, steer=steer)

    async def _joins_investigation(self, message: Message) -> bool:
        turns = self._store.turns
        turn = await turns.running_in(MessageKey(message.channel, message.root_ts))
        if turn is None or len(await turns.updates(turn)) >= MOST_UPDATES:
            return False
        await turns.add_update(turn, message.key)
        self._store.db.on_commit(self._store.investigations.changed.ring)
        return True

    async def is_for_code(self, message: Message) -> bool:
        """Code carries it out, so it needs a turn of its own, and no model would read what was added to that."""
        words = without_address(message.text, self._config.name, self._store.agents.names)
        return bool(command_in(words) or errand_in(words) or (self._by_hand and await self._by_hand(message)))
