"""The groups of tools, and which of their tools a model sees at a step."""

import json
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from itertools import accumulate

from brain.core.config import Config
from brain.core.mailboxes import Mailboxes
from brain.core.text import one_line, shorten
from brain.core.tool_settings.policy import Ruling
from brain.core.values import MAIL, OPERATOR_ID, Person
from brain.engine.work.accounts import TEAM_TOOLS
from brain.engine.work.lending import is_lent, lent_actions
from brain.engine.work.policy import is_always_denied, judge
from brain.engine.work.relevance import Relevance, calls_for, only_tool_for
from brain.models.encoder import Encoder
from brain.models.language_model import LanguageModel
from brain.models.tokens import estimate_tokens
from brain.tools.action import Action, Caller, Group, ToolError
from brain.tools.workplace import SharedGroup

TEAM = "team"
AT_TERMINAL = Person(OPERATOR_ID, "the operator")

_SMALL_MODEL_TOOLS, _SMALL_MODEL_TOKENS = 5, 600
_MENU_TOKENS = 170
_DICTATED_LEAN = 20.0  # the request says which call to make, so the model only fills it in
_SUMMARY_CHARS = 70
_CUED_CHARS = 1000


@dataclass(frozen=True)
class Listed:
    group: str
    summary: str
    always: bool
    fault: str | None
    tools: tuple[tuple[Action, Ruling], ...]  # with what happens when the operator calls each


