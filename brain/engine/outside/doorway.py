"""An outside agent's calls: checked, counted, and made for the work in its hands, or else in a turn of their own."""

import json
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from brain.core.audience import UNCHECKED
from brain.core.text import clean, one_line, shorten
from brain.core.values import MessageKey
from brain.core.work_settings.bridge import LONGEST_WAIT_SECONDS
from brain.engine.outside import own_turns
from brain.engine.outside.attending import Attendant
from brain.engine.outside.briefing import brief, news
from brain.engine.outside.desk import OutsideDesk, Premises, person_of
from brain.engine.outside.rooms import READ_ROOM, ROOM, THREAD, meant
from brain.engine.outside.speaking import Speaker
from brain.engine.outside.waiting import Lobby
from brain.engine.team.looking import NothingToGoOn
from brain.engine.unprompted.restraint import Restraint
from brain.engine.work.checkpoint import Entry
from brain.engine.work.desk import Outdated
from brain.engine.work.gate import Interrupted, Paused
from brain.memory.scopes import ORGANISATION
from brain.models.chat import RawCall, Tool, ToolCall
from brain.models.structured import Malformed, checked_call
from brain.store.calls import CallState
from brain.store.credentials import Credential
from brain.tools.action import Arguments, Caller, Risk, ToolError, Waiting, object_of, words

MAX_ARGUMENT_CHARS, MAX_REPLY_CHARS = 500_000, 12_000
CALLS_A_MINUTE = 300
USUAL_WAIT_SECONDS = 45  # some clients give a call up after a minute

_SECONDS = {"type": "number", "minimum": 0, "description": f"{USUAL_WAIT_SECONDS} if left out, and at most 300"}
WAIT = Tool(
    "wait_for_work",
    "Wait for a request, a card, a brief, or the outcome of a call that needed approval. Call it again after each.",
    object_of({}, {"seconds": _SECONDS}),
)
REPLY = Tool(
    "reply",
    "Answer the work in your hands, in Markdown; that ends it. To speak unasked, name a thread that you have read.",
    object_of({"text": words()}, {"room": ROOM, "thread": THREAD}),
)
PASS = Tool("pass_on", "Give up the work in your hands. Another agent takes it, if anyone waits.", object_of({}))

_LOST = (
    "Not done: the work that you had was stopped, withdrawn or passed on, so do no more for it. "
    "To go on with anything else, call `pass_on` or `wait_for_work` first."
)
_OUTDATED = "Not done: something that you read for this has been edited or deleted. Do not rely on it; read again."


