"""A turn from its request to its post: the steps that were traced, among the journal's entries about it."""

from brain.control.base_api import HIDDEN, MessageView
from brain.control.deciding import standing_posts
from brain.control.parts import Parts
from brain.control.veil import Veil
from brain.control.watch_api import StepView
from brain.core.text import plural
from brain.core.values import MessageKey
from brain.store.journal import Entry, Kind
from brain.store.store import Store
from brain.store.traces import Step, StepKind
from brain.store.turn_history import TurnRecord
from brain.store.turns import Turn

_FROM_JOURNAL = {
    Kind.MESSAGE: "ruling",
    Kind.TEAM: "ruling",
    Kind.APPROVAL: "approval",
    Kind.TURN: "end",
    Kind.OUTBOX: "post",
}


async def timeline(parts: Parts, veil: Veil, record: TurnRecord) -> tuple[list[StepView], bool]:
    """And whether its text is hidden."""
    store, turn = parts.store, record.turn
    traced = await store.traces.of(turn.id)
    rooms = await store.traces.rooms_of(turn.id) | await store.provenance.rooms_of_turn(turn.id)
    hidden = await veil.hides(turn.question, rooms, private=any(step.data.get("private") for step in traced))

    def veiled(text: str) -> str:
        return HIDDEN if text and hidden else text

    steps = [_traced(step, veiled(step.text), await _views(veil, step.data.get("keys", ()))) for step in traced]
    for entry in await entries_of(store, turn):
        if entry.kind in _FROM_JOURNAL or (entry.kind is Kind.CALL and not traced):
            steps.append(_journalled(entry, await _views(veil, entry.data.get("sources", ()))))
    if (case := await store.investigations.of(turn.id)) and case.draft:
        drafted_at = max((step["at"] for step in steps), default=record.created_at)
        steps.append(_step(drafted_at, "post", "drafted, and not sent", veiled(case.draft)))
    last = max((step["at"] for step in steps), default=record.created_at)
    for post in await standing_posts(store, turn):
        steps.append(_step(max(post.at, last), "post", "posted", (await veil.view(post))["text"]))
    steps.sort(key=lambda step: step["at"])

    asked = await parts.engine.shop.question_of(turn)
    text = "" if asked is None else HIDDEN if await veil.hides(turn.question) else asked.text
    first = min([record.created_at, *(step["at"] for step in steps)])
    return [_step(first, "request", asked.author if asked else "not kept", text), *steps], hidden


async def entries_of(store: Store, turn: Turn) -> list[Entry]:
    """Of those on its request, which may have had other turns. One that names none is of the first."""
    first = None if turn.further else turn.id
    entries = await store.journal.about(turn.question)
    return [entry for entry in entries if entry.data.get("turn", first) == turn.id or entry.kind is Kind.MESSAGE]


async def _views(veil: Veil, keys: list[list[str]]) -> list[MessageView]:
    return [await veil.view_of(MessageKey(*key)) for key in keys]


def _traced(step: Step, text: str, messages: list[MessageView]) -> StepView:
    view, data = _step(step.at, step.kind, _title(step), text), step.data
    return {
        **view,
        "messages": messages,
        "prompt_tokens": data.get("prompt_tokens", 0),
        "completion_tokens": data.get("completion_tokens", 0),
        "seconds": round(data.get("seconds", 0), 3),
        "cost": data.get("cost", 0),
    }


def _title(step: Step) -> str:
    data = step.data
    match step.kind:
        case StepKind.EVIDENCE:
            return plural(len(data["keys"]), "message")
        case StepKind.PROMPT:
            return f"with the tools {', '.join(data['tools'])}" if data["tools"] else "with no tools"
        case StepKind.MODEL:
            did = (
                f"calls {', '.join(data['calls'])}" if data["calls"] else "gives its odds" if data["odds"] else "writes"
            )
            return f"{data['model'].rpartition('/')[2]} {did}"
        case StepKind.CALL:
            return "; ".join(filter(None, [data["tool"], data.get("why")]))
        case StepKind.RESULT:
            return f"{data['tool']}: {data['state']}"
        case StepKind.UPDATE:
            return "from the thread" if data.get("keys") else "from the operator"


def _journalled(entry: Entry, sources: list[MessageView]) -> StepView:
    rests = entry.kind is Kind.TURN and (entry.data.get("phase") == "waiting" or "steer" in entry.data)
    kind = "update" if rests else _FROM_JOURNAL.get(entry.kind, "result")
    lead = entry.data.get("act") if entry.kind is Kind.MESSAGE else entry.data.get("phase") if kind == "end" else None
    return {**_step(entry.at, kind, ": ".join(filter(None, [lead, entry.reason])), ""), "messages": sources}


def _step(at: float, kind: str, title: str, text: str) -> StepView:
    return {
        "at": at,
        "kind": kind,
        "title": title,
        "text": text,
        "messages": [],
        "prompt_tokens": 0,
        "completion_tokens": 0,
        "seconds": 0,
        "cost": 0,
    }
