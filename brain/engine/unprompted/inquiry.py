"""The investigation behind an answer that nobody asked Brain for. Similar is not enough: in doubt, it is silent."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace

from brain.core.audience import Audience
from brain.core.clock import Clock
from brain.core.config import Config
from brain.core.errors import LocalOnly, ModelError
from brain.core.language import ENGLISH, language_of
from brain.core.values import MessageKey, Reply
from brain.engine.answering import Answer, Usage
from brain.engine.context import ContextLoader, Question
from brain.engine.ladder.fingerprint import suits_the_heads
from brain.engine.local_only import LocalRooms
from brain.engine.notes import CLOSE_FIT, STRONG_FIT, SURE_FIT, Note, Role
from brain.engine.unprompted.answerhood import Heads, Prospect
from brain.engine.unprompted.answerhood_signs import signs_of_each
from brain.engine.unprompted.core_question import asks_something, core_question, question_in_setting, recall_query
from brain.engine.unprompted.inquiry_evidence import LOOSEST_FIT, is_stale, usable
from brain.engine.unprompted.inquiry_prompts import DECLINING, answering_or_not, declines, extracting
from brain.engine.unprompted.inquiry_reply import borne_out, brief, dated, quoted, with_its_words
from brain.engine.wording import Intent
from brain.models import errand
from brain.models.catalogue import Models
from brain.models.chat import Completion, Odds, Request
from brain.models.loading import LoadState
from brain.models.reader import Reader

_LOADING_PATIENCE_SECONDS = 60
_NOTES_SHOWN = 3
# Where the heads cannot be used, the model's odds alone must clear these.
_ODDS_TO_DRAFT, _ODDS_TO_QUOTE = 2.0, 3.0

_ANSWERED, _QUOTED = "the evidence answers it", "the evidence answers it, and is quoted"
_ANOTHER_QUESTION = "the evidence does not answer this very question"
_NOT_BORNE_OUT = "the evidence does not bear out the draft"


@dataclass(frozen=True)
class Lead:
    worth_a_call: bool
    likely: bool  # the best guess, with no generative model, that Brain would speak
    reason: str
    notes: tuple[Note, ...] = ()  # the likeliest answer first
    prospect: Prospect | None = None  # of the first note, where the heads can be used
    heads: Heads | None = None


@dataclass(frozen=True)
class Silence:
    reason: str


class Inquiry:
    def __init__(
        self, config: Config, models: Models, loader: ContextLoader, clock: Clock, local_only: LocalRooms | None = None
    ) -> None:
        self._local_only = local_only
        self._name = config.name
        self._model = models.main
        self._encoder = models.encoder
        self._models = models
        self._loader = loader
        self._clock = clock
        self._plain_heads, self._reading_heads = Heads.shipped(), Heads.shipped(with_reader=True)

    async def gather(self, question: Question) -> Lead:
        """Only reads, and neither runs nor loads the generative model."""
        if not asks_something(core := core_question(question.text)):
            return Lead(False, False, "it asks nothing that can be looked up")
        with suppress(ModelError, TimeoutError):
            await asyncio.wait_for(self._encoder.loader.ready(), _LOADING_PATIENCE_SECONDS)
        loosely = replace(question, least_fit=LOOSEST_FIT, audience=lambda: self._audience_of(question))
        recalled = (await self._loader.load(loosely, recall_query(core), Intent.QUESTION)).notes
        if not (notes := usable(recalled, core, question.message, question.as_of)):
            return Lead(False, False, "memory holds no statement on it")
        notes, prospect, heads = await self._ranked(question.text, notes)
        worth_a_call, likely = self._promise(notes[0], prospect, heads)
        if not worth_a_call:
            return Lead(False, False, "memory only shares its subject")
        if Role.DIFFERING in (recalled[0].role, notes[0].role):
            return Lead(False, False, "the sources conflict")
        now = question.as_of or (question.message.at if question.message else self._clock.now())
        if is_stale(notes[0], core, now):
            return Lead(False, False, "what memory holds was only true at the time")
        sound = [note for note in notes if note.role is not Role.DIFFERING and not is_stale(note, core, now)]
        shown = sound[: 1 if self._model.config.is_small else _NOTES_SHOWN]
        return Lead(True, likely, "memory may hold the answer", tuple(shown), prospect, heads)

    async def conclude(self, question: Question, lead: Lead, usage: Usage, leniency: float = 0.0) -> Answer | Silence:
        """The caller holds the model's place in the queue. `usage` is counted up in place."""
        if not lead.worth_a_call:
            return Silence(lead.reason)
        asked, read = question.message, [message for note in lead.notes for message in note.read]
        work = errand.Errand(rooms=[question.channel] if question.channel else (), read=read, refits_for=self._model)
        if asked:
            work.about, work.thread = asked.key, MessageKey(asked.channel, asked.root_ts)
        try:
            with errand.running(work):
                with suppress(errand.FellBack):
                    return await (await self._as_served())._concluded(question, lead, usage, leniency)
                return await (await self._as_served())._concluded(question, lead, usage, leniency)
        except LocalOnly:
            return Silence("it rests on a local-only room, and no local model can answer")

    async def _audience_of(self, question: Question) -> Audience:
        audience, rooms = await question.audience(), self._local_only
        if rooms is None or self._model.config.is_local or await rooms.among([question.channel or ""]):
            return audience
        return await rooms.left_out_of(audience)

    async def _as_served(self) -> "Inquiry":
        """A fallback is asked and checked as the model that it is."""
        served = copy(self)
        served._model = await self._model.serving()
        return served

    async def _concluded(self, question: Question, lead: Lead, usage: Usage, leniency: float) -> Answer | Silence:
        if self._model.config.is_small and not self._models.main.config.is_small:
            lead = replace(lead, notes=lead.notes[:1])
            if not (lead.likely or self._judges_by_odds):
                return Silence(_ANOTHER_QUESTION)
        asked = question_in_setting(question.text)
        if self._judges_by_odds:
            request = extracting(lead.notes[0], asked)
            usage.model_calls += 1
            usage.prompt_tokens += await self._model.count_prompt(request)
            if odds := await self._model.odds_against(request, DECLINING):
                return await self._by_odds(asked, lead, odds, usage, leniency)
            if not lead.likely:
                return Silence(_ANOTHER_QUESTION)
        return await self._by_one_call(asked, lead, usage)

    @property
    def _judges_by_odds(self) -> bool:
        return self._model.config.is_small and self._model.gives_odds

    async def _ranked(self, text: str, notes: list[Note]) -> tuple[list[Note], Prospect | None, Heads | None]:
        ready = self._encoder.loader.state is LoadState.READY
        if not (ready and language_of(text) == ENGLISH and await suits_the_heads(self._encoder)):
            return notes, None, None
        reader = await self._ready_reader()
        heads = self._reading_heads if reader else self._plain_heads
        each = await signs_of_each(self._encoder, core_question(text), question_in_setting(text), notes, reader)
        ranked = sorted(zip(notes, map(heads.prospect, each), strict=True), key=lambda pair: -pair[1].bearing)
        return [note for note, _ in ranked], ranked[0][1], heads

    async def _ready_reader(self) -> Reader | None:
        """One that has failed is the service's to try again, so that no question waits on the hub twice."""
        if (reader := self._models.reader) and not reader.loader.fault:
            with suppress(ModelError, TimeoutError):
                await asyncio.wait_for(reader.loader.ready(), _LOADING_PATIENCE_SECONDS)
                return reader
        return None

    def _promise(self, note: Note, prospect: Prospect | None, heads: Heads | None) -> tuple[bool, bool]:
        """Whether it is worth a call, and whether it is likely. A small model's bare word counts for little."""
        small = self._model.config.is_small
        if prospect and heads:
            hopeful = heads.is_hopeful(prospect) or (note.strong and not small)
            likely = heads.is_likely(prospect)
        else:
            hopeful, likely = note.fit >= (STRONG_FIT if small else CLOSE_FIT), note.fit >= SURE_FIT
        return likely if small and not self._judges_by_odds else hopeful, likely

    async def _by_odds(self, asked: str, lead: Lead, odds: Odds, usage: Usage, leniency: float) -> Answer | Silence:
        note = lead.notes[0]
        if lead.heads and lead.prospect:
            answers = sure = lead.heads.margin(lead.prospect, odds) >= -leniency
        else:
            answers, sure = odds.against >= _ODDS_TO_DRAFT, odds.against >= _ODDS_TO_QUOTE
        if not answers:
            return Silence(_ANOTHER_QUESTION)
        if odds.against > 0:  # else the draft would only say that it does not know
            completion = await self._complete(extracting(note, asked), usage)
            if declines(completion.text):
                return Silence(_ANOTHER_QUESTION)
            if reply := with_its_words(brief(completion, self._name), asked, note):
                return self._answer(reply, note, asked, lead.notes, _ANSWERED)
        if not sure:
            return Silence(_NOT_BORNE_OUT)
        return self._answer(quoted(note, asked), note, asked, lead.notes, _QUOTED)

    async def _by_one_call(self, asked: str, lead: Lead, usage: Usage) -> Answer | Silence:
        config = self._model.config
        completion = await self._complete(answering_or_not(self._name, lead.notes, asked, config.longest_reply), usage)
        if declines(completion.text):
            return Silence(_ANOTHER_QUESTION)
        if found := borne_out(brief(completion, self._name), asked, lead.notes, strict=config.is_small):
            return self._answer(*found, asked, lead.notes, _ANSWERED)
        return Silence(_NOT_BORNE_OUT)

    async def _complete(self, request: Request, usage: Usage) -> Completion:
        usage.model_calls += 1
        completion = await self._model.complete(request)
        usage.count_tokens(completion)
        return completion

    def _answer(self, reply: Reply, note: Note, asked: str, shown: Sequence[Note], reason: str) -> Answer:
        read = dict.fromkeys(message for each in shown for message in each.read)
        return Answer(dated(reply, note, asked, self._clock.now()), reason, list(read))
