"""What IMAP and SMTP share: where the server is, whom to trust, and what a failure means."""

import ssl
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from brain.core.egress import refusal_in
from brain.core.endpoints import Endpoint
from brain.core.errors import BrainError
from brain.core.home import Home
from brain.core.mailboxes import Mailbox
from brain.core.text import clean, one_line, shorten
from brain.core.trust import own_context


class ServerFault(BrainError):
    pass


class LoginRefused(ServerFault):
    """Trying again soon could have the account locked."""


@dataclass(frozen=True)
class Account:
    setting: str  # that names the server
    server: Endpoint
    starttls: bool
    tls: ssl.SSLContext
    timeout: float
    user: str
    password: str = field(repr=False)

    @classmethod
    def of(cls, box: Mailbox, home: Home, key: str, timeout: float) -> "Account":
        """Reads files, so it is for a thread."""
        settings, table = box.settings, f"mail.boxes.{box.name}"
        url, password = getattr(settings, key), box.password(home)
        ca_file = home.path / Path(settings.ca_file).expanduser() if settings.ca_file else None
        tls, starttls = own_context(ca_file, f"{table}.ca_file"), not urlsplit(url).scheme.endswith("s")
        user = settings.user or settings.address
        return cls(f"{table}.{key}", Endpoint.written(url), starttls, tls, timeout, user, password)

    def said(self, words: object) -> str:
        """A server's words are data too, and it has seen the password."""
        text = words.decode(errors="replace") if isinstance(words, bytes) else str(words)
        return shorten(one_line(clean(text.replace(self.password, "[secret]")[:2000])), 200)

    def login_refused(self) -> LoginRefused:
        return LoginRefused(f"{self.server} refused the login; check the mailbox's user and password.")

    def lacks_tls(self) -> ServerFault:
        return ServerFault(f"{self.server} offers no STARTTLS, and nothing goes unencrypted; correct {self.setting}.")

    def fault(self, error: Exception) -> ServerFault:
        if isinstance(error, ServerFault):
            return error
        if refusal := refusal_in(error):
            return ServerFault(str(refusal))
        if isinstance(error, ssl.SSLCertVerificationError):
            cause = f"The certificate of {self.server} is not trusted ({error.verify_message.rstrip('.')})"
            return ServerFault(f"{cause}; check the host's name, or set the mailbox's ca_file to your CA's.")
        if isinstance(error, ssl.SSLError):
            return ServerFault(f"TLS with {self.server} failed ({error.reason}); check the scheme of {self.setting}.")
        cause = self.said(getattr(error, "strerror", None) or error) or type(error).__name__
        return ServerFault(f"Could not talk to {self.server} ({cause}); check the server, and {self.setting}.")
