"""`[mail]`, and one table of `[mail.boxes.NAME]`."""

import re
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field

from brain.core.mail import address_in, domain_in
from brain.core.section import Section, comma_separated


def _server(protocol: str) -> AfterValidator:
    def checked(value: str) -> str:
        try:
            parts = urlsplit(value)
            is_known = parts.scheme in (protocol, f"{protocol}s") and parts.hostname and parts.port != 0
        except ValueError:
            is_known = False
        if not is_known or "@" in value or parts.path.strip("/"):
            raise ValueError(f'should be "{protocol}s://host" for TLS, or "{protocol}://host" for STARTTLS')
        return value

    return AfterValidator(checked)


def _address(value: str) -> str:
    if address := address_in(value):
        return address
    raise ValueError('should be a mail address, as in "brain@example.com"')


def _recipient(value: str) -> str:
    if found := address_in(value) or domain_in(value.removeprefix("*").removeprefix("@")):
        return found.lower()
    raise ValueError('should list addresses or whole domains, as in ["ada@example.org", "example.com"]')


def _variable(value: str) -> str:
    if not re.fullmatch(r"[A-Z_][A-Z\d_]{0,80}|", value):
        raise ValueError("should be the name of a variable, in capitals, and not the password")
    return value


Address = Annotated[str, AfterValidator(_address)]
_Listed = BeforeValidator(comma_separated)


class MailboxConfig(Section):
    address: Address = Field(description="What its mail is from.")
    imap_url: Annotated[str, _server("imap")] | None = Field(
        None, description="`imaps://host` for TLS, or `imap://host` for STARTTLS. Without it, the mailbox only sends."
    )
    smtp_url: Annotated[str, _server("smtp")] = Field(
        description="`smtps://host` for TLS, or `smtp://host` for STARTTLS."
    )
    user: str = Field("", max_length=300, description="The login's name; the address if unset.")
    password_env: Annotated[str, AfterValidator(_variable)] = Field(
        "", description="The variable that holds the password; `BRAIN_MAIL_PASSWORD_NAME` if unset."
    )
    agent: str = Field("", description="Whose mailbox it is; Brain's own if unset.")
    shared: bool = Field(False, description="Those who have no mailbox send from this one.")
    folder: str = Field("INBOX", min_length=1, max_length=300, description="The folder that is read.")
    aliases: Annotated[tuple[Address, ...], _Listed] = Field((), description="Other addresses that lead to it.")
    allow: Annotated[tuple[Annotated[str, AfterValidator(_recipient)], ...], _Listed] = Field(
        (), description="Addresses, or whole domains, that it writes to without approval."
    )
    memory: bool = Field(False, description="Its answers may draw on public channels.")
    tools: Annotated[tuple[str, ...], _Listed] = Field((), description="The groups of tools that its answers may use.")
    ca_file: str = Field("", description="Certificates to trust for its servers, beside those of `[network]`.")

    def allows(self, address: str) -> bool:
        return address.lower() in self.allow or address.lower().rpartition("@")[2] in self.allow


class MailConfig(Section):
    # Each table is checked by itself, so that a fault in one turns off that mailbox alone: see `core/mailboxes.py`.
    boxes: dict[str, dict[str, Any]] = Field(
        default_factory=dict, description="The mailboxes, each under `[mail.boxes.NAME]`: see [Mail](mail.md)."
    )
    poll_seconds: float = Field(15, ge=0.01, le=3600, description="How often each mailbox is looked at.")
    timeout_seconds: float = Field(60, gt=0, le=600, description="How long a mail server may take to answer.")
    max_megabytes: float = Field(10, gt=0, le=50, description="Of a larger mail, only the headers are fetched.")
    answers_per_sender: int = Field(5, ge=0, description="How many mails from one address are answered in an hour.")
    answers_per_mailbox: int = Field(60, ge=0, description="How many mails to one mailbox are answered in an hour.")
