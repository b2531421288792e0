"""Logs in to each mailbox's servers, all at once. It reads no mail and sends none."""

import asyncio
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

from brain.core.errors import BrainError
from brain.core.home import Home
from brain.core.mailboxes import Mailbox, Mailboxes
from brain.core.tasks import in_daemon_thread
from brain.core.work_settings.mail import MailConfig
from brain.surfaces.mail.connecting import Account
from brain.surfaces.mail.smtp import Submission

_PATIENCE_SECONDS = 15


@dataclass(frozen=True)
class Checked:
    mailbox: str | None
    check: str
    ok: bool
    detail: str


async def checked(boxes: Mailboxes, home: Home, config: MailConfig, only: str = "") -> list[Checked]:
    async def one(box: Mailbox, protocol: str, check: Callable[[Account, Mailbox], None]) -> Checked:
        def logged_in() -> str:
            check(
                account := Account.of(box, home, f"{protocol}_url", min(config.timeout_seconds, _PATIENCE_SECONDS)), box
            )
            return f"The mailbox {box.name}: {protocol.upper()} works, at {account.server}, over verified TLS."

        try:
            return Checked(box.name, protocol, True, await in_daemon_thread(logged_in))
        except BrainError as error:
            return Checked(box.name, protocol, False, box.fault(error))

    checks = (
        one(box, protocol, check)
        for box in boxes.all
        for protocol, check in (("imap", _imap), ("smtp", _smtp))
        if only in ("", box.name) and getattr(box.settings, f"{protocol}_url")
    )
    return [
        *(Checked(None, "settings", False, fault) for fault in boxes.faults if not only),
        *await asyncio.gather(*checks),
    ]


def _imap(account: Account, box: Mailbox) -> None:
    from brain.surfaces.mail.imap import Folder  # slow to import

    with closing(Folder(account, box.settings.folder)) as folder:
        folder.open()


def _smtp(account: Account, box: Mailbox) -> None:
    Submission(account, box.settings.address).leave()
