"""The stages, joined up."""

import asyncio
import gc
import logging
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from brain.core.clock import Clock
from brain.core.config import Config
from brain.core.errors import ModelError, StoreError
from brain.core.ports import Surface
from brain.core.tasks import keep_running
from brain.engine.about_person import AboutPerson
from brain.engine.admission import Admission
from brain.engine.answering import Answerer
from brain.engine.budgets import Budgets
from brain.engine.context import ContextLoader
from brain.engine.courier import SETTLE_SECONDS, Courier
from brain.engine.currency import Currency
from brain.engine.distilling import Distiller
from brain.engine.evidence import Evidence
from brain.engine.intake import Intake
from brain.engine.jobs.dispatcher import Dispatcher
from brain.engine.jobs.errands import Errands
from brain.engine.jobs.planner import Planner
from brain.engine.jobs.tools import ScheduleGroup
from brain.engine.knowers import Knowers
from brain.engine.ladder.assessing import Assessor
from brain.engine.ladder.probe import Probe
from brain.engine.ladder.triager import Triager
from brain.engine.memory_requests import MemoryRequests
from brain.engine.metering import Meter
from brain.engine.model_choice import ModelChoice, slots_of
from brain.engine.outside.desk import Premises
from brain.engine.outside.doorway import Doorway
from brain.engine.outside.reach import Reach
from brain.engine.outside.rooms import rooms_group
from brain.engine.pausing import Pausing
from brain.engine.shared.board import BoardKeeper
from brain.engine.shared.by_hand import ByHand
from brain.engine.shared.calendar import Waker
from brain.engine.shared_files import SharedFiles
from brain.engine.slash import SlashCommands
from brain.engine.stalled.nudger import Nudger
from brain.engine.stalled.sweeper import Sweeper
from brain.engine.surfaces import Surfaces
from brain.engine.team.assigning import Assigner
from brain.engine.team.choosing import Chooser
from brain.engine.team.roster import Roster
from brain.engine.team.rounds import Rounds
from brain.engine.team.team import Team
from brain.engine.tracing import Tracer
from brain.engine.turns import TurnRunner
from brain.engine.unprompted.hindsight import Hindsight
from brain.engine.unprompted.inquiry import Inquiry
from brain.engine.unprompted.investigator import Investigator
from brain.engine.unprompted.lookout import Lookout
from brain.engine.unprompted.restraint import Restraint
from brain.engine.upkeep import Upkeep
from brain.engine.work.recalling import memory_group, people_group
from brain.engine.work.rooms import Rooms
from brain.engine.work.workshop import Workshop
from brain.memory.entities import Entities
from brain.memory.facts import FactIndex
from brain.memory.forgetting import Forgetting
from brain.memory.indexer import Indexer
from brain.memory.recall import Recall
from brain.models.catalogue import Models
from brain.models.loading import Loader
from brain.models.pacer import Pacer
from brain.store.journal import Kind
from brain.store.store import Store
from brain.tools.action import Group
from brain.tools.apps.apps import Apps
from brain.tools.board.group import BoardGroup
from brain.tools.calendar.group import CalendarGroup
from brain.tools.code.group import CodeGroup
from brain.tools.documents.group import DocumentsGroup
from brain.tools.guidance import Guidance
from brain.tools.mail.group import MailGroup
from brain.tools.sandbox.group import SandboxGroup
from brain.tools.workplace import Workplace

log = logging.getLogger(__name__)

_RELOAD_SECONDS = 30
_READER_RELOAD_SECONDS = 600  # Brain works without it


