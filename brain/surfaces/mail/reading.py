"""From a mail's bytes to its sender, subject and words, within limits. It computes, so it is for a thread."""

import codecs
import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from email.errors import HeaderParseError, StartBoundaryNotFoundDefect
from email.header import decode_header
from email.message import Message
from email.parser import BytesParser
from email.utils import getaddresses, parsedate_to_datetime
from itertools import count

from brain.core.errors import BrainError
from brain.core.mail import Letter, address_in
from brain.core.text import clean, decode, one_line, shorten
from brain.surfaces.mail.automatic import made_by_machine

HtmlReader = Callable[[str], str]  # gives the text that a browser would show

MAX_HEADER_BYTES = 200_000
MAX_HEADERS, MAX_PARTS, MAX_DEPTH, MAX_LINES = 500, 200, 20, 750_000
MAX_TEXT_CHARS = 20_000

_HEADER_CHARS, _HTML_CHARS, _SUBJECT_CHARS = 8000, 300_000, 250
_PARAMETER_CHARS = 1500  # their parser takes quadratic time
_ADDRESSES_KEPT, _REFERENCES_KEPT, _FILES_NAMED = 100, 50, 10
_MESSAGE_ID = re.compile(r"<[!-;=?-~]{1,250}>")
_BLANK_LINE = re.compile(rb"\n\r?\n")
_NOT_CHARSETS = {"idna", "punycode", "unicode-escape", "raw-unicode-escape", "ascii"}


class Unreadable(BrainError):
    """Its text is a short lower-case cause, in nobody's words."""


@dataclass(frozen=True)
class Parsed:
    letter: Letter
    digest: str = ""  # the same for every copy of one mail, and for no other
    dated: float | None = None
    machine: str = ""  # what kind of automatic mail it is
    text: str = ""
    files: tuple[str, ...] = ()
    fault: str = ""


class _Part(Message):
    def set_raw(self, name: str, value: str) -> None:
        if len(self) >= MAX_HEADERS:
            raise Unreadable(f"it has more than {MAX_HEADERS} headers")
        most = _PARAMETER_CHARS if name.lower().startswith("content-") else _HEADER_CHARS
        kept = value[-most:] if name.lower() == "references" else value[:most]
        super().set_raw(name, decode(kept.encode("ascii", "surrogateescape")))


def parsed(box: str, data: bytes, read_html: HtmlReader, fault: str = "") -> Parsed:
    """Never raises. With a `fault`, only the headers are there to read."""
    data = data.removeprefix(codecs.BOM_UTF8).lstrip(b"\r\n")
    end = _BLANK_LINE.search(data, 0, MAX_HEADER_BYTES)
    head = data[: end.end() if end else MAX_HEADER_BYTES]
    found = Parsed(Letter(box, "", ()), hashlib.sha256(box.encode() + data).hexdigest())
    try:
        found = _with_headers(found, head, b"" if fault else data[len(head) :])
        if fault or (end is None and len(data) > MAX_HEADER_BYTES):
            raise Unreadable(fault or f"its headers are over {MAX_HEADER_BYTES:,} bytes")
        if not found.letter.sender:
            raise Unreadable("it does not name one valid address as its sender")
        return _with_body(found, data, read_html)
    except BrainError as error:
        return replace(found, fault=fault or str(error))
    except Exception:  # the parser's faults on damaged mail are of every kind
        return replace(found, fault=fault or "it is damaged")


def _with_headers(found: Parsed, head: bytes, body: bytes) -> Parsed:
    message = BytesParser(_Part).parsebytes(head, headersonly=True)
    senders = _addresses(message, "From")
    named = _MESSAGE_ID.findall(f"{message.get('References', '')} {message.get('In-Reply-To', '')}")
    letter = Letter(
        found.letter.box,
        senders[0] if len(senders) == 1 else "",
        _addresses(message, "To"),
        _addresses(message, "Cc"),
        shorten(_words(message.get("Subject", "")), _SUBJECT_CHARS),
        next(iter(_MESSAGE_ID.findall(message.get("Message-ID", ""))), ""),
        tuple(dict.fromkeys(named))[-_REFERENCES_KEPT:],
    )
    dated, machine = None, made_by_machine(message, letter)
    with suppress(ValueError, OverflowError):
        dated = parsedate_to_datetime(message.get("Date", "")).timestamp()
    digest = hashlib.sha256(repr((letter, message.get("Date"))).encode() + body).hexdigest()  # not the servers' stamps
    return Parsed(replace(letter, automatic=bool(machine)), digest, dated, machine)


