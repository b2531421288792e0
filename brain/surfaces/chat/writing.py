"""What the built-in chat has in place of buttons and attachments."""

import re
from pathlib import Path

from brain.core.cards import Card
from brain.core.errors import Refused
from brain.core.values import Attachment
from brain.surfaces import cards


def card_text(card: Card) -> str:
    how = f"Type `/approve {card.id}` or `/deny {card.id}`. The operator can also decide with `brain approvals`."
    return cards.card_text(card, how)


def save_file(folder: Path, file: Attachment) -> Path:
    path = folder / _plain_name(file.name)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.write_bytes(file.content)
    except OSError as error:
        raise Refused(f"Could not save {path} ({error.strerror}).") from error
    return path


def _plain_name(name: str) -> str:
    return re.sub(r"[^\w.-]", "_", name)[-60:].lstrip(".") or "file"
