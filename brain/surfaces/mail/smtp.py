"""One mail's way to an SMTP server, in two steps: until the second, the server has nothing. All of this blocks."""

import base64
import smtplib
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress

from brain.core.errors import OutcomeUnknown, Refused, TryLater
from brain.surfaces.mail.connecting import Account, ServerFault

_LOGGED_IN, _PERMANENT = 235, 500


class Submission:
    def __init__(self, account: Account, sender: str) -> None:
        """Logs in, or raises `ServerFault`."""
        self._account, self._sender, self._busy = account, sender, threading.Lock()
        # Given its own name, smtplib asks no name server for one.
        host, port, own = account.server.host, account.server.port or 0, sender.rpartition("@")[2]
        with self._explaining():
            self._client = (
                smtplib.SMTP(host, port, own, account.timeout)
                if account.starttls
                else smtplib.SMTP_SSL(host, port, own, timeout=account.timeout, context=account.tls)
            )
            try:
                self._log_in()
            except BaseException:
                self._client.close()
                raise

    def address(self, recipients: Sequence[str]) -> dict[str, str]:
        """Returns those that the server refuses, with its words, if it takes any."""
        with self._busy, self._explaining():
            code, words = self._client.mail(self._sender)
            if code // 100 != 2:
                raise self._refusal("the sender", code, words)
            answers = {recipient: self._client.rcpt(recipient) for recipient in recipients}
        refused = {recipient: answer for recipient, answer in answers.items() if answer[0] // 100 != 2}
        if len(refused) == len(answers):
            raise self._refusal("every recipient", *min(refused.values()))
        return {recipient: f"{code} {self._account.said(words)}" for recipient, (code, words) in refused.items()}

    def hand_over(self, data: bytes) -> None:
        """Only the server's own no says that it took nothing."""
        try:
            with self._busy:
                code, words = self._client.data(data)
        except smtplib.SMTPDataError as error:
            raise self._refusal("the mail", error.smtp_code, error.smtp_error) from None
        except OSError:
            code, words = 0, b""
        if code // 100 in (4, 5):
            raise self._refusal("the mail", code, words)
        if code // 100 != 2:
            raise OutcomeUnknown("The mail server did not say whether it took the mail.")

    def leave(self) -> None:
        """This alone does not block. It waits its turn behind a step that was abandoned."""
        threading.Thread(target=self._quit, daemon=True).start()

    def _quit(self) -> None:
        with self._busy, suppress(OSError), closing(self._client):
            self._client.quit()

    def _log_in(self) -> None:
        account, client = self._account, self._client
        client.ehlo_or_helo_if_needed()
        if account.starttls:
            if not client.has_extn("starttls"):
                raise account.lacks_tls()
            client.starttls(context=account.tls)
            client.ehlo()
        if not client.has_extn("auth"):  # a relay that knows the box by its address
            return
        try:
            if (plain := f"\0{account.user}\0{account.password}").isascii():
                code, _ = client.login(account.user, account.password)
            else:
                code, _ = client.docmd("AUTH", f"PLAIN {base64.b64encode(plain.encode()).decode()}")
        except smtplib.SMTPAuthenticationError as error:
            code = error.smtp_code
        if code != _LOGGED_IN:
            later = ServerFault(f"{account.server} cannot check logins just now ({code}); check the server.")
            raise account.login_refused() if code >= _PERMANENT else later

    def _refusal(self, what: str, code: int, words: object) -> Refused | TryLater:
        why = f"The mail server refused {what} ({code} {self._account.said(words)})."
        return Refused(why) if code >= _PERMANENT else TryLater(why, 0)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:
            raise self._account.fault(error) from None
