"""`MailControl`, in the process that holds the parts. Mail is private text."""

import asyncio
from contextlib import suppress
from dataclasses import asdict
from typing import cast

from brain.control.base_api import HIDDEN
from brain.control.mail_api import CheckView, MailboxView, MailView
from brain.control.mail_faults import boxes_of, faults_of
from brain.control.parts import Parts
from brain.control.veil import Veil
from brain.core.audience import OPERATOR
from brain.core.errors import BrainError
from brain.core.mailboxes import Mailboxes
from brain.core.text import clean, one_line, shorten
from brain.store.mail import Mail, MailState
from brain.surfaces.mail.checking import checked

MAX_LISTED = 1000

_START_CHARS = 200
_LOOK_SECONDS = 0.05


class LocalMail:
    _parts: Parts

    async def mailboxes(self) -> list[MailboxView]:
        parts, counts = self._parts, await self._parts.store.mail.counts()
        fetchers = parts.mail.fetchers if parts.mail else {}
        return [
            {
                "name": box.name,
                "address": box.settings.address,
                "agent": box.settings.agent or None,
                "shared": box.settings.shared,
                "receives": box.settings.imap_url is not None,
                "allow": list(box.settings.allow),
                "memory": box.settings.memory,
                "tools": list(box.settings.tools),
                "looked_at": fetchers[box.name].looked_at if box.name in fetchers else None,
                "counts": counts.get(box.name, {}),
                "faults": faults_of(parts, box),
            }
            for box in self._boxes.all
        ]

    async def mails(
        self, *, mailbox: str | None = None, limit: int = 50, reveal: bool = False, refreshing: bool = False
    ) -> list[MailView]:
        if not 1 <= limit <= MAX_LISTED:
            raise BrainError(f"From 1 to {MAX_LISTED:,} mails can be listed at once; choose a number in that range.")
        await self._bring_up_to_date()
        found = await self._parts.store.mail.latest(OPERATOR, limit, self._mailbox_called(mailbox))
        views = await self._mail_views(found, reveal, refreshing)
        return [{**view, "text": shorten(one_line(view["text"][: 2 * _START_CHARS]), _START_CHARS)} for view in views]

    async def mail_thread(self, *, id: int, reveal: bool = False, refreshing: bool = False) -> list[MailView]:
        await self._bring_up_to_date()
        found = await self._parts.store.mail.thread(OPERATOR, (await self._mail_numbered(id)).thread, MAX_LISTED)
        return await self._mail_views(found, reveal, refreshing)

    async def mail_outcome(self, *, id: int) -> MailView:
        parts = self._parts
        if not parts.running:
            await parts.engine.courier.send_mail(id)
        with suppress(TimeoutError):
            async with asyncio.timeout(parts.config.mail.timeout_seconds + 5):
                while parts.running and _is_untried(await self._mail_numbered(id)):
                    if await parts.store.pause.holds():
                        break
                    await asyncio.sleep(_LOOK_SECONDS)
        mail = await self._mail_numbered(id)
        why = "Brain is paused." if _is_untried(mail) and await parts.store.pause.holds() else mail.why
        return {**_view(mail, hidden=True), "why": why}

    async def check_mail(self, *, mailbox: str | None = None) -> list[CheckView]:
        parts = self._parts
        found = await checked(self._boxes, parts.home, parts.config.mail, self._mailbox_called(mailbox))
        return [cast(CheckView, asdict(each)) for each in found]

    @property
    def _boxes(self) -> Mailboxes:
        return boxes_of(self._parts)

    def _mailbox_called(self, name: str | None) -> str:
        if name is not None and name.strip().lower() not in self._boxes.by_name:
            raise BrainError(f"There is no mailbox {shorten(one_line(clean(name)), 40)}; see `brain mail boxes`.")
        return (name or "").strip().lower()

    async def _bring_up_to_date(self) -> None:
        if not self._parts.running:
            await self._parts.engine.upkeep.retention.enforce()
            await self._parts.engine.approvals.expire()

    async def _mail_numbered(self, id_: int) -> Mail:
        if mail := await self._parts.store.mail.get(OPERATOR, id_):
            return mail
        raise BrainError(f"There is no mail {id_}; see `brain mail list`.")

    async def _mail_views(self, mails: list[Mail], reveal: bool, refreshing: bool) -> list[MailView]:
        veil = Veil(self._parts, reveal=reveal)
        views = [_view(mail, hidden=await veil.hides(mail.held_by.key, mail.drawn_from)) for mail in mails]
        await veil.audit("mail", refreshing=refreshing)
        return views


def _is_untried(mail: Mail) -> bool:
    return mail.state is MailState.QUEUED and not mail.why


def _view(mail: Mail, *, hidden: bool) -> MailView:
    """Who wrote to whom shows, as a private message's author does."""
    letter = mail.letter
    return {
        "id": mail.id,
        "thread": mail.thread,
        "mailbox": letter.box,
        "incoming": mail.incoming,
        "at": mail.at,
        "state": mail.state,
        "why": mail.why,
        "sender": letter.sender,
        "to": list(letter.to),
        "cc": list(letter.cc),
        "subject": HIDDEN if hidden else letter.subject,
        "text": HIDDEN if hidden else mail.text,
        "approval": mail.approval,
        "hidden": hidden,
    }
