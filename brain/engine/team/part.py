"""One agent's run of one turn: what it has seen, and what becomes of what it writes."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from brain.core.agents import AgentConfig
from brain.core.errors import ModelError
from brain.core.metering import Account, Cause
from brain.core.values import Reply
from brain.engine.answering import Answer, NoAnswer
from brain.engine.context import Question
from brain.engine.grounding import admits_ignorance
from brain.engine.prompt import Voice
from brain.engine.team.addressing import asks_for_turns, is_nod
from brain.engine.team.assigning import Assigner
from brain.engine.team.freshness import Freshness, Held, Seen
from brain.engine.team.looking import Looking, NothingToGoOn
from brain.engine.team.principles import closing, cues, passes, stands_by_draft
from brain.engine.team.repeats import repeats
from brain.engine.team.roster import Roster
from brain.engine.team.rounds import Rounds
from brain.engine.team.succession import Succession
from brain.engine.team.tools import MAX_LETTER_CHARS
from brain.engine.work.endings import Endings
from brain.engine.work.gate import Interrupted
from brain.engine.work.workshop import Workshop
from brain.memory.terms import stems
from brain.store.claims import Claim
from brain.store.talk import Said, Saying
from brain.store.turns import Read, Turn, TurnState
from brain.store.wakes import Wake
from brain.tools.action import Caller

Send = Callable[[], Awaitable[None]]

_DECLINED = Answer(Reply(""), "it had nothing to add")
_STANDS = Answer(Reply(""), "it stands by its draft")
_FIRST_POLL_SECONDS, _LONGEST_POLL_SECONDS, _SEATED_SECONDS = 0.005, 1.0, 2.0
_TELLS_BY_ITSELF = 3  # words; with fewer, a peer's "Yes, fine" may be the answer to another question
_MOST_HOLDS = 40  # twice the messages that the floors let its teammates write


class Barred(Exception):
    pass


@dataclass(frozen=True)
class Crew:
    """What every part shares."""

    roster: Roster
    assigner: Assigner
    rounds: Rounds
    freshness: Freshness
    looking: Looking
    endings: Endings
    succession: Succession


@dataclass(frozen=True)
class _HeldDraft:
    answer: Answer
    seen: Seen
    token: str


class AgentPart:
    def __init__(self, crew: Crew, shop: Workshop, agent: AgentConfig, turn: Turn, wake: Wake, request: str) -> None:
        self.name, self.shop, self.turn = agent.name, shop, turn
        self.account = Account(wake.cause, turn.question.channel, turn.id, agent.name)
        self.claim: Claim | None = None
        self.may_pass = False
        self._crew, self._store, self.agent, self.wake, self.request = crew, shop.store, agent, wake, request
        self.stepped_aside = ""  # why
        self._seen = 0
        self._held: _HeldDraft | None = None

    @property
    def is_alone(self) -> bool:
        """Nobody else owes the person this answer."""
        return self.wake.cause in (Cause.ASKED, Cause.MAIL) and not (self.wake.reports_to or self.wake.company)

    async def check(self) -> None:
        member = self._crew.roster.get(self.name)
        if member is None or member.paused or await self._store.turns.agent_of(self.turn.id) != self.name:
            raise Interrupted
        if self.claim and not await self._store.claims.stands(self.claim):
            raise Interrupted

    def saw(self, seq: int) -> None:
        """For an agent that looks at the conversation from outside."""
        self._seen = seq

    async def caught_up(self) -> list[Said]:
        """Once no reply of its conversation is still in the outbox, where nobody can read it."""
        pause = _FIRST_POLL_SECONDS
        while True:
            talk = await self._store.talk.of(self.turn.root)
            if not any(said.on_its_way for said in talk):
                return talk
            await asyncio.sleep(pause := min(pause * 1.3, _LONGEST_POLL_SECONDS))

    async def look(self, question: Question, caller: Caller) -> tuple[Question, Voice]:
        crew, wake, small = self._crew, self.wake, self.shop.model.config.is_small
        try:
            talk = await asyncio.wait_for(self.caught_up(), _SEATED_SECONDS)
        except TimeoutError:
            raise Interrupted from None  # it waits again, without the model's seat
        if why := await crew.rounds.bar(self.turn, wake.cause):
            raise Barred(why)
        self._seen = talk[-1].seq if talk else 0  # before the thread is read, so it claims no more than it saw
        question, voice = await crew.looking.look(self.agent, self.turn, wake, question, caller, small=small)
        together = wake.cause in (Cause.TOGETHER, Cause.ROUND, Cause.CALLED)
        self.may_pass = wake.cause is not Cause.SCHEDULED and (
            together or self.turn.optional or await crew.assigner.could_follow(self.turn, wake)
        )
        draft = self._held.answer.reply.markdown if self._held else ""
        last = closing(
            self.name,
            together=together,
            may_pass=self.may_pass,
            small=small,
            held_draft=draft,
            stands_in_for=wake.tried[0] if wake.company and wake.tried[1:] else "",
        )
        if small and wake.cause in (Cause.TOGETHER, Cause.ROUND):
            voice = replace(voice, cues=cues(in_turns=asks_for_turns(self.request)))
        return question, replace(voice, closing="\n".join(filter(None, [voice.closing, last])))

    def signal_in(self, draft: str) -> Answer | None:
        if stands_by_draft(draft):
            return _STANDS if self._held else _DECLINED
        return _DECLINED if passes(draft) else None

    def meant(self, answer: Answer) -> Answer:
        return self._held.answer if self._held and answer.reason == _STANDS.reason else answer

    async def deliver(
        self,
        answer: Answer,
        send: Send | None,
        reads: Collection[Read],
        taken: Collection[str],
        figures: dict[str, Any],
    ) -> None:
        """In the caller's transaction. If the reply is held, the turn stays open, and its author decides again."""
        crew, turn, wake, text = self._crew, self.turn, self.wake, answer.reply.markdown
        await self.check()
        if not text and (self.is_alone or wake.reports_to or wake.cause is Cause.SCHEDULED):
            return await self._step_aside(answer.reason, figures)
        if wake.reports_to:
            by_mail = partial(crew.rounds.answer, turn, wake, text[:MAX_LETTER_CHARS])
            is_secret = any(call.secret_of for call in await self._store.calls.of(turn.id))
            if is_secret or await crew.rounds.bar(turn, wake.cause):
                return await self._step_aside("its answer may not be passed on", figures)
            return await crew.endings.end(turn, TurnState.ANSWERED, "answered by mail", None, reads, by_mail, **figures)
        held = self._held if self._held and answer is self._held.answer else None
        seen, self._held = held.seen if held else Seen(self._seen, tuple(taken)), None
        if why := await crew.rounds.bar(turn, wake.cause):
            return await self._step_aside(why, figures)
        # Even a pass is checked, or the agent would sleep through the post that came as it passed.
        fresh = await crew.freshness.check(turn, seen, held.token if held else "", alone=self.is_alone)
        if isinstance(fresh, Held):
            if text and not (fresh.by_peer or self.shop.model.config.is_small):
                self._held = _HeldDraft(answer, seen, fresh.token)
            return await self._step_aside("it was held too often", figures) if fresh.count >= _MOST_HOLDS else None
        if not (text and send):
            return await self._step_aside(answer.reason, figures)
        if why := await self._needless(text):
            return await self._step_aside(why, figures, is_answered=True)
        await self._store.wakes.save(turn, replace(wake, seen=fresh))
        await self.post(send)
        if wake.cause is not Cause.SCHEDULED:
            await crew.rounds.after_post(turn, wake, self.request, text)
        return None

    async def post(self, send: Send) -> None:
        """By itself only for a receipt that code has written, which no later message can make stale."""
        if await self._store.turns.is_open(self.turn):
            await send()
            await self._store.talk.spoke(self.turn, Saying.REPLY)

    async def recover(self, error: Exception, figures: dict[str, Any]) -> bool:
        """False if the turn is to fail as any other would."""
        store, turn = self._store, self.turn
        async with store.transaction():
            if isinstance(error, Barred | NothingToGoOn):
                await self._step_aside(str(error) or "what woke it has gone", figures)
                return True
            if isinstance(error, NoAnswer):
                await self.deliver(_DECLINED, None, (), (), figures)
                return True
            has_acted = any(call.changes_things for call in await store.calls.of(turn.id))
            if not isinstance(error, ModelError) or (has_acted and not self.is_alone):
                return False
            await self._step_aside("it failed", figures, fault=error)
        return True

    async def _step_aside(
        self, why: str, figures: dict[str, Any], *, fault: ModelError | None = None, is_answered: bool = False
    ) -> None:
        self.stepped_aside = why
        await self._crew.succession.step_aside(
            self.turn, self.wake, self.request, why, figures, fault=fault, is_answered=is_answered
        )

    async def _needless(self, text: str) -> str | None:
        store, turn = self._store, self.turn
        if (order := await store.turns.order_of(turn)) and order.is_owed:
            return None  # a card's report shares the words of its title with all that was said of the card
        asked = next((s.seq for s in await store.talk.of(turn.root) if s.ts == turn.question.ts), 0)
        is_owed = self.wake.cause is Cause.ASKED
        if is_owed and len(stems(text[:1000])) < _TELLS_BY_ITSELF:
            return None
        for agent, said in await store.talk.replies_after(turn.root, asked):
            if (agent != self.name or not is_owed) and repeats(text, said):  # a person may ask the same thing again
                return f"its reply repeated {agent}'s"
        if self.wake.cause in (Cause.ROUND, Cause.CALLED) and is_nod(text, self._crew.roster.names):
            return "it only thanked or agreed"
        if self.wake.cause is Cause.ROUND and admits_ignorance(text):
            return "it only said that it does not know"
        return None
