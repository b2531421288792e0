"""Who the agents are: the file's, and what the operator has set while Brain ran, which beats it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from brain.core.agents import DMS, MOST_AGENTS, AgentConfig, name_in
from brain.core.config import Config
from brain.core.config_file import agent_settings
from brain.core.errors import BrainError, ConfigError
from brain.core.mailboxes import Mailboxes
from brain.core.text import clean, one_line, shorten
from brain.core.values import MAIL, Room, RoomKind
from brain.engine.outside.reach import Reach, may_cover
from brain.engine.work.policy import is_called
from brain.models.catalogue import Models
from brain.store.agents import AgentChanges
from brain.store.journal import Kind
from brain.store.store import Store


@dataclass(frozen=True)
class Member:
    agent: AgentConfig
    paused: bool
    in_file: bool
    set_by: str

    def works_in(self, room: Room) -> bool:
        is_dm = room.kind in (RoomKind.DM, RoomKind.GROUP_DM)
        listed = any(is_called(room, name) or (is_dm and name.casefold() == DMS) for name in self.agent.rooms)
        return not self.paused and (listed or not self.agent.rooms)


class Roster:
    def __init__(self, config: Config, store: Store, models: Models, reach: Reach | None = None) -> None:
        self.members: dict[str, Member] = {}  # by case-folded name
        self.faults: list[str] = []
        self._config, self._store, self._models = config, store, models
        self._reach, self._mailboxes = reach, Mailboxes(config)
        self._credentials: list[tuple[str, str]] = []  # each one's agent, case-folded, and where it is kept

    def __bool__(self) -> bool:
        return bool(self.members)

    @property
    def names(self) -> tuple[str, ...]:
        return self._store.agents.names

    def get(self, name: str) -> Member | None:
        return self.members.get(_key(name))

    def agent(self, name: str) -> AgentConfig | None:
        return member.agent if (member := self.get(name)) else None

    def named(self, name: str) -> Member:
        if member := self.get(name):
            return member
        raise BrainError(f"There is no agent called {shorten(one_line(clean(name)), 40)}; see `brain agents list`.")

    def present(self, room: Room) -> list[AgentConfig]:
        """One from outside is only where a credential of its is."""
        if room.surface == MAIL:  # a mailbox is one agent's, or else Brain's own
            box = self._mailboxes.of_room(room)
            owner = self.members.get(box.owner) if box else None
            return [owner.agent] if owner and not (owner.paused or owner.agent.outside) else []
        let_in = {key for key, channel in self._credentials if may_cover(channel, room)}
        agents = [member.agent for member in self.members.values() if member.works_in(room)]
        return [agent for agent in agents if not agent.outside or agent.key in let_in]

    async def at_hand(self, room: Room, named: Collection[str] = ()) -> list[AgentConfig]:
        """Those that can take work now. One from outside must be named, or have a client that has shown lately."""
        return [
            agent
            for agent in self.present(room)
            if not agent.outside
            or (self._reach and await self._reach.is_there(agent.name, room, lately=agent.name not in named))
        ]

    async def follow_credentials(self) -> None:
        """A room's id may change."""
        if any(member.agent.outside for member in self.members.values()):
            self._credentials = [(_key(each.agent), each.channel) for each in await self._store.credentials.all()]

    async def load(self) -> None:
        """A fault in one agent's settings turns off that agent alone."""
        changes, members, faults = await self._store.agents.changes(), dict[str, Member](), []
        in_file = [(_name_in(table), table) for table in self._config.agents]
        made = [
            (key, dict[str, Any]()) for key in changes if key not in dict(in_file) and "name" in changes[key].settings
        ]
        for number, (key, table) in enumerate([*in_file, *made], 1):
            changed = changes.get(key, AgentChanges())
            try:
                if key in members:
                    raise ConfigError("another agent has that name; rename one.")
                agent = self._checked(table, changed.settings, others=len(members))
            except ConfigError as error:
                faults.append(f"The agent {shorten(clean(key), 40) or f'in table {number}'} is off: {error}")
            else:
                members[key] = Member(agent, changed.paused, bool(table), changed.set_by or "config.toml")
        self.members, self.faults = members, faults
        self._store.agents.names = tuple(member.agent.name for member in members.values())
        self._models.staff(member.agent for member in members.values() if not member.agent.outside)
        await self.follow_credentials()

    async def define(self, name: str, settings: Mapping[str, Any], set_by: str) -> Member:
        """Adds an agent, or changes one. A value of None goes back to the file's."""
        key, known = _key(name), self.get(name)
        if not isinstance(settings.get("model") or "", str):
            raise ConfigError("A model is given by its name here; a table of its settings goes in config.toml.")
        table = next((table for table in self._config.agents if _name_in(table) == key), {})
        before = (await self._store.agents.changes()).get(key, AgentChanges())
        merged = {**before.settings, **settings, "name": None if table else known.agent.name if known else name}
        kept = {setting: value for setting, value in merged.items() if value is not None}
        agent = self._checked(table, kept, others=len(self.members) - bool(known))
        what = f"{agent.name} was {'changed' if known else 'added'}"
        return await self._save(agent.key, replace(before, settings=kept, set_by=set_by), what, set_by)

    async def set_paused(self, name: str, paused: bool, set_by: str) -> Member:
        agent = self.named(name).agent
        changed = replace((await self._store.agents.changes()).get(agent.key, AgentChanges()), paused=paused)
        member = await self._save(agent.key, changed, f"{agent.name} was {'paused' if paused else 'resumed'}", set_by)
        await self._free_work()
        return member

    async def remove(self, name: str, set_by: str) -> None:
        """With its notes, its mail and its credentials."""
        store, member = self._store, self.get(name)
        if member and member.in_file:
            raise BrainError(f"{member.agent.name} is defined in config.toml; remove it there, or pause it.")
        if _key(name) not in await store.agents.changes():
            self.named(name)
        async with store.transaction():
            await store.agents.drop(_key(name))
            await store.papers.drop_all_of(member.agent.name if member else name)
            for credential in await store.credentials.of(member.agent.name if member else name):
                await store.credentials.revoke(credential)
            await store.journal.record(Kind.AUDIT, f"The agent {name} was removed through {set_by}.")
        store.keeping.changed.ring()
        await self.load()
        await self._free_work()

    async def _free_work(self) -> None:
        """An absent agent's turn does not wait for its approval: whoever takes it over withdraws that."""
        for turn in await self._store.turns.unfinished_in():
            if turn.agent and ((member := self.get(turn.agent)) is None or member.paused):
                await self._store.turns.set_waiting(turn, False)

    async def _save(self, key: str, changes: AgentChanges, what: str, set_by: str) -> Member:
        async with self._store.transaction():
            await self._store.agents.save(key, changes)
            await self._store.journal.record(Kind.AUDIT, f"The agent {what} through {set_by}.")
        await self.load()
        return self.members[key]

    def _checked(self, table: Mapping[str, Any], changes: Mapping[str, Any], *, others: int) -> AgentConfig:
        if others >= MOST_AGENTS:
            raise ConfigError(f"there can be at most {MOST_AGENTS} agents; remove one.")
        unchanged = {key: value for key, value in table.items() if key.strip().lower() not in changes}
        return agent_settings({**unchanged, **changes}, self._config.models.main)


def _key(name: str) -> str:
    return name_in(name).casefold()


def _name_in(table: Mapping[str, Any]) -> str:
    return next((_key(str(value)) for key, value in table.items() if key.strip().lower() == "name"), "")