def _with_body(found: Parsed, data: bytes, read_html: HtmlReader) -> Parsed:
    if data.count(b"\n") + data.count(b"\r") - data.count(b"\r\n") > MAX_LINES:
        raise Unreadable(f"it has more than {MAX_LINES:,} lines")
    made = count()

    class Counted(_Part):
        depth = 0

        def attach(self, part: "Counted") -> None:  # type: ignore[override]
            part.depth = self.depth + 1
            if part.depth > MAX_DEPTH or next(made) >= MAX_PARTS:
                raise Unreadable(f"it has more than {MAX_PARTS} parts, or they are nested over {MAX_DEPTH} deep")
            super().attach(part)

    message, files = BytesParser(Counted).parsebytes(data), list[str]()
    if any(isinstance(defect, StartBoundaryNotFoundDefect) for defect in message.defects):
        raise Unreadable("it is damaged")
    unspent = _HTML_CHARS

    def read_some_html(markup: str) -> str:
        nonlocal unspent
        markup, unspent = markup[:unspent], max(unspent - len(markup), 0)
        return read_html(markup)

    text = "\n\n".join(filter(None, _texts(message, files, read_some_html)))
    if len(text) > MAX_TEXT_CHARS:
        text = f"{text[:MAX_TEXT_CHARS]}\n[Cut off at {MAX_TEXT_CHARS:,} characters.]"
    if not (text or files or found.letter.subject):
        raise Unreadable("it is empty")
    more = [f"{len(files) - _FILES_NAMED} more"] if files[_FILES_NAMED:] else []
    return replace(found, text=text, files=(*files[:_FILES_NAMED], *more))


def _texts(part: Message, files: list[str], read_html: HtmlReader) -> Iterator[str]:
    kind, inner = part.get_content_type(), part.get_payload()
    if kind.startswith("multipart/") and isinstance(inner, list):
        parts = [each for each in inner if isinstance(each, Message)]
        if kind == "multipart/alternative":
            parts.sort(key=lambda each: each.get_content_type() != "text/plain")
        for each in parts:
            yield from (texts := list(_texts(each, files, read_html)))
            if kind == "multipart/alternative" and any(texts):
                return
    elif kind in ("text/plain", "text/html") and part.get_content_disposition() != "attachment":
        content = part.get_payload(decode=True)
        text = _decoded(content[: 4 * _HTML_CHARS], part.get_content_charset()) if isinstance(content, bytes) else ""
        yield clean(read_html(text) if kind == "text/html" else text[: 2 * MAX_TEXT_CHARS]).strip()
    else:
        files.append(shorten(_words(part.get_filename() or kind), 80))


def _decoded(content: bytes, charset: str | None) -> str:
    """A charset that is unknown, or that the bytes belie, is guessed at."""
    with suppress(LookupError, ValueError):
        name = codecs.lookup(charset or "ascii").name
        if name not in _NOT_CHARSETS:
            return content.decode({"iso8859-1": "cp1252", "gb2312": "gb18030"}.get(name, name))
    return decode(content)


def _words(header: str) -> str:
    header = one_line(header[:2000])
    with suppress(HeaderParseError):
        pieces = decode_header(header)
        header = "".join(
            piece
            if isinstance(piece, str)
            else _decoded(piece, charset)
            if charset
            else piece.decode("raw-unicode-escape", "replace")
            for piece, charset in pieces
        )
    return one_line(clean(header))


def _addresses(message: Message, header: str) -> tuple[str, ...]:
    written = (address for _, address in getaddresses([one_line(each) for each in message.get_all(header, [])[:5]]))
    return tuple(dict.fromkeys(filter(None, map(address_in, written))))[:_ADDRESSES_KEPT]
