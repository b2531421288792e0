"""What every turn shares."""

from collections.abc import Collection, Sequence
from copy import copy

from brain.core.audience import only
from brain.core.clock import Clock
from brain.core.values import Message
from brain.engine.answering import Answerer
from brain.engine.surfaces import Surfaces
from brain.engine.tracing import Tracer
from brain.engine.work.approvals import Approvals
from brain.engine.work.gate import Gate
from brain.engine.work.steering import Steering
from brain.engine.work.toolbox import Toolbox
from brain.models.language_model import LanguageModel
from brain.store.store import Store
from brain.store.turns import Turn
from brain.tools.action import Group
from brain.tools.guidance import Guidance
from brain.tools.sandbox.group import SandboxGroup


class Workshop:
    def __init__(
        self,
        answerer: Answerer,
        store: Store,
        surfaces: Surfaces,
        clock: Clock,
        own: Sequence[Group] = (),
        apps: Sequence[Group] = (),
        guidance: Guidance | None = None,
        tracer: Tracer | None = None,
    ) -> None:
        config, models = answerer.config, answerer.models
        self.config, self.model, self.answerer, self.guidance = config, models.main, answerer, guidance
        self.store, self.surfaces = store, surfaces
        self.tracer = tracer or Tracer(config.turns, store, surfaces, clock)
        self.toolbox = Toolbox(config, own, apps, models.encoder, models.main)
        self.approvals = Approvals(config, store, surfaces, clock)
        self.gate = Gate(config, store, surfaces, self.approvals, self.tracer)
        self.steering = Steering(config, store, models)
        self._sandbox = next((group for group in self.toolbox.groups if isinstance(group, SandboxGroup)), None)

    def fitted(self, model: LanguageModel, groups: Collection[str] | None, extra: Group | None) -> "Workshop":
        """The same, with an agent's model and tools."""
        other = copy(self)
        other.model, other.answerer = model, self.answerer.with_model(model)
        other.toolbox = self.toolbox.fitted(model, groups, extra)
        return other

    def with_model(self, model: LanguageModel) -> "Workshop":
        return self if model is self.model else self.fitted(model, None, None)

    async def question_of(self, turn: Turn) -> Message | None:
        """None once it has been deleted, or its order called off."""
        if asked := await self.store.messages.get(only(turn.question.channel), turn.question):
            return asked
        order = await self.store.turns.order_of(turn)
        return order.message if order else None

    async def open(self) -> None:
        if self._sandbox:
            await self._sandbox.sweep([turn.id for turn in await self.store.turns.unfinished_in()])
            await self._sandbox.check()

    async def clear_scratch(self, turn: Turn) -> None:
        if self._sandbox:
            await self._sandbox.discard(turn.id)
