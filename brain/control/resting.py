"""A stopped home's status, from the few parts of the engine that it reads: importing them all takes over a second."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, cast

from brain.control.api import StatusView
from brain.control.parts import Parts
from brain.control.status import status
from brain.core.clock import Clock, SystemClock
from brain.core.config import Config
from brain.core.home import Home
from brain.engine.budgets import Budgets
from brain.engine.local_only import LocalRooms
from brain.engine.metering import Meter
from brain.engine.model_choice import ModelChoice, restore_choice
from brain.engine.team.roster import Roster
from brain.engine.unprompted.restraint import Restraint
from brain.memory.indexer import Indexer
from brain.memory.retention import Retention
from brain.models.catalogue import Models
from brain.models.pacer import Pacer
from brain.store.store import Store, open_store
from brain.tools.guidance import Guidance

if TYPE_CHECKING:
    from brain.engine.engine import Engine
    from brain.engine.work.toolbox import Toolbox
    from brain.surfaces.chat.surface import ChatSurface

BUILT_IN_GROUPS = ("memory", "people", "slack", "schedule", "sandbox", "code")  # and skills
SHARED_GROUPS = ("board", "calendar", "documents", "mail")


async def resting_status(home: Home, config: Config, *, has_tokens: bool) -> StatusView:
    clock, models = SystemClock(), Models(config, home)
    home.create()
    async with open_store(home.database, clock) as store:
        try:
            await restore_choice(config, store, models)
            engine = _RestingEngine(config, store, models, clock, home.path)
            await engine.roster.load()
            parts = Parts(home, config, clock, store, models, cast("Engine", engine), cast("ChatSurface", None), None)
            view = await status(parts)
        finally:
            await models.close()
    view["slack"]["state"] = "configured" if has_tokens else "off"
    return view


class _RestingEngine:
    """Has what `status` reads of `Engine`, under the same names. A test holds the two to the same answers."""

    def __init__(self, config: Config, store: Store, models: Models, clock: Clock, home: Path) -> None:
        self._config, self._models, self._home = config, models, home
        self.roster = Roster(config, store, models)
        self.budgets = Budgets(config, store, Meter(store, models, clock), self.roster, clock)
        self.surfaces = SimpleNamespace(local_only=LocalRooms(store, config.models.local_only))
        self.restraint = Restraint(store, config.triage, clock, self.surfaces.local_only)
        self.model_choice = ModelChoice(config, store, models, Pacer(clock, 1, 1))
        self.indexer = Indexer(store, models.encoder)
        self.guidance = Guidance(config, home, models.encoder)
        self.upkeep = _Upkeep(Retention(store, config.memory, clock))
        self.shop = self

    @cached_property
    def toolbox(self) -> "Toolbox":
        config = self._config
        if not (config.mcp or config.tools.off or self.roster):
            return cast("Toolbox", _NoApps(self.guidance))
        from brain.engine.work.toolbox import Toolbox
        from brain.tools.action import Group
        from brain.tools.apps.apps import Apps

        names = [*BUILT_IN_GROUPS, *(f"brain_{name}" if name in config.mcp else name for name in SHARED_GROUPS)]
        unstarted = [cast(Group, SimpleNamespace(name=name, fault=None)) for name in names]
        return Toolbox(config, [*unstarted, self.guidance], Apps(config.mcp, self._home).groups, self._models.encoder)


@dataclass
class _Upkeep:
    retention: Retention

    @property
    def faults(self) -> list[str]:
        return self.retention.faults


@dataclass
class _NoApps:
    guidance: Guidance
    faults: Sequence[str] = ()

    @property
    def notes(self) -> list[str]:
        return [self.guidance.fault] if self.guidance.fault else []
