"""Turns, for the operator: listed, searched, stopped and steered."""

from collections.abc import Sequence

from brain.control.base_api import HIDDEN
from brain.control.deciding import standing_posts
from brain.control.parts import Parts
from brain.control.standpoints import bounded
from brain.control.teaming import cause_of
from brain.control.timeline import entries_of, timeline
from brain.control.veil import Veil
from brain.control.watch_api import TimelineView, TurnView
from brain.core.errors import BrainError
from brain.core.text import shorten
from brain.engine.tracing import Activity
from brain.engine.unprompted.allowance import STALE_SECONDS
from brain.engine.work.desk import checkpoint_of
from brain.engine.work.joining import MOST_UPDATES
from brain.store.journal import Kind
from brain.store.traces import StepKind
from brain.store.turn_history import TurnRecord
from brain.store.turns import TurnState

MAX_LISTED = 1000
MAX_WORDS = 20
MAX_DIRECTION_CHARS = 2000

_RUNNING_SHOWN = 20
_REQUEST_CHARS = 600


async def running(parts: Parts) -> list[TurnView]:
    veil = Veil(parts)
    return [await _view(parts, veil, record) for record in await parts.store.turn_history.running(_RUNNING_SHOWN)]


async def listed(parts: Parts, query: str, limit: int, *, reveal: bool) -> list[TurnView]:
    if not 1 <= limit <= MAX_LISTED:
        raise BrainError(f"From 1 to {MAX_LISTED:,} turns can be listed at once; choose a number in that range.")
    if len(words := bounded(query).split()) > MAX_WORDS or any(len(word) > 200 for word in words):
        raise BrainError(f"A search of turns is at most {MAX_WORDS} words of 200 characters; use fewer.")
    await parts.engine.tracer.flush()
    veil, rooms = Veil(parts, reveal=reveal), await parts.store.directory.rooms() if words else []
    readable = None if reveal else [room.id for room in rooms if await veil.is_open(room.id)]
    views = [await _view(parts, veil, each) for each in await parts.store.turn_history.search(words, readable, limit)]
    await veil.audit("turns")
    return views


async def shown(parts: Parts, id_: int, *, reveal: bool, refreshing: bool) -> TimelineView:
    await parts.engine.tracer.flush()
    veil, record = Veil(parts, reveal=reveal), await _numbered(parts, id_)
    view = await _view(parts, veil, record)
    steps, hidden = await timeline(parts, veil, record)
    posts = [await veil.view(post) for post in (await standing_posts(parts.store, record.turn))[:1]]
    await veil.audit("a turn's timeline", refreshing=refreshing)
    wiped = await parts.store.traces.is_wiped(id_)
    return {
        **view,
        "hidden": view["hidden"] or hidden,
        "timeline": steps,
        "post": next(iter(posts), None),
        "wiped": wiped,
    }


async def stop(parts: Parts, id_: int) -> TurnView:
    store = parts.store
    async with store.transaction():
        turn = (await _open(parts, id_)).turn
        await store.journal.record(Kind.AUDIT, f"The operator stopped turn {id_}.", turn.question)
        if case := await store.investigations.of(id_):
            await parts.engine.investigator.call_off(case, "stopped by the operator")
        else:
            await store.directions.give(turn, None)
            await parts.engine.approvals.withdraw(turn)
    return await _view(parts, Veil(parts), await _numbered(parts, id_))


async def steer(parts: Parts, id_: int, text: str) -> TurnView:
    store = parts.store
    if not 1 <= len(text := bounded(text)) <= MAX_DIRECTION_CHARS:
        raise BrainError(f"Say what the turn should take in, in 1 to {MAX_DIRECTION_CHARS:,} characters.")
    async with store.transaction():
        record = await _open(parts, id_)
        if record.turn.unprompted:
            raise BrainError("Nobody asked for that turn, so it only looks in memory; it can be stopped, not steered.")
        if len(await store.directions.of(record.turn)) >= MOST_UPDATES:
            raise BrainError(f"A turn can be steered {MOST_UPDATES} times; stop it, and have it asked afresh.")
        await store.directions.give(record.turn, text)
        await parts.engine.approvals.withdraw(record.turn)  # it was asked for without this direction
        await store.journal.record(Kind.AUDIT, f"The operator steered turn {id_}.", record.turn.question)
    parts.engine.tracer.note(record.turn, StepKind.UPDATE, text)
    return await _view(parts, Veil(parts), record)