class Engine:
    def __init__(
        self,
        config: Config,
        store: Store,
        models: Models,
        surfaces: Iterable[Surface],
        clock: Clock,
        settle_seconds: float = SETTLE_SECONDS,
        home: Path = Path(),
        *,
        rehearsal: bool = False,
    ) -> None:
        """In a `rehearsal`, a turn has only the tools that read the store."""
        self._store = store
        self._models = models
        self.surfaces = Surfaces(store, surfaces, config.models.local_only)
        models.hooks.bar = self.surfaces.local_only.bar
        self.recall = Recall(store, models.encoder, clock)
        self.indexer = Indexer(store, models.encoder)
        self.pacer = Pacer(clock, slots_of(models.main.config), config.turns.queue_limit)
        self.model_choice = ModelChoice(config, store, models, self.pacer)
        self.meter = Meter(store, models, clock)
        reach = Reach(config, store, self.surfaces, clock)
        self.roster = Roster(config, store, models, reach)
        self.budgets = Budgets(config, store, self.meter, self.roster, clock)
        for model in filter(None, (models.main, models.triage)):
            model.before_call = self.budgets.allow
        self.tracer = Tracer(config.turns, store, self.surfaces, clock)
        evidence = Evidence(store, self.recall, models.encoder, config.name)
        loader = ContextLoader(store, self.surfaces, evidence, config.name)
        self.answerer = Answerer(config, models, loader, clock)
        self.facts = FactIndex(store, models.encoder)
        admission = Admission(store, config.name)
        self.entities = Entities(store, self.recall, self.facts, admission.admits)
        self.currency = Currency(store, self.recall, models.encoder, admission)
        self.about = AboutPerson(store, self.surfaces, self.entities, self.currency, admission)
        self.forgetting = Forgetting(store, self.recall, models.encoder)
        self.requests = MemoryRequests(config, store, self.surfaces, self.about, self.forgetting, clock)
        self.distiller = Distiller(config, store, models, self.pacer, clock)
        self.upkeep = Upkeep(config, store, models.encoder, home, clock)
        self._files = SharedFiles(store, self.surfaces, config.documents.max_bytes, clock)
        self.restraint = Restraint(store, config.triage, clock, self.surfaces.local_only)
        self.slash = SlashCommands(config, store, self.surfaces, self.restraint, clock)
        probe = Probe(store, self.recall, models.encoder, config.name)
        self.assessor = Assessor(store, models.encoder, probe, config.name)
        self.triager = Triager(config, store, self.surfaces, models, self.assessor, self.restraint, clock)
        lookout = Lookout(store, self.surfaces, self.restraint, clock)
        self.inquiry = Inquiry(config, models, loader, clock, self.surfaces.local_only)
        knowers = Knowers(store, self.recall, models.encoder, self.entities, admission)
        chooser = Chooser(store, self.roster, self.budgets, models.encoder, knowers)
        nudger = Nudger(
            config, store, self.surfaces, self.assessor, self.inquiry, knowers, self.restraint, self.pacer, clock
        )
        self.sweeper = Sweeper(config, store, self.surfaces, models, nudger, chooser, self.restraint, clock)
        self.investigator = Investigator(
            store, self.surfaces, self.inquiry, lookout, self.pacer, clock, self.tracer, nudger, chooser
        )
        self.hindsight = Hindsight(config, store, self.assessor, self.inquiry, self.restraint, clock)
        self.planner = Planner(config, store, self.surfaces, clock)
        self.dispatcher = Dispatcher(store, self.surfaces, self.restraint, clock)
        self.apps = Apps({} if rehearsal else config.mcp, home)
        self.guidance = Guidance(config, home, models.encoder, models.main)
        self.workplace = place = Workplace(config, store, clock, self.roster, self.surfaces.zone_for)
        self.board_keeper = BoardKeeper(place, self.surfaces, self.restraint, chooser, self.budgets)
        self.waker = Waker(place, self.surfaces, self.restraint)
        groups: list[Group] = [memory_group(store, evidence), people_group(store, self.entities)]
        if not rehearsal:
            groups += [Rooms(store, self.surfaces, self.recall, self.restraint).group, ScheduleGroup(self.planner)]
            groups += [BoardGroup(place), CalendarGroup(place), DocumentsGroup(place), MailGroup(place)]
            groups += [SandboxGroup(config.sandbox, home), CodeGroup(config.sandbox), self.guidance]
        self.shop = Workshop(
            self.answerer, store, self.surfaces, clock, groups, self.apps.groups, self.guidance, self.tracer
        )
        self.approvals = self.shop.approvals
        self.by_hand = ByHand(self.shop)
        self.intake = Intake(
            store, self.surfaces, clock, config.name, config, self.restraint, self.approvals, self.by_hand.takes
        )
        errands = (
            Errands(config.name, store, self.surfaces, self.planner) if self.shop.toolbox.has("schedule") else None
        )
        assigner = Assigner(config, store, self.roster, chooser, self.budgets)
        self.team = Team(self.shop, self.roster, assigner, Rounds(config, store, self.roster, models, clock), clock)
        premises = Premises(self.shop, self.team, self.roster, reach, clock, rooms_group(store))
        self.doorway = Doorway(premises, self.restraint)
        self.turns = TurnRunner(
            store,
            self.surfaces,
            self.answerer,
            self.pacer,
            config.turns,
            clock,
            self.requests,
            errands,
            self.shop,
            self.team,
            self.by_hand,
            self.doorway.attendant,
        )
        self.courier = Courier(store, self.surfaces, clock, settle_seconds, lookout, self.roster)
        self.pausing = Pausing(store, self.courier, self.investigator)

    async def close(self) -> None:
        await self.model_choice.close()
        await self.apps.close()
        with suppress(StoreError):
            await self.tracer.flush()
            await self.meter.flush()
            await self.surfaces.local_only.pin()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(keep_running("intake", self.intake.run))
            group.create_task(keep_running("triage", self.triager.run))
            group.create_task(keep_running("investigator", self.investigator.run))
            group.create_task(keep_running("turn runner", self.turns.run))
            group.create_task(keep_running("approvals", self.approvals.run))
            group.create_task(self.apps.run())
            group.create_task(self.shop.open())
            group.create_task(keep_running("outbox", self.courier.run))
            group.create_task(keep_running("reading of shared files", self._files.run))
            group.create_task(keep_running("watching of folders", self.upkeep.watch_folders))
            group.create_task(keep_running("upkeep of memory", self.upkeep.run))
            group.create_task(keep_running("distilling of facts", self.distiller.run))
            group.create_task(keep_running("tracing of turns", self.tracer.run))
            group.create_task(keep_running("metering of models", self.meter.run))
            group.create_task(keep_running("marking of local-only rooms", self.surfaces.local_only.run))
            group.create_task(keep_running("board", self.board_keeper.run))
            group.create_task(keep_running("calendar", self.waker.run))
            group.create_task(self._index())
            group.create_task(self._load("The language model", self._models.main.loader))
            if self._models.triage:
                group.create_task(self._load("The triage model", self._models.triage.loader))
            if self._models.reader:
                group.create_task(self._load("The reader", self._models.reader.loader, _READER_RELOAD_SECONDS))

    async def _index(self) -> None:
        await self._load("The encoder", self._models.encoder.loader)
        self._store.keeping.changed.ring()  # facts may be waiting for their vectors
        await keep_running("indexer", self.indexer.run)

    async def _load(self, what: str, loader: Loader, pause: float = _RELOAD_SECONDS) -> None:
        reported = None
        while True:
            try:
                await loader.ready()
            except ModelError as error:
                if reported != (reported := str(error)):
                    log.warning("%s", error)
                    self._store.journal.announce(Kind.SYSTEM, str(error))
                await asyncio.sleep(pause)
            else:
                gc.freeze()  # a full collection over the libraries' objects stops the loop for 70 ms
                log.info("%s is ready.", what)
                self._store.journal.announce(Kind.SYSTEM, f"{what} is ready.")
                return
