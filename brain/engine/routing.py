"""What a stored message leads to: a turn, a reaction, a running turn's attention, the triage ladder, or nothing."""

import re

from brain.core.audience import only
from brain.core.clock import Clock
from brain.core.config import Config
from brain.core.events import Arrival, MessageSeen
from brain.core.mail import Received
from brain.core.ports import Action
from brain.core.scores import Act, Mood
from brain.core.team_config import QUIET_AT_MOST_SECONDS
from brain.core.values import Message, MessageClass, MessageKey, RoomKind
from brain.engine.classify import Situation, Verdict, classify, thanks_brain
from brain.engine.commands import says_no, says_yes
from brain.engine.ladder.courtesy import is_plain_thanks
from brain.engine.ladder.habits import Habits
from brain.engine.stalled.matters import may_leave_open
from brain.engine.surfaces import Surfaces
from brain.engine.team.addressing import only_agrees
from brain.engine.team.listening import Listening
from brain.engine.triage import Decision, decide
from brain.engine.unprompted.allowance import STALE_SECONDS
from brain.engine.work.joining import Joining, Takes
from brain.store.journal import Kind
from brain.store.messages import Saved
from brain.store.outbox import Purpose
from brain.store.store import Store
from brain.store.turns import TurnState

_THREAD_MESSAGES = 30
_DECIDES = "answers Brain's question on what to forget"


