"""What intake does for a team: hears agents' names, makes one wakeup of a burst, and keeps conversations in order."""

import re
from collections.abc import Sequence
from dataclasses import replace

from brain.core.audience import only
from brain.core.citations import without_sources
from brain.core.clock import Clock
from brain.core.config import Config
from brain.core.events import Arrival, MessageSeen, Reacted
from brain.core.metering import Cause
from brain.core.values import Message, MessageClass, MessageKey, RoomKind
from brain.engine.classify import Verdict
from brain.engine.team.addressing import called, called_through_brain, calls_the_agents, only_agrees
from brain.engine.wording import is_social, leans_on_context, without_address
from brain.engine.work.joining import MOST_UPDATES, Takes
from brain.engine.work.steering_rules import is_amendment, steer_of
from brain.store.store import Store
from brain.store.talk import Saying
from brain.store.turns import Turn, TurnState
from brain.store.updates import Steer
from brain.store.wakes import Wake

_ASKS_OR_OFFERS = re.compile(
    r"[?？]|\b(?:if you|let me know|say the word|say so|tell me|i (?:can|could|suggest|propose)|happy to|confirm)\b",
    re.IGNORECASE,
)
LONGEST_BURST = 4  # times `burst_seconds`, so that someone who keeps typing is still answered


class Listening:
    def __init__(self, config: Config, store: Store, clock: Clock, is_for_code: Takes | None = None) -> None:
        self._is_for_code = is_for_code
        self._name, self._burst = config.name, config.team.burst_seconds
        self._store, self._clock = store, clock

    @property
    def _names(self) -> Sequence[str]:
        return self._store.agents.names

    async def calls(self, seen: MessageSeen) -> Verdict | None:
        """A name that a colleague has too is theirs, unless it is said to Brain."""
        if not self._names or seen.message.from_bot:
            return None
        for name in called(seen.address.own_words, self._names):
            if all(person.is_bot or person.deactivated for person in await self._store.directory.people_called(name)):
                return Verdict(MessageClass.EXPLICIT, f"calls {name} by name")
        return Verdict(MessageClass.EXPLICIT, "calls the agents") if calls_the_agents(seen.address.own_words) else None

    async def only_agrees(self, seen: MessageSeen) -> bool:
        """Unless an agent has just asked or offered something, to which it is then the answer."""
        message = seen.message
        if not self._names or seen.files or not only_agrees(message.text, [self._name, *self._names]):
            return False
        earlier = await self._store.messages.leading_up_to(only(message.channel), message, limit=30)
        own = [m for m in earlier if m.own and message.thread_ts in (None, m.root_ts)]
        return not (own and _ASKS_OR_OFFERS.search(without_sources(own[-1].text)[-300:]))

    async def opened(self, turn: Turn) -> None:
        if self._names:
            await self._store.wakes.save(turn, Wake(Cause.ASKED, self._clock.now() + self._burst))

    async def heard(self, seen: MessageSeen, *, opened_a_turn: bool) -> None:
        message = seen.message
        if not self._names or message.own or seen.arrival is Arrival.BACKGROUND:
            return
        root = MessageKey(message.channel, message.root_ts)
        if opened_a_turn or (message.thread_ts and await self._store.talk.of(root, 1)):
            nods = not opened_a_turn and only_agrees(message.text, [self._name, *self._names])
            kind = Saying.APP if message.from_bot else Saying.NOD if nods else Saying.WORD
            at = message.at if seen.arrival is Arrival.RECOVERED else self._clock.now()
            await self._store.talk.heard(root, kind, message.ts, at)

    async def glanced(self, event: Reacted) -> None:
        store, reaction = self._store, event.reaction
        message = await store.messages.get(only(reaction.key.channel), reaction.key) if self._names else None
        if message and await store.talk.of(root := MessageKey(message.channel, message.root_ts), 1):
            person = await store.directory.person(reaction.user)
            if person and not person.is_bot:
                await store.talk.heard(root, Saying.GLANCE, message.ts, self._clock.now())

    async def joins_burst(self, surface: str, seen: MessageSeen, verdict: Verdict) -> bool:
        """Whether it goes with what its author said a moment ago, which no agent has read yet."""
        store, message, now = self._store, seen.message, self._clock.now()
        if not self._names or verdict.kind is MessageClass.CONTEXT:
            return False
        explicit = verdict.kind is MessageClass.EXPLICIT
        for turn in reversed(await store.wakes.gathering(now)):
            if (turn.question.channel, turn.user) != (message.channel, message.user):
                continue
            asked = await store.messages.get(only(message.channel), turn.question)
            if asked and await self._goes_with(asked, message, turn, explicit=explicit):
                await store.updates.put(turn, message.key, Steer.APPEND)
                wake = await store.wakes.of(turn) or Wake(Cause.ASKED)
                await store.wakes.save(turn, replace(wake, due_at=now + self._burst))
                if explicit:  # a late retry must find it taken
                    await store.turns.create(surface, message, state=TurnState.SKIPPED)
                return True
        return False

    async def _goes_with(self, asked: Message, message: Message, turn: Turn, *, explicit: bool) -> bool:
        if message.thread_ts not in (asked.thread_ts, asked.root_ts):
            return False
        taken = await self._store.updates.of(turn)
        if abs(message.at - asked.at) > LONGEST_BURST * self._burst or len(taken) >= MOST_UPDATES:
            return False
        first, then = (without_address(each.text, self._name, self._names) for each in (asked, message))
        if self._is_for_code and any([await self._is_for_code(each) for each in (asked, message)]):
            return False
        if steer_of(then, addressed=explicit) in (Steer.STOP, Steer.REPLACE):
            return False
        to_first, to_then = (
            called_through_brain(without_address(each.text, self._name), self._names) for each in (asked, message)
        )
        if to_first and to_then and to_first != to_then:
            return False
        if message.thread_ts or not explicit or (await self._store.directory.room(message.channel)).kind is RoomKind.DM:
            return True
        # Two whole requests at a channel's top level begin two threads, and each is answered in its own.
        return is_social(first) or is_social(then) or is_amendment(then) or leans_on_context(then)
