"""What may run, and who may approve the rest."""

from enum import StrEnum
from typing import Annotated

from pydantic import BeforeValidator, Field

from brain.core.section import Section, lowered


class Ruling(StrEnum):
    ALLOW = "allow"
    ASK = "ask"
    DENY = "deny"


class RuleConfig(Section):
    tool: str = Field(min_length=1, description='A tool\'s name, or a pattern such as `"github_get_*"`.')
    decision: Annotated[Ruling, BeforeValidator(lowered)] = Field(description="`allow`, `ask` or `deny`.")
    rooms: tuple[str, ...] = Field((), description="Only in these rooms, by `#name` or id.")
    people: tuple[str, ...] = Field((), description="Only for these askers, by Slack user id.")
    arguments: dict[str, str] = Field({}, description="Only where each of these arguments fits its pattern.")
    approvers: tuple[str, ...] = Field((), description="If set, only these people and operators may approve it.")


class ToolsConfig(Section):
    off: tuple[str, ...] = Field((), description="Groups of tools that are never offered.")
    rules: tuple[RuleConfig, ...] = ()


class ApprovalsConfig(Section):
    approvers: tuple[str, ...] = Field((), description="Slack user ids of members who may approve anyone's request.")
    own_requests: bool = Field(True, description="Whether full members may approve their own.")
    expire_minutes: float = Field(720, gt=0, le=43_200, description="How long a request stays open.")
