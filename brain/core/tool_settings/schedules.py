"""The limits on reminders and recurring jobs."""

from pydantic import Field

from brain.core.section import Section


class SchedulesConfig(Section):
    jobs_a_person: int = Field(25, ge=0, description="Reminders and jobs that one person may have at once.")
