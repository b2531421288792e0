"""How long each room's messages are kept."""

from dataclasses import dataclass

from brain.core.clock import DAY, Clock
from brain.core.config import MemoryConfig
from brain.core.mail import as_mail_room
from brain.core.text import plural
from brain.core.values import LOCAL
from brain.memory.scopes import Scopes, UnknownScope
from brain.store.journal import Kind
from brain.store.store import Store

DEFAULT_SETTING, AT_RUN_TIME = "memory.retention_days", "brain memory retention"


@dataclass(frozen=True)
class Period:
    days: float  # 0 is for ever
    set_by: str


class Retention:
    def __init__(self, store: Store, config: MemoryConfig, clock: Clock) -> None:
        self.faults: list[str] = []
        self._covered: set[str] = set()
        self._store = store
        self._config = config
        self._clock = clock

    async def periods(self, *, at_run_time: bool = True) -> dict[str, Period]:
        """By channel. A setting made at run time beats the file."""
        default = Period(self._config.retention_days, DEFAULT_SETTING)
        periods = {room.id: default for room in await self._store.directory.rooms() if room.surface != LOCAL}
        faults = []
        for name, days in self._config.retention.items():
            try:
                periods[await Scopes(self._store).room_for("#" + name.lstrip("#"))] = Period(days, "memory.retention")
            except UnknownScope as unknown:
                faults.append(f"In memory.retention, {unknown}.")
        self.faults = faults
        overrides = await self._store.keeping.retention() if at_run_time else {}
        return periods | {channel: Period(days, AT_RUN_TIME) for channel, days in overrides.items()}

    async def of(self, channel: str) -> Period:
        return (await self.periods())[channel]

    async def cover(self, channel: str) -> None:
        """Before a message is stored: its room may be new since retention was last enforced."""
        if as_mail_room(channel):  # what is stored there has only just come
            return
        if channel not in self._covered and (self._config.retention_days or self._config.retention):
            await self._store.directory.note_room(channel)
            await self._set_horizons()

    async def enforce(self) -> int:
        """Deletes what has expired, and what is left of the words of those who opted out. Returns how many."""
        await self._set_horizons()
        await self._store.keeping.drop_answered()
        gone = await self._store.keeping.purge()
        if days := self._config.retention_days:
            gone += await self._store.mail.expire(self._clock.now() - days * DAY)
        if gone:
            await self._store.journal.record(Kind.SYSTEM, f"Deleted {plural(gone, 'message')} that may not be kept.")
        return gone

    async def _set_horizons(self) -> None:
        now, periods = self._clock.now(), await self.periods()
        await self._store.keeping.keep_from({id_: now - p.days * DAY for id_, p in periods.items() if p.days})
        self._covered = set(periods)
