"""What goes out: a reply as plain text, and a letter as bytes. Pure."""

import re
from email.charset import QP, Charset
from email.header import Header
from email.message import Message
from email.policy import compat32
from email.utils import formataddr, formatdate

from brain.core.citations import without_sources
from brain.core.mail import Letter
from brain.core.text import clean, unescaped

_LINK = re.compile(r"(?<!\\)!?\[([^\]\n]{0,300})\]\(([^)\s]{1,2000})\)")
_PERMALINK = re.compile(r" ?[(<]?https?://\S{1,300}/archives/\w+/p\d{7,}[^\s)>]*[)>]?")
_BOLD = re.compile(r"(?<![\\\w])\*\*(\S[^*\n]{0,300})\*\*")
_CODES_REMARK = re.compile(r"\n\n_(?:\(I |I left )[^\n]*_(?=\n\n|\Z)")


def plain_text(markdown: str) -> str:
    """With no link to a source, which its reader could not open."""
    text = _CODES_REMARK.sub("", without_sources(markdown))
    text = _LINK.sub(lambda link: link[2] if link[1] == link[2] else f"{link[1]} ({link[2]})", text)
    return clean(unescaped(_BOLD.sub(r"\1", _PERMALINK.sub("", text)))).strip()


def as_bytes(letter: Letter, author: str, body: str, at: float) -> bytes:
    """By the older policy, as the newer one decodes a subject's encoded words, and any line break in them."""
    is_plain = letter.subject.isascii() and "=?" not in letter.subject
    headers = {
        "From": formataddr((author, letter.sender)),
        "To": ", ".join(letter.to),
        "Cc": ", ".join(letter.cc),
        "Subject": letter.subject if is_plain else Header(letter.subject, "utf-8", header_name="Subject").encode(),
        "Date": formatdate(at, localtime=True),
        "Message-ID": letter.header_id,
        "In-Reply-To": "".join(letter.references[-1:]),
        "References": " ".join(letter.references),
    }
    if letter.automatic:
        headers["Auto-Submitted"] = "auto-replied" if letter.references else "auto-generated"
        headers["X-Auto-Response-Suppress"] = "OOF, AutoReply"
    message, charset = Message(), Charset("utf-8")
    charset.body_encoding = QP
    for name, value in headers.items():
        if value:
            message[name] = value
    message.set_payload(f"{body}\n", charset)
    return message.as_bytes(policy=compat32.clone(linesep="\r\n"))
