"""Asks for approval and takes the decision, from a card or from the operator. Every decision is audited."""

import asyncio
from dataclasses import replace

from brain.core.audience import only
from brain.core.cards import Card
from brain.core.clock import DAY, Clock
from brain.core.config import Config
from brain.core.errors import BrainError
from brain.core.events import Clicked
from brain.core.ports import Action
from brain.core.text import clean, one_line, shorten
from brain.core.values import MAIL, OPERATOR_ID
from brain.engine.surfaces import Surfaces
from brain.engine.work.policy import bar_to_deciding
from brain.store.approvals import Approval, ApprovalState, Grant, Proposal
from brain.store.journal import Kind
from brain.store.mail import MailState
from brain.store.outbox import Purpose
from brain.store.store import Store
from brain.store.turns import Turn

OPERATOR = OPERATOR_ID
LONGEST_GRANT = 30 * DAY
MAX_REMARK_CHARS = 300

_LOOK_SECONDS = 1.0


class Approvals:
    def __init__(self, config: Config, store: Store, surfaces: Surfaces, clock: Clock) -> None:
        self._config = config
        self._store = store
        self._records = store.approvals
        self._surfaces = surfaces
        self._clock = clock

    async def run(self) -> None:
        while True:
            await self.expire()
            await self.show_outcomes()
            await asyncio.sleep(_LOOK_SECONDS)

    async def expire(self) -> None:
        for approval in await self._records.overdue():
            await self._settle(approval, ApprovalState.EXPIRED)

    async def request(self, turn: Turn, proposal: Proposal, reason: str) -> None:
        async with self._store.transaction():
            approval = await self._records.add(turn, proposal, self._config.approvals.expire_minutes * 60, reason)
            body = self._surfaces[turn.surface].render_card(await self.card(approval))
            await self._records.set_card(approval, await self._store.outbox.add(turn, Purpose.CARD, Action.POST, body))
            await self._record(approval, Kind.APPROVAL, f"asked about {proposal.tool}, as {reason}")

    async def withdraw(self, turn: Turn) -> None:
        """Those that are approved and not yet acted on too."""
        async with self._store.transaction():
            for approval in await self._records.unspent(turn):
                if approval.state in (ApprovalState.WAITING, ApprovalState.APPROVED):
                    await self._settle(approval, ApprovalState.WITHDRAWN)
                await self._records.spend(approval)

    async def clicked(self, surface: str, click: Clicked) -> None:
        await self.expire()
        approval = await self._records.get(click.approval)
        if approval is None or (approval.turn.surface, approval.turn.question.channel) != (surface, click.channel):
            return await self._store.journal.record(
                Kind.AUDIT, "A button of no known card was pressed.", user=click.user
            )
        if approval.state is not ApprovalState.WAITING:
            if approval.decided_by != click.user:
                await self._tell(approval, click.user, f"That is settled already. {await self._outcome(approval)}")
            return None
        person = await self._store.directory.person(click.user)
        if bar := bar_to_deciding(person, approval, self._config, approves=click.approves):
            await self._tell(approval, click.user, f"{bar} The request stays open.")
            reason = f"Someone who may not decide pressed a button for {approval.proposal.tool}."
            return await self._record(approval, Kind.AUDIT, reason, user=click.user)
        await self._settle(approval, ApprovalState.APPROVED if click.approves else ApprovalState.DENIED, click.user)
        return None

    async def decide_as_operator(self, id_: str, approves: bool, remark: str = "") -> Approval:
        if len(remark := one_line(clean(remark))) > MAX_REMARK_CHARS:
            raise BrainError(f"A reason is at most {MAX_REMARK_CHARS} characters; shorten it.")
        await self.expire()
        async with self._store.transaction():
            approval = await self._records.get(id_.strip().lower())
            if approval is None:
                raise BrainError(f"There is no request {shorten(clean(id_), 40)}; see `brain approvals list`.")
            state = ApprovalState.APPROVED if approves else ApprovalState.DENIED
            waits = approval.state is ApprovalState.WAITING
            if waits and (settled := await self._settle(approval, state, OPERATOR, remark)):
                return settled
            raise BrainError(f"Request {approval.id} is settled already. {await self._outcome(approval)}")

    async def waiting(self) -> list[Approval]:
        return [approval for approval in await self._records.waiting() if approval.expires_at > self._clock.now()]

    async def recent(self, limit: int) -> list[Approval]:
        return await self._records.recent(limit)

    async def card(self, approval: Approval) -> Card:
        proposal, asker = approval.proposal, await self._name(approval.turn.user)
        if approval.turn.surface == MAIL:  # a correspondent is known by their mail alone
            asked = await self._store.messages.get(only(approval.turn.question.channel), approval.turn.question)
            asker = asked.author if asked else asker
        card = Card(
            approval.id, proposal.tool, proposal.arguments, proposal.about, asker, proposal.carries, approval.expires_at
        )
        return replace(card, outcome=await self._outcome(approval))

    async def show_outcomes(self) -> None:
        """A decision may have been made in a process that has no link to the card's surface."""
        for approval in await self._records.unshown():
            if approval.turn.surface not in self._surfaces.ready:
                continue
            async with self._store.transaction():
                if latest := await self._records.get(approval.id):
                    await self._show(latest)

    async def grant(self, channel: str, tool: str, seconds: float) -> Grant:
        if not 0 < seconds <= LONGEST_GRANT:
            raise BrainError(f"A grant lasts at most {LONGEST_GRANT / DAY:g} days; for more, add a rule to the config.")
        if not tool.strip():
            raise BrainError("A grant needs a tool; see `brain tools list`.")
        grant = Grant(channel, tool.strip(), self._clock.now() + seconds)
        async with self._store.transaction():
            await self._records.grant(grant)
            reason = f"The operator granted {grant.tool}."
            await self._store.journal.record(Kind.AUDIT, reason, room=channel, until=grant.until)
        return grant

    async def revoke(self, channel: str, tool: str) -> bool:
        async with self._store.transaction():
            if revoked := await self._records.revoke(channel, tool.strip()):
                await self._store.journal.record(Kind.AUDIT, f"The operator revoked {tool.strip()}.", room=channel)
        return revoked

    async def grants(self) -> list[Grant]:
        return await self._records.grants()

    async def _settle(
        self, approval: Approval, state: ApprovalState, by: str = "", remark: str = ""
    ) -> Approval | None:
        async with self._store.transaction():
            if (settled := await self._records.settle(approval, state, by, remark)) is None:
                return None
            await self._store.turns.set_waiting(settled.turn, False)
            if state is ApprovalState.APPROVED and (reply := await self._store.mail.awaiting(settled.id)):
                await self._store.mail.set_state(reply, MailState.QUEUED)
                await self._store.outbox.add_mail(reply)
                await self._records.spend(settled)
            if settled.turn.surface in self._surfaces.ready:
                await self._show(settled)
            await self._record(settled, Kind.APPROVAL, f"{settled.proposal.tool}: {state}", user=by)
            if by:
                await self._record(settled, Kind.AUDIT, f"{settled.proposal.tool} was {state}.", user=by)
        return settled

    async def _show(self, approval: Approval) -> None:
        body = self._surfaces[approval.turn.surface].render_card(await self.card(approval))
        await self._store.outbox.rewrite(approval.card, body)
        await self._records.mark_shown(approval)

    async def _tell(self, approval: Approval, user: str, text: str) -> None:
        await self._surfaces.whisper(approval.turn, user, text)

    async def _record(self, approval: Approval, kind: Kind, reason: str, **data: str) -> None:
        details = {"approval": approval.id, "tool": approval.proposal.tool, "state": approval.state, **data}
        await self._store.journal.record(kind, reason, approval.turn.question, **details)

    async def _outcome(self, approval: Approval) -> str:
        if approval.state in (ApprovalState.APPROVED, ApprovalState.DENIED):
            decided = f"{approval.state.capitalize()} by {await self._name(approval.decided_by)}"
            return f"{decided}: “{approval.remark}”" if approval.remark else f"{decided}."
        ended = {
            ApprovalState.EXPIRED: "Expired: nobody decided in time, and nothing was done.",
            ApprovalState.WITHDRAWN: "Withdrawn: the request was stopped or changed, and this was not done.",
        }
        return ended.get(approval.state, "")

    async def _name(self, user: str) -> str:
        person = await self._store.directory.person(user)
        return person.name if person else "the operator" if user == OPERATOR else "someone"
