"""The limits on reminders and recurring jobs."""

from pydantic import Field

from brain.core.section import Section


class SchedulesConfig(Section):
    jobs_a_person: int = Field(25, ge=0, description="Reminders and jobs that one person may have at once.")
    shortest_minutes: int = Field(15, ge=1, description="The least time between two runs of one job.")
    text_chars: int = Field(1000, ge=1, le=10_000, description="The longest text of a reminder or a job.")
