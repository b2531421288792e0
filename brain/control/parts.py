"""One Brain, built and not necessarily running."""

from collections import deque
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from brain.core.clock import Clock
from brain.core.config import Config
from brain.core.home import Home
from brain.core.values import MessageKey
from brain.models.catalogue import Models
from brain.ops.disk import DiskGauge
from brain.store.store import Store

if TYPE_CHECKING:
    from brain.engine.engine import Engine
    from brain.ops.alerts import Alerts
    from brain.surfaces.chat.surface import ChatSurface
    from brain.surfaces.mail.surface import MailSurface
    from brain.surfaces.slack.surface import SlackSurface


@dataclass
class Parts:
    home: Home
    config: Config
    clock: Clock
    store: Store
    models: Models
    engine: "Engine"
    chat: "ChatSurface"
    slack: "SlackSurface | None"
    running: bool = False
    _kept_up: bool = False
    revealed: dict[tuple[str, MessageKey], float] = field(default_factory=dict)  # lately, and through what
    samples: deque[tuple[float, float]] = field(default_factory=deque)  # of Slack's link, and of the queue
    demo: str | None = None  # what its day is showing
    alerts: "Alerts | None" = None
    mail: "MailSurface | None" = None  # None for a stopped home's status

    @cached_property
    def disks(self) -> DiskGauge:
        return DiskGauge(self.home, self.config)

    async def catch_up(self, *, vectors: bool = True) -> None:
        """Does for one command what the service does all the time."""
        if self.running:
            return
        if not self._kept_up:
            await self.engine.upkeep.retention.enforce()
            await self.engine.upkeep.folders.scan()
            self._kept_up = True
        if vectors:
            await self.engine.indexer.drain()
            await self.engine.facts.embed()
