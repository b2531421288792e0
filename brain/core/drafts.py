"""Where a person's text goes when it cannot be saved."""

import os
import tempfile
from pathlib import Path


def draft_of(text: str) -> Path:
    """A new file that only its owner can read."""
    descriptor, name = tempfile.mkstemp(prefix="brain-draft-", suffix=".md")
    with os.fdopen(descriptor, "w", encoding="utf-8", errors="replace") as file:
        file.write(text)
    return Path(name)