class Toolbox:
    def __init__(
        self,
        config: Config,
        own: Sequence[Group],
        apps: Sequence[Group],
        encoder: Encoder,
        model: LanguageModel | None = None,
    ) -> None:
        self._rules = config.tools.rules
        self._config, self._model = config, model
        self._mailboxes = Mailboxes(config)
        self._relevance = Relevance(encoder)
        taken, off = {group.name for group in own}, {name.casefold() for name in config.tools.off}
        self._clashes = [
            f"[mcp.{g.name}] has the name of a built-in group; rename it." for g in apps if g.name in taken
        ]
        self._apps = [group for group in apps if group.name not in taken and group.name.casefold() not in off]
        self._own = [group for group in own if group.name not in off]
        self._off = off
        self._unknown = sorted(off - {TEAM, *(group.name.casefold() for group in (*own, *apps))})
        self.groups: Sequence[Group] = [*self._own, *self._apps]

    def fitted(self, model: LanguageModel, groups: Collection[str] | None, extra: Group | None) -> "Toolbox":
        """For an agent: its model, only these groups, and one more that only agents have."""
        other, wanted = copy(self), {name.casefold() for name in groups or ()}
        other._model = model
        other.groups = [group for group in self.groups if groups is None or group.name.casefold() in wanted]
        if extra and extra.name not in self._off and not self.has(extra.name):
            other.groups = [extra, *other.groups]
        return other

    @property
    def _small(self) -> bool:
        return (self._model.config if self._model else self._config.models.main).is_small

    @property
    def faults(self) -> list[str]:
        return [*self._clashes, *(f"The app {g.name}: {g.fault}" for g in self._apps if g.fault)]

    @property
    def notes(self) -> list[str]:
        unknown = [f"tools.off names no group: {', '.join(self._unknown)}."] if self._unknown else []
        return [*unknown, *(group.fault for group in self._own if group.fault)]

    async def listing(self) -> list[Listed]:
        caller, listed = Caller(AT_TERMINAL, None, is_operator=True, members_only=True), []
        for group in self.groups:
            actions: Sequence[Action] = ()
            with suppress(ToolError):
                actions = await group.actions(caller)
            tools = tuple((action, judge(action, {}, caller, self._rules).ruling) for action in actions)
            listed.append(Listed(group.name, group.summary, group.always, group.fault, tools))
        return listed

    def has(self, group: str) -> bool:
        return any(each.name == group for each in self.groups)

    def offered(self, caller: Caller) -> list[Group]:
        if _is_by_mail(caller):
            box = self._mailboxes.of_room(caller.room)
            return [group for group in self.groups if box and is_lent(group, box.settings.tools, caller)]
        return [group for group in self.groups if group.is_offered(caller)]

    def open_at_first(self, caller: Caller, request: str) -> list[str]:
        return [g.name for g in self.offered(caller) if g.always or (self._small and self._is_called_for(g, request))]

    async def lean(self, request: str, actions: Sequence[Action], *, may_hold_back: bool) -> float:
        if self._small and only_tool_for(request) in {action.name for action in actions} & {*TEAM_TOOLS, "add_card"}:
            return _DICTATED_LEAN
        lean = await self._relevance.lean(request, [action.tool for action in actions]) if self._small else 0.0
        named = any(self._is_called_for(group, request) for group in self.groups)
        return lean if may_hold_back and not named else max(lean, 0.0)

    def _is_called_for(self, group: Group, request: str) -> bool:
        if isinstance(group, SharedGroup):
            return bool(group.cue.search(request[:_CUED_CHARS]))
        return calls_for(request, group.name, getattr(group, "known_actions", ()), is_app=group in self._apps)

    def menu(self, caller: Caller, request: str) -> str:
        """The groups that can be opened, in few tokens however many there are. None for a small model."""
        groups = [] if self._small else self.offered(caller)
        full = {g.name: f"{g.name} ({shorten(one_line(g.summary), _SUMMARY_CHARS)})" for g in groups}
        # Shared work is not counted, or it would leave an app no room for its summary.
        if estimate_tokens("; ".join(full[g.name] for g in groups if not isinstance(g, SharedGroup))) <= _MENU_TOKENS:
            return "; ".join(full.values())
        asked_for = [g for g in groups if calls_for(request, g.name, getattr(g, "known_actions", ()), is_app=True)]
        names = list(dict.fromkeys(group.name for group in (*asked_for, *groups)))
        while estimate_tokens(listed := ", ".join(names)) > _MENU_TOKENS:
            names.pop()
        return listed

    async def actions(self, caller: Caller, group: str) -> list[Action]:
        """Raises `ToolError` if the group is off."""
        found = next((each for each in self.offered(caller) if each.name == group), None)
        if found is None:
            return []
        actions = await (lent_actions(found, caller) if _is_by_mail(caller) else found.actions(caller))
        return [action for action in actions if not is_always_denied(action, caller, self._rules)]

    async def reachable(self, caller: Caller, groups: Sequence[str]) -> dict[str, list[Action]]:
        """By group. A name belongs to the first group that has it, and the built-in ones come first."""
        found: dict[str, list[Action]] = {}
        names: set[str] = set()
        for group in (group.name for group in self.groups if group.name in groups):
            with suppress(ToolError):
                found[group] = [action for action in await self.actions(caller, group) if action.name not in names]
                names.update(action.name for action in found[group])
        return found

    async def in_view(
        self, by_group: Mapping[str, Sequence[Action]], groups: Mapping[str, str], request: str, tokens: int
    ) -> list[Action]:
        """All of the open groups' tools if they fit; otherwise each group's likeliest, taken in turn."""
        everything = [action for actions in by_group.values() for action in actions]
        if self._small and (only := [action for action in everything if action.name == only_tool_for(request)]):
            return only
        most = _SMALL_MODEL_TOOLS if self._small else len(everything)
        tokens = min(tokens, _SMALL_MODEL_TOKENS) if self._small else tokens
        if len(everything) <= most and _fit_in(everything, tokens):
            return everything
        queue: list[tuple[int, int, Action]] = []
        for recency, group in enumerate(name for name in reversed(list(groups)) if name in by_group):
            ranked = await self._relevance.ranked(groups[group] or request, by_group[group])
            queue += [(rank, recency, action) for rank, action in enumerate(ranked)]
        chosen: set[str] = set()
        for _, _, action in sorted(queue, key=lambda entry: entry[:2]):
            cost = _cost(action)
            if len(chosen) == most or (chosen and cost > tokens):
                break
            chosen.add(action.name)
            tokens -= cost
        return [action for action in everything if action.name in chosen]


def _is_by_mail(caller: Caller) -> bool:
    return caller.room is not None and caller.room.surface == MAIL


def _cost(action: Action) -> int:
    return estimate_tokens(f"{action.name}: {action.description} {json.dumps(action.parameters)}")


def _fit_in(actions: Sequence[Action], tokens: int) -> bool:
    return all(total <= tokens for total in accumulate(map(_cost, actions)))
