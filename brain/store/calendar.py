"""CalendarRecords."""

from brain.core.clock import Clock
from brain.store.anchors import Anchors
from brain.store.database import Database


class CalendarRecords:
    def __init__(self, db: Database, clock: Clock, anchors: Anchors) -> None:
        self._db, self._clock, self._anchors = db, clock, anchors

    async def erase_person(self, person: str) -> None:
        pass
