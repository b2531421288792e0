"""Whether a call runs, asks or is refused; and who may approve it. Pure."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from brain.core.config import Config
from brain.core.mail import SEND_MAIL
from brain.core.tool_settings.policy import RuleConfig, Ruling
from brain.core.values import MAIL, SLACK, Person, Room, RoomKind, Standing
from brain.store.approvals import Approval, Grant
from brain.tools.action import Action, Arguments, Caller, Preview, Risk

_DENIED, _ASKS = "the operator's rules deny it", "the operator's rules say to ask"
_CARRIES = "it may carry private sources somewhere wider"


@dataclass(frozen=True)
class Verdict:
    ruling: Ruling
    reason: str
    approvers: tuple[str, ...] = ()


def judge(
    action: Action,
    arguments: Arguments,
    caller: Caller,
    rules: Sequence[RuleConfig],
    grants: Sequence[Grant] = (),
    carries: Sequence[str] = (),
    preview: Preview | None = None,
) -> Verdict:
    """The first rule that fits decides. A grant turns asking into running, and nothing lets private sources pass."""
    rule = next((r for r in rules if _covers(r, action, caller) and _fits(r, arguments)), None)
    approvers = rule.approvers if rule else ()
    if rule and rule.decision is Ruling.DENY:
        return Verdict(Ruling.DENY, _DENIED)
    by_mail = caller.room is not None and caller.room.surface == MAIL  # which has only the tools that it was lent
    if action.risk is not Risk.READS and not (caller.is_member or by_mail):
        return Verdict(Ruling.DENY, "only full members may have Brain change anything")
    if caller.at_terminal:
        return Verdict(Ruling.ALLOW, "the operator did it by hand")
    if carries:
        return Verdict(Ruling.ASK, _CARRIES, approvers)
    if by_mail and action.risk is Risk.WRITES:
        return Verdict(Ruling.ASK, "an outsider asked for it by mail", approvers)
    if preview and preview.insists:
        return Verdict(Ruling.ASK, preview.insists, approvers)
    if rule and rule.decision is Ruling.ALLOW:
        return Verdict(Ruling.ALLOW, "the operator's rules allow it")
    if not rule and action.risk is not Risk.WRITES:
        return Verdict(Ruling.ALLOW, "it only reads" if action.risk is Risk.READS else "it stays in the sandbox")
    if not rule and (why := (preview and preview.unasked) or (caller.by_hand and "a person did it by hand")):
        return Verdict(Ruling.ALLOW, why)
    if caller.room and any(g.channel == caller.room.id and _named(action, g.tool) for g in grants):
        return Verdict(Ruling.ALLOW, "the operator has granted it in this room")
    return Verdict(Ruling.ASK, _ASKS if rule else "it may change something", approvers)


def judge_reply(
    arguments: Arguments, room: Room, rules: Sequence[RuleConfig], carries: Sequence[str], preview: Preview
) -> Verdict:
    """An answer to a mail, by the rules for `send_mail` that name no people."""
    held = (rule for rule in rules if not rule.people and fnmatchcase(SEND_MAIL, rule.tool.casefold()))
    held = (rule for rule in held if not rule.rooms or any(is_called(room, name) for name in rule.rooms))
    rule = next((rule for rule in held if _fits(rule, arguments)), None)
    if rule and rule.decision is Ruling.DENY:
        return Verdict(Ruling.DENY, _DENIED)
    if why := (_CARRIES if carries else "") or preview.insists or (rule and rule.decision is Ruling.ASK and _ASKS):
        return Verdict(Ruling.ASK, why)
    return Verdict(Ruling.ALLOW, preview.unasked)


def is_always_denied(action: Action, caller: Caller, rules: Sequence[RuleConfig]) -> bool:
    for rule in (rule for rule in rules if _covers(rule, action, caller)):
        if rule.decision is not Ruling.DENY or not rule.arguments:
            return rule.decision is Ruling.DENY
    return False


def bar_to_deciding(person: Person | None, approval: Approval, config: Config, *, approves: bool) -> str | None:
    """Whoever asked may always call it off."""
    if person is None or person.standing is not Standing.MEMBER or person.deactivated or person.is_bot:
        return "Only full members of the workspace can decide this."
    own, named = person.id == approval.turn.user, approval.proposal.approvers
    if person.id in config.operators or (own and not approves) or person.id in (named or config.approvals.approvers):
        return None
    if named or not config.approvals.own_requests:
        return "Only an approver or an operator can decide this."
    others = ", an approver" if config.approvals.approvers else ""
    return None if own else f"Only the person who asked{others} or an operator can decide this."


def _named(action: Action, pattern: str) -> bool:
    return fnmatchcase(action.name.casefold(), pattern.casefold())


def _covers(rule: RuleConfig, action: Action, caller: Caller) -> bool:
    in_room = not rule.rooms or (caller.room is not None and any(is_called(caller.room, name) for name in rule.rooms))
    by_person = not rule.people or caller.person.id.casefold() in (id_.casefold() for id_ in rule.people)
    return _named(action, rule.tool) and in_room and by_person


def is_called(room: Room, name: str) -> bool:
    has_name = room.kind is not RoomKind.DM and (room.surface == SLACK or name.startswith("#"))
    wanted = name.strip().removeprefix("#").casefold()
    return wanted == room.id.casefold() or (has_name and wanted == room.name.casefold())


def _fits(rule: RuleConfig, arguments: Arguments) -> bool:
    """A rule that allows must fit every item of a list, to the letter. One that holds back needs only one, loosely."""
    for name, pattern in rule.arguments.items():
        value = arguments.get(name)
        items = value if isinstance(value, list) and value else [value]
        texts = [item if isinstance(item, str) else json.dumps(item) for item in items]
        if rule.decision is Ruling.ALLOW:
            fits = name in arguments and all(fnmatchcase(text, pattern) and ".." not in text for text in texts)
        else:
            fits = any(fnmatchcase(text.strip().casefold(), pattern.casefold()) for text in texts)
        if not fits:
            return False
    return True
