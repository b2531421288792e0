"""Each room's mode, quotas and threshold, and where each came from. A setting made at run time beats the file."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any

from brain.core.clock import Clock
from brain.core.config import TriageConfig
from brain.core.config_file import channel_settings
from brain.core.errors import BrainError
from brain.core.restraint import Mode, Rules, Spending
from brain.core.values import LOCAL, MessageKey, Room, RoomKind
from brain.engine.local_only import LocalRooms
from brain.memory.scopes import Scopes, UnknownScope
from brain.store.journal import Kind
from brain.store.restraints import Setting
from brain.store.store import Store

SETTINGS = tuple(field.name for field in fields(Rules))
THUMB_UP, THUMB_DOWN = -2, 4  # a needless message costs more than a missed one
LOWEST_SHIFT, HIGHEST_SHIFT = -10, 24


def shift_after(thumbs_up: Iterable[bool]) -> int:
    """Bounded at every step, so that no pile of old thumbs outweighs new ones."""
    shift = 0
    for up in thumbs_up:
        shift = min(HIGHEST_SHIFT, max(LOWEST_SHIFT, shift + (THUMB_UP if up else THUMB_DOWN)))
    return shift


class Restraint:
    def __init__(self, store: Store, config: TriageConfig, clock: Clock, local_only: LocalRooms | None = None) -> None:
        self._local_only = local_only or LocalRooms(store)
        self.faults: list[str] = []
        self._store = store
        self._config = config
        self._clock = clock
        self._defaults = {
            name: Setting(getattr(config, name), "config.toml" if name in config.model_fields_set else "default")
            for name in SETTINGS
        }
        self._in_file: tuple[int | None, dict[str, dict[str, Setting]]] = (None, {})
        self._off: dict[str, bool] = {}
        self._off_by_unknown_name = False

    async def settings(self, room: Room) -> dict[str, Setting]:
        if room.kind is RoomKind.DM:  # all that is said in one is said to Brain
            return self._defaults | {"mode": Setting(Mode.MENTIONS, "being a DM")}
        in_file = (await self._by_channel()).get(room.id, {})
        return self._defaults | in_file | await self._store.restraints.settings(room.id)

    async def rules(self, room: Room) -> Rules:
        values: dict[str, Any] = {name: setting.value for name, setting in (await self.settings(room)).items()}
        values["mode"] = Mode(values["mode"])
        return Rules(**values)

    async def spending(self, channel: str, rules: Rules) -> Spending:
        """Shadow mode has a ledger of its own."""
        return await self._store.investigations.spending(channel, shadow=rules.mode is Mode.SHADOW)

    async def shift(self, channel: str) -> int:
        return shift_after(await self._store.restraints.votes(channel))

    async def change(self, room: Room, values: Mapping[str, object], set_by: str) -> None:
        """A value of None goes back to the file's."""
        if room.kind is RoomKind.DM:
            raise BrainError("A DM has no mode or quotas, as all that is said in it is said to Brain.")
        checked = channel_settings(values)
        async with self._store.transaction():
            for name in values:
                await self._store.restraints.change(
                    room.id, name, Setting(checked[name], set_by) if name in checked else None
                )
            await self._store.restraints.switch(room.id, off=await self._is_off(room), at=self._clock.now())
            what = ", ".join(
                f"{name} = {checked[name]}" if name in checked else f"{name} as in the file" for name in values
            )
            await self._store.journal.record(Kind.AUDIT, f"Set through {set_by}: {what}.", MessageKey(room.id, ""))
            self._store.db.on_commit(self._store.investigations.changed.ring)

    async def reset_threshold(self, room: Room, set_by: str) -> None:
        async with self._store.transaction():
            await self._store.restraints.reset_votes(room.id)
            await self._store.journal.record(
                Kind.AUDIT, f"The threshold was reset through {set_by}.", MessageKey(room.id, "")
            )

    async def is_off(self, room: Room) -> bool:
        """Also has the store refuse what is said in a room that is, or accept it again."""
        off = await self._is_off(room)
        if room.kind is RoomKind.UNKNOWN and not room.name and self._off_by_unknown_name:
            return True  # it may be that room; if not, its history is read once it is known
        if self._off.get(room.id) is not off:
            async with self._store.transaction():
                await self._store.restraints.switch(room.id, off=off, at=self._clock.now())
                self._store.db.on_commit(lambda: self._off.update({room.id: off}))
        return off

    async def apply(self) -> None:
        """Before anything is stored in bulk."""
        async with self._store.transaction():
            for room in await self._store.directory.rooms():
                if room.surface != LOCAL and room.kind is not RoomKind.DM:
                    await self.is_off(room)

    async def check(self) -> list[str]:
        """The faults of the settings that name rooms."""
        await self._by_channel()
        return [*self.faults, *await self._local_only.faults()]

    async def _is_off(self, room: Room) -> bool:
        return (await self.rules(room)).mode is Mode.OFF

    async def _by_channel(self) -> dict[str, dict[str, Setting]]:
        if not self._config.channels:
            return {}
        if (stamp := await self._store.directory.rooms_stamp()) != self._in_file[0]:
            found, faults, self._off_by_unknown_name = {}, [], False
            for name, section in self._config.channels.items():
                try:
                    channel = await Scopes(self._store).room_for("#" + name.strip().lstrip("#"))
                except UnknownScope as unknown:
                    faults.append(f"In triage.channels, {unknown}.")
                    self._off_by_unknown_name |= section.mode is Mode.OFF
                else:
                    values = section.model_dump(exclude_none=True)
                    found[channel] = {
                        key: Setting(value, "config.toml, for this channel") for key, value in values.items()
                    }
            self._in_file, self.faults = (stamp, found), faults
        return self._in_file[1]
