"""Keeps the board in step with the turns that work its cards, and has idle agents pick cards up."""

from dataclasses import replace

from brain.core.audience import OPERATOR, only
from brain.core.metering import Cause
from brain.core.values import MAIL, OPERATOR_ID, MessageKey, Person, Room
from brain.engine.budgets import Budgets
from brain.engine.jobs.firing import bar_to_firing
from brain.engine.surfaces import Surfaces
from brain.engine.team.choosing import Chooser
from brain.engine.unprompted.restraint import Restraint
from brain.engine.work.toolbox import AT_TERMINAL
from brain.store.board import MOST_WAKES
from brain.store.board_cards import BoardCard, Words, Writer
from brain.store.journal import Kind
from brain.store.outbox import Purpose, SendState
from brain.store.turns import TurnState
from brain.tools.board.custody import Custody, Owner
from brain.tools.workplace import Workplace, surface_of

_BUSY_SECONDS, _IDLE_SECONDS = 0.25, 2.0  # a turn's end rings no bell here
_REST_SECONDS = 600  # after a failure, or a model that is down would earn every card an apology
_RENEWED_AT = 0.75  # of a claim's time left
_UNSENT = (SendState.PENDING, SendState.IN_DOUBT)
_NO_REPORT = {
    TurnState.FAILED: "{} could not finish it.",
    TurnState.STOPPED: "{} was stopped.",
    TurnState.WITHDRAWN: "The work of {} was called off.",
    TurnState.SKIPPED: "{} did not get to it within a day.",
}


