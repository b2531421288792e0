"""One table of `[[agents]]`."""

import re
import unicodedata
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from brain.core.config import ModelConfig
from brain.core.section import Section, comma_separated
from brain.core.team_config import Budget
from brain.core.text import clean, one_line

MOST_AGENTS = 20
DMS = "dm"

_NOT_NAMES = {"all", "agents", "everyone", "everybody", "team", "here", "channel", "operator", "slackbot"}


def name_in(typed: str) -> str:
    return one_line(unicodedata.normalize("NFKC", typed)).removeprefix("@")


def _name(value: str) -> str:
    name = name_in(value)
    letters = "".join(each for each in name if not unicodedata.category(each).startswith("M"))
    if not re.fullmatch(r"[^\W\d_][\w -]{0,31}", letters):
        raise ValueError("should be up to 32 letters, digits, spaces and hyphens, starting with a letter")
    if name.casefold() in _NOT_NAMES:
        raise ValueError("is a word for other people, so it cannot be an agent's name")
    return name


def _icon(value: str) -> str:
    if not value or value.startswith(("https://", "http://")):
        return value
    if not value.isascii():
        import emoji  # slow to import, and seldom needed

        value = emoji.demojize(value, language="alias")
    if not re.fullmatch(r"[a-z\d_+'-]{1,100}", name := value.strip(":").lower()):
        raise ValueError('should be one emoji, as in ":deciduous_tree:", or the address of an image')
    return f":{name}:"


def _groups(value: object) -> object:
    return None if isinstance(value, str) and value.strip().lower() == "all" else value


Line = Annotated[str, AfterValidator(lambda value: one_line(clean(value)))]
Names = Annotated[tuple[str, ...], BeforeValidator(comma_separated)]


class AgentConfig(Section):
    name: Annotated[str, AfterValidator(_name)] = Field(description="What it is called by, and posts under.")
    role: Line = Field("", max_length=200, description="What it looks after. Questions on that go to it.")
    icon: Annotated[str, AfterValidator(_icon)] = Field("", max_length=500, description="An emoji, or an image's URL.")
    persona: Line = Field("", max_length=400, description="A sentence or two on its manner.")
    model: ModelConfig | None = Field(
        None, description="Another model of the main one's provider, by name; or a table like `[models.main]`."
    )
    tools: Annotated[Names | None, BeforeValidator(_groups)] = Field(
        None, description="The groups of tools that it may use; `all` if unset."
    )
    rooms: Names = Field((), description="Where it works, by `#name` or id, and `dm` for DMs; everywhere if unset.")
    budget: Budget = Field("", description='Its daily cap, in tokens or as in `"$2"`.')
    outside: bool = Field(False, description="It has no model here, and works through `brain mcp`.")

    @property
    def key(self) -> str:
        return self.name.casefold()
