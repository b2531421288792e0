"""Empties the outbox. A post that may have got through is looked for before it is sent again."""

import asyncio
import logging
import time
from base64 import b64decode
from dataclasses import replace

from brain.core.clock import DAY, Clock
from brain.core.errors import OutcomeUnknown, Refused, StoreError, TryLater
from brain.core.ports import Action, Surface
from brain.core.tasks import cancel_and_wait
from brain.core.values import MAIL, Attachment, Message, MessageKey, Reaction, Reply
from brain.engine.clearance import Clearance
from brain.engine.mailing import Mailing
from brain.engine.surfaces import Surfaces
from brain.engine.team.roster import Roster
from brain.engine.unprompted.lookout import Lookout
from brain.store.investigations import Spent
from brain.store.journal import Kind
from brain.store.outbox import Purpose, Queued, SendState
from brain.store.reactions import BRAIN
from brain.store.store import Store
from brain.store.turns import Turn, TurnState

log = logging.getLogger(__name__)

SETTLE_SECONDS = 3.0  # for a post in flight to show up in history
_POLL_SECONDS = 1.0
_LONGEST_PAUSE_SECONDS = 60.0
_POST_FIRST_SECONDS = 0.2
_LANES_AT_ONCE = 8  # for posts, and as many again for signals
_WELCOME = Reply("You're welcome.")
_REST_WITHHELD = Reply("I stopped there: a source was deleted, or who can read this room changed. Please ask again.")


class _Paused(Exception):
    """The row stays as it is."""


