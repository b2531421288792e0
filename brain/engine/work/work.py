"""A turn as a state machine: make the calls that are due, read the inbox, let the model take a step, and save."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from dataclasses import replace

from brain.core.audience import OPERATOR
from brain.core.errors import BrainError, PromptTooLong
from brain.core.values import Message
from brain.engine.answering import Answer, Brief, Draft, Usage, Watcher
from brain.engine.grounding import admits_ignorance
from brain.engine.jobs.quiet import QUIET_INSTRUCTION, has_nothing_to_say
from brain.engine.prompt import Aids, Mode, Voice
from brain.engine.work import accounts, concluding
from brain.engine.work.checkpoint import Entry
from brain.engine.work.desk import Desk, Outdated
from brain.engine.work.helpers import group_named, open_tools, read_more, result_tokens
from brain.engine.work.transcript import cost_of, transcript
from brain.engine.work.workshop import Workshop
from brain.models import errand
from brain.models.chat import ChatMessage
from brain.models.loading import LoadState
from brain.store.calls import Call, CallState
from brain.tools.action import Action, Caller, Risk

Seat = Callable[[], AbstractAsyncContextManager[None]]

MOST_CALLS_A_STEP = 10

_WARN_AT_STEPS = 3
_CONCLUDE_AT = 0.8  # of the deadline
_MOST_REPEATS, _MOST_NUDGES, _MOST_RESTARTS = 2, 2, 5
_LAST_STEP = "(This is your last step, and you have no more tools. Conclude: say what you found, and what is left.)"
_NO_PROMISES = "(You cannot come back later. Do it now, or say plainly what you found and what you cannot do.)"
_GAVE_UP = "I couldn't do that, and I won't be working on it further."
_LEFT_OUT = "_I left out the rooms that are marked local only, as no local model is answering here._"


class Unfinished(BrainError):
    """The turn ran out of something. Its text is for the asker."""


class NothingToSay(Exception):
    pass


class Work:
    def __init__(self, shop: Workshop, desk: Desk, usage: Usage, watch: Watcher, seat: Seat) -> None:
        self.desk = desk
        self.coming = "looking in memory"
        self._shop, self._usage, self._watch, self._seat = shop, usage, watch, seat
        self._own_shop, turn, channel = shop, desk.turn, desk.asked.channel
        self._errand = errand.Errand(rooms=[channel] if channel else (), refits_for=shop.model)
        if desk.asked.message:
            self._errand.about, self._errand.thread = turn.question, turn.root
        self._brief: Brief | None = None
        self._guidance = ""
        self._voice: Voice | None = None
        self._since: float | None = None

    @property
    def seconds(self) -> float:
        return self.desk.point.seconds + (time.monotonic() - self._since if self._since else 0)

    def spent(self) -> tuple[int, float]:
        return self.desk.point.steps, self.seconds

    @property
    def notes_found(self) -> int:
        return sum(note.strong for note in self._brief.context.notes) if self._brief else 0

    async def run(self, deliver: Callable[[Answer], Awaitable[None]] | None = None) -> Answer:
        """Raises `Waiting` for an approval and `Interrupted` for a stop. Either way, its state is saved.

        It is delivered before the model's seat is given up, so that whoever has that next can see it.
        """
        await self.desk.load()
        for _ in range(_MOST_RESTARTS):
            try:
                while True:
                    await self._make_calls()
                    async with self._seat():
                        answer = await self._served_step()
                        if answer and deliver:
                            await deliver(answer)
                        if answer:
                            return answer
            except Outdated:
                self._brief = None
                await self.desk.start_over()
                if await self.desk.was_edited():
                    raise
        raise Unfinished("What I was working from kept changing, so I stopped.")

    async def _served_step(self) -> Answer | None:
        """If its model fails in it, the step is written again for the fallback, with that one's window and checks."""
        with errand.running(self._errand), suppress(errand.FellBack):
            await self._choose_model()
            await self._shop.answerer.ready(self._watch)
            async with self._against_the_clock():
                return await self._step()
        return None

    async def _choose_model(self) -> None:
        """By its room alone. What it has read elsewhere and may not show that model, it starts over without."""
        model, point = self._own_shop.model, self.desk.point
        if model.loader.state is not LoadState.READY:
            self._watch("loading", {})
        self._errand.turn, self._errand.read = None, ()
        serving = await model.serving()
        if serving is not self._shop.model or point.is_remote == serving.config.is_local:
            self._shop, self._brief = self._own_shop.with_model(serving), None
        point.is_remote = not serving.config.is_local

    async def _make_calls(self) -> None:
        """Those of the last step. One that is on record is not made again."""
        desk, entries = self.desk, self.desk.point.entries
        if not entries or not (entry := entries[-1]).calls:
            return
        async with self._against_the_clock():
            for position, made in enumerate(entry.calls):
                self.coming = f"running `{made.name}`"
                caller = await desk.verify()
                call = await self._shop.gate.call(desk, caller, entry.place(position), made.name, made.arguments)
                if call.tool == accounts.OPEN_TOOLS and call.state is CallState.DONE:
                    group = group_named(made.arguments["group"], [g.name for g in self._shop.toolbox.groups]) or ""
                    desk.point.groups.pop(group, None)
                    desk.point.groups[group] = made.arguments.get("need", "")

    async def _step(self) -> Answer | None:
        desk, shop = self.desk, self._shop
        if self._brief is None and await desk.was_edited():
            raise Outdated
        grown = await desk.take_updates()
        caller = await desk.verify()
        brief = await self._briefed(caller, anew=grown)
        calls = await shop.store.calls.of(desk.turn.id)
        if shop.model.config.is_small and self._was_refused(calls):  # it would say that the thing is done
            return await self._final(concluding.unfinished("", "the action was not approved", calls), [])
        if shop.model.config.is_small and (last_word := concluding.after_team_call(calls)):
            return await self._final(last_word, [])
        added_to = desk.updates or desk.point.directions
        receipt = concluding.receipt(calls) if shop.model.config.is_small and not added_to else None
        if receipt and self._must_conclude(calls):
            return await self._final(receipt, [])
        self.coming = "deciding on the next step" if desk.point.entries else "writing the answer"
        draft, actions = await self._draft(brief, caller, calls)
        if draft.completion.calls:
            made = draft.completion.calls[:MOST_CALLS_A_STEP]
            await self._note(Entry(step=desk.point.steps + 1, said=draft.text, calls=made), draft)
            return None
        if desk.part and (signal := desk.part.signal_in(draft.text)):
            has_news = any(call.changes_things and not call.is_earlier for call in calls)
            return await self._final(
                concluding.unfinished("", "it passed after acting", calls) if has_news else signal, []
            )
        if desk.may_keep_quiet and has_nothing_to_say(draft.text) and not accounts.caveats(calls):
            raise NothingToSay
        if accounts.only_promises(draft.text, brief.request):
            nudges = sum(bool(entry.nudge) for entry in desk.point.entries)
            if nudges < (_MOST_NUDGES if actions else 1) and self._steps_left > 1:
                await self._note(Entry(step=desk.point.steps + 1, said=draft.text, nudge=_NO_PROMISES), draft)
                return None
            return await self._final(concluding.unfinished(_GAVE_UP, "the model only promised", calls), draft.read)
        answer = receipt or await self._checked(brief, draft, calls)
        if any(action.risk is Risk.WRITES for action in actions):
            answer = concluding.without_false_claim(answer, calls)
        does_not_know = brief.mode is Mode.FROM_NOTES and admits_ignorance(answer.reply.markdown)
        if does_not_know and await desk.has_left_rooms_out():
            answer = replace(answer, reply=replace(answer.reply, markdown=f"{answer.reply.markdown}\n\n{_LEFT_OUT}"))
        return await self._final(answer, draft.read)

    async def _briefed(self, caller: Caller, *, anew: bool) -> Brief:
        desk, shop = self.desk, self._shop
        if self._brief is None or anew:
            question, self._voice = await desk.part.look(desk.question, caller) if desk.part else (desk.question, None)
            self._brief = await shop.answerer.brief(question, self._watch)
            if self._voice and self._voice.free:
                self._brief = replace(self._brief, mode=Mode.FREE)
            guidance = await shop.guidance.for_request(caller, self._brief.request) if shop.guidance else ""
            self._guidance = "\n\n".join(filter(None, [guidance, QUIET_INSTRUCTION if desk.may_keep_quiet else ""]))
        asked = "\n".join([self._brief.request, *(m.text for m in desk.updates.values()), *desk.point.directions])
        for group in shop.toolbox.open_at_first(caller, asked):
            desk.point.groups.setdefault(group, "")
        return self._brief

    async def _draft(self, brief: Brief, caller: Caller, calls: Sequence[Call]) -> tuple[Draft, list[Action]]:
        room = self._shop.model.prompt_room
        insist = bool(self.desk.point.entries) or self.desk.scheduled or not self.desk.turn.optional
        insist = not self.desk.part.may_pass if self.desk.part else insist
        recalled = [*brief.context.thread, *(message for note in brief.context.notes for message in note.read)]
        recalled += self._voice.read if self._voice else ()
        recalled += brief.context.carried
        self._errand.turn, self._errand.read = self.desk.turn.id, [*self.desk.request, *recalled]
        while True:
            aids, actions = await self._aids(brief, caller, calls, room)
            try:
                with self._shop.tracer.following(self.desk.turn, [*self.desk.request, *recalled]):
                    draft = await self._shop.answerer.draft(brief, self._usage, self._watch, aids, insist=insist)
                return draft, actions
            except PromptTooLong:
                if not aids.at_work or (room := room // 2) < self._shop.model.prompt_room // 4:
                    raise

    async def _aids(self, brief: Brief, caller: Caller, calls: Sequence[Call], room: int) -> tuple[Aids, list[Action]]:
        shop, point = self._shop, self.desk.point
        theirs = await shop.store.calls.of_teammates(self.desk.turn) if self.desk.part else []
        steps, trimmed = transcript(point.entries, [*theirs, *calls], self.desk.updates, result_tokens(shop), room // 2)
        if self._must_conclude(calls):
            return Aids(self._guidance, (), (*steps, ChatMessage("user", _LAST_STEP)), voice=self._voice), []
        reachable = await shop.toolbox.reachable(caller, list(point.groups))
        spare = max(room // 3, room * 2 // 3 - cost_of(steps))
        actions = await shop.toolbox.in_view(reachable, point.groups, brief.request, spare)
        unlisted = tuple(action.tool for each in reachable.values() for action in each if action not in actions)
        if menu := shop.toolbox.menu(caller, brief.request):
            actions.append(open_tools(shop.toolbox, menu))
        if trimmed:
            actions.append(read_more(shop))
        if actions and self._steps_left <= _WARN_AT_STEPS:
            steps.append(ChatMessage("user", f"(You have {self._steps_left} steps left, the last without tools.)"))
        lean = 0.0
        if not point.entries:  # "yes, do it" is far from every tool, so a thread's request is never held back
            lean = await shop.toolbox.lean(brief.request, actions, may_hold_back=not brief.context.thread)
        tools = tuple(action.tool for action in actions)
        return Aids(self._guidance, tools, tuple(steps), lean, unlisted, self._voice), actions

    async def _checked(self, brief: Brief, draft: Draft, calls: Sequence[Call]) -> Answer:
        store = self._shop.store
        if not calls:
            return self._shop.answerer.checked(brief, draft)
        keys = dict.fromkeys(key for call in calls for key in call.reads)
        found = [await store.messages.get(OPERATOR, key) for key in keys]  # each was read under the audience
        read = [(message, await store.directory.room(message.channel)) for message in found if message]
        return await asyncio.to_thread(concluding.concluded, self._shop.answerer, brief, draft, calls, read)

    async def _note(self, entry: Entry, draft: Draft) -> None:
        desk = self.desk
        desk.point.steps += 1
        desk.point.entries.append(entry)
        async with self._shop.store.transaction():
            await desk.save()
            await desk.rest_on([*desk.request, *draft.read])

    async def _final(self, answer: Answer, read: Sequence[Message]) -> Answer | None:
        """None if something has come in that it was written without."""
        if await self.desk.has_unread_updates():
            return None
        return replace(answer, read=list(dict.fromkeys([*read, *answer.read, *self.desk.updates.values()])))

    @property
    def _steps_left(self) -> int:
        return self._shop.config.turns.steps - self.desk.point.steps

    def _must_conclude(self, calls: Sequence[Call]) -> bool:
        lately = self.desk.point.places_since_update
        repeats = {c.step for c in calls if c.state is CallState.REPEATED and c.step in lately}
        late = self.desk.point.entries and self.seconds > _CONCLUDE_AT * self._shop.config.turns.deadline_seconds
        most = 1 if self._shop.model.config.is_small else _MOST_REPEATS
        return self._steps_left <= 1 or bool(late) or len(repeats) >= most

    def _was_refused(self, calls: Sequence[Call]) -> bool:
        lately = self.desk.point.places_since_update
        return any(call.state in (CallState.DENIED, CallState.EXPIRED) and call.step in lately for call in calls)

    @asynccontextmanager
    async def _against_the_clock(self) -> AsyncIterator[None]:
        """Waiting for the model's queue or for an approval does not count."""
        deadline = asyncio.timeout(self._shop.config.turns.deadline_seconds - self.seconds)
        self._since = time.monotonic()
        try:
            async with deadline:
                yield
        except TimeoutError:
            if deadline.expired():
                raise Unfinished("I ran out of time before I could finish.") from None
            raise
        finally:
            self.desk.point.seconds, self._since = self.seconds, None
