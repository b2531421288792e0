"""Which agent fits a request best, by ownership and role. No generative model is asked."""

from collections.abc import Collection

import numpy as np

from brain.core.agents import AgentConfig
from brain.core.errors import ModelError
from brain.core.metering import Cause
from brain.core.values import MessageKey
from brain.engine.budgets import Budgets
from brain.engine.knowers import Knowers
from brain.engine.team.roster import Roster
from brain.memory.terms import stems
from brain.models.encoder import Encoder
from brain.models.loading import LoadState
from brain.store.store import Store
from brain.store.talk import Saying

# Each is added to the likeness of the request and the role, which is near 0.1 for other subjects and 0.4 for its own.
_ON_RECORD, _ROLES_WORD, _ITS_THREAD, _NO_ROLE = 1.0, 0.5, 0.35, 0.2
_READ_CHARS = 600


class Chooser:
    def __init__(self, store: Store, roster: Roster, budgets: Budgets, encoder: Encoder, knowers: Knowers) -> None:
        self._store, self._roster, self._budgets = store, roster, budgets
        self._encoder, self._knowers = encoder, knowers
        self._roles: dict[str, np.ndarray] = {}

    async def ranked(
        self, thread: MessageKey, user: str, request: str, cause: Cause, named: Collection[str] = ()
    ) -> list[tuple[AgentConfig, str]]:
        """Those that work in the room, best first, each with why. One that may spend no more comes last."""
        store, request = self._store, request[:_READ_CHARS]
        agents = await self._roster.at_hand(await store.directory.room(thread.channel), named)
        if cause in (Cause.UNPROMPTED, Cause.NUDGE):  # Brain's own model writes those
            agents = [agent for agent in agents if not agent.outside]
        if len(agents) < 2:
            return [(agent, "it is the only agent here") for agent in agents]
        owners = await self._knowers.of(await store.directory.audience(thread.channel, user), request)
        replied = [said.agent for said in await store.talk.of(thread) if said.kind is Saying.REPLY]
        holding = [claim.holder for claim in await store.claims.in_thread(thread)]
        scored = []
        for agent, likeness in zip(agents, await self._likeness(request, agents), strict=True):
            grounds = {
                "it is on record as the owner": _ON_RECORD * any(o.name.casefold() == agent.key for o in owners),
                "it has this thread": _ITS_THREAD * (agent.name in (holding or replied)[-1:]),
                "its role fits best": likeness + _ROLES_WORD * min(len(stems(agent.role) & stems(request)), 2),
                "it takes what no role fits": _NO_ROLE * (not agent.role),
            }
            is_barred = await self._budgets.bar(agent.name, cause) is not None
            scored.append(((is_barred, -sum(grounds.values())), agent, max(grounds, key=grounds.__getitem__)))
        return [(agent, why) for _, agent, why in sorted(scored, key=lambda each: each[0])]

    async def _likeness(self, request: str, agents: list[AgentConfig]) -> list[float]:
        """While the encoder is down, the roles' words alone decide."""
        roles = [agent.role for agent in agents if agent.role and agent.role not in self._roles]
        if self._encoder.loader.state is not LoadState.READY or not request:
            return [0.0] * len(agents)
        try:
            asked, *vectors = await self._encoder.encode([request, *roles])
        except ModelError:
            return [0.0] * len(agents)
        self._roles.update(zip(roles, vectors, strict=True))
        return [float(self._roles[agent.role] @ asked) if agent.role else 0.0 for agent in agents]
