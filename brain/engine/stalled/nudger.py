"""What Brain has to add to a quiet thread. It rests on evidence, or there is nothing."""

import zlib
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial

from brain.core.audience import Audience, only
from brain.core.clock import HOUR, Clock
from brain.core.config import Config
from brain.core.language import ENGLISH, language_of
from brain.core.text import literal
from brain.core.values import Message, MessageKey, Reply, Source
from brain.engine.answering import Answer, Usage
from brain.engine.context import Question
from brain.engine.knowers import Knower, Knowers
from brain.engine.ladder.assessing import Assessor
from brain.engine.notes import excerpt
from brain.engine.stalled.matters import Matter, Open, matters_in
from brain.engine.stalled.promises import NEVER, overdue_at, stands_unkept
from brain.engine.surfaces import Surfaces
from brain.engine.unprompted.inquiry import Inquiry, Lead, Silence
from brain.engine.unprompted.restraint import Restraint
from brain.engine.wording import without_address
from brain.memory.terms import words
from brain.models.pacer import Pacer, Priority
from brain.store.outbox import Purpose
from brain.store.stalls import Stall
from brain.store.store import Store
from brain.store.turns import Turn, TurnState

Following = Callable[[Iterable[Message]], AbstractContextManager[None]]  # traces the calls that read these

_AROUND, _QUOTED_CHARS = 60, 200
_DONE_EMOJI = ("white_check_mark", "heavy_check_mark", "ballot_box_with_check", "done", "resolved")
_APPROVAL_SECONDS = HOUR
_LEAST_SEEKING = 30
_LENIENCY = 0.5  # with a doubtful answer, now that nobody else has one; chosen on the tuning threads


@dataclass(frozen=True)
class Prospect:
    """Something that may be added, as far as can be told with no generative model."""

    matter: Matter
    due_at: float = 0.0
    question: Question | None = None
    lead: Lead | None = None  # evidence that a model has yet to weigh
    otherwise: Answer | None = None