class Courier:
    def __init__(
        self,
        store: Store,
        surfaces: Surfaces,
        clock: Clock,
        settle_seconds: float = SETTLE_SECONDS,
        lookout: Lookout | None = None,
        roster: Roster | None = None,
    ) -> None:
        self.mailing: Mailing | None = None
        self._lookout, self._roster = lookout, roster
        self._store = store
        self._outbox = store.outbox
        self._surfaces = surfaces
        self._clock = clock
        self._settle = settle_seconds
        self._clearance = Clearance(store, surfaces, clock, self._backoff)
        self._posts: dict[str, asyncio.Task[None]] = {}
        self._signals: dict[str, asyncio.Task[None]] = {}
        self._mails: dict[str, asyncio.Task[None]] = {}  # by mailbox, so that a slow server holds up only its own
        self._settling: dict[str, float] = {}  # posts in doubt, and until when by the clock that cannot jump

    async def run(self) -> None:
        settled_at = time.monotonic() + self._settle  # the last process may have died with a post in flight
        try:
            while True:
                self._posts, self._signals, self._mails = (
                    {lane: task for lane, task in busy.items() if not task.done()}
                    for busy in (self._posts, self._signals, self._mails)
                )
                pause = _POLL_SECONDS
                for queued in await self._heads():
                    busy, lane = self._lane_of(queued)
                    if (wait := self._wait_for(queued, settled_at)) > 0:
                        pause = min(pause, wait)
                    elif lane not in busy and len(busy) < _LANES_AT_ONCE:
                        busy[lane] = task = asyncio.create_task(self._attempt(queued))
                        task.add_done_callback(lambda _: self._outbox.changed.ring())
                await self._outbox.changed.wait(pause)
        finally:
            await cancel_and_wait(*self._posts.values(), *self._signals.values(), *self._mails.values())

    def _lane_of(self, queued: Queued) -> tuple[dict[str, asyncio.Task[None]], str]:
        if queued.outgoing.action is Action.MAIL:
            return self._mails, queued.outgoing.body["box"]
        return self._signals if queued.purpose is Purpose.SIGNAL else self._posts, queued.lane

    def _wait_for(self, queued: Queued, settled_at: float) -> float:
        """Whichever way the clock has jumped, a row is not stranded, and a post in flight is given its moment."""
        wait = queued.not_before - self._clock.now()
        wait = 0 if wait > 2 * _LONGEST_PAUSE_SECONDS else wait
        if queued.state is SendState.IN_DOUBT:
            return max(wait, self._settling.get(queued.outgoing.id, settled_at) - time.monotonic())
        return wait

    async def drain(self) -> None:
        """Tries each row that is due, in order."""
        while due := [queued for queued in await self._heads() if queued.not_before <= self._clock.now()]:
            for queued in due:
                await self._attempt(queued)

    async def send_mail(self, number: int) -> None:
        """One try, for a command that has no service to leave it to."""
        for queued in await self._heads():
            if queued.outgoing.action is Action.MAIL and queued.outgoing.body["mail"] == number:
                await self._attempt(queued)

    async def drop_stale(self) -> int:
        """Of what nobody asked for, all that the room or the time has overtaken. Returns how many."""
        dropped, seen = 0, set()
        for queued in await self._outbox.unprompted():
            if queued.turn_id is None:
                dropped += await self._is_forbidden(queued)
            elif self._lookout and queued.turn_id not in seen:
                seen.add(queued.turn_id)
                case = await self._store.investigations.of(queued.turn_id)
                if case and not await self._has_begun(case.turn) and (why := await self._lookout.obstacle(case)):
                    await self._keep_quiet(queued, case.turn, why)
                    dropped += 1
        return dropped

    async def _heads(self) -> list[Queued]:
        return [] if await self._store.pause.holds() else await self._outbox.heads(self._surfaces.ready)

    async def _unless_paused(self) -> None:
        if await self._store.pause.holds():
            raise _Paused

    async def _has_begun(self, turn: Turn) -> bool:
        return any(part.posted_ts for part in await self._outbox.posts_of(turn.id, Purpose.REPLY))

    async def _attempt(self, queued: Queued) -> None:
        self._settling.pop(queued.outgoing.id, None)
        try:
            try:
                await self._deliver(queued)
                await self._store.keeping.drop_answered()
            except _Paused:
                return
            except Refused as refusal:
                await self._give_up(queued, str(refusal), refusal.code)
            except TryLater as later:
                await self._retry(queued, later.seconds, str(later))
            except OutcomeUnknown as unknown:
                self._settling[queued.outgoing.id] = time.monotonic() + self._settle
                await self._retry(replace(queued, state=SendState.IN_DOUBT), self._backoff(queued), str(unknown))
            except StoreError:
                raise
            except Exception as error:
                log.exception("Could not send a row of the outbox.")
                await self._retry(
                    replace(queued, state=SendState.IN_DOUBT), self._backoff(queued), type(error).__name__
                )
        except StoreError as error:
            log.error("%s", error)
            await asyncio.sleep(self._settle)

    async def _deliver(self, queued: Queued) -> None:
        surface, outgoing = self._surfaces[queued.surface], queued.outgoing
        await self._unless_paused()
        if self.mailing and queued.surface == MAIL:
            return await self.mailing.deliver(queued, self._clearance, self._backoff(queued), self._unless_paused)
        if outgoing.action is Action.POST:
            return await self._post(surface, await self._signed(queued))
        if outgoing.action is Action.REACT:
            return await self._react(surface, queued)
        if outgoing.action is Action.UPDATE:
            return await self._update(surface, queued)
        if outgoing.action is Action.UPLOAD:
            return await self._upload(surface, queued)
        if outgoing.action is Action.WHISPER:
            await self._outbox.finish(queued, SendState.SENT)  # it cannot be looked up, so it is tried once
            return await surface.whisper(outgoing, outgoing.body["to"])
        if outgoing.action is Action.DELETE and queued.turn_id:
            for notice in await self._outbox.posts_of(queued.turn_id, Purpose.NOTICE):
                if notice.posted_ts:
                    key = MessageKey(outgoing.channel, notice.posted_ts)
                    await surface.delete(key)
                    await self._store.messages.delete(key)
                    await self._outbox.finish(notice, SendState.DROPPED, notice.posted_ts)
                    self._store.journal.announce(Kind.OUTBOX, "notice removed", key)
        else:
            key = MessageKey(outgoing.channel, outgoing.body["ts"])
            await surface.set_working(key, outgoing.thread_ts, outgoing.action is Action.SHOW_WORKING)
        return await self._outbox.finish(queued, SendState.SENT)

    async def _update(self, surface: Surface, queued: Queued) -> None:
        post = await self._outbox.get(queued.outgoing.body["of"])
        if post and post.state in (SendState.PENDING, SendState.IN_DOUBT):
            raise TryLater("Its post has not gone out yet.", _POST_FIRST_SECONDS)
        if not post or post.state is not SendState.SENT or not post.posted_ts:
            return await self._outbox.finish(queued, SendState.DROPPED)
        if post.purpose is Purpose.NOTICE and not await self._clearance.for_work(queued):
            return await self._outbox.finish(queued, SendState.DROPPED)
        await self._unless_paused()
        await surface.update(queued.outgoing, post.posted_ts)
        return await self._outbox.finish(queued, SendState.SENT)

    async def _upload(self, surface: Surface, queued: Queued) -> None:
        """It cannot be looked up, so it is sent at most once."""
        outgoing = queued.outgoing
        if queued.state is SendState.IN_DOUBT:
            return await self._give_up(queued, "It may have been shared, and is not sent again.")
        if await self._is_forbidden(queued):
            return None
        turn = await self._store.turns.get(queued.turn_id or 0)
        if not await self._clearance.for_reply(queued, turn, begun=True):
            return await self._withhold(queued, turn, begun=True)
        await self._unless_paused()
        if await self._outbox.hold(queued, SendState.IN_DOUBT, 0):
            await self._store.db.sync()
            await surface.upload(outgoing, Attachment(outgoing.body["name"], b64decode(outgoing.body["content"])))
            async with self._store.transaction():
                await self._outbox.finish(queued, SendState.SENT)
                await self._store.journal.record(Kind.OUTBOX, "file posted", turn.question)
        return None

    async def _react(self, surface: Surface, queued: Queued) -> None:
        outgoing = queued.outgoing
        key, emoji = MessageKey(outgoing.channel, outgoing.body["ts"]), outgoing.body["emoji"]
        if await self._is_forbidden(queued):
            return
        try:
            if not emoji:
                raise Refused("No allowed emoji suits it.")
            await surface.react(key, emoji)
        except Refused:
            if not queued.turn_id:
                raise
            async with self._store.transaction():  # it was said to Brain, and so may not be met with silence
                await self._outbox.finish(queued, SendState.DROPPED)
                for body in surface.render(_WELCOME):
                    await self._outbox.add(
                        await self._store.turns.get(queued.turn_id), Purpose.REPLY, Action.POST, body
                    )
            return
        async with self._store.transaction():
            await self._outbox.finish(queued, SendState.SENT)
            await self._store.reactions.add([Reaction(key, emoji, BRAIN)])
            await self._store.journal.record(Kind.REACTION, f"reacted with :{emoji}:", key)
        return

    async def _signed(self, queued: Queued) -> Queued:
        """As the agent whose turn it is."""
        if not (self._roster and queued.turn_id and (name := await self._store.turns.agent_of(queued.turn_id))):
            return queued
        member = self._roster.get(name)
        return replace(queued, outgoing=replace(queued.outgoing, author=name, icon=member.agent.icon if member else ""))

    async def _post(self, surface: Surface, queued: Queued) -> None:
        if queued.state is SendState.IN_DOUBT and (found := await surface.find_post(queued.outgoing)):
            return await self._posted(queued, found, "found already posted")
        if await self._is_forbidden(queued):
            return None
        if queued.purpose is Purpose.REPLY and queued.turn_id:
            turn = await self._store.turns.get(queued.turn_id)
            begun = await self._has_begun(turn)
            lookout = self._lookout if turn.unprompted and not begun else None
            if lookout and (why := await lookout.last_look(turn, queued.outgoing.body["text"])):
                return await self._keep_quiet(queued, turn, why)
            if not await self._clearance.for_reply(queued, turn, begun=begun):
                return await self._withhold(queued, turn, begun=begun)
        if queued.purpose is Purpose.ELSEWHERE and not await self._clearance.for_elsewhere(queued):
            raise Refused("A source was deleted, or who can read that room changed.")
        if queued.purpose in (Purpose.CARD, Purpose.NOTICE) and not await self._clearance.for_work(queued):
            return await self._outbox.finish(queued, SendState.DROPPED)
        await self._unless_paused()  # the checks above may have waited for the surface
        if await self._outbox.hold(queued, SendState.IN_DOUBT, 0):
            await self._store.db.sync()  # not even a power cut may forget that this was tried
            await self._posted(queued, await surface.post(queued.outgoing), "posted")
        return None

    async def _is_forbidden(self, queued: Queued) -> bool:
        """If so, it is dropped."""
        if why := self._lookout and await self._lookout.forbids(queued):
            async with self._store.transaction():
                await self._outbox.finish(queued, SendState.DROPPED)
                about = MessageKey(queued.outgoing.channel, queued.outgoing.thread_ts)
                await self._store.journal.record(Kind.OUTBOX, f"{queued.outgoing.action} dropped, as {why}", about)
        return bool(why)

    async def _keep_quiet(self, queued: Queued, turn: Turn, why: str) -> None:
        async with self._store.transaction():
            await self._outbox.finish(queued, SendState.DROPPED)
            await self._outbox.drop_pending(turn.id, Purpose.REPLY)
            await self._store.turns.fall_silent(turn)
            await self._store.investigations.give_back(turn)
            reason = f"kept quiet at the last look: {why}"
            about = {"nudge": True, "turn": turn.id} if turn.further else {}
            await self._store.journal.record(
                Kind.TURN, reason, turn.question, phase=TurnState.SILENT, unprompted=True, **about
            )

    async def _withhold(self, queued: Queued, turn: Turn, *, begun: bool) -> None:
        async with self._store.transaction():
            await self._outbox.finish(queued, SendState.DROPPED)
            await self._outbox.drop_pending(turn.id, Purpose.REPLY)
            if begun:
                for body in self._surfaces[turn.surface].render(_REST_WITHHELD):
                    await self._outbox.add(turn, Purpose.ASIDE, Action.POST, body)
            else:
                await self._store.turns.reopen(turn)
            reason = "withheld, as its sources or its audience changed" + ("" if begun else "; answering again")
            await self._store.journal.record(Kind.OUTBOX, reason, turn.question)

    async def _posted(self, queued: Queued, message: Message, how: str) -> None:
        async with self._store.transaction():
            await self._outbox.finish(queued, SendState.SENT, message.ts)
            await self._store.messages.save(message)
            if queued.turn_id:
                await self._store.provenance.blank_if_stale(queued.turn_id)
            await self._store.journal.record(
                Kind.OUTBOX, f"{queued.purpose} {how}", message.key, purpose=queued.purpose
            )

    async def _retry(self, queued: Queued, seconds: float, why: str) -> None:
        if await self._store.pause.age_of(queued.outgoing.created_at, self._clock.now()) > DAY:
            await self._give_up(queued, f"Still not sent after a day. {why}")
        else:
            await self._outbox.hold(queued, queued.state, min(seconds, _LONGEST_PAUSE_SECONDS), attempted=True)

    async def _give_up(self, queued: Queued, why: str, code: str = "") -> None:
        outcome = "outcome unknown" if queued.state is SendState.IN_DOUBT else "failed"
        reason = f"{queued.outgoing.action} {outcome}: {why}"
        log.warning("In %s, %s", queued.outgoing.channel, reason)
        async with self._store.transaction():
            await self._outbox.finish(queued, SendState.FAILED)
            if queued.state is not SendState.IN_DOUBT and (
                case := await self._store.investigations.of(queued.turn_id or 0)
            ):
                await self._store.investigations.give_back(case.turn)
                if code and "thread_locked" not in code:
                    await self._store.investigations.spend(queued.outgoing.channel, Spent.REFUSAL)
            await self._store.journal.record(Kind.OUTBOX, reason, MessageKey(queued.outgoing.channel, ""))
            if queued.turn_id and (aside := _aside(queued)):
                turn = await self._store.turns.get(queued.turn_id)
                for body in self._surfaces[turn.surface].render(Reply(aside)):
                    await self._outbox.add(turn, Purpose.ASIDE, Action.POST, body)

    def _backoff(self, queued: Queued) -> float:
        return min(self._settle * 1.5 ** min(queued.attempts, 20), _LONGEST_PAUSE_SECONDS)


def _aside(failed: Queued) -> str:
    """What the asker is told, who would otherwise take the thing for done."""
    what = "post the file" if failed.outgoing.action is Action.UPLOAD else "post in the other channel"
    if failed.outgoing.action is Action.POST and failed.purpose is Purpose.CARD:
        return "I need an approval, and could not show its card. An operator can decide with `brain approvals`."
    if failed.outgoing.action is not Action.UPLOAD and failed.purpose is not Purpose.ELSEWHERE:
        return ""
    if failed.state is SendState.IN_DOUBT:
        return f"I tried to {what}: outcome unknown. I won't try again, so please check."
    return f"I could not {what} after all."
