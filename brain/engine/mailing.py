"""The outbox's rows for mail. A turn's answer becomes a draft, and a mail is sent at most once."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace

from brain.core.audience import OPERATOR, only
from brain.core.clock import DAY, Clock
from brain.core.config import Config
from brain.core.errors import OutcomeUnknown, Refused, TryLater
from brain.core.mail import SEND_MAIL
from brain.core.mailboxes import Mailboxes
from brain.core.ports import Action, Mailer
from brain.core.text import literal
from brain.core.tool_settings.policy import Ruling
from brain.core.values import MAIL, MessageKey, Reply
from brain.engine.clearance import Clearance
from brain.engine.surfaces import Surfaces
from brain.engine.work.approvals import Approvals
from brain.engine.work.carrying import carried
from brain.engine.work.policy import judge_reply
from brain.engine.work.vetting import exactly
from brain.store.approvals import Proposal
from brain.store.journal import Kind
from brain.store.mail import Draft, Mail, MailState
from brain.store.outbox import Purpose, Queued, SendState
from brain.store.store import Store
from brain.store.turns import Turn, TurnState
from brain.tools.mail.composing import preview_of, reply_to

log = logging.getLogger(__name__)

# How code's own account of work that came to nothing begins. See `work/concluding.py`.
_EXCUSES = (
    "I couldn't do that",
    "I don't know. I couldn't check",
    "What the tools gave:",
    "Already done:",
    "Not done:",
)
_SOURCE_GONE = "Something that it drew on was changed or deleted, or may no longer be read by its recipients."
_IN_DOUBT = "Brain stopped while the mail server had it."
_TOLD = {
    MailState.PARTLY_SENT: "Mail {id} was sent, but not to everyone. {why}",
    MailState.FAILED: "I could not send mail {id} after all. {why}",
    MailState.UNKNOWN: "I tried to send mail {id}: outcome unknown. I won't try again, so please check.",
}


class _Taken(Exception):
    """Another process has the row, or it was dropped."""


class Mailing:
    def __init__(
        self, config: Config, store: Store, surfaces: Surfaces, approvals: Approvals, mailer: Mailer, clock: Clock
    ) -> None:
        self._config, self._store, self._surfaces, self._clock = config, store, surfaces, clock
        self._approvals, self._mailer, self._boxes = approvals, mailer, Mailboxes(config)

    async def deliver(
        self, queued: Queued, clearance: Clearance, backoff: float, unless_paused: Callable[[], Awaitable[None]]
    ) -> None:
        if queued.outgoing.action is Action.MAIL:
            return await self._send(queued, clearance, backoff, unless_paused)
        async with self._store.transaction():  # a card, a progress line or a reaction ends here
            await self._store.outbox.finish(queued, SendState.DROPPED)
            if queued.outgoing.action is Action.POST and queued.purpose is Purpose.REPLY and queued.turn_id:
                turn = await self._store.turns.get(queued.turn_id)
                if why := await self._draft(turn, queued.outgoing.body["text"]):
                    await self._store.journal.record(Kind.OUTBOX, f"nothing is mailed, as {why}", turn.question)
        return None

    async def _draft(self, turn: Turn, text: str) -> str:
        """Why there is none, or nothing."""
        store, channel = self._store, turn.question.channel
        room, asked = await store.directory.room(channel), await store.messages.get(only(channel), turn.question)
        received, box = await store.mail.received_as(asked) if asked else None, self._boxes.of_room(room)
        if await store.turns.state_of(turn) is not TurnState.ANSWERED or not text or text.startswith(_EXCUSES):
            return "the turn ended with no answer"
        if received is None or box is None or await store.turns.is_stale(turn):
            return "the mail, its mailbox or a source has gone"
        letter, audience = reply_to(received.letter, box, automatic=True), await store.directory.audience(channel)
        arguments = {"to": letter.to[0], "subject": letter.subject, "body": text}
        theirs = [
            message.key for message in await store.provenance.messages_of_turn(turn.id) if message.channel == channel
        ]
        carries = await carried(store, turn, theirs, "", audience, self._surfaces.local_only)
        preview = preview_of(letter, box, channel)
        verdict = judge_reply(arguments, room, self._config.tools.rules, carries, preview)
        if verdict.ruling is Ruling.DENY:
            return verdict.reason
        drawn_from = await store.provenance.rooms_of_turn(turn.id)
        author = await store.turns.agent_of(turn.id) or self._config.name
        draft = Draft(letter, text, "", author, turn.id, drawn_from, list(filter(audience.may_read, drawn_from)))
        if verdict.ruling is Ruling.ALLOW:
            await store.outbox.add_mail(await store.mail.add_reply(draft, received))
            await store.journal.record(Kind.OUTBOX, f"the reply is to be mailed, as {verdict.reason}", turn.question)
        else:
            proposal = Proposal(MAIL, letter.header_id, SEND_MAIL, exactly(arguments), preview.about, carries)
            await self._approvals.request(turn, proposal, verdict.reason)
            await store.mail.add_reply(draft, received, (await store.approvals.unspent(turn))[-1].id)
        return ""

    async def _send(
        self, queued: Queued, clearance: Clearance, backoff: float, unless_paused: Callable[[], Awaitable[None]]
    ) -> None:
        store = self._store
        if (mail := await store.mail.get(OPERATOR, queued.outgoing.body["mail"])) is None:
            return await store.outbox.finish(queued, SendState.DROPPED)
        if queued.state is SendState.IN_DOUBT:
            return await self._end(queued, mail, MailState.UNKNOWN, _IN_DOUBT)
        is_ours = False

        async def about_to_send() -> None:
            nonlocal is_ours
            async with store.transaction():
                await unless_paused()
                if not ((latest := await store.mail.get(OPERATOR, mail.id)) and latest.text):
                    raise Refused(_SOURCE_GONE)
                if not await store.outbox.begin(queued):
                    raise _Taken
            is_ours = True
            await store.db.sync()  # not even a power cut may forget that this was tried

        try:
            if not mail.text or not await clearance.for_mail(queued, mail.cleared):
                raise Refused(_SOURCE_GONE)
            refused = await self._mailer.submit(mail.letter, mail.author, mail.text, about_to_send)
        except _Taken:
            return None
        except OutcomeUnknown as unknown:
            return await self._end(queued, mail, MailState.UNKNOWN, str(unknown))
        except (Refused, TryLater) as error:
            async with store.transaction():
                if is_ours or await store.outbox.begin(queued):
                    await self._not_taken(queued, mail, error, backoff)
            return None
        why = " ".join(f"The mail server refused {address} ({words})." for address, words in refused.items())
        return await self._end(queued, mail, MailState.PARTLY_SENT if refused else MailState.SENT, why)

    async def _not_taken(self, queued: Queued, mail: Mail, error: Refused | TryLater, backoff: float) -> None:
        if isinstance(error, Refused):
            return await self._end(queued, mail, MailState.FAILED, str(error))
        if await self._store.pause.age_of(queued.outgoing.created_at, self._clock.now()) > DAY:
            return await self._end(queued, mail, MailState.FAILED, f"Still not sent after a day. {error}")
        await self._store.outbox.hold(queued, SendState.PENDING, backoff, attempted=True)
        return await self._store.mail.set_state(mail, MailState.QUEUED, str(error))

    async def _end(self, queued: Queued, mail: Mail, state: MailState, why: str) -> None:
        """The server's words may name people, so they stay with the mail, and out of the log and the journal."""
        store, went, said = self._store, state in (MailState.SENT, MailState.PARTLY_SENT), None
        reason = f"mail {mail.id} {state}" + ("" if state is MailState.SENT else f"; see `brain mail show {mail.id}`")
        if state is not MailState.SENT:
            log.warning("In the mailbox %s, %s.", mail.letter.box, reason)
        async with store.transaction():
            latest = await store.mail.get(OPERATOR, mail.id)
            if went and latest and latest.is_reply:
                outgoing = replace(queued.outgoing, body={"text": latest.text}, author=mail.author)
                await store.messages.save(said := await self._mailer.as_said(outgoing))
            await store.outbox.finish(queued, SendState.SENT if went else SendState.FAILED, said.ts if said else None)
            await store.mail.set_state(mail, state, why)
            about = said.key if said else MessageKey(mail.held_by.channel, "")
            await store.journal.record(Kind.OUTBOX, reason, about, mail=mail.id, state=state)
            if state in _TOLD and latest and latest.turn_id and not mail.is_reply:
                await self._tell(await store.turns.get(latest.turn_id), _TOLD[state].format(id=mail.id, why=why))

    async def _tell(self, turn: Turn, text: str) -> None:
        """The asker would otherwise take it for sent."""
        for body in self._surfaces[turn.surface].render(Reply(literal(text))) if turn.surface in self._surfaces else ():
            await self._store.outbox.add(turn, Purpose.ASIDE, Action.POST, body)
