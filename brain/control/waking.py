"""Wakeups: the times at which Brain will look at a question that nobody put to it."""

from dataclasses import replace

from brain.control.parts import Parts
from brain.control.veil import Veil
from brain.control.work_api import WakeupView
from brain.core.errors import BrainError
from brain.engine.unprompted.allowance import STALE_SECONDS
from brain.store.investigations import Investigation
from brain.store.journal import Kind

_DONE = {"run": "ran", "pause": "paused", "resume": "resumed", "cancel": "cancelled"}


async def wakeups(parts: Parts, *, reveal: bool) -> list[WakeupView]:
    veil = Veil(parts, reveal=reveal)
    views = [await _view(veil, case) for case in await parts.store.investigations.open()]
    await veil.audit("wakeups")
    return sorted(views, key=lambda view: view["next_at"])


async def change(parts: Parts, id_: int, how: str) -> WakeupView:
    store = parts.store
    if how not in _DONE:
        raise BrainError(f"Say what to do with the wakeup: {', '.join(_DONE)}.")
    async with store.transaction():
        case = next((each for each in await store.investigations.open() if each.turn.id == id_), None)
        if case is None:
            raise BrainError(f"There is no wakeup {id_}; see `brain wakeups list`.")
        await store.journal.record(Kind.AUDIT, f"The operator {_DONE[how]} wakeup {id_}.", case.turn.question)
        if how == "cancel":
            await parts.engine.investigator.call_off(case, "cancelled by the operator")
        else:
            due_at = min(case.due_at, parts.clock.now()) if how == "run" else case.due_at
            case = replace(case, due_at=due_at, held=how == "pause")
            await store.investigations.reschedule(case.turn, case.due_at, held=case.held)
    return await _view(Veil(parts), case)


async def _view(veil: Veil, case: Investigation) -> WakeupView:
    question = await veil.view_of(case.turn.question)
    return {
        "id": case.turn.id,
        "kind": "nudge" if case.turn.further else "open question",
        "text": question["text"],
        "author": question["author"],
        "channel": question["channel"],
        "ts": question["ts"],
        "room": question["room"],
        "next_at": case.due_at,
        "stale_at": case.due_at + STALE_SECONDS,
        "paused": case.held,
    }
