"""When an agent gives no reply, the next takes over, or whoever waits is told. A person is never left with silence."""

from typing import Any

from brain.core.errors import ModelError
from brain.core.metering import Cause
from brain.engine.answering import NoAnswer
from brain.engine.team.addressing import called
from brain.engine.team.assigning import Assigner
from brain.engine.team.rounds import Rounds
from brain.engine.work.endings import Endings, apology
from brain.store.calls import CallState
from brain.store.outbox import Purpose
from brain.store.store import Store
from brain.store.talk import Saying
from brain.store.turns import Turn, TurnState
from brain.store.wakes import Wake

_NO_ANSWER = NoAnswer("No agent gave an answer.")


class Succession:
    def __init__(self, store: Store, assigner: Assigner, rounds: Rounds, endings: Endings) -> None:
        self._store, self._assigner, self._rounds, self._endings = store, assigner, rounds, endings

    async def step_aside(
        self,
        turn: Turn,
        wake: Wake,
        request: str,
        why: str,
        figures: dict[str, Any],
        *,
        fault: ModelError | None = None,
        is_answered: bool = False,
    ) -> None:
        """In the caller's transaction."""
        store, reason = self._store, f"{turn.agent} stepped aside, as {why}" + (f": {fault}" if fault else "")
        if not await store.turns.is_open(turn):
            return None
        others = [(each, state) for each, state in await store.wakes.for_request(turn) if each != turn]
        was_named = wake.cause is Cause.TOGETHER and wake.tried[0] in called(request, store.agents.names)
        its_own_part = fault and (was_named or wake.cause is Cause.MAIL)  # what others have posted is not its answer
        is_wanted = fault or not all(each.optional for each in (turn, *(each for each, _ in others)))
        if is_wanted and not is_answered and (its_own_part or not await self._is_in_hand(turn, others)):
            if successor := await self._assigner.successor(turn, wake, request):
                anew = Wake(Cause.ASKED, tried=(turn.agent,)) if wake.cause is Cause.MAIL else wake
                await self._assigner.give(
                    turn, anew, successor.name, f"{reason}; {successor.name} takes over", **figures
                )
                return None
            if not wake.reports_to and not await self._has_apologised(others):
                return await self._endings.fail(turn, apology(fault or _NO_ANSWER), reason, **figures)
        if wake.reports_to and not (
            await self._rounds.is_awaited(turn, wake) or await self._rounds.bar(turn, wake.cause)
        ):
            await self._rounds.answer(turn, wake, "I have no answer to that.")
        if any(call.changes_things and call.state is CallState.DONE for call in await store.calls.of(turn.id)):
            return await self._endings.fail(turn, "", reason, **figures)  # what was done is never left untold
        return await self._endings.end(turn, TurnState.FAILED if fault else TurnState.SILENT, reason, **figures)

    async def _is_in_hand(self, turn: Turn, others: list[tuple[Turn, TurnState]]) -> bool:
        replied = {said.turn_id for said in await self._store.talk.of(turn.root) if said.kind is Saying.REPLY}
        return any(state in (TurnState.OPEN, TurnState.STOPPED) or each.id in replied for each, state in others)

    async def _has_apologised(self, others: list[tuple[Turn, TurnState]]) -> bool:
        failed = [each for each, state in others if state is TurnState.FAILED]
        return any([await self._store.outbox.posts_of(each.id, Purpose.REPLY) for each in failed])
