"""board."""

from brain.engine.budgets import Budgets
from brain.engine.surfaces import Surfaces
from brain.engine.team.choosing import Chooser
from brain.engine.unprompted.restraint import Restraint
from brain.tools.workplace import Workplace


class BoardKeeper:
    def __init__(
        self, place: Workplace, surfaces: Surfaces, restraint: Restraint, chooser: Chooser, budgets: Budgets
    ) -> None:
        self._place = place

    async def run(self) -> None:
        pass
