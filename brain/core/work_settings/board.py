"""`[board]`: its columns, and where agents take cards by themselves."""

from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from brain.core.section import Number, Section, comma_separated
from brain.core.text import clean, one_line

MOST_COLUMNS, MOST_COLUMN_CHARS = 8, 24


def column_key(name: str) -> str:
    """The same for "To do", "to-do" and "TODO"."""
    return "".join(filter(str.isalnum, name.casefold()))


def _column(value: str) -> str:
    name = one_line(clean(value))
    if not column_key(name) or len(name) > MOST_COLUMN_CHARS:
        raise ValueError(f"should be a name of up to {MOST_COLUMN_CHARS} characters")
    return name


Columns = Annotated[tuple[Annotated[str, AfterValidator(_column)], ...], BeforeValidator(comma_separated)]


class BoardConfig(Section):
    columns: Columns = Field(
        ("To do", "Doing", "Review", "Done"), description="New cards go in the first, and finished ones in the last."
    )
    working: str = Field("", description="Where a card goes when an agent takes it; the second column if unset.")
    reported: str = Field("", description="Where it goes once the agent has reported; the last but one if unset.")
    pick_up: Columns = Field((), description="The columns whose unassigned cards agents take by themselves.")
    done_days: Number = Field(
        7, ge=0, le=3650, description="How long a finished card stays in view, and keeps its title from a new one."
    )

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if not 2 <= len({*map(column_key, self.columns)}) == len(self.columns) <= MOST_COLUMNS:
            raise ValueError(f"should have from 2 to {MOST_COLUMNS} columns, each with a name of its own")
        for name in filter(None, (self.working, self.reported, *self.pick_up)):
            if self.called(name) is None:
                raise ValueError(f'has no column "{name[:MOST_COLUMN_CHARS]}"; use one of {", ".join(self.columns)}')
        if self.done in map(self.called, (self.working, *self.pick_up)):
            raise ValueError(f'keeps finished cards in "{self.done}"; name another column in working and pick_up')
        return self

    def called(self, name: str) -> str | None:
        key = column_key(name[:200])
        return next((column for column in self.columns if column_key(column) == key), None)

    @property
    def done(self) -> str:
        return self.columns[-1]

    @property
    def at_work(self) -> str:
        return self.called(self.working) or self.columns[:-1][:2][-1]

    @property
    def after_report(self) -> str:
        return self.called(self.reported) or self.columns[-2]
