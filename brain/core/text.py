"""Text from outside is data: it carries no secret in, and no terminal control."""

import re
import unicodedata

MAX_MESSAGE_CHARS = 100_000
# Han, kana, Hangul and Thai. The stored indexes depend on this set, so a change to it needs a migration.
UNSPACED = re.compile(
    "[\u0e01-\u0e30\u0e32\u0e33\u0e40-\u0e46\u3005\u3007\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u4dbf\u4e00-\u9fff"
    "\uac00-\ud7a3\uf900-\ufaff\U00020000-\U0003134f]"
)

_SECRETS = re.compile(
    r"xox[a-z](?:\.xox[a-z])?-[A-Za-z0-9%-]{8,}"
    r"|brain-agent-[A-Za-z0-9_-]{20,}"
    r"|xapp-[A-Za-z0-9-]{8,}"
    r"|(?<![A-Za-z0-9-])sk-[A-Za-z0-9_-]{20,}"
    r"|gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}"
    r"|AKIA[0-9A-Z]{16}"
    r"|(?<=hooks\.slack\.com/services/)[A-Za-z0-9/]{10,}"
    r"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?:[^-]|-(?!----)){0,8000}-----END [A-Z ]{0,20}PRIVATE KEY-----"
)
_ESCAPE_SEQUENCES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]{0,2000}(?:\x07|\x1b\\))")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff]")


def redact(text: str) -> str:
    return _SECRETS.sub("[secret]", text)


def clean(text: str) -> str:
    """Safe to store, to print and to put in a prompt."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return redact(_CONTROLS.sub("", _ESCAPE_SEQUENCES.sub("", text)))


def one_line(text: str) -> str:
    return " ".join(text.split())


def tamed(text: str, limit: int = 2000) -> str:
    """For patterns that read wording: bounded, with no long run of blanks and no long word, which would slow them."""
    return re.sub(r"([!-~]{80})[!-~]+", r"\1", re.sub(r"(\s)\s+", r"\1", text[:limit])).replace("’", "'")


def shorten(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    head = text[: limit - 1]
    space = head.rfind(" ")
    return (head[:space] if space > limit // 2 else head).rstrip() + "…"


def decode(data: bytes) -> str:
    """A file as editors really save it: UTF-8, or UTF-16 with its mark, or else Windows-1252."""
    if data[:2] in (b"\xff\xfe", b"\xfe\xff"):
        return data.decode("utf-16", errors="replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def too_large(max_bytes: int) -> str:
    return f"it is over the limit of {max_bytes / 1e6:g} MB (documents.max_megabytes)"


def amount(done: float, total: float | None, unit: str) -> str:
    if not total:
        return ""
    if unit != "bytes":
        return f"{done / total:.0%} ({done:,.0f} of {total:,.0f} {unit})"
    size, name = (1e6, "MB") if total >= 1e6 else (1e3, "kB")
    return f"{done / total:.0%} ({done / size:,.1f} of {total / size:,.1f} {name})"


def spaced(text: str) -> str:
    """Makes a word of each character of the scripts that have no spaces. The keyword indexes hold its output."""
    return text if text.isascii() else UNSPACED.sub(r" \g<0> ", unicodedata.normalize("NFKC", text))


def literal(text: str) -> str:
    """Someone's words are never Markdown of ours, though their inline code stays as it is."""
    return re.sub(r"(`[^`]+`)|([\\*\[\]<~]|(?<!\w)_|_(?!\w))", lambda match: match[1] or f"\\{match[2]}", text)


def unescaped(markdown: str) -> str:
    """Undoes `literal`, for where Markdown is shown as it is."""
    return re.sub(r"(`[^`]+`)|\\([\\*\[\]<~_])", lambda match: match[1] or match[2], markdown)


def code_block(text: str, language: str) -> str:
    """Its fence is longer than any that the text holds."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"
