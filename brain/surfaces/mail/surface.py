"""Mail as a surface. Each correspondent's part in a thread is a room of its own."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from brain.core.clock import DAY, HOUR, Clock
from brain.core.config import Config
from brain.core.errors import ConfigError, Refused, TryLater
from brain.core.events import Address, Event, MessageSeen
from brain.core.home import Home
from brain.core.mail import Letter, Received, correspondent, mail_room
from brain.core.mailboxes import Mailbox, Mailboxes
from brain.core.ports import Outgoing, Payload
from brain.core.tasks import in_daemon_thread, keep_running
from brain.core.values import MAIL, Message, Reply
from brain.store.store import Store
from brain.surfaces.mail.connecting import Account, LoginRefused, ServerFault
from brain.surfaces.mail.reading import HtmlReader
from brain.surfaces.mail.smtp import Submission
from brain.surfaces.mail.words import own_words, without_greeting, without_history
from brain.surfaces.mail.writing import as_bytes, plain_text
from brain.surfaces.stored import StoredSurface

if TYPE_CHECKING:
    from brain.surfaces.mail.fetching import Fetcher

_TITLE_WORDS = 3


class MailSurface(StoredSurface):
    name = MAIL

    def __init__(self, config: Config, home: Home, store: Store, clock: Clock, read_html: HtmlReader) -> None:
        super().__init__(store, clock, config.name)
        self.boxes = Mailboxes(config)
        self.fetchers: dict[str, Fetcher] = {}
        self._config, self._home, self._read_html = config.mail, home, read_html
        self._sending_faults: dict[str, str] = {}
        store.directory.mailboxes_with_memory = {box.name for box in self.boxes.all if box.settings.memory}

    def faults_of(self, box: Mailbox) -> list[str]:
        """What its servers last did."""
        fetcher = self.fetchers.get(box.name)
        return list(filter(None, [fetcher.fault if fetcher else None, self._sending_faults.get(box.name)]))

    async def run(self) -> None:
        if not (boxes := [box for box in self.boxes.all if box.settings.imap_url]):
            return
        fetcher = await asyncio.to_thread(_import_fetcher)
        async with asyncio.TaskGroup() as group:
            for box in boxes:
                self.fetchers[box.name] = made = fetcher(
                    box, self._home, self._config, self._store, self._clock, self._read_html, self._next_ts
                )
                group.create_task(keep_running(f"mailbox {box.name}", made.run))

    async def is_routine(self, payload: Payload) -> bool:
        return True

    async def interpret(self, payload: Payload) -> Sequence[Event]:
        fields: Payload = {name: tuple(v) if isinstance(v, list) else v for name, v in payload["letter"].items()}
        letter, ts, text = Letter(**fields), payload["ts"], payload["text"]
        thread, earlier = await self._store.mail.followed_by(letter) if letter.sender else (None, None)
        asks_in_subject = thread is None and ("?" in letter.subject or len(letter.subject.split()) > _TITLE_WORDS)
        own = f"{letter.subject} {own_words(text)}" if asks_in_subject or not text else own_words(text)
        said = [without_greeting(without_history(text) if earlier else text)]
        said += [f"[Attached, and not read: {', '.join(payload['files'])}]"] if payload["files"] else []
        said += (
            [f"[Subject: {letter.subject}]" if said[0] else letter.subject] if letter.subject and not earlier else []
        )
        person = correspondent(letter.sender)
        message = Message(
            earlier.channel if earlier else mail_room(letter.box, ts.replace(".", "")).id,
            ts,
            person.id,
            person.name,
            "" if payload["fault"] else "\n\n".join(filter(None, said)),
            earlier.root_ts if earlier else None,
            from_bot=letter.automatic,
        )
        unanswered = await self._bar_to_answering(letter, payload) or ("" if message.text else "it says nothing")
        received = Received(letter, thread, unanswered, unreadable=bool(payload["fault"]))
        return [MessageSeen(message, Address(own), mail=received)]

    def render(self, reply: Reply) -> list[Payload]:
        return [{"text": plain_text(reply.markdown)}]

    async def submit(
        self, letter: Letter, author: str, body: str, about_to_send: Callable[[], Awaitable[None]]
    ) -> dict[str, str]:
        if (box := self.boxes.by_name.get(letter.box)) is None or box.settings.address != letter.sender:
            raise Refused("Its mailbox is no longer in the settings.")
        data = await asyncio.to_thread(as_bytes, letter, author, body, self._clock.now())
        submission = None
        try:
            submission = await in_daemon_thread(partial(submitting, box, self._home, self._config.timeout_seconds))
            self._sending_faults.pop(box.name, None)
            refused = await in_daemon_thread(partial(submission.address, letter.recipients))
            await about_to_send()
            await in_daemon_thread(partial(submission.hand_over, data))
        except (ServerFault, ConfigError) as error:
            self._sending_faults[box.name] = box.fault(error)
            raise (TryLater(str(error), 0) if _may_pass(error) else Refused(str(error))) from None
        finally:
            if submission:
                submission.leave()
        return refused

    async def as_said(self, outgoing: Outgoing) -> Message:
        return await super().post(outgoing)

    async def post(self, outgoing: Outgoing) -> Message:
        raise Refused("Nothing is posted by mail.")

    async def _bar_to_answering(self, letter: Letter, payload: Payload) -> str:
        box, now = self.boxes.by_name.get(letter.box), self._clock.now()
        if payload["fault"]:
            return f"it could not be read, as {payload['fault']}"
        if any(letter.sender.lower() in _addresses_of(each) for each in self.boxes.all):
            return "it is from one of Brain's own mailboxes"
        if payload["machine"]:
            return f"it is {payload['machine']}"
        if box is None:
            return "its mailbox is no longer in the settings"
        if not _addresses_of(box) & set(map(_without_tag, letter.to)):
            is_copied = _addresses_of(box) & set(map(_without_tag, letter.cc))
            return "the mailbox only got a copy" if is_copied else "it is not addressed to the mailbox or its aliases"
        if now - payload["arrived_at"] > DAY:
            return "it is over a day old"
        theirs, its = await self._store.mail.answered_since(now - HOUR, letter)
        if theirs >= self._config.answers_per_sender:
            return "its sender has had this hour's answers (mail.answers_per_sender)"
        spent = its >= self._config.answers_per_mailbox
        return "the mailbox has given this hour's answers (mail.answers_per_mailbox)" if spent else ""


def submitting(box: Mailbox, home: Home, timeout: float) -> Submission:
    return Submission(Account.of(box, home, "smtp_url", timeout), box.settings.address)


def _import_fetcher() -> type["Fetcher"]:
    from brain.surfaces.mail.fetching import Fetcher  # slow to import, and often not needed

    return Fetcher


def _may_pass(error: Exception) -> bool:
    return not isinstance(error, LoginRefused | ConfigError)


def _addresses_of(box: Mailbox) -> set[str]:
    return set(map(_without_tag, (box.settings.address, *box.settings.aliases)))


def _without_tag(address: str) -> str:
    local, _, domain = address.lower().rpartition("@")
    return f"{local.partition('+')[0]}@{domain}"
