"""Waiting for work: a request or a brief, the outcome of an approval, or cards that are up for grabs."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass, field

from brain.core.audience import Audience
from brain.core.text import one_line, plural
from brain.engine.outside.attending import Attendant
from brain.engine.outside.briefing import brief, told
from brain.engine.outside.desk import Premises
from brain.engine.outside.own_turns import is_own
from brain.engine.team.looking import NothingToGoOn
from brain.engine.work.desk import Outdated
from brain.engine.work.gate import Interrupted
from brain.store.board_cards import BoardCard
from brain.store.credentials import Credential
from brain.store.handouts import Outcome
from brain.store.turns import Turn

_LOOK_SECONDS = 0.2
_SHOWINGS_A_CLAIM = 4
_MOST_CARDS = 20


@dataclass(frozen=True)
class _Found:
    turn: Turn | None = None
    outcomes: list[Outcome] = field(default_factory=list)
    cards: list[BoardCard] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.turn or self.outcomes or self.cards)


class Lobby:
    def __init__(self, place: Premises, attendant: Attendant) -> None:
        self._place, self._attendant, self._store = place, attendant, place.store
        self._credentials, self._handouts = place.store.credentials, place.store.credentials.handouts
        self._claim_seconds = place.shop.config.team.claim_seconds

    async def has_work(self, credential: Credential, seconds: float) -> bool:
        async for now in self._looks(credential, seconds):
            if await self._find(now):
                return True
        return False

    async def wait(self, credential: Credential, seconds: float) -> str:
        async with self._store.transaction():
            now = await self._credentials.get(credential.id)
            if now and now.hand and not await self.in_hand(now):  # it has lost that, and no longer writes for it
                await self._credentials.set_hand(now, None)
        async for now in self._looks(credential, seconds):
            if (found := await self._find(now)) and (work := await self._take(now, found)):
                return work
        waiting = sum(each.state is None for each in await self._handouts.outcomes_for(credential.id))
        lines = ["No work has come. Call `wait_for_work` again."]
        if await self._is_busy(await self._credentials.get(credential.id) or credential):
            lines = ["This credential has work in hand, and gets no more until `reply` or `pass_on` ends that."]
        return " ".join([*lines, *([f"Waiting for approval: {plural(waiting, 'call')}."] if waiting else [])])

    async def put_back(self, credential: Credential) -> None:
        async with self._store.transaction():
            if (now := await self._credentials.get(credential.id)) and (turn := await self.in_hand(now)):
                await self._handouts.set_given(turn, False)

    async def in_hand(self, credential: Credential) -> Turn | None:
        """None too if it has been lost."""
        turn = await self._store.turns.get(credential.hand) if credential.hand else None
        handout = await self._handouts.of(turn) if turn else None
        return turn if handout and handout.credential == credential.id else None

    async def offered(self, credential: Credential) -> list[Turn]:
        store, ready = self._store, self._place.shop.surfaces.ready
        return [
            turn
            for turn in await self._handouts.waiting_for(credential.agent, credential.id)
            if turn.surface in ready and not await is_own(store, turn)
            if await self._place.works_in(credential, await store.directory.room(turn.question.channel))
        ]

    async def take_up(self, credential: Credential, turn: Turn) -> str:
        """Work that it has just given itself, as by claiming a card. A wait would give it once more."""
        async with self._store.transaction():
            await self._credentials.set_hand(credential, turn.id)
            await self._handouts.put(turn, credential.id)
        return await self._brief(credential, turn, afresh=False)

    async def _looks(self, credential: Credential, seconds: float) -> AsyncIterator[Credential]:
        """The credential as it is at each look. They end early if it is revoked."""
        loop, shown_at = asyncio.get_running_loop(), None
        until = loop.time() + seconds
        while now := await self._credentials.get(credential.id):
            if shown_at is None or self._place.clock.now() - shown_at > self._claim_seconds / _SHOWINGS_A_CLAIM:
                shown_at = self._place.clock.now()
                await self._credentials.note_use(now, shown=True)
            yield now
            if loop.time() >= until:
                return
            await asyncio.sleep(min(_LOOK_SECONDS, until - loop.time()))

    async def _is_busy(self, credential: Credential) -> bool:
        """Work that has had to wait for an approval is set aside, and comes back with the outcome."""
        turn = await self.in_hand(credential)
        handout = await self._handouts.of(turn) if turn else None
        return bool(turn and handout and handout.given and not await self._handouts.outcomes_in(turn))

    async def _find(self, credential: Credential) -> _Found:
        store, member = self._store, self._place.member(credential)
        if member is None or member.paused or await store.pause.holds():
            return _Found()
        audience = await self._place.reach.audience(credential, checked=False)
        if await self._place.reach.bar(credential, audience):
            return _Found()
        for outcome in await self._handouts.abandoned(credential.id):
            await self._attendant.close(outcome)
        if await self._is_busy(credential):
            return _Found()
        outcomes = [each for each in await self._handouts.outcomes_for(credential.id) if each.state is not None]
        if offered := await self.offered(credential):
            return _Found(offered[0], outcomes)
        cards = await self._up_for_grabs(credential, audience)
        if gone := credential.cards - {card.id for card in cards}:
            await self._credentials.set_cards(credential, credential.cards - gone)
        return _Found(None, outcomes, [card for card in cards if card.id not in credential.cards][:_MOST_CARDS])

    async def _up_for_grabs(self, credential: Credential, audience: Audience) -> list[BoardCard]:
        place, room = self._place, self._store.directory.room
        cards = await self._store.board.up_for_grabs(audience, credential.agent)
        if not cards or not any(group.name.endswith("board") for group in place.shop_for(credential).toolbox.groups):
            return []
        rooms = {c for c in {card.channel for card in cards} if await place.works_in(credential, await room(c))}
        return [card for card in cards if card.channel in rooms]

    async def _take(self, credential: Credential, seen: _Found) -> str:
        """Nothing is marked as told before the last step, so a call that is cancelled loses nothing."""
        place, store = self._place, self._store
        async with self._attendant.lock(credential):
            rooms = {card.channel for card in seen.cards} | ({seen.turn.question.channel} if seen.turn else set())
            if await place.shop.surfaces.unverified(rooms, rooms):
                return ""
            if await place.reach.bar(credential, await place.reach.audience(credential)):
                return ""
            is_taken = False
            try:
                async with store.transaction():  # it may commit though the call is cancelled meanwhile
                    now = await self._credentials.get(credential.id)
                    if now is None or (found := await self._find(now)) != seen:
                        return ""
                    await self._credentials.set_hand(now, found.turn.id if found.turn else None)
                    is_new, is_taken = found.turn is not None and await self._hold(now, found.turn), True
                work = await self._brief(now, found.turn, afresh=is_new) if found.turn else await self._list(now, found)
                async with store.transaction():
                    for outcome in found.outcomes:
                        await self._handouts.told(outcome)
                    await self._credentials.set_cards(now, {*now.cards, *(card.id for card in found.cards)})
            except BaseException as error:
                if is_taken:
                    await asyncio.shield(self._credentials.set_hand(credential, None))
                if isinstance(error, Interrupted):
                    return ""
                raise
        return "\n\n".join(filter(None, [*map(told, found.outcomes), work]))

    async def _hold(self, credential: Credential, turn: Turn) -> bool:
        """Says whether the turn is new to this credential."""
        before = await self._handouts.of(turn)
        was_put_back = credential.hand == turn.id and not await self._handouts.outcomes_in(turn)
        if was_put_back:  # so that a client which keeps crashing does not keep it for ever
            await self._handouts.set_given(turn, True)
        else:
            await self._handouts.put(turn, credential.id, given=True)
        return before is None or before.credential is None

    async def _brief(self, credential: Credential, turn: Turn, *, afresh: bool) -> str:
        desk = await self._place.desk_for(credential, turn)
        if afresh and await self._store.calls.checkpoint(turn.id):
            await desk.start_over()
        try:
            text = await brief(self._place, desk)
        except Outdated:
            await desk.start_over()
            raise
        except NothingToGoOn:
            if desk.agent_part:
                await self._attendant.give_up(desk.agent_part, "what woke it has gone")
            raise Interrupted from None
        await desk.remember()
        self._place.shop.tracer.watch(turn, "with its client", {})
        return text

    async def _list(self, credential: Credential, found: _Found) -> str:
        if not found.cards:
            return ""
        await self._credentials.learn(credential, {card.channel for card in found.cards})
        lines = [f"- card {card.id}: {one_line(card.title)}" for card in found.cards]
        return "\n".join(["Cards that are up for grabs. Claim one before you work on it, as others may too:", *lines])