class Router:
    def __init__(
        self, store: Store, config: Config, clock: Clock, name: str, surfaces: Surfaces, by_hand: Takes | None = None
    ) -> None:
        self._store = store
        self._clock = clock
        self._name = name
        self._joining = Joining(config, store, surfaces, by_hand)
        self._team = config.team
        self.listening = Listening(config, store, clock, self._joining.is_for_code)
        self._habits = Habits(store, config.triage)

    async def classify(self, seen: MessageSeen) -> Verdict:
        if seen.mail:
            return self._classify_mail(seen, seen.mail)
        message = seen.message
        room = await self._store.directory.room(message.channel)
        in_dm, earlier = room.kind is RoomKind.DM, []
        root = MessageKey(message.channel, message.root_ts)
        decides = not message.from_bot and (says_yes(message.text) or says_no(message.text))
        if decides and await self._store.forget_requests.answered_by(message, in_dm=in_dm):
            return Verdict(MessageClass.EXPLICIT, _DECIDES)
        if message.thread_ts and not message.from_bot:
            earlier = await self._store.messages.thread(only(room.id), root, before=message.at, limit=_THREAD_MESSAGES)
        situation = Situation(message, seen.address, room.kind, earlier, self._name)
        verdict = classify(situation)
        if verdict.kind is not MessageClass.EXPLICIT or verdict.inferred:
            verdict = await self.listening.calls(seen) or verdict
        if verdict.kind is MessageClass.PASSIVE and self._is_thanks(seen) and thanks_brain(situation):
            verdict = Verdict(MessageClass.EXPLICIT, "thanks Brain", inferred=True)
        if verdict.inferred and await self._store.restraints.is_muted(root):
            return Verdict(MessageClass.CONTEXT, "the thread is muted")
        return verdict

    async def route(self, surface: str, seen: MessageSeen, saved: Saved) -> None:
        message, verdict = seen.message, await self.classify(seen)
        if seen.mail:
            return await self._route_mail(surface, seen, seen.mail, verdict)
        if verdict.inferred and saved is not Saved.NEW:
            verdict = Verdict(MessageClass.PASSIVE, "judged when it first came")
        joined_at, now = await self._store.directory.joined_at(message.channel), self._clock.now()
        decision = decide(verdict, seen, now=now, joined_at=joined_at)
        missed = seen.arrival is not Arrival.BACKGROUND and message.at >= max(joined_at or now, now - STALE_SECONDS)
        fresh = saved is Saved.NEW and (seen.arrival is Arrival.LIVE or missed)

        emoji, turned = None, False
        await self._watch_thread(surface, seen, verdict, saved, joined_at)
        its_own = verdict.reason == _DECIDES or (verdict.kind is MessageClass.EXPLICIT and self._is_thanks(seen))
        if fresh and not its_own and await self.listening.joins_burst(surface, seen, verdict):
            decision = Decision(decision.act, "goes with what its author said a moment ago")
        elif fresh and not its_own and await self._joining.joins(surface, seen, verdict):
            decision = Decision(decision.act, "goes to the turn that is running in its thread")
        elif fresh and verdict.kind is MessageClass.PASSIVE:
            await self.listening.heard(seen, opened_a_turn=False)
            return await self._store.untriaged.add(surface, message.key, explicit=False)
        elif decision.act is Act.ANSWER and verdict.reason != _DECIDES and self._is_thanks(seen):
            emoji, turned = await self._acknowledge(surface, message)
            decision = Decision(Act.ACK if turned else Act.PASS, f"{decision.reason}; a plain thank-you")
        elif decision.act is Act.ANSWER and not its_own and await self.listening.only_agrees(seen):
            await self._store.turns.create(surface, message, state=TurnState.SKIPPED)
            decision = Decision(Act.PASS, f"{decision.reason}; it only agrees, which wakes nobody")
        elif decision.act is Act.ANSWER:
            turned = await self._open_turn(surface, message, verdict)
            decision = decision if turned else Decision(Act.PASS, decision.reason)
        elif seen.answered and verdict.kind is MessageClass.EXPLICIT:
            await self._store.turns.create(surface, message, state=TurnState.SKIPPED)  # a late retry must find it taken
        if turned or saved is Saved.NEW:
            await self.listening.heard(seen, opened_a_turn=turned and decision.act is Act.ANSWER)
        if turned or saved is not Saved.SAME:
            reason = f"edited; {decision.reason}" if saved is Saved.EDITED else decision.reason
            data = {"verdict": verdict.kind, "act": decision.act} | ({"emoji": emoji} if emoji else {})
            await self._store.journal.record(Kind.MESSAGE, reason, message.key, **data)
        return None

    def _classify_mail(self, seen: MessageSeen, mail: Received) -> Verdict:
        """No reaction can be mailed, so thanks and agreement are met with silence."""
        if mail.unanswered:
            return Verdict(MessageClass.CONTEXT, f"a mail that gets no answer: {mail.unanswered}")
        if only_agrees(seen.address.own_words, [self._name, *self._store.agents.names]):
            return Verdict(MessageClass.CONTEXT, "a mail that gets no answer: it only thanks or agrees")
        return Verdict(MessageClass.EXPLICIT, "a mail to the mailbox")

    async def _route_mail(self, surface: str, seen: MessageSeen, mail: Received, verdict: Verdict) -> None:
        """It steers no running turn, and its thread is never nudged."""
        await self._store.mail.keep(mail, seen.message, verdict.reason)
        turned = verdict.kind is MessageClass.EXPLICIT and await self._open_turn(surface, seen.message, verdict)
        if turned:
            await self.listening.heard(seen, opened_a_turn=True)
        act = Act.ANSWER if turned else Act.PASS
        await self._store.journal.record(Kind.MESSAGE, verdict.reason, seen.message.key, verdict=verdict.kind, act=act)

    async def _watch_thread(
        self, surface: str, seen: MessageSeen, verdict: Verdict, saved: Saved, joined_at: float | None
    ) -> None:
        message, now = seen.message, self._clock.now()
        if (
            not self._team.nudges
            or message.from_bot
            or message.own
            or saved is Saved.SAME
            or now - message.at > QUIET_AT_MOST_SECONDS
        ):
            return
        if seen.arrival is Arrival.LIVE or (
            seen.arrival is not Arrival.BACKGROUND and message.at >= (joined_at or now)
        ):
            in_play = message.thread_ts or saved is Saved.EDITED or verdict.kind is MessageClass.EXPLICIT
            if in_play or may_leave_open(message):
                await self._store.stalls.stirred(surface, message, self._team.quiet_minutes * 60)

    async def _open_turn(self, surface: str, message: Message, verdict: Verdict) -> bool:
        """At once, so that no failure of triage can leave the message unanswered. Its scores come later."""
        if turn := await self._store.turns.create(surface, message, optional=verdict.inferred):
            await self._store.outbox.add(turn, Purpose.SIGNAL, Action.SHOW_WORKING, {"ts": message.ts})
            await self._store.untriaged.add(surface, message.key, explicit=True)
            await self.listening.opened(turn)
        return turn is not None

    async def _acknowledge(self, surface: str, message: Message) -> tuple[str | None, bool]:
        turn = await self._store.turns.create(surface, message, state=TurnState.ACKNOWLEDGED)
        if turn is None:
            return None, False
        emoji = await self._habits.emoji_for(Mood.THANKS, await self._store.directory.audience(message.channel))
        await self._store.outbox.add_reaction(surface, message, emoji or "", turn)
        return emoji, True

    def _is_thanks(self, seen: MessageSeen) -> bool:
        names = "|".join(map(re.escape, (self._name, *self._store.agents.names)))
        text = re.sub(rf"@?\b(?:{names})\b", " ", seen.message.text[:1000], flags=re.IGNORECASE)
        return not seen.files and is_plain_thanks(text.strip(" ,:"))
