"""The caps on what a model's commands and programs may use."""

from pydantic import Field

from brain.core.section import Section


class SandboxConfig(Section):
    seconds: float = Field(120, gt=0, le=3600, description="The longest that one command may run.")