class Nudger:
    def __init__(
        self,
        config: Config,
        store: Store,
        surfaces: Surfaces,
        assessor: Assessor,
        inquiry: Inquiry,
        knowers: Knowers,
        restraint: Restraint,
        pacer: Pacer,
        clock: Clock,
    ) -> None:
        self._name, self._store, self._surfaces, self._assessor = config.name, store, surfaces, assessor
        self._inquiry, self._knowers, self._restraint, self._pacer, self._clock = (
            inquiry,
            knowers,
            restraint,
            pacer,
            clock,
        )

    async def matters(self, root: MessageKey) -> list[Matter]:
        """Those that have not been nudged before."""
        messages, here = self._store.messages, only(root.channel)
        if not (thread := await messages.thread(here, root, limit=_AROUND)):
            return []
        before = await messages.latest(here, root.channel, before=thread[0].at, limit=1)
        after = await messages.after(here, thread[0], limit=_AROUND, in_thread=False)
        if not (left_open := matters_in(thread, before, after)):
            return []
        reactions = await self._store.reactions.in_room(here, root.channel, thread[0].at)
        ticked = {reaction.key for reaction in reactions if reaction.emoji in _DONE_EMOJI}
        found = [await self._as_it_stands(each) for each in left_open if ticked.isdisjoint((root, each.message.key))]
        return [matter for matter in found if matter and not await self._store.stalls.was_nudged(matter.message.key)]

    async def prospect(self, stall: Stall, matter: Matter) -> Prospect | None:
        message = matter.message
        if matter.kind is Open.APPROVAL:
            reply = Reply("this still waits for a decision on the request above.", mention=message.user)
            return Prospect(matter, stall.last_at + _APPROVAL_SECONDS, otherwise=Answer(reply, matter.kind))
        if matter.kind is Open.PROMISE:
            due_at = (
                NEVER
                if await self._is_settled_elsewhere(matter)
                else overdue_at(message, await self._zone(stall, message))
            )
            return Prospect(matter, due_at, otherwise=_reminder(matter))
        if matter.kind is Open.QUESTION and not await self._seeks_something(matter):
            return None
        text = without_address(matter.question, self._name, self._store.agents.names)
        audience = partial(self._surfaces.audience, message.channel, message.user)
        # As if it were asked now, since the answer may have been given elsewhere in the meantime.
        question = Question(text, audience, message.author, message.channel, message, as_of=self._clock.now())
        lead, pointer = await self._inquiry.gather(question), await self._pointer(question, message)
        is_new = lead.worth_a_call and _fingerprint(lead) != stall.weighed
        return Prospect(matter, 0, question, lead if is_new else None, pointer) if is_new or pointer else None

    async def findings(
        self, turn: Turn, usage: Usage, following: Following, *, may_generate: bool
    ) -> Answer | Silence | None:
        """None stands for an answer that the evidence promises, where no model may write it."""
        stall = await self._store.stalls.get(turn.root)
        matter = next((each for each in await self.matters(turn.root) if each.message.key == turn.question), None)
        if not (stall and matter and (prospect := await self.prospect(stall, matter))):
            return Silence("nothing is left open")
        found: Answer | Silence = Silence("the evidence leaves it in doubt")
        if prospect.lead and prospect.question:
            if not may_generate and prospect.lead.likely:
                return None
            if may_generate:
                async with self._pacer.slot(Priority.UNPROMPTED, turn.question.channel):
                    with following(
                        [
                            matter.message,
                            *(m for note in prospect.lead.notes for m in note.read),
                            *filter(None, [matter.setting]),
                        ]
                    ):
                        found = await self._inquiry.conclude(prospect.question, prospect.lead, usage, _LENIENCY)
            if isinstance(found, Silence):
                await self._store.stalls.put_off(replace(stall, weighed=_fingerprint(prospect.lead)), stall.next_at)
        found = prospect.otherwise if isinstance(found, Silence) and prospect.otherwise else found
        if isinstance(found, Silence):
            return found
        return replace(found, reason=f"a nudge: {found.reason}", read=[*found.read, *filter(None, [matter.setting])])

    async def _as_it_stands(self, matter: Matter) -> Matter | None:
        """A request counts if it got no more than an apology, or waits for approval."""
        if matter.kind is Open.QUESTION and await self._store.turns.has_draft(matter.message.key):
            return None  # in shadow mode and in a replay's estimate, a draft stands for a post
        if matter.kind is not Open.REQUEST:
            return matter
        store = self._store
        if (turn := await store.turns.of_question(matter.message.key)) is None or turn.optional:
            return None
        turns = await store.wakes.for_request(turn)
        if any([state is TurnState.OPEN and await store.turns.is_waiting(each) for each, state in turns]):
            return replace(matter, kind=Open.APPROVAL)
        later = await store.messages.after(only(turn.root.channel), matter.message, limit=_AROUND, in_thread=True)
        apologies = {
            post.posted_ts for each, _ in turns for post in await store.outbox.posts_of(each.id, Purpose.REPLY)
        }
        unanswered = all(state in (TurnState.FAILED, TurnState.SILENT) for _, state in turns)
        return matter if unanswered and all(m.ts in apologies for m in later if m.own) else None

    async def _seeks_something(self, matter: Matter) -> bool:
        """Mostly by its words: that nobody has taken it up says more now than who was talking then."""
        message, shift = matter.message, await self._restraint.shift(matter.message.channel)
        if not message.thread_ts and (await self._assessor.scene(message)).talk.in_exchange:
            return False  # people are talking without threads, and it is a part of that
        return 100 * (await self._assessor.tone(matter.question)).seeks >= _LEAST_SEEKING + shift

    async def _is_settled_elsewhere(self, matter: Matter) -> bool:
        """By what its author has said since, anywhere that this room may read."""
        message = matter.message
        audience = await self._store.directory.audience(message.channel, message.user)
        theirs, _ = await self._store.messages.by_person(audience, message.user, limit=_AROUND)
        elsewhere = [each for each in theirs if each.at > message.at and each.root_ts != message.root_ts]
        return not stands_unkept(message, matter.setting or message, elsewhere)

    async def _zone(self, stall: Stall, message: Message) -> str:
        rules = await self._restraint.rules(await self._store.directory.room(message.channel))
        return await self._surfaces.zone_of(stall.surface, message.user, rules.timezone)

    async def _pointer(self, question: Question, message: Message) -> Answer | None:
        """Nobody is pointed to if the one on record is in the thread, or has been named in it."""
        if language_of(question.text) != ENGLISH:
            return None

        async def read(audience: Audience) -> tuple[list[Knower], set[str]]:
            now = self._clock.now()  # an export holds the words of an edit from before it was made
            found = [each for each in await self._knowers.of(audience, question.text) if each.message.edited_at <= now]
            return found, {knower.message.channel for knower in found}

        knowers, _ = await self._surfaces.read_checked(question.audience, question.channel, read)
        thread = await self._store.messages.thread(only(message.channel), MessageKey(message.channel, message.root_ts))
        present = {word for each in thread for word in words(f"{each.author} {each.text[:2000]}")}
        if not knowers or any(present.intersection(words(knower.name)[:1]) for knower in knowers):
            return None
        name, said = knowers[0].name, knowers[0].message
        people = await self._store.directory.people_called(name)
        if people and all(person.deactivated for person in people):
            return None
        source = Source(said, await self._store.directory.room(said.channel))
        reply = Reply(f"{literal(name)} may know:\n\n{_quoted(said, question.text)}", (source,))
        return Answer(reply, "someone is on record as knowing", [said])


def _reminder(matter: Matter) -> Answer:
    quotes = "\n>\n".join(_quoted(each, "") for each in filter(None, (matter.setting, matter.message)))
    return Answer(Reply(f"is this still open?\n\n{quotes}", mention=matter.message.user), f"{matter.kind} is overdue")


def _quoted(message: Message, about: str) -> str:
    return f"> {literal(message.author)}: {literal(excerpt(message.text, about, _QUOTED_CHARS))}"


def _fingerprint(lead: Lead) -> str:
    return str(zlib.crc32(" ".join(line.text for note in lead.notes for line in note.lines).encode()))