class BoardKeeper:
    def __init__(
        self, place: Workplace, surfaces: Surfaces, restraint: Restraint, chooser: Chooser, budgets: Budgets
    ) -> None:
        self._place, self._store, self._board, self._custody = place, place.store, place.store.board, Custody(place)
        self._surfaces, self._restraint, self._chooser, self._budgets = surfaces, restraint, chooser, budgets
        self._settings = self._board.settings = place.config.board
        self._resting_until = 0.0

    async def run(self) -> None:
        for seen in await self._board.claimed():  # nobody could show a sign of life while Brain was down
            async with self._store.transaction():
                if (card := await self._board.get(OPERATOR, seen.id)) and card.now.turn:
                    await self._custody.extend(card)
        while True:
            await self._board.changed.wait(_BUSY_SECONDS if await self.tend() else _IDLE_SECONDS)

    async def tend(self) -> bool:
        """Says whether an agent is at work on some card."""
        claimed = await self._board.claimed()
        for seen in claimed:
            if seen.now.turn or seen.has_lapsed(self._place.clock.now()):
                await self._look_after(seen)
        if self._place.clock.now() >= self._resting_until and not await self._store.pause.holds():
            await self._pick_up()
        return any(card.now.turn for card in claimed)

    async def _look_after(self, seen: BoardCard) -> None:
        is_off = await self._restraint.is_off(await self._store.directory.room(seen.channel))
        if seen.turn_state is TurnState.OPEN and not (is_off or self._has_moved(seen) or self._is_running_out(seen)):
            return
        async with self._store.transaction():
            card = await self._board.get(OPERATOR, seen.id)
            if card and card.now.claimed:
                await self._settle(await self._follow(card), is_off=is_off)

    async def _settle(self, card: BoardCard, *, is_off: bool) -> None:
        state = card.turn_state
        if state is TurnState.ANSWERED:
            await self._keep_report(card)
        elif state and state is not TurnState.OPEN:
            if state is TurnState.FAILED:
                self._resting_until = self._place.clock.now() + _REST_SECONDS
            why = _NO_REPORT.get(state, "{} gave no report.").format(card.owner)
            if state is TurnState.WITHDRAWN and not is_off:
                await self._tell_asker(card, why)
            await self._take_back(card, why, halted=state in (TurnState.STOPPED, TurnState.WITHDRAWN))
        elif state and is_off:
            await self._take_back(card, f"Its room was turned off while {card.owner} had it.", halted=True)
        elif state and (card.waiting or not self._is_outside(card.owner) or await self._store.pause.holds()):
            await self._custody.extend(card)
        elif card.has_lapsed(self._place.clock.now()):
            await self._lapse(card)

    def _is_outside(self, name: str) -> bool:
        agent = self._place.staff.agent(name)
        return agent is not None and agent.outside

    def _is_running_out(self, card: BoardCard) -> bool:
        return card.claimed_until - self._place.clock.now() < _RENEWED_AT * self._place.config.team.claim_seconds

    def _has_moved(self, card: BoardCard) -> bool:
        return card.turn_state is not None and (card.turn_agent or self._place.config.name) != card.owner

    async def _follow(self, card: BoardCard) -> BoardCard:
        """The team passes a turn on when its agent is paused or fails."""
        if not self._has_moved(card):
            return card
        name = card.turn_agent or self._place.config.name
        card = await self._board.save(card.id, replace(card.now, owner=name, tried=(*card.now.tried, name)))
        await self._custody.extend(card)
        await self._record(card, f"Card {card.id} went to {name} with its turn.")
        return await self._custody.as_it_is(card)

    async def _keep_report(self, card: BoardCard) -> None:
        """Once it has been posted, since until then it may yet be withheld."""
        posts = await self._store.outbox.posts_of(card.now.turn or 0, Purpose.REPLY)
        if any(post.state in _UNSENT for post in posts):
            return await self._custody.extend(card) if self._is_running_out(card) else None
        if not (keys := [MessageKey(card.channel, post.posted_ts) for post in posts if post.posted_ts]):
            return await self._take_back(card, f"The report of {card.owner} could not be posted.", halted=True)
        for key in keys:
            if (post := await self._store.messages.get(only(card.channel), key)) and post.text:
                await self._board.write(card.id, Words.REPORT, post.text, Writer(card.owner, source=key))
        now = await self._custody.call_off(card)
        if card.column == self._settings.at_work:  # or else somebody has moved it, and knows better
            now = self._custody.moved(now, self._settings.after_report)
        card = await self._board.save(card.id, replace(now, thread_ts=now.thread_ts or keys[0].ts))
        return await self._record(card, f"{card.owner} reported on card {card.id}, which is in {card.column}.")

    async def _lapse(self, card: BoardCard) -> None:
        """Unless it has been moved on, what was entrusted to the team is for another agent to take, in any column."""
        if card.column in {self._settings.after_report, self._settings.done} - {self._settings.at_work}:
            if card.now.turn:
                await self._custody.note(card, f"{card.owner} gave no report.")
            await self._board.save(card.id, await self._custody.call_off(card))
            return await self._record(card, f"The claim on card {card.id} has ended, and it stays in {card.column}.")
        why = f"{card.owner} went quiet, so its claim lapsed."
        await self._tell_asker(card, why)
        return await self._take_back(card, why, orphaned=card.now.turn is not None)

    async def _tell_asker(self, card: BoardCard, why: str) -> None:
        """Who would otherwise wait for a report."""
        if card.now.turn and card.now.asker not in ("", OPERATOR_ID):
            turn = await self._store.turns.get(card.now.turn)
            if turn.surface in self._surfaces.ready:
                await self._surfaces.whisper(turn, card.now.asker, f"Card {card.id} is free again: {why}")

    async def _take_back(self, card: BoardCard, why: str, *, halted: bool = False, orphaned: bool = False) -> None:
        """No agent takes one that was `halted` until a person has touched it."""
        await self._custody.note(card, why)
        freed = await self._custody.release(card)
        wakes = max(freed.now.wakes, MOST_WAKES * halted)
        await self._board.save(card.id, replace(freed.now, wakes=wakes, orphaned=orphaned))
        await self._record(card, f"Card {card.id} is back in {freed.column}. {why}")

    async def _pick_up(self) -> None:
        idle: dict[str, list[str]] = {}  # by room
        for card in await self._board.up_for_grabs(OPERATOR) if await self._idle() else ():
            room = await self._store.directory.room(card.channel)
            if room.id not in idle:
                idle[room.id] = await self._idle_in(room)
            able = [name for name in idle[room.id] if name not in card.now.tried]
            if not able or not (asker := await self._asker(card)):
                continue
            request = f"{card.title}\n{card.details}"
            ranked = await self._chooser.ranked(card.task.thread, asker.id, request, Cause.UNPROMPTED)
            name, why = next(((a.name, why) for a, why in ranked if a.name in able), (able[0], "it is idle"))
            async with self._store.transaction():
                is_as_seen = await self._board.get(OPERATOR, card.id) == card
                if is_as_seen and await self._board.may_wake(card):
                    card = await self._custody.claim(card, Owner(name), asker)
                    await self._record(card, f"{name} picked up card {card.id}, as {why}.", Kind.AUDIT)
            idle.clear()

    async def _idle(self) -> list[str]:
        """Built-in agents with no turn open and budget to spare. Where there is no team, that is Brain itself."""
        busy = {turn.agent for turn in await self._store.turns.unfinished_in()}
        names = [name for name in self._store.agents.names or [""] if name not in busy and not self._is_outside(name)]
        return [name for name in names if not await self._budgets.bar(name, Cause.UNPROMPTED)]

    async def _idle_in(self, room: Room) -> list[str]:
        if room.surface == MAIL or surface_of(room) not in self._surfaces.ready or await self._restraint.is_off(room):
            return []
        present = {"", *(agent.name for agent in self._place.staff.present(room))}
        return [name or self._place.config.name for name in await self._idle() if name in present]

    async def _asker(self, card: BoardCard) -> Person | None:
        """Whoever last gave the card to an agent, or else made it, if they could still ask for it there."""
        if (id_ := card.now.asker) == OPERATOR_ID:
            return AT_TERMINAL
        if await bar_to_firing(self._store, self._restraint, id_, card.channel):
            return None
        return (await self._store.directory.people([id_]))[id_]

    async def _record(self, card: BoardCard, reason: str, kind: Kind = Kind.TEAM) -> None:
        await self._store.journal.record(kind, reason, MessageKey(card.channel, ""), agent=card.owner, shared=True)