async def _numbered(parts: Parts, id_: int) -> TurnRecord:
    record = await parts.store.turn_history.get(id_)
    if record is None or record.state is TurnState.AT_TERMINAL:
        raise BrainError(f"There is no turn {id_}; see `brain turns list`.")
    return record


async def _open(parts: Parts, id_: int) -> TurnRecord:
    if (record := await _numbered(parts, id_)).state is not TurnState.OPEN:
        raise BrainError(f"Turn {id_} has ended already ({record.state}).")
    return record


async def _view(parts: Parts, veil: Veil, record: TurnRecord) -> TurnView:
    store, turn, limits = parts.store, record.turn, parts.config.turns
    ordered, is_open = await store.turns.is_ordered(turn), record.state is TurnState.OPEN
    asked = await parts.engine.shop.question_of(turn)
    hidden = await veil.hides(turn.question)
    person = await store.directory.person(turn.user)
    now = parts.engine.tracer.activities.get(turn.id) if is_open else None
    calls = [step.data for step in await store.traces.of(turn.id, StepKind.MODEL)]
    ends = [entry.data for entry in await entries_of(store, turn) if "model_calls" in entry.data]
    steps, seconds = await _spent(parts, record, now) if is_open else (len(calls), _sum(ends, "seconds"))
    seconds = max(seconds, _sum(calls, "seconds"))
    return {
        "id": turn.id,
        "channel": turn.question.channel,
        "ts": turn.question.ts,
        "room": (await store.directory.room(turn.question.channel)).label,
        "asker": asked.author if asked else person.name if person else "",
        "request": "" if asked is None else HIDDEN if hidden else shorten(asked.text, _REQUEST_CHARS),
        "cause": "scheduled" if ordered else "unprompted" if turn.unprompted else "asked",
        "agent": turn.agent,
        "woken_by": await cause_of(store, record),
        "state": record.state,
        "phase": await _phase(parts, record, now) if is_open else "",
        "tool": now.tool if now else "",
        "text": (HIDDEN if hidden else now.text) if now and now.text else "",
        "evidence": [await veil.view_of(key) for key in now.evidence] if now else [],
        "started_at": record.created_at,
        "steps": steps,
        "most_steps": 1 if turn.unprompted else limits.steps,
        "seconds": round(seconds, 2),
        "most_seconds": STALE_SECONDS if turn.unprompted else limits.deadline_seconds,
        "model_calls": len(calls) or int(_sum(ends, "model_calls")),
        "prompt_tokens": int(_sum(calls or ends, "prompt_tokens")),
        "completion_tokens": int(_sum(calls or ends, "completion_tokens")),
        "cost": _sum(calls, "cost"),
        "hidden": hidden,
    }


async def _spent(parts: Parts, record: TurnRecord, now: Activity | None) -> tuple[int, float]:
    if now and now.spent:
        return now.spent()
    if record.turn.unprompted and (case := await parts.store.investigations.of(record.turn.id)):
        return 0, max(parts.clock.now() - case.due_at, 0)
    point = await checkpoint_of(parts.engine.shop, record.turn)
    return point.steps, point.seconds


async def _phase(parts: Parts, record: TurnRecord, now: Activity | None) -> str:
    store = parts.store
    if None in await store.directions.of(record.turn):
        return "stopping"
    if record.waiting:
        return "waiting"
    if now:
        return now.phase
    case = await store.investigations.of(record.turn.id) if record.turn.unprompted else None
    if await store.pause.holds() or (case and case.held):
        return "paused"
    return "grace" if case else "queued"


def _sum(figures: Sequence[dict[str, float]], name: str) -> float:
    return sum(each.get(name, 0) for each in figures)
