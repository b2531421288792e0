"""Brings one mailbox's new mail to the inbox. Each mail commits with the UID that it advances."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import asdict, replace
from functools import partial

from brain.core.clock import DAY, Clock
from brain.core.errors import BrainError, StoreError
from brain.core.home import Home
from brain.core.mailboxes import Mailbox
from brain.core.tasks import in_daemon_thread
from brain.core.values import MAIL
from brain.core.work_settings.mail import MailConfig
from brain.store.journal import Kind
from brain.store.mail_cursors import REMEMBERED_SECONDS, Cursor
from brain.store.store import Store
from brain.surfaces.mail.connecting import Account, LoginRefused
from brain.surfaces.mail.imap import Folder, Listed
from brain.surfaces.mail.reading import MAX_HEADER_BYTES, HtmlReader, Parsed, parsed

log = logging.getLogger(__name__)

_AT_ONCE, _MOST_TRIES = 100, 4
_LONGEST_PAUSE, _LONGEST_PAUSE_AFTER_REFUSAL = 120.0, 900.0


def opened(box: Mailbox, home: Home, config: MailConfig) -> Folder:
    return Folder(Account.of(box, home, "imap_url", config.timeout_seconds), box.settings.folder)


class Fetcher:
    def __init__(
        self,
        box: Mailbox,
        home: Home,
        config: MailConfig,
        store: Store,
        clock: Clock,
        read_html: HtmlReader,
        next_ts: Callable[[], Awaitable[str]],
    ) -> None:
        self.fault: str | None = None
        self.looked_at: float | None = None
        self._box, self._home, self._config, self._store, self._clock = box, home, config, store, clock
        self._read_html, self._next_ts = read_html, next_ts
        self._unfetched: Counter[Listed] = Counter()
        self._cursors = store.mail.cursors

    async def run(self) -> None:
        pause = self._config.poll_seconds
        while True:
            looked_at = self.looked_at
            try:
                await self._stay_connected()
            except StoreError:
                raise
            except BrainError as error:
                if self.looked_at != looked_at:  # servers drop connections, so only a failure to come back is a fault
                    pause = self._config.poll_seconds
                else:
                    longest = _LONGEST_PAUSE_AFTER_REFUSAL if isinstance(error, LoginRefused) else _LONGEST_PAUSE
                    pause = min(pause * 2, max(longest, self._config.poll_seconds))
                    if self.fault != (fault := self._box.fault(error)):
                        log.warning("%s", fault)
                    self.fault = fault
                await asyncio.sleep(pause)

    async def _stay_connected(self) -> None:
        folder = await in_daemon_thread(partial(opened, self._box, self._home, self._config))
        try:
            while True:
                await self._look(folder)
                self.fault, self.looked_at = None, self._clock.now()
                await asyncio.sleep(self._config.poll_seconds)
        finally:
            await in_daemon_thread(folder.close)

    async def _look(self, folder: Folder) -> None:
        validity, highest = await in_daemon_thread(folder.open)
        cursor = await self._cursor(validity, highest)
        while cursor.uid < highest:
            again = cursor.uid < cursor.renumbered_to
            up_to, since = (cursor.renumbered_to, self._known_from(cursor) - DAY) if again else (highest, None)
            batch = await in_daemon_thread(partial(folder.after, cursor.uid, up_to, _AT_ONCE, since))
            for listed in batch:
                await self._take(folder, listed, cursor := replace(cursor, uid=listed.uid))
            if not batch:
                await self._cursors.save(cursor := replace(cursor, uid=up_to))

    async def _cursor(self, validity: int, highest: int) -> Cursor:
        name, settings = self._box.name, self._box.settings
        source = f"{settings.user or settings.address} {settings.folder}".lower()
        cursor = await self._cursors.get(name)
        if cursor and (cursor.source, cursor.validity) == (source, validity):
            return cursor
        if cursor and cursor.source == source:
            cursor = replace(cursor, validity=validity, uid=0, renumbered_to=highest)
            reason = f"The server renumbered the mailbox {name}, so its last days are read again for what is new."
        else:
            cursor = Cursor(name, source, validity, highest, 0, int(self._clock.now()))
            reason = f"The mailbox {name} is connected. What it held until now is left alone."
        async with self._store.transaction():
            await self._cursors.save(cursor)
            await self._store.journal.record(Kind.SYSTEM, reason)
        return cursor

    def _known_from(self, cursor: Cursor) -> float:
        """Of any mail since then, it is on record whether it was taken."""
        return max(cursor.began_at, self._clock.now() - REMEMBERED_SECONDS)

    async def _take(self, folder: Folder, listed: Listed, cursor: Cursor) -> None:
        mail = await in_daemon_thread(partial(self._fetch, folder, listed))
        if mail and listed.uid <= cursor.renumbered_to:  # a move to another server may have dated everything today
            mail = mail if min(listed.arrived_at, mail.dated or listed.arrived_at) >= self._known_from(cursor) else None
        async with self._store.transaction():
            if mail and await self._cursors.take(mail.digest):
                stamps = {"ts": await self._next_ts(), "arrived_at": listed.arrived_at}
                await self._store.inbox.put(MAIL, asdict(mail) | stamps)
            await self._cursors.save(cursor)

    def _fetch(self, folder: Folder, listed: Listed) -> Parsed | None:
        megabytes, fault = self._config.max_megabytes, ""
        if listed.size > (most := int(megabytes * 1e6)):
            most = MAX_HEADER_BYTES
            fault = f"at {listed.size / 1e6:,.1f} MB it is over the limit of {megabytes:g} MB (mail.max_megabytes)"
        if self._unfetched[listed] >= _MOST_TRIES:  # or it would hold up all that came after it
            unfetched = parsed(self._box.name, b"", self._read_html, "the server would not hand it over")
            return replace(unfetched, digest=f"{self._box.name} {listed}")
        self._unfetched[listed] += 1
        data = folder.fetch(listed.uid, most, headers_only=bool(fault))
        del self._unfetched[listed]
        return None if data is None else parsed(self._box.name, data, self._read_html, fault)
