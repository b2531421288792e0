"""The team's group: hand work over, write to another agent, keep a note. None of it leaves the turn's own room."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from brain.core.metering import Cause
from brain.engine.team.assigning import MOST_TRIED, Assigner
from brain.engine.team.roster import Roster
from brain.engine.team.rounds import Rounds
from brain.engine.work.toolbox import TEAM
from brain.store.store import Store
from brain.store.turns import Turn
from brain.store.wakes import Wake
from brain.tools.action import Action, Arguments, Caller, Result, Risk, ToolError, Workbench, object_of, words

MAX_NOTE_CHARS, MAX_LETTER_CHARS = 300, 2000


class TeamGroup:
    name, summary, always, fault = TEAM, "hand work to an agent, write to one, keep a note", False, None

    def __init__(self, store: Store, roster: Roster, assigner: Assigner, rounds: Rounds) -> None:
        self._store, self._roster, self._assigner, self._rounds = store, roster, assigner, rounds

    def is_offered(self, caller: Caller) -> bool:
        return caller.is_member

    async def actions(self, caller: Caller) -> Sequence[Action]:
        agent = {"agent": words("Its name")}
        handing, writing = object_of(agent, {"note": words()}), object_of(agent | {"text": words()})
        contained = partial(Action, risk=Risk.CONTAINED, atomic=True)
        return [
            contained("hand_over", "Give this request to a better-suited agent.", handing, self._hand_over),
            contained("message_agent", "Ask another agent in private. Its answer wakes you.", writing, self._write),
            contained("keep_note", "Keep a short note for yourself.", object_of({"text": words()}), self._keep_note),
        ]

    async def _hand_over(self, bench: Workbench, arguments: Arguments) -> Result:
        turn, wake = await self._turn(bench)
        to, note = self._teammate(bench.caller, arguments["agent"]), arguments.get("note", "").strip()
        if wake.cause not in (Cause.ASKED, Cause.SCHEDULED):
            raise ToolError("Only a request that is yours alone can be handed over.")
        if to in wake.tried or len(wake.tried) >= MOST_TRIED:
            raise ToolError(f"It cannot go to {to}: it has been passed on enough. Answer it yourself.")
        if note:
            await self._check(turn, note, MAX_LETTER_CHARS)

        async def hand_over() -> None:
            letter = await self._store.papers.write(turn, note, to) if note else None
            await self._assigner.give(turn, replace(wake, letter=letter), to, f"{turn.agent} handed it to {to}")

        return Result(f"Handed to {to}.", effect=hand_over)

    async def _write(self, bench: Workbench, arguments: Arguments) -> Result:
        turn, wake = await self._turn(bench)
        to, text = self._teammate(bench.caller, arguments["agent"]), arguments["text"].strip()
        await self._check(turn, text, MAX_LETTER_CHARS)
        if wake.cause is Cause.SCHEDULED:
            raise ToolError("Not sent: a scheduled run cannot wait for an answer.")
        if why := await self._rounds.bar_to_letter(turn, wake):
            raise ToolError(f"Not sent: {why}. Conclude with what you have.")

        async def send() -> None:
            if not await self._rounds.bar_to_letter(turn, wake):  # another agent may have spoken since
                await self._rounds.send(turn, wake, to, text)

        return Result(
            f"Sent to {to}, whose answer will wake you. If you have nothing to say until then, reply PASS.", effect=send
        )

    async def _keep_note(self, bench: Workbench, arguments: Arguments) -> Result:
        turn, text = (await self._turn(bench))[0], arguments["text"].strip()
        await self._check(turn, text, MAX_NOTE_CHARS)
        return Result("Noted.", effect=lambda: self._store.papers.write(turn, text))

    async def _turn(self, bench: Workbench) -> tuple[Turn, Wake]:
        turn = await self._store.turns.get(bench.caller.turn_id or 0)
        return turn, await self._store.wakes.of(turn) or Wake(Cause.ASKED)

    async def _check(self, turn: Turn, text: str, most: int) -> None:
        if not 0 < len(text) <= most:
            raise ToolError(f"That is from 1 to {most:,} characters long.")
        if any(call.secret_of for call in await self._store.calls.of(turn.id)):
            raise ToolError("Not kept: this turn has read results that not everyone may see.")

    def _teammate(self, caller: Caller, name: str) -> str:
        others = (
            [each for each in self._roster.present(caller.room) if each.name != caller.agent] if caller.room else []
        )
        if (member := self._roster.get(name)) and member.agent in others:
            return member.agent.name
        raise ToolError(f"There is no such agent here. There are: {', '.join(a.name for a in others) or 'no others'}.")
