"""One app, as a group of tools."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from brain.core.errors import ConfigError
from brain.core.text import clean, shorten
from brain.core.tool_settings.apps import AppConfig
from brain.tools.action import Action, Arguments, Caller, Result, Risk, ToolError, Workbench
from brain.tools.apps.access import is_confidential, is_open, may_use
from brain.tools.apps.keeper import Keeper, State
from brain.tools.apps.listing import MAX_TOOLS
from brain.tools.apps.naming import action_name
from brain.tools.apps.settings import read_table
from brain.tools.apps.wire import Stale

if TYPE_CHECKING:
    from mcp.types import Tool

    from brain.tools.apps.link import Link

_SUMMARY_CHARS = 70


class App:
    def __init__(self, name: str, table: Mapping[str, Any], home: Path, all_names: Collection[str]) -> None:
        self.name, self._all_names = name, all_names
        self.config: AppConfig | None = None
        self._keeper: Keeper | None = None
        self._actions: dict[str, Action] = {}  # by the server's names
        self._fault: str | None = None
        try:
            self.config = read_table(name, table)
        except ConfigError as error:
            self._fault = clean(str(error))
            return
        if is_open(self.config):
            self._keeper = Keeper(name, self.config, home, self._listed)
        else:
            self._fault = f'It is open to nobody; set mcp.{name}.people to user ids or "members", or set its rooms.'

    @property
    def summary(self) -> str:
        if self.config and self.config.description:
            return self.config.description
        names = (action.name.removeprefix(f"{self.name}_") for action in self._actions.values())
        return shorten(", ".join(names), _SUMMARY_CHARS) or f"the {self.name} app"

    @property
    def always(self) -> bool:
        return bool(self.config and self.config.always)

    @property
    def fault(self) -> str | None:
        return (self._keeper and self._keeper.fault) or self._fault

    @property
    def state(self) -> str:
        return (self._keeper.state if self._keeper else State.OFF).value

    @property
    def known_actions(self) -> Sequence[Action]:
        return tuple(self._actions.values())

    def is_offered(self, caller: Caller) -> bool:
        return bool(self.config and may_use(self.config, caller))

    async def actions(self, caller: Caller) -> Sequence[Action]:
        """Whoever hands them to a model asks `is_offered` first. Each call asks again."""
        if self.state not in (State.RUNNING, State.RESTARTING):
            await self._link()
        return self.known_actions

    def start(self) -> None:
        if self._keeper:
            self._keeper.start()

    async def close(self) -> None:
        if self._keeper:
            await self._keeper.close()

    async def _link(self) -> "Link":
        if self._keeper and (link := await self._keeper.link()):
            return link
        if self.state == State.NEEDS_LOGIN:
            raise ToolError(f"{self.name} cannot be used until the operator has logged in to it.")
        if self.state == State.STARTING:
            raise ToolError(f"{self.name} is still starting.")
        raise ToolError(f"{self.name} cannot be used right now. The operator can see why.")

    def _listed(self, tools: list["Tool"]) -> None:
        self._actions = {tool.name: self._action(tool) for tool in tools[:MAX_TOOLS]}
        too_many = f"It has over {MAX_TOOLS} tools, and the rest are left out; choose with mcp.{self.name}.tools."
        self._fault = too_many if len(tools) > MAX_TOOLS else None

    def _action(self, tool: "Tool") -> Action:
        assert self.config
        reads = self.config.trust_read_only and tool.annotations and tool.annotations.read_only_hint
        risk = Risk.READS if reads else Risk.WRITES

        async def run(bench: Workbench, arguments: Arguments) -> Result:
            if not self.is_offered(bench.caller):
                raise ToolError(f"{self.name} may not be used here.")
            try:
                return await self._call(tool.name, risk, arguments)
            except Stale:
                return await self._call(tool.name, risk, arguments)

        name = action_name(self.name, tool.name, self._all_names)
        confidential = is_confidential(self.config)
        return Action(name, tool.description or "", tool.input_schema, run, risk, self.name, confidential)

    async def _call(self, tool: str, risk: Risk, arguments: Arguments) -> Result:
        link = await self._link()
        now = self._actions.get(tool)
        if not now or (risk is Risk.READS and now.risk is not risk):
            raise ToolError(f"{self.name} has changed or withdrawn that tool, so nothing was done.")
        return await link.call(tool, arguments)
