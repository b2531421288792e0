"""Bytes to text, in whatever encoding an editor saved them."""

import codecs
import re
from contextlib import suppress

from brain.core.text import clean
from brain.memory.reading.limits import Unreadable

_SAMPLE_BYTES = 32_000
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # begins with UTF-16's mark, so it comes first
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
# Files that declare one of these use its Windows superset, and browsers read them so.
_SUPERSETS = {"iso8859-1": "cp1252", "shift_jis": "cp932", "gb2312": "gb18030", "gbk": "gb18030", "euc_kr": "cp949"}
_GUESSES = ["cp932", "gb18030", "big5", "cp949", "euc_jp", "cp1251", "cp1252"]
_HIGH_BYTE = re.compile(rb"[\x80-\xff]")
_DENSE_HIGH_BYTES = re.compile(rb"(?:[\x80-\xff][\x40-\xff]){3}")
_BINARY = re.compile("[\x00-\x06\x0e-\x19\ufffd]")


def text_of(data: bytes, declared: str = "") -> str:
    text = data.decode(_encoding(data, declared), errors="replace")
    sample = text[:_SAMPLE_BYTES].rstrip("\0")
    if len(_BINARY.findall(sample)) > 2 + len(sample) / 20:
        raise Unreadable("it is not a text file")
    return clean(text.replace("\f", "\n\n").replace("\v", "\n"))


def _encoding(data: bytes, declared: str) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    even, odd = data[:_SAMPLE_BYTES:2].count(0), data[1:_SAMPLE_BYTES:2].count(0)
    if max(even, odd) > 8 * min(even, odd) + min(len(data), _SAMPLE_BYTES) / 16:
        return "utf-16-be" if even > odd else "utf-16-le"
    if not data.isascii() and _is_mostly_utf8(data):
        return "utf-8"  # a page that was saved again often keeps its old declaration
    with suppress(LookupError, ValueError):
        name = codecs.lookup(declared).name
        if not name.startswith(("utf", "ascii")) and b"<a \\n>".decode(name) == "<a \\n>":
            return _SUPERSETS.get(name, name)
    return _guess(data)


def _is_mostly_utf8(data: bytes) -> bool:
    """A file cut short, or with one pasted byte, is still UTF-8."""
    text = data.decode("utf-8", errors="replace")
    faults = text.count("\ufffd") - data.count("\ufffd".encode())
    return len(text) - len(text.encode("ascii", errors="ignore")) >= 4 * faults


def _guess(data: bytes) -> str:
    """Western text has an accent here and there, which a detector takes for anything; other scripts have runs."""
    first = _HIGH_BYTE.search(data)
    if not first or not _DENSE_HIGH_BYTES.search(data, first.start()):
        return "cp1252"
    from charset_normalizer import from_bytes

    best = from_bytes(data, cp_isolation=_GUESSES, preemptive_behaviour=False).best()
    return best.encoding if best else "cp1252"
