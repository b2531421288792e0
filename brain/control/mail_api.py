"""Mailboxes and their mail, as the operator sees them."""

from typing import Protocol, TypedDict


class MailboxView(TypedDict):
    name: str
    address: str
    agent: str | None
    shared: bool
    receives: bool
    allow: list[str]
    memory: bool
    tools: list[str]
    looked_at: float | None  # by the running service
    counts: dict[str, int]  # of its mails, by state
    faults: list[str]


class MailView(TypedDict):
    id: int
    thread: int
    mailbox: str
    incoming: bool
    at: float
    state: str
    why: str
    sender: str
    to: list[str]
    cc: list[str]
    subject: str
    text: str
    approval: str | None
    hidden: bool


class CheckView(TypedDict):
    mailbox: str | None  # None where its settings cannot be read
    check: str  # settings, imap or smtp
    ok: bool
    detail: str


class MailControl(Protocol):
    async def mailboxes(self) -> list[MailboxView]: ...

    async def mails(
        self, *, mailbox: str | None = None, limit: int = 50, reveal: bool = False, refreshing: bool = False
    ) -> list[MailView]:
        """Newest first, each with the start of its text."""

    async def mail_thread(self, *, id: int, reveal: bool = False, refreshing: bool = False) -> list[MailView]:
        """The thread that this mail is in, oldest first."""

    async def mail_outcome(self, *, id: int) -> MailView:
        """Once a mail in the outbox has been tried. With no service running, this is what tries it."""

    async def check_mail(self, *, mailbox: str | None = None) -> list[CheckView]:
        """Logs in to each server, and sends nothing."""
