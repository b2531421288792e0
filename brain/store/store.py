"""The store's parts, over one open database."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from brain.core.clock import Clock
from brain.store.agents import Agents
from brain.store.anchors import Anchors
from brain.store.approvals import ApprovalRecords
from brain.store.backups import Backups
from brain.store.board import BoardRecords
from brain.store.calendar import CalendarRecords
from brain.store.calls import Calls
from brain.store.claims import Claims
from brain.store.credentials import Credentials
from brain.store.database import Database
from brain.store.directions import Directions
from brain.store.directory import Directory
from brain.store.documents import Documents
from brain.store.erasures import Erasures
from brain.store.facts import Facts
from brain.store.forgetting import ForgetRequests
from brain.store.inbox import Inbox
from brain.store.index import SearchIndex
from brain.store.investigations import Investigations
from brain.store.jobs import Jobs
from brain.store.journal import Journal
from brain.store.keeping import Keeping
from brain.store.mail import MailRecords
from brain.store.messages import Messages
from brain.store.model_calls import ModelCalls
from brain.store.opening import up_to_date
from brain.store.outbox import Outbox
from brain.store.pages import PageRecords
from brain.store.papers import Papers
from brain.store.pause import Pause
from brain.store.provenance import Provenance
from brain.store.reactions import Reactions
from brain.store.restraints import Restraints
from brain.store.stalls import Stalls
from brain.store.state import State
from brain.store.talk import Talk
from brain.store.traces import Traces
from brain.store.turn_history import TurnHistory
from brain.store.turns import Turns
from brain.store.undistilled import Undistilled
from brain.store.untriaged import Untriaged
from brain.store.updates import Updates
from brain.store.wakes import Wakes


class Store:
    def __init__(self, db: Database, clock: Clock) -> None:
        self.db = db
        self.transaction = db.transaction
        self.state = State(db)
        self.directory = Directory(db)
        self.messages = Messages(db)
        self.index = SearchIndex(db, self.state)
        self.facts = Facts(db)
        self.undistilled = Undistilled(db)
        self.documents = Documents(db, self.messages.changed)
        self.keeping = Keeping(db, self.messages.changed)
        self.erasures = Erasures(db, clock)
        self.backups = Backups(db)
        self.forget_requests = ForgetRequests(db)
        self.provenance = Provenance(db)
        self.inbox = Inbox(db)
        self.turns = Turns(db, clock)
        self.updates = Updates(db, self.turns.changed)
        self.directions = Directions(db, self.turns.changed)
        self.turn_history = TurnHistory(db)
        self.traces = Traces(db)
        self.model_calls = ModelCalls(db)
        self.pause = Pause(self.state, clock)
        self.calls = Calls(db)
        self.approvals = ApprovalRecords(db, clock)
        self.jobs = Jobs(db, clock)
        self.untriaged = Untriaged(db)
        self.investigations = Investigations(db, clock)
        self.restraints = Restraints(db)
        self.reactions = Reactions(db)
        self.agents = Agents(db)
        self.wakes = Wakes(db)
        self.talk = Talk(db, clock)
        self.claims = Claims(db, clock)
        self.papers = Papers(db, clock)
        self.stalls = Stalls(db)
        self.anchors = Anchors(db, clock, self.keeping.changed)
        self.board = BoardRecords(db, clock, self.anchors)
        self.calendar = CalendarRecords(db, clock, self.anchors)
        self.pages = PageRecords(db, clock, self.anchors)
        self.mail = MailRecords(db, clock, self.anchors)
        self.credentials = Credentials(db, clock, self.anchors)
        self.outbox = Outbox(db, clock)
        self.journal = Journal(db, clock)


@asynccontextmanager
async def open_store(path: Path, clock: Clock) -> AsyncIterator[Store]:
    async with up_to_date(path, clock) as db:
        yield Store(db, clock)
