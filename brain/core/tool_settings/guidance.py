"""Skills, and the operator's standing instructions."""

from pydantic import Field

from brain.core.section import Section


class SkillsConfig(Section):
    folders: tuple[str, ...] = Field(("skills",), description="Where skills are. A relative path starts at the home.")


class InstructionsConfig(Section):
    workspace: str = Field("", description="Standing instructions for every room.")
    channels: dict[str, str] = Field({}, description='Further ones for single channels, as in `"#ops" = "Use UTC."`.')
