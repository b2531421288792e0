"""`[alerts]`, `[logs]` and `[metrics]`: how a box that nobody watches is watched."""

from ipaddress import ip_address
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from brain.core.section import Count, Number, Section, lowered


def own_address(value: str) -> str:
    try:
        return str(ip_address("127.0.0.1" if value.lower() == "localhost" else value.strip("[]")))
    except ValueError:
        raise ValueError('should be an address of this box, as in "127.0.0.1"') from None


class AlertsConfig(Section):
    enabled: bool = Field(True, description="Whether the Slack users in `operators` get a DM about a fault.")
    disk_percent: Number = Field(
        10, ge=0, le=100, description="A disk is filling when its free space is under this and `disk_megabytes` too."
    )
    disk_megabytes: Number = Field(5000, ge=0, description="The other bound on free space. 0 turns the check off.")
    probe_seconds: Number = Field(
        30, ge=0, le=86_400, description="How often a model's server is asked whether it is there. 0 is never."
    )
    dead_seconds: Number = Field(10, ge=0, le=86_400, description="How long a model must fail to count as dead.")
    clear_minutes: Number = Field(
        10, ge=0, le=10_080, description="How long a fault must be gone before its return is told as a new one."
    )


class LogsConfig(Section):
    format: Annotated[Literal["text", "json"], BeforeValidator(lowered)] = Field(
        "text", description="`text` or `json`, for a headless service's stderr. `brain.log` is always JSON."
    )
    megabytes: Number = Field(5, ge=0.001, le=10_000, description="The size of `brain.log`. One older file is kept.")
    journal_days: Number = Field(30, ge=1, le=36_500, description="How long the reason for a decision is kept.")
    journal_rows: Count = Field(
        1_000_000, ge=100, le=10**12, description="The most entries in the journal, and the most older audit entries."
    )
    audit_days: Number = Field(400, ge=1, le=36_500, description="How long audit entries are kept, if that is longer.")


class MetricsConfig(Section):
    enabled: bool = Field(False, description="Serve `/metrics` for Prometheus, and `/health`.")
    host: Annotated[str, AfterValidator(own_address)] = Field(
        "127.0.0.1", description="The address to listen on. There is no password, so keep it off open networks."
    )
    port: Count = Field(9464, ge=1, le=65_535, description="The port to listen on.")
