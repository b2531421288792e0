"""From a call's arguments to a letter, and whether that needs approval. Pure."""

import re
import uuid
from dataclasses import replace

from brain.core.mail import MAX_RECIPIENTS, Letter, address_in, reply_subject
from brain.core.mailboxes import Mailbox
from brain.core.text import clean, one_line, shorten
from brain.tools.action import Preview, ToolError

MAX_SUBJECT_CHARS = 300
MAX_BODY_CHARS = 50_000

_REFERENCES_KEPT = 20


def new_letter(box: Mailbox, to: str, cc: str, subject: str, *, automatic: bool) -> Letter:
    main = _addresses(to)
    copies = tuple(address for address in _addresses(cc) if address.lower() not in map(str.lower, main))
    if not main:
        raise ToolError("A mail needs a recipient; give an address, as in ada@example.org.")
    if len(main) + len(copies) > MAX_RECIPIENTS:
        raise ToolError(f"A mail has at most {MAX_RECIPIENTS} recipients; leave some out.")
    if not subject.strip() or len(subject.strip().splitlines()) > 1 or len(subject) > MAX_SUBJECT_CHARS:
        raise ToolError(f"A subject is one line of up to {MAX_SUBJECT_CHARS} characters; give one like that.")
    return replace(_from(box, automatic), to=main, cc=copies, subject=_plain(subject, "subject"))


def reply_to(received: Letter, box: Mailbox, *, automatic: bool) -> Letter:
    """To its sender alone. Were Reply-To followed, a forged From would have another's answer sent elsewhere."""
    earlier = received.references
    earlier = (earlier[0], *earlier[1:][-_REFERENCES_KEPT:]) if earlier else ()
    references = (*earlier, *filter(None, [received.header_id]))
    letter = _from(box, automatic)
    return replace(letter, to=(received.sender,), subject=reply_subject(received.subject), references=references)


def checked_body(body: str) -> str:
    if not body.strip() or len(body) > MAX_BODY_CHARS:
        raise ToolError(f"A mail's body has from 1 to {MAX_BODY_CHARS:,} characters; give one like that.")
    return _plain(body.replace("\r\n", "\n"), "body")


def preview_of(letter: Letter, box: Mailbox, destination: str) -> Preview:
    about = f"Send a mail from {letter.sender} to {', '.join(letter.to)}"
    about += f", with a copy to {', '.join(letter.cc)}." if letter.cc else "."
    if all(map(box.settings.allows, letter.recipients)):
        return Preview(about, destination, unasked="the operator has allowed its recipients")
    return Preview(about, destination, insists="the operator has not allowed every recipient")


def _from(box: Mailbox, automatic: bool) -> Letter:
    sender = box.settings.address
    header_id = f"<{uuid.uuid4().hex}@{sender.rpartition('@')[2]}>"
    return Letter(box.name, sender, (), header_id=header_id, automatic=automatic)


def _addresses(written: str) -> tuple[str, ...]:
    found: dict[str, str] = {}
    for part in filter(str.strip, re.split(r"[,;]|\sand\s", re.sub(r'"[^"@]*"\s*<', "<", written[:10_000]))):
        if (address := address_in(part)) is None:
            shown = shorten(one_line(clean(part)), 60)
            raise ToolError(f"“{shown}” is not a mail address; write it as in ada@example.org, with commas between.")
        found.setdefault(address.lower(), address)
    return tuple(found.values())


def _plain(text: str, what: str) -> str:
    """Refused and not mended, since what is sent has to be what was shown."""
    if clean(text) != text:
        raise ToolError(f"The {what} holds a secret or a control character; take that out.")
    return text.strip()
