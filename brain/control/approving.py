"""Requests for approval and grants, for the operator. Showing a request that may hold private text is audited."""

import json

from brain.control.base_api import HIDDEN
from brain.control.parts import Parts
from brain.control.standpoints import audit_keys, bounded, room_called
from brain.control.veil import Veil
from brain.control.work_api import ApprovalView, GrantView
from brain.core.errors import BrainError
from brain.core.text import shorten
from brain.core.values import CHAT, RoomKind
from brain.store.approvals import Approval, ApprovalState, Grant

MAX_SETTLED = 1000


async def listed(parts: Parts, settled: int, *, reveal: bool) -> list[ApprovalView]:
    if not 0 <= settled <= MAX_SETTLED:
        raise BrainError(f"Up to {MAX_SETTLED:,} settled requests can be listed at once; choose a smaller number.")
    approvals = parts.engine.approvals
    await approvals.expire()
    waiting = await approvals.waiting()
    ids = {approval.id for approval in waiting}
    recent = await approvals.recent(settled + len(waiting)) if settled else []
    over = [each for each in recent if each.state is not ApprovalState.WAITING and each.id not in ids]
    return await _views(parts, [*waiting, *over[:settled]], reveal=reveal)


async def shown(parts: Parts, id_: str) -> ApprovalView:
    approval = await parts.store.approvals.get(bounded(id_).lower())
    if approval is None:
        raise BrainError(f"There is no request {shorten(bounded(id_), 40)}; see `brain approvals list`.")
    return (await _views(parts, [approval], reveal=True))[0]


async def decide(parts: Parts, id_: str, *, approves: bool, reason: str = "") -> ApprovalView:
    settled = await parts.engine.approvals.decide_as_operator(bounded(id_), approves, bounded(reason))
    return (await _views(parts, [settled], reveal=False))[0]


async def grant(parts: Parts, channel: str, tool: str, seconds: float) -> GrantView:
    room = await room_called(parts, channel)
    return await _grant_view(parts, await parts.engine.approvals.grant(room.id, bounded(tool), seconds))


async def revoke(parts: Parts, channel: str, tool: str) -> GrantView:
    room, tool = await room_called(parts, channel), bounded(tool)
    if not await parts.engine.approvals.revoke(room.id, tool):
        raise BrainError(f"There is no grant of {shorten(tool, 80)} in {room.label}; see `brain approvals grants`.")
    return await _grant_view(parts, Grant(room.id, tool, parts.clock.now()))


async def grants(parts: Parts) -> list[GrantView]:
    return [await _grant_view(parts, each) for each in await parts.engine.approvals.grants()]


async def _views(parts: Parts, approvals: list[Approval], *, reveal: bool) -> list[ApprovalView]:
    private = [each for each in approvals if each.proposal.arguments and await _is_private(parts, each)]
    if reveal:
        await audit_keys(parts, "approvals", [each.turn.question for each in private])
    hidden = [] if reveal else [each for each in private if not await _is_their_own(parts, each)]
    return [await _view(parts, each, hidden=each in hidden) for each in approvals]


async def _is_their_own(parts: Parts, approval: Approval) -> bool:
    """Asked by the person at the keyboard, who could read all that it drew on."""
    turn = approval.turn
    if turn.surface != CHAT or turn.user != (await parts.chat.user()).id:
        return False
    return not await Veil(parts).hides(turn.question, await parts.store.provenance.rooms_of_turn(turn.id))


async def _is_private(parts: Parts, approval: Approval) -> bool:
    channels = {approval.turn.question.channel, *await parts.store.provenance.rooms_of_turn(approval.turn.id)}
    rooms = [await parts.store.directory.room(channel) for channel in channels]
    # A mail names public channels too among what it carries, and those need no veil.
    named = tuple(f"{room.label} (" for room in rooms)
    is_from_elsewhere = not all(source.startswith(named) for source in approval.proposal.carries)
    return is_from_elsewhere or any(room.kind is not RoomKind.PUBLIC for room in rooms)


async def _view(parts: Parts, approval: Approval, *, hidden: bool) -> ApprovalView:
    card, question = await parts.engine.approvals.card(approval), approval.turn.question
    return {
        "id": approval.id,
        "tool": card.tool,
        "arguments": json.loads(card.arguments) if card.arguments and not hidden else None,
        "arguments_text": HIDDEN if hidden else card.arguments,
        "about": "" if hidden else card.about,
        "asker": card.asker,
        "user": approval.turn.user,
        "channel": question.channel,
        "ts": question.ts,
        "room": (await parts.store.directory.room(question.channel)).label,
        "carries": [] if hidden else list(card.carries),
        "expires_at": approval.expires_at,
        "state": approval.state,
        "outcome": card.outcome,
        "turn": approval.turn.id,
        "why": approval.why,
        "reason": approval.remark,
        "asked_at": approval.created_at,
    }


async def _grant_view(parts: Parts, grant: Grant) -> GrantView:
    room = await parts.store.directory.room(grant.channel)
    return {"tool": grant.tool, "channel": grant.channel, "room": room.label, "until": grant.until}
