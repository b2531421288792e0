"""The words that code adds to an answer, in the asker's language."""

import re
import tomllib
from dataclasses import dataclass
from datetime import datetime
from importlib.resources import files

from brain.core.citations import day
from brain.core.clock import DAY
from brain.core.language import ENGLISH, language_of
from brain.core.text import plural


@dataclass(frozen=True)
class Phrases:
    language: str
    nothing_found: str
    unsure: str
    found: str
    latest: str
    earlier: str
    differ: str
    as_of: str
    replaced: str
    aged: str
    units: list[str]
    doubt: str = ""

    def day(self, at: float) -> str:
        return day(at) if self.language == ENGLISH else f"{datetime.fromtimestamp(at).astimezone():%Y-%m-%d}"

    def age(self, seconds: float) -> str:
        index = 0 if seconds < 7200 else 1 if seconds < 2 * DAY else 2
        count, unit = max(1, int(seconds / (60, 3600, DAY)[index])), self.units[index]
        return plural(count, unit) if self.language == ENGLISH else f"{count}{unit}"


_TABLES = tomllib.loads(files(__package__).joinpath("phrases.toml").read_text("utf-8"))
PHRASES = {language: Phrases(language, **table) for language, table in _TABLES.items()}
DOUBT_ABROAD = re.compile("|".join(phrases.doubt for phrases in PHRASES.values() if phrases.doubt), re.IGNORECASE)


def phrases_for(request: str) -> Phrases:
    return PHRASES.get(language_of(request), PHRASES[ENGLISH])
