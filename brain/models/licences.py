"""The terms that a model comes under: as the hub gave them, or failing that as its own files have them."""

import re
import struct
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from brain.core.config import DEFAULT_ENCODER, DEFAULT_MODEL, DEFAULT_READER, FALLBACK_MODEL, MULTILINGUAL_ENCODER
from brain.core.home import write_atomically
from brain.core.text import decode

RECORD, READABLE = "licence.json", "LICENSE.txt"
MAX_TEXT_BYTES, MOST_TEXTS = 300_000, 8
TERMS = re.compile(r"(licen[cs]e|notice|copying|use_policy)[\w.-]*|readme\.md", re.IGNORECASE)

_USUAL = {
    DEFAULT_MODEL: "apache-2.0",
    FALLBACK_MODEL: "apache-2.0",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "apache-2.0",
    DEFAULT_ENCODER: "apache-2.0",
    MULTILINGUAL_ENCODER: "apache-2.0",
    DEFAULT_READER: "cc-by-4.0",
}
_LINKS = {
    "apache-2.0": "https://www.apache.org/licenses/LICENSE-2.0",
    "cc-by-4.0": "https://creativecommons.org/licenses/by/4.0/",
    "mit": "https://opensource.org/license/mit",
}
_GGUF_KEY = b"general.license"
_GGUF_STRING = 8


class Licence(BaseModel, frozen=True):
    name: str | None = None
    link: str | None = None
    texts: dict[str, str] = {}  # by file name. The model card is among them, as it says whom to credit.

    def readable(self, model: str) -> str:
        link = self.link or _LINKS.get(self.name or "")
        head = f"Model: {model}\nLicence: {self.name or 'not known'}\n" + (f"Terms: {link}\n" if link else "")
        return head + "".join(f"\n===== {name} =====\n\n{text.strip()}\n" for name, text in self.texts.items())


def recorded(shelf: Path) -> Licence | None:
    with suppress(OSError, ValidationError):
        return Licence.model_validate_json((shelf / RECORD).read_bytes())
    return None


def record(shelf: Path, licence: Licence) -> None:
    write_atomically(shelf / RECORD, licence.model_dump_json(indent=1), 0o644)


def found_on_disk(model: str, folder: Path, weights: Path) -> Licence:
    texts = {}
    for path in sorted(path for path in folder.glob("*") if TERMS.fullmatch(path.name) and path.is_file())[:MOST_TEXTS]:
        if path.name != RECORD:
            with suppress(OSError), path.open("rb") as file:
                texts[path.name] = decode(file.read(MAX_TEXT_BYTES))
    card = next((text for name, text in texts.items() if name.lower() == "readme.md"), "")
    if not (on_card := re.match(r"---\s.*?^license: *['\"]?([\w.+-]+)", card, re.DOTALL | re.MULTILINE)):
        texts = {name: text for name, text in texts.items() if name.lower() != "readme.md"}  # someone's own notes
    return Licence(name=_in_gguf(weights) or (on_card[1] if on_card else _USUAL.get(model)), texts=texts)


def _in_gguf(path: Path) -> str | None:
    """The key is near the start. The `gguf` package would read the whole vocabulary first, which takes seconds."""
    with suppress(OSError, struct.error), path.open("rb") as file:
        marker = struct.pack("<Q", len(_GGUF_KEY)) + _GGUF_KEY + struct.pack("<I", _GGUF_STRING)
        _, _, rest = file.read(1 << 20).partition(marker)
        (length,) = struct.unpack_from("<Q", rest)
        return rest[8 : 8 + min(length, 100)].decode(errors="replace") or None
    return None
