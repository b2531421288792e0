"""calendar."""

from brain.engine.surfaces import Surfaces
from brain.engine.unprompted.restraint import Restraint
from brain.tools.workplace import Workplace


class Waker:
    def __init__(self, place: Workplace, surfaces: Surfaces, restraint: Restraint) -> None:
        self._place = place

    async def run(self) -> None:
        pass
