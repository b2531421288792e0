"""`[calendar]`."""

from pydantic import Field

from brain.core.section import Section


class CalendarConfig(Section):
    waking_events_a_person: int = Field(25, ge=0, description="Events with a brief that one person may have at once.")
    wakes_an_hour: int = Field(12, ge=1, description="How often one person's events wake an agent. The rest wait.")
