"""What an operator is told of, in words that quote nothing that they could not read."""

import re
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from functools import partial

from brain.core.config import Config
from brain.core.links import link_in
from brain.core.values import OPERATOR_ID, SLACK, MessageKey
from brain.engine.engine import Engine
from brain.engine.work.policy import bar_to_deciding
from brain.models.catalogue import Models
from brain.ops.backup_schedule import backup_faults
from brain.ops.disk import DiskGauge
from brain.ops.probing import is_pooled
from brain.store.approvals import Approval
from brain.store.outbox import SendState
from brain.store.store import Store
from brain.surfaces.slack.payloads import stored_identity

_ADDRESS = re.compile(r"https?://[^\s;,()]*[^\s;,().:]")
_SEE = "`brain status` on the box says why, and `brain doctor` how to mend it."


@dataclass(frozen=True)
class Trouble:
    key: str  # the same for as long as it lasts, whatever its figures do
    words: str | Callable[[str, str], Awaitable[str]]  # or what gives them, for a person and their DM
    after_seconds: float = 0
    spares: Collection[str] = ()


class Troubles:
    def __init__(self, config: Config, store: Store, models: Models, engine: Engine, disks: DiskGauge) -> None:
        self._config, self._store, self._models, self._engine, self._disks = config, store, models, engine, disks

    async def standing(self) -> list[Trouble]:
        budgets, backups = self._engine.budgets, await backup_faults(self._store)
        caps = [cap for cap in await budgets.reached() if cap.is_spent]
        return [
            *(Trouble(f"disk/{disk.holds}", disk.fault) for disk in await self._disks.filling()),
            *([Trouble("backup", " ".join(backups))] if backups else []),
            *(Trouble(f"cap/{cap.agent}/{cap.cap}/{budgets.midnight:.0f}", str(cap)) for cap in caps),
            *self._dead_models(),
            *[
                Trouble(f"approval/{approval.id}", partial(self._about, approval), spares=spared)
                for approval in await self._engine.approvals.waiting()
                if (spared := await self._waits_on_operators(approval)) is not None
            ],
        ]

    def _dead_models(self) -> list[Trouble]:
        """A fault's own words stay on the box: a server's error may repeat the prompt."""
        models, patience = self._models, self._config.alerts.dead_seconds
        down = dict.fromkeys(found[0] for fault in models.server_faults if (found := _ADDRESS.search(fault)))
        named = {f"model of {m.agent.name}": models.of(m.agent) for m in self._engine.roster.members.values()}
        named |= ({"triage model": models.triage} if models.triage else {}) | {"main model": models.main}
        loaders = {model.loader: name for name, model in named.items() if not (down and is_pooled(model.config))}
        dead = [name for loader, name in (loaders | {models.encoder.loader: "encoder"}).items() if loader.fault]
        return [
            *(Trouble(f"model/{name}", f"The {name} is not working. {_SEE}", patience) for name in dead),
            *(Trouble(f"server/{url}", f"The model server at {url} is down. {_SEE}", patience) for url in down),
        ]

    async def _waits_on_operators(self, approval: Approval) -> Collection[str] | None:
        """None where the asker has a card that they can approve. Otherwise, the operators who need no telling."""
        asker = approval.turn.user
        if asker == OPERATOR_ID:
            return None
        if (card := await self._store.outbox.get(approval.card)) and card.state is SendState.FAILED:
            return ()
        if card and card.state in (SendState.PENDING, SendState.IN_DOUBT):
            return None  # not yet: the DM links to it
        person = await self._store.directory.person(asker)
        return (asker,) if bar_to_deciding(person, approval, self._config, approves=True) else None

    async def _about(self, approval: Approval, user: str, dm: str) -> str:
        """Never its arguments, and its tool, asker and room only to someone who can read that room."""
        store, surfaces, channel = self._store, self._engine.surfaces, approval.turn.question.channel
        at_the_box = f"`brain approvals approve {approval.id}` or `brain approvals deny {approval.id}`"
        checked = not await surfaces.unverified([channel], [channel])
        if not (checked and (await surfaces.audience(dm, user)).may_read(channel)):
            return f"A request waits for your approval. Read it with `brain approvals list`, then {at_the_box}."
        card, room = await self._engine.approvals.card(approval), await store.directory.room(channel)
        words = f"{card.asker} waits for your approval of `{card.tool}` in {room.label}."
        post = await store.outbox.get(approval.card)
        if not (post and post.posted_ts and room.surface == SLACK):
            return f"{words} Decide with {at_the_box}."
        link = link_in((await stored_identity(store)).url, MessageKey(channel, post.posted_ts))
        link += f"?thread_ts={thread}&cid={channel}" if (thread := post.outgoing.thread_ts) else ""
        return f"{words} Decide on [its card]({link}), or with {at_the_box}."
