"""Skills, and the operator's standing instructions."""

from typing import Annotated

from pydantic import AfterValidator, Field

from brain.core.section import Section

MAX_INSTRUCTION_CHARS = 2000


def _brief(value: str) -> str:
    if len(value) > MAX_INSTRUCTION_CHARS:
        raise ValueError(
            f"should be at most {MAX_INSTRUCTION_CHARS:,} characters, since it is in every prompt; "
            "move the rest into a skill"
        )
    return value


def channel_key(name: str) -> str:
    return name.strip().lstrip("#").casefold()


def _each_once(channels: dict[str, str]) -> dict[str, str]:
    keys = list(map(channel_key, channels))
    if "" in keys:
        raise ValueError('should name each channel, as in "#ops"')
    if twice := next((key for key in keys if keys.count(key) > 1), None):
        raise ValueError(f"should name #{twice} only once")
    return channels


Instructions = Annotated[str, AfterValidator(_brief)]


class SkillsConfig(Section):
    folders: tuple[str, ...] = Field(("skills",), description="Where skills are. A relative path starts at the home.")
    guests: bool = Field(False, description="Whether skills are also used where guests or outsiders read.")
    fit: float = Field(0.45, gt=0, le=2, description="How well a request must fit a skill's description to load it.")


class InstructionsConfig(Section):
    workspace: Instructions = Field("", description="Standing instructions for every room.")
    channels: Annotated[dict[str, Instructions], AfterValidator(_each_once)] = Field(
        {}, description='Further ones for single channels, as in `"#ops" = "Use UTC."`.'
    )
