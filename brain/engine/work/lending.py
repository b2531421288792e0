"""The groups of tools that the operator has lent to a mailbox. Those who write to it have no others."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from brain.core.audience import Audience
from brain.core.values import Standing
from brain.tools.action import Action, Arguments, Caller, Group, Result, Risk, Workbench
from brain.tools.workplace import SharedGroup

T = TypeVar("T")

NEVER_LENT = ("schedule", "team")  # a stranger sets no job, and wakes no other agent


def is_lent(group: Group, lent: Sequence[str], caller: Caller) -> bool:
    named = group.name not in NEVER_LENT and group.name.casefold() in map(str.casefold, lent)
    return named and group.is_offered(caller if isinstance(group, SharedGroup) else _vouched_for(caller))


async def lent_actions(group: Group, caller: Caller) -> list[Action]:
    """Shared work is only read. The policy still sees an outsider, and has the operator asked about any write."""
    if isinstance(group, SharedGroup):
        return [action for action in await group.actions(caller) if action.risk is Risk.READS]
    return [replace(each, run=partial(_run, each)) for each in await group.actions(_vouched_for(caller))]


def _vouched_for(caller: Caller) -> Caller:
    return replace(caller, person=replace(caller.person, standing=Standing.MEMBER), members_only=True)


async def _run(action: Action, bench: Workbench, arguments: Arguments) -> Result:
    return await action.run(_Bench(bench, _vouched_for(bench.caller), bench.actions, bench.place), arguments)


@dataclass(frozen=True)
class _Bench:
    inner: Workbench
    caller: Caller
    actions: Sequence[Action]
    place: str

    async def read(self, read: Callable[[Audience], Awaitable[tuple[T, set[str]]]]) -> T:
        return await self.inner.read(read)

    async def invoke(self, name: str, arguments: Arguments) -> Result:
        return await self.inner.invoke(name, arguments)