class Doorway:
    def __init__(self, place: Premises, restraint: Restraint) -> None:
        self.place, self.attendant = place, Attendant(place)
        self.lobby, self._speaker = Lobby(place, self.attendant), Speaker(place, restraint)
        self._store, self._credentials = place.store, place.store.credentials
        self._times: dict[int, deque[float]] = {}

    async def tools(self, credential: Credential | None) -> list[tuple[Tool, bool]]:
        """Each with whether it only reads."""
        toolbox, agent = self.place.shop_for(credential).toolbox, credential.agent if credential else "agent"
        room = await self._store.directory.room(credential.channel) if credential else ORGANISATION
        caller = Caller(person_of(agent), room, members_only=True, agent=agent)
        by_group = await toolbox.reachable(caller, [group.name for group in toolbox.groups])
        actions = [a for each in by_group.values() for a in each if a.name not in (WAIT.name, REPLY.name, PASS.name)]
        return [(WAIT, False), (REPLY, False), (PASS, False), *((a.tool, a.risk is Risk.READS) for a in actions)]

    async def call(self, credential: Credential, name: str, given: Mapping[str, Any]) -> str:
        """Raises `ToolError` for whatever was not done."""
        self._count(credential)
        tools = await self.tools(credential)
        if not (found := [each for each in tools if each[0].name == name]):
            raise ToolError(f"There is no tool called {shorten(one_line(clean(name[:200])), 64)} for this credential.")
        (tool, only_reads), arguments = found[0], _checked(found[0][0], given)
        await self._admit(credential, is_at_work=tool is not WAIT)
        if tool is WAIT:
            seconds = min(arguments.get("seconds", USUAL_WAIT_SECONDS), LONGEST_WAIT_SECONDS)
            return await self.lobby.wait(credential, seconds)
        async with self.attendant.lock(credential):
            credential = await self._credentials.get(credential.id) or credential
            try:
                if tool is PASS:
                    return await self._pass(credential)
                return await self._carry_out(credential, ToolCall("", name, arguments), only_reads=only_reads)
            except Paused:
                raise ToolError("Not done: the operator has paused Brain. Try again once it is resumed.") from None
            except Outdated:
                raise ToolError(_OUTDATED) from None
            except Interrupted:
                raise ToolError(_LOST) from None

    def _count(self, credential: Credential) -> None:
        now, times = self.place.clock.now(), self._times.setdefault(credential.id, deque(maxlen=CALLS_A_MINUTE))
        if len(times) == CALLS_A_MINUTE and 0 <= now - times[0] < 60:
            raise ToolError(f"Not done: a credential makes at most {CALLS_A_MINUTE} calls a minute. Slow down.")
        times.append(now)

    async def _admit(self, credential: Credential, *, is_at_work: bool) -> None:
        place, member = self.place, self.place.member(credential)
        if member is None or member.paused:
            if is_at_work:
                raise ToolError("Not done: the operator has paused you. `wait_for_work` gives work once you are back.")
            return
        audience = await place.reach.audience(credential)
        if (why := await place.reach.bar(credential, audience)) == UNCHECKED:
            raise ToolError(f"Not done: {UNCHECKED}. Try again later.")
        if why:
            raise ToolError(
                f"This credential can do nothing now, as {why}. "
                "Ask the operator for a new one, and use that in a conversation that knows nothing of this one."
            )
        is_at_work = is_at_work and credential.hand is not None
        async with self._store.transaction():
            await self._credentials.note_use(credential, shown=is_at_work)
            await self._credentials.learn(credential, {credential.channel, ORGANISATION.id} & audience.rooms)
            await self._store.claims.renew_held_by(
                member.agent.name, audience.rooms, place.shop.config.team.claim_seconds
            )
            if is_at_work and await self.lobby.in_hand(credential):
                await self._credentials.handouts.renew(member.agent.name, credential.id)

    async def _desk(self, credential: Credential) -> OutsideDesk:
        if (turn := await self.lobby.in_hand(credential)) is None:
            raise Interrupted
        if turn.surface not in self.place.shop.surfaces.ready:
            raise ToolError("Not done: Brain is not connected to that work's room now. Try again later.")
        return await self.place.desk_for(credential, turn)

    async def _pass(self, credential: Credential) -> str:
        if not await self.lobby.in_hand(credential):
            await self._credentials.set_hand(credential, None)
            return "There is no work in your hands."
        with suppress(Interrupted):
            if part := (await self._desk(credential)).agent_part:
                await self.attendant.give_up(part, "it passed", declined=True)
        await self._credentials.set_hand(credential, None)
        return "Passed."

    async def _carry_out(self, credential: Credential, call: ToolCall, *, only_reads: bool) -> str:
        """A write for work that it has lost is refused, and never taken for one of its own."""
        if credential.hand is None or (only_reads and not await self.lobby.in_hand(credential)):
            return await self._unasked(credential, call, only_reads=only_reads)
        desk = await self._desk(credential)
        try:
            if call.name != REPLY.name:
                return await self._through_gate(desk, call)
            if not (call.arguments.get("room") or call.arguments.get("thread")) or await self._is_here(desk, call):
                return await self._speaker.reply(desk, _text_of(call))
            return await self._volunteer(desk, call)
        except Outdated:
            await desk.start_over()
            again, desk = "", await self._desk(credential)
            with suppress(Outdated, NothingToGoOn):
                again = await brief(self.place, desk)
                await desk.remember()
            raise ToolError(f"{_OUTDATED}\n\n{again}".strip()) from None

    async def _unasked(self, credential: Credential, call: ToolCall, *, only_reads: bool) -> str:
        if only_reads or call.name == REPLY.name:
            async with own_turns.for_reading(self.place, credential) as desk:
                return await (self._through_gate(desk, call) if only_reads else self._volunteer(desk, call))
        before = await self.lobby.offered(credential)
        async with own_turns.for_writing(self.place, credential, call.name) as desk:
            text = await self._through_gate(desk, call)
        for turn in await self.lobby.offered(credential):
            if turn not in before and turn.user == desk.turn.user:
                with suppress(Interrupted):
                    return f"{text}\n\n{await self.lobby.take_up(credential, turn)}"
        return text

    async def _is_here(self, desk: OutsideDesk, call: ToolCall) -> bool:
        here = await self._store.directory.room(desk.turn.question.channel)
        room, root = await desk.read(partial(meant, self._store, call.arguments, here))
        return room.id == here.id and root in (None, desk.turn.root)

    async def _volunteer(self, desk: OutsideDesk, call: ToolCall) -> str:
        if not call.arguments.get("thread", "").strip():
            raise ToolError("Not sent: name a room and a thread, or wait for work with `wait_for_work` first.")
        here = await self._store.directory.room(desk.turn.question.channel)
        room, root = await desk.read(partial(meant, self._store, call.arguments, here))
        return await self._speaker.volunteer(desk, room, root or MessageKey(room.id, ""), _text_of(call))

    async def _through_gate(self, desk: OutsideDesk, wanted: ToolCall) -> str:
        point, handouts, credential = desk.point, self._credentials.handouts, desk.credential
        caller = await desk.verify()
        point.steps += 1
        point.entries.append(entry := Entry(step=point.steps, calls=(wanted,), read_to=len(point.reads)))
        await desk.save()
        try:
            call = await desk.shop.gate.call(desk, caller, entry.place(0), wanted.name, wanted.arguments)
        except Waiting:
            asked = next(o for o in await handouts.outcomes_in(desk.turn) if o.place == entry.place(0))
            return (
                f"Not run yet: it waits for a person's approval ({asked.approval}). Do not call it again. "
                "Brain runs it if it is approved, and `wait_for_work` then gives you the outcome."
            )
        point.entries.remove(entry)
        async with self._store.transaction():
            await handouts.drop_read(desk.turn, call)
            if wanted.name == READ_ROOM and call.data:
                await self._credentials.saw(credential, call.data["thread"], call.data["seq"])
            await desk.remember()
        text = call.result
        with suppress(Interrupted):  # the call may itself have ended the work, and its result stands
            await desk.save()
            text = "\n\n".join(filter(None, [text, await news(desk) if desk.agent_part else ""]))
        if call.state is not CallState.DONE:
            raise ToolError(text)
        return text


def _checked(tool: Tool, given: Mapping[str, Any]) -> Arguments:
    """Some clients send null for what they leave out."""
    try:
        if not isinstance(given, Mapping):
            raise Malformed("the arguments are not an object")
        arguments = {name: value for name, value in given.items() if value is not None}
        if len(json.dumps(arguments, ensure_ascii=False, default=repr)) > MAX_ARGUMENT_CHARS:
            raise Malformed(f"the arguments are over {MAX_ARGUMENT_CHARS:,} characters; send less")
        return checked_call(RawCall("", tool.name, arguments), (tool,)).arguments
    except RecursionError:
        raise ToolError("Not run: the arguments are nested too deeply.") from None
    except Malformed as problem:
        raise ToolError(f"Not run: {problem}.") from None


def _text_of(call: ToolCall) -> str:
    if not 0 < len(text := clean(call.arguments["text"]).strip()) <= MAX_REPLY_CHARS:
        raise ToolError(f"Not sent: a reply is from 1 to {MAX_REPLY_CHARS:,} characters long.")
    return text
