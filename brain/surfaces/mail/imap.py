"""One folder on an IMAP server, opened read-only: no flag is set, and nothing is moved. All of this blocks."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from imapclient import IMAPClient  # type: ignore[import-untyped]
from imapclient.exceptions import IMAPClientAbortError, IMAPClientError, LoginError  # type: ignore[import-untyped]

from brain.surfaces.mail.connecting import Account, ServerFault


@dataclass(frozen=True)
class Listed:
    uid: int
    size: int
    arrived_at: float


class Folder:
    def __init__(self, account: Account, name: str) -> None:
        self._account, self._name = account, name
        server = account.server
        with self._explaining():
            self._client = IMAPClient(
                server.host, server.port, ssl=not account.starttls, ssl_context=account.tls, timeout=account.timeout
            )
            self._client.normalise_times = False
            try:
                self._log_in()
            except BaseException:
                self.close()
                raise

    def open(self) -> tuple[int, int]:
        """Its UIDVALIDITY and its highest UID, as they are now."""
        with self._explaining():
            try:
                state = self._client.select_folder(self._name, readonly=True)
            except IMAPClientAbortError:
                raise
            except IMAPClientError:
                raise ServerFault(f"Its folder {self._name} cannot be opened; correct the mailbox's folder.") from None
            highest = self._client.search(["UID", "*"]) if state[b"EXISTS"] else []
            return int(state[b"UIDVALIDITY"]), max(highest, default=0)

    def after(self, uid: int, highest: int, most: int, since: float | None = None) -> list[Listed]:
        """The next few, with nothing of them fetched. `since` is taken by the day."""
        recent = ["SINCE", datetime.fromtimestamp(since, UTC).date()] if since else []
        with self._explaining():
            uids = sorted(self._client.search(["UID", f"{uid + 1}:{highest}", *recent]))[:most]
            found = self._client.fetch(uids, ["RFC822.SIZE", "INTERNALDATE"])
            dates = {each: found[each].get(b"INTERNALDATE") for each in uids if b"RFC822.SIZE" in found.get(each, ())}
            return [
                Listed(each, found[each][b"RFC822.SIZE"], (date or datetime.now(UTC)).timestamp())
                for each, date in dates.items()
            ]

    def fetch(self, uid: int, most_bytes: int, *, headers_only: bool) -> bytes | None:
        """None if it has been deleted meanwhile."""
        with self._explaining():
            found = self._client.fetch([uid], [f"BODY.PEEK[{'HEADER' * headers_only}]<0.{most_bytes}>"]).get(uid, {})
            return next((value for key, value in found.items() if key.startswith(b"BODY[")), None)

    def close(self) -> None:
        with suppress(OSError):
            self._client.shutdown()

    def _log_in(self) -> None:
        account, client = self._account, self._client
        if account.starttls:
            if not client.has_capability("STARTTLS"):
                raise account.lacks_tls()
            client.starttls(account.tls)
        try:
            log_in = client.login if f"{account.user}{account.password}".isascii() else client.plain_login
            log_in(account.user, account.password)
        except LoginError as error:
            if isinstance(error.__context__, IMAPClientAbortError):
                raise error.__context__ from None
            raise account.login_refused() from None

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (OSError, IMAPClientError, ServerFault, ValueError, KeyError) as error:
            raise self._account.fault(error) from None
