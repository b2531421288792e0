"""The check of the mailboxes, each of which is really logged in to."""

from collections.abc import AsyncIterator

from brain.core.config import Config
from brain.core.home import Home
from brain.core.mailboxes import Mailboxes
from brain.ops.doctor.finding import Finding, State, from_sentence
from brain.surfaces.mail.checking import checked


async def check_mail(home: Home, config: Config) -> AsyncIterator[Finding]:
    for detail, ok in {each.detail: each.ok for each in await checked(Mailboxes(config), home, config.mail)}.items():
        yield Finding("mail", State.OK, detail) if ok else from_sentence("mail", detail, "Correct [mail.boxes].")
